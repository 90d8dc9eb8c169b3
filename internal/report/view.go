package report

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/gate"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// CaseView returns a case as a page shows it. With prompts, it holds what the judge was sent and
// what it replied.
func (r *Report) CaseView(ctx context.Context, id string, prompts bool) (*CaseCard, error) {
	trials, err := r.Case(ctx, id)
	if err != nil {
		return nil, err
	}
	c := r.Summary.Case(id)
	n := c.Counts("")
	view := &CaseCard{ID: id, Outcome: c.Outcome(), Labels: present(c.Bucket, c.Locale, c.Split)}
	if n.Trials > 1 {
		view.Passed = fmt.Sprintf("%d/%d", n.Pass, n.Trials)
	}
	if n.NotRun > 0 {
		view.Note = gate.Unresolved(summary.Counts{NotRun: n.NotRun}) + "."
	}
	for _, t := range trials {
		if t.Case != nil && view.Input == nil {
			view.Question = ClipLine(t.Case.Question(), shortExplanation)
			view.Input, view.Given = QuestionBlocks(t.Case)
		}
		reasons := append(r.FindingsOf(t), r.FlagsOf(t)...)
		if len(reasons) > 0 && view.Reason == "" &&
			t.Outcome == view.Outcome {
			view.Reason = ClipLine(reasons[0].grader()+": "+reasons[0].Explanation, shortExplanation)
		}
		if t.Concealed {
			view.Note = Concealed
		}
		view.Trials = append(view.Trials, r.trialView(t, c, prompts))
	}
	return view, nil
}

func present(texts ...string) []string {
	return slices.DeleteFunc(texts, func(s string) bool { return s == "" })
}

type blockList []Block

func (l *blockList) add(title, kind, text string) {
	if text != "" {
		*l = append(*l, Block{Title: strings.TrimSpace(title), Kind: kind, Text: text})
	}
}

func (l *blockList) addCalls(calls []eval.ToolCall) {
	for _, call := range calls {
		l.add("app says", "", call.Preface)
		switch written := call.Name + " " + call.Arguments; {
		case call.Error != "":
			l.add("tool call failed: "+text.Clip(written, 70), ToolBlock, written+"\n→ error: "+call.Error)
		case call.Result != "":
			l.add("tool call: "+text.Clip(written, 70), ToolBlock, written+"\n→ "+call.Result)
		default:
			l.add("tool call", CodeBlock, written)
		}
	}
}

func (l *blockList) addReply(title string, a *eval.Answer) {
	for _, d := range a.Documents {
		l.add("retrieved "+d.ID, DocumentBlock, cmp.Or(d.Text, "(no text)"))
	}
	l.addCalls(a.ToolCalls)
	l.add(title, AnswerBlock, cmp.Or(a.Text, "(empty)"))
}

// AnswerBlocks returns what the app did and said, turn by turn, and nothing of which model it was.
func AnswerBlocks(a *eval.Answer) []Block {
	var answer blockList
	for i := range a.Turns {
		answer.add(fmt.Sprintf("turn %d: user", i+1), UserBlock, a.Turns[i].User)
		answer.addReply(fmt.Sprintf("turn %d: app", i+1), a.Turns[i].Reply())
	}
	if len(a.Turns) == 0 {
		answer.addReply("answer", a)
	}
	if a.MetMaxTurns {
		answer.add("max_turns", "", "The conversation was ended here, before its user was done.")
	}
	answer.add("state", CodeBlock, string(a.State))
	return answer
}

// thinkingOf returns what the app thought aloud, which neither graders nor raters are shown.
func thinkingOf(a *eval.Answer) string {
	thoughts := present(a.Thinking)
	for i, turn := range a.Turns {
		if turn.Thinking != "" {
			thoughts = append(thoughts, fmt.Sprintf("Turn %d: %s", i+1, turn.Thinking))
		}
	}
	return strings.Join(thoughts, "\n\n")
}

// QuestionBlocks returns the conversation, and the context with what is expected.
func QuestionBlocks(c *eval.Case) ([]Block, []Block) {
	var input, given blockList
	for _, m := range c.Input {
		input.add(m.Role, "", m.Content)
		input.addCalls(m.ToolCalls)
	}
	if s := c.Simulate; s != nil {
		input.add("the user's goal", "", s.Goal)
		input.add("persona", "", s.Persona)
		input.add("what the user knows", "", s.Facts)
	}
	if len(c.UserTurns) > 0 {
		input.add("script", "", text.Count(len(c.UserTurns), "turn")+", which open with: "+c.Question())
	}
	for _, d := range c.Context {
		given.add("context "+d.ID, DocumentBlock, d.Text)
	}
	given.add("reference", "", strings.Join(c.Reference, "\n"))
	given.add("expected behavior", "", c.ExpectedBehavior)
	given.add("rubric", "", strings.Join(c.Rubric, "\n"))
	if expected, err := json.Marshal(c.Expected); err == nil && c.Expected != nil {
		given.add("expected", CodeBlock, string(expected))
	}
	return input, given
}

