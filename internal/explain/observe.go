package explain

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// An observation is one trial, whose signs are to be read. Only its passing trial may be nil.
type observation struct {
	header  *eval.Header
	planned *eval.Planned
	trial   *eval.Trial
	asked   *eval.Case
	answer  *eval.Answer
	steps   *eval.Transcript
	passing *passingTrial
}

func observe(h *eval.Header, c *summary.Case, t *eval.Trial) *observation {
	o := &observation{header: h, planned: c.Planned, trial: t, asked: t.Case, answer: t.Answer}
	if o.asked == nil {
		o.asked = new(eval.Case)
	}
	if o.answer == nil {
		o.answer = new(eval.Answer)
	}
	o.steps = o.answer.Steps()
	return o
}

// grade returns the first grade that has the trial's outcome, or nil where the app's own error decided it.
func (o *observation) grade() *eval.Grade {
	t := o.trial
	at := slices.IndexFunc(t.Grades, func(g eval.Grade) bool { return g.Outcome == t.Outcome })
	if at < 0 || t.Error != "" && t.Outcome != eval.Fail {
		return nil
	}
	return &t.Grades[at]
}

func (o *observation) isCriterion(g *eval.Grade) bool {
	info := o.header.Grader(g.Name)
	return info != nil && info.Kind == eval.Criterion
}

// isAppsFault is false where only a grader or the simulator went wrong. What the app did then explains nothing.
func (o *observation) isAppsFault() bool {
	return o.trial.Outcome == eval.Fail || o.trial.Error != "" && o.trial.Fault == ""
}

// failureSigns returns the signs that only a failure can show.
func (o *observation) failureSigns() (signs []sign) {
	t, g := o.trial, o.grade()
	switch {
	case g == nil && t.Fault != "":
		return []sign{{graderError, t.Fault, pattern(t.Error), t.Error}}
	case g == nil:
		return []sign{{appError, "", cmp.Or(pattern(t.Error), "nothing graded it"), t.Error}}
	case g.Outcome == eval.Error:
		return []sign{{graderError, g.Name, pattern(g.Explanation), g.Explanation}}
	case g.Outcome == eval.Unknown:
		return []sign{{undecided, g.Name, "", g.Explanation}}
	}
	if retrieval := t.Grade(eval.RetrievalCheck); t.Missed == eval.RetrievalMissed && retrieval != nil {
		signs = append(signs, sign{typ: retrievalMiss, sample: retrieval.Explanation})
	}
	signs = append(signs, o.untoldErrors()...)
	if d := o.divergence(); d != nil {
		signs = append(signs, sign{otherPath, "", d.how, d.sentence})
	}
	if o.isCriterion(g) {
		return slices.Concat(signs, o.doubts(g), []sign{{sameVerdict, g.Name, clip(g.Explanation, maxExplanationLength), ""}})
	}
	for i := range t.Grades {
		if g := &t.Grades[i]; g.Outcome == eval.Fail && !o.isCriterion(g) {
			unmet := requirement(g.Explanation)
			signs = append(signs,
				sign{expectation, g.Name, unmet, g.Explanation},
				sign{looseExpectation, g.Name, withoutQuotesOf(o.answer.Text, unmet), g.Explanation})
		}
	}
	return signs
}

// doubts returns the reasons to distrust a judge's failure. A person's review ends them.
func (o *observation) doubts(g *eval.Grade) (signs []sign) {
	if g.Override != nil {
		return nil
	}
	if o.passing != nil && o.passing.Digest != "" && o.passing.Digest == o.trial.Digest {
		signs = append(signs, sign{unsteadyJudge, g.Name, "", g.Explanation})
	}
	if len(g.Flags) > 0 {
		signs = append(signs, sign{doubtedJudge, g.Name, "its explanation is flagged", g.Flags[0]})
	}
	if slices.ContainsFunc(g.Votes, func(vote eval.Grade) bool { return vote.Outcome == eval.Pass }) && g.DecidedBy == "" {
		signs = append(signs, sign{doubtedJudge, g.Name, "the panel is split", g.Explanation})
	}
	return signs
}

// sharedSigns returns the signs that a passing case can show too. It gives each of them once.
func (o *observation) sharedSigns() []sign {
	signs := slices.Concat(o.toolSigns(), o.retrievalSigns(), o.answerSigns(), o.slices())
	for _, name := range o.tools() {
		signs = append(signs, sign{typ: callsTool, subject: name})
	}
	return signs
}

// toolSigns looks at the last call of each tool. An error that a later call made good is no cause.
func (o *observation) toolSigns() (signs []sign) {
	for _, number := range lastCalls(o.steps) {
		s := o.steps.Step(number)
		if err := o.unforeseenError(s); err != "" {
			signs = append(signs, sign{toolError, s.Name, pattern(err), err}, sign{anyToolError, s.Name, "", err})
		} else if slices.Contains([]string{"[]", "{}", "null"}, strings.TrimSpace(eval.TextOf(s.Result))) {
			signs = append(signs, sign{typ: emptyResult, subject: s.Name})
		}
	}
	return signs
}

