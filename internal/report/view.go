package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/gate"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// CaseOptions say what a [CaseCard] holds.
type CaseOptions struct {
	// Prompts adds what the judge was sent and what it replied.
	Prompts bool
	// Trial, unless it is 0, is the only trial to show.
	Trial int
	// Anchor sets the card's links apart from those of others on its page.
	Anchor string
}

// CaseView returns a case as a page shows it.
func (r *Report) CaseView(ctx context.Context, id string, opt CaseOptions) (*CaseCard, error) {
	trials, err := r.Case(ctx, id)
	if err != nil {
		return nil, err
	}
	c := r.Summary.Case(id)
	n := c.Counts("")
	view := &CaseCard{ID: id, Outcome: c.Outcome(), Labels: nonEmpty(c.Bucket, c.Locale, c.Split)}
	if n.Trials > 1 {
		view.Passed = fmt.Sprintf("%d/%d", n.Pass, n.Trials)
	}
	if n.NotRun > 0 {
		view.Note = gate.Unresolved(summary.Counts{NotRun: n.NotRun}) + "."
	}
	for _, t := range trials {
		if t.Case != nil && view.Input == nil {
			view.Input, view.Given = View{}.Question(t.Case)
		}
		if view.Question == "" && (t.Outcome == view.Outcome || t == trials[len(trials)-1]) {
			view.Question = ClipLine(SummarizeTrialTurn(t, KeyTurn(t)).Asked, shortExplanation)
		}
		reasons := append(r.FindingsOf(t), r.FlagsOf(t)...)
		if len(reasons) > 0 && view.Reason == "" &&
			t.Outcome == view.Outcome {
			view.Reason = ClipLine(reasons[0].grader()+": "+reasons[0].Explanation, shortExplanation)
		}
		if t.Concealed {
			view.Note = Concealed
		}
		if opt.Trial == 0 || opt.Trial == t.Number {
			view.Trials = append(view.Trials, r.trialView(t, c, opt))
		}
	}
	return view, nil
}

// whenAndWhere gives the time and the session of an answer from production.
func (r *Report) whenAndWhere(t *eval.Trial) (facts []string) {
	if !r.Header.IsTraffic() || t.Case == nil {
		return nil
	}
	if at := r.Answered(t.CaseID); !at.IsZero() {
		facts = append(facts, at.UTC().Format("2006-01-02 15:04:05 UTC"))
	}
	for _, name := range []string{"session", "service"} {
		if value := t.Case.Metadata[name]; value != nil {
			facts = append(facts, fmt.Sprint(name, " ", value))
		}
	}
	return facts
}

func nonEmpty(texts ...string) []string {
	return slices.DeleteFunc(texts, func(s string) bool { return s == "" })
}

func (r *Report) trialView(t *eval.Trial, c *summary.Case, opt CaseOptions) TrialCard {
	shown := View{Grades: t.Grades, Anchor: fmt.Sprint(opt.Anchor, "trial-", t.Number)}
	view := TrialCard{Title: fmt.Sprintf("Trial %d", t.Number), Outcome: t.Outcome, Answer: shown.OfTrial(t)}
	view.Answer.Add(document.Prose, "cause", missedDescriptions[t.Missed])
	if a := t.Answer; a != nil && !t.Concealed {
		facts := append(r.whenAndWhere(t), nonEmpty(a.Model)...)
		if a.LatencyMS > 0 {
			facts = append(facts, text.Seconds(a.LatencyMS/1000))
		}
		if a.Usage.Priced() {
			facts = append(facts, text.Cost(&a.Usage.Cost))
		}
		view.Facts, view.Timeline = strings.Join(facts, " · "), Timeline(a)
	}
	for i := range t.Grades {
		g := &t.Grades[i]
		card := GradeView(g, r.Header.Grader(g.Name), c.Locale, opt.Prompts)
		card.At = shown.Links(g, t.Answer)
		view.Grades = append(view.Grades, card)
	}
	for _, p := range t.Preferences {
		view.Grades = append(view.Grades, preferenceView(p, opt.Prompts))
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
	if g.Word != "" && g.Override == nil {
		view.Verdict += ", said " + text.Quote(g.Word)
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
	if prompts && g.Prompt != "" {
		if info != nil {
			view.Exchange.Add(document.Data, "judge's instructions", info.InstructionsFor(locale))
		}
		view.Exchange.Add(document.Data, "judge's prompt", g.Prompt)
	}
	if prompts || g.Outcome == eval.Error {
		view.Exchange.Add(document.Data, "judge's reply", g.Reply)
	}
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