func (r *Report) trialView(t *eval.Trial, c *summary.Case, prompts bool) TrialCard {
	view := TrialCard{Title: fmt.Sprintf("Trial %d", t.Number), Outcome: t.Outcome}
	var answer blockList
	answer.add("error", FaultBlock, t.Error)
	answer.add("cause", "", causes[t.Missed])
	if a := t.Answer; a != nil && !t.Concealed {
		answer.add("thinking, not graded", DocumentBlock, thinkingOf(a))
		answer = append(answer, AnswerBlocks(a)...)
		facts := present(a.Model)
		if a.LatencyMS > 0 {
			facts = append(facts, text.Seconds(a.LatencyMS/1000))
		}
		if a.Usage.Priced() {
			facts = append(facts, text.Cost(&a.Usage.Cost))
		}
		view.Facts = strings.Join(facts, " · ")
	}
	view.Answer = answer
	for i := range t.Grades {
		view.Grades = append(view.Grades, GradeView(&t.Grades[i], r.Header.Grader(t.Grades[i].Name), c.Locale, prompts))
	}
	for _, p := range t.Preferences {
		view.Grades = append(view.Grades, preferenceView(p, prompts))
	}
	return view
}

// GradeView takes a nil info where the header has no record of the grader.
func GradeView(g *eval.Grade, info *eval.GraderInfo, locale string, prompts bool) GradeCard {
	view := GradeCard{
		Name:        g.Name,
		Outcome:     g.Outcome,
		Verdict:     string(g.Outcome),
		Explanation: g.Explanation,
		Flags:       flagsOf(g),
	}
	if g.Level != nil {
		view.Verdict += fmt.Sprintf(", level %d", *g.Level)
	}
	if g.Score != nil {
		view.Verdict += ", score " + text.Decimal(g.Score, 2)
	}
	if g.DecidedBy != "" {
		view.Verdict += ", by " + g.DecidedBy
	}
	if info != nil && info.Veto {
		view.Verdict += ", veto"
	}
	if g.Cached {
		view.Verdict += ", from cache"
	}
	if o := g.Override; o != nil && o.By == eval.ByReview && o.Outcome.Resolved() {
		view.Votes = append(
			view.Votes,
			GradeCard{Name: "the judge", Outcome: o.Outcome, Verdict: string(o.Outcome), Explanation: o.Explanation},
		)
	}
	for i, vote := range g.Votes {
		vote.Name = cmp.Or(vote.Model, fmt.Sprint("judge ", i+1))
		vote.Flags = nil // the panel's grade has them all
		view.Votes = append(view.Votes, GradeView(&vote, nil, locale, prompts))
	}
	var exchange blockList
	if prompts && g.Prompt != "" {
		if info != nil {
			exchange.add("judge's instructions", CodeBlock, info.InstructionsFor(locale))
		}
		exchange.add("judge's prompt", CodeBlock, g.Prompt)
	}
	if prompts || g.Outcome == eval.Error {
		exchange.add("judge's reply", CodeBlock, g.Reply)
	}
	view.Exchange = exchange
	return view
}

func preferenceView(p eval.Preference, prompts bool) GradeCard {
	mark := func(result eval.PairResult) eval.Outcome {
		return cmp.Or(
			map[eval.PairResult]eval.Outcome{eval.Win: eval.Pass, eval.Loss: eval.Fail, eval.Tie: eval.Skipped, eval.PairError: eval.Error}[result],
			eval.Unknown,
		)
	}
	view := GradeCard{Name: p.Criterion + ", against the baseline", Outcome: mark(p.Result), Verdict: string(p.Result)}
	for i, name := range first([]string{"as answer B", "as answer A"}, len(p.Orders)) {
		order := GradeView(&p.Orders[i], nil, "", prompts)
		order.Name, order.Outcome = name, mark(eval.PairResult(order.Outcome))
		view.Votes = append(view.Votes, order)
	}
	return view
}