// lastCalls returns the numbers of the steps after which their tool was not called again, in order.
func lastCalls(t *eval.Transcript) (numbers []int) {
	for number, s := range t.All(eval.ToolStep) {
		numbers = slices.DeleteFunc(numbers, func(earlier int) bool { return t.Step(earlier).Name == s.Name })
		numbers = append(numbers, number)
	}
	return numbers
}

// errorOf returns why a call failed, or "". Many tools give their error as an ordinary result.
func errorOf(s *eval.Step) string {
	if s.Error != "" {
		return s.Error
	}
	result := strings.TrimSpace(eval.TextOf(s.Result))
	if len(result) > 5 && strings.EqualFold(result[:5], "error") && !unicode.IsLetter(rune(result[5])) {
		return result
	}
	if !strings.HasPrefix(result, "{") || !strings.Contains(result, `"error"`) || !shape.IsJSON(result) {
		return ""
	}
	if err := gjson.Get(result, "error"); err.Str != "" || err.IsObject() && len(err.Map()) > 0 {
		return cmp.Or(err.Get("message").Str, err.String())
	}
	return ""
}

// retrievalSigns asks whether the app had what it needed. If the documents that the case itself gives or expects lack
// it, the case is in doubt.
func (o *observation) retrievalSigns() (signs []sign) {
	searched, found := o.steps.Unreported(eval.RetrievalStep) == 0, 0
	for _, s := range o.steps.All(eval.RetrievalStep) {
		found += len(s.Documents)
	}
	if searched && found == 0 && len(o.asked.Context) == 0 {
		signs = append(signs, sign{typ: emptyRetrieval})
	}
	expected := o.asked.Expected
	if expected == nil || len(expected.MustMention) == 0 || len(eval.Documents(o.asked, o.answer)) == 0 {
		return signs
	}
	var known strings.Builder
	for _, d := range eval.Context(o.asked, o.answer) {
		known.WriteString(text.Fold(d.Text) + "\n")
	}
	isLacking := func(fact string) bool { return !strings.Contains(known.String(), text.Fold(fact)) }
	at := slices.IndexFunc(expected.MustMention, isLacking)
	if at < 0 {
		return signs
	}
	lack := sign{typ: factNotRetrieved, sample: "No document has " + text.Quote(expected.MustMention[at]) + "."}
	if found == 0 || o.trial.Missed == eval.ModelMissed {
		lack.typ = factNotGiven
	}
	return append(signs, lack)
}

// Checks of these kinds do not grade an answer's wording, so it is no wonder if their failures share one.
var notOfWording = []string{"exact_label", "tool_calls", "tools", "state", "paused_on"}

func (o *observation) answerSigns() (signs []sign) {
	if o.answer.MetMaxTurns {
		signs = append(signs, sign{typ: outOfTurns})
	}
	said := strings.TrimSpace(o.answer.Text)
	if said == "" || o.trial.Error != "" {
		return signs
	}
	if repeatedReply(o.steps) != 0 {
		signs = append(signs, sign{typ: loop})
	}
	g := o.grade()
	if o.trial.Outcome == eval.Fail && g != nil && slices.Contains(notOfWording, kindOf(g)) {
		return signs
	}
	if question := o.asked.Question(); len(o.asked.Input) == 1 && len(o.steps.Steps) == 1 && o.asked.Context == nil {
		signs = append(signs, sign{contradiction, o.planned.Bucket, question + "\x00" + said, question})
	}
	if o.planned.Label == "" {
		signs = append(signs, sign{sameAnswer, "", said, said})
	}
	if isCutOff(said) {
		signs = append(signs, sign{typ: cutOff, sample: "…" + said[startOfLast(said, 60):]})
	}
	return signs
}

// repeatedReply returns the first reply that is the same as the one before it, or 0.
func repeatedReply(t *eval.Transcript) int {
	for turn := 2; turn <= len(t.Turns); turn++ {
		before, now := t.Reply(turn-1), t.Reply(turn)
		if before != 0 && now != 0 && t.Step(before).Text() == t.Step(now).Text() {
			return now
		}
	}
	return 0
}

// isCutOff reports whether an answer stops inside a sentence, a block of code or JSON.
func isCutOff(said string) bool {
	const shortest = 20 // a label or a figure needs no full stop
	last, _ := utf8.DecodeLastRuneInString(said)
	switch {
	case strings.Count(said, "```")%2 == 1:
		return true
	case said[0] == '{':
		return last != '}'
	}
	return len(said) >= shortest && (unicode.IsLetter(last) || unicode.IsDigit(last) || last == ',')
}

// startOfLast returns where the last n characters of a text start.
func startOfLast(s string, n int) int {
	start := len(s)
	for ; n > 0 && start > 0; n-- {
		_, size := utf8.DecodeLastRuneInString(s[:start])
		start -= size
	}
	return start
}
