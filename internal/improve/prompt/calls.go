package prompt

import (
	"cmp"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/suite"
)

// mostCallsOfTrial bounds the calls of the app, the simulated user and the judges in one trial, without retries.
func mostCallsOfTrial(s *suite.Suite, c *eval.Case, graders *suite.Graders) int {
	turns, simulated := max(1, len(c.UserTurns)), 0
	if c.Simulate != nil {
		turns = cmp.Or(c.Simulate.MaxTurns, eval.DefaultMaxTurns)
		simulated = turns + 1
	}
	calls := turns*s.MostCallsOfReply() + simulated
	for _, criterion := range graders.Criteria {
		verdicts := 1
		if criterion.Info().Name == judge.CaseRubric {
			verdicts = max(1, len(c.Rubric))
		}
		calls += verdicts * criterion.MostCallsBy(s.JudgeOf(criterion))
	}
	return calls
}

// An overrun compares the calls that trials took with their bounds. An app's own calls can be known no sooner.
type overrun struct{ made, bounds int }

// callsFor returns the calls to set aside for one prompt on these cases.
func (o overrun) callsFor(items ...*item) int {
	calls := callsOf(items)
	if o.made <= o.bounds {
		return calls
	}
	return (calls*o.made + o.bounds - 1) / o.bounds
}

// usageOf returns what a trial consumed. Each reply of an app that reports no usage is a call whose price is unknown.
func usageOf(t *eval.Trial) (usage eval.Usage) {
	replies := 1
	if a := t.Answer; a != nil {
		replies = max(1, len(a.Turns))
		usage.Add(a.Usage)
	}
	if usage.Calls == 0 {
		usage.Calls, usage.Unpriced = replies, replies
	}
	if t.Answer != nil {
		usage.Add(t.Answer.Simulator)
	}
	for i := range t.Grades {
		usage.Add(t.Grades[i].Usage)
	}
	return usage
}
