// Package gate decides a run from its summary.
//
// Each rule is evaluated twice: with every unresolved trial as a failure, and as a pass. It passes
// if it holds both ways, fails if it holds neither way, and is otherwise undecided. So no fault can
// ever decide a release.
package gate

import (
	"fmt"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// Revision goes up whenever [Decide] could decide a stored run otherwise than it did, so that lists of
// runs stop relying on the decisions that were stored.
const Revision = 3

// A Result is a run's decision, with the status of each rule.
type Result struct {
	Decision eval.Decision `json:"decision"`
	// Reason explains an undecided run whose rules do not, or what a quick run's decision rests on.
	Reason string       `json:"reason,omitempty"`
	Rules  []RuleResult `json:"rules"`
}

// A RuleResult is a rule with its status.
type RuleResult struct {
	eval.Rule
	Status eval.Decision `json:"status"`
	// Detail gives what was observed and what is needed.
	Detail string `json:"detail"`
	// Tally is the figures of the rule's scope.
	Tally *summary.Tally `json:"tally"`
	// Change is set by rules that compare with a baseline: "~" for what may be noise, or such as
	// "-18.0 (p=0.010)".
	Change string `json:"change,omitempty"`
	// NeedsNewBaseline marks a rule that is undecided because the baseline lacks its cases.
	NeedsNewBaseline bool `json:"-"`
}

// A finding is a rule evaluated both ways.
type finding struct {
	atWorst, atBest bool
	detail          string
}

func undecided(format string, args ...any) finding {
	return finding{false, true, fmt.Sprintf(format, args...)}
}

func (f finding) status() eval.Decision {
	switch {
	case f.atWorst && f.atBest:
		return eval.Passed
	case f.atWorst || f.atBest:
		return eval.Undecided
	}
	return eval.Failed
}

func (r *RuleResult) set(f finding) { r.Status, r.Detail = f.status(), f.detail }

// Decide evaluates the rules in the run's header.
func Decide(s *summary.Summary) *Result {
	result := &Result{Rules: make([]RuleResult, len(s.Header.Rules))}
	var paired []*RuleResult
	for i, rule := range s.Header.Rules {
		r := &result.Rules[i]
		*r = RuleResult{Rule: rule, Status: eval.NotRun, Detail: "no selected case", Tally: s.Tally(rule.Scope)}
		switch {
		case r.Tally.Cases+r.Tally.Skipped == 0, lacksLabel(s, rule):
		case s.Header.Quick != nil && !rule.Blocking && r.Tally.NotRun > 0:
			r.Detail = "a quick run draws only for blocking rules"
		case isPaired(rule.Kind):
			paired = append(paired, r)
		default:
			r.set(evaluate(s, r))
			if s.Header.Quick != nil {
				decideFromSample(s, r)
			}
		}
	}
	decidePaired(s, paired)
	sameness := samenessOf(s)
	looksDead := sameness != "" && withholdPasses(result.Rules, sameness)
	blocking := map[eval.Decision]int{}
	for _, r := range result.Rules {
		if r.Blocking {
			blocking[r.Status]++
		}
	}
	early := s.Header.Quick != nil && s.Total.NotRun > 0 && (blocking[eval.Failed] > 0 || blocking[eval.Undecided] == 0)
	if early {
		result.Reason = quickReason(s)
	}
	switch {
	case blocking[eval.Failed] > 0:
		result.Decision = eval.Failed
	case looksDead:
		result.Decision, result.Reason = eval.Undecided, sameness+deadAdvice
	case s.Total.NotRun > 0 && !early:
		result.Decision = eval.Undecided
		result.Reason = "the run did not finish: " + text.Count(s.Total.NotRun, "trial") + " not run"
	case blocking[eval.Undecided] > 0:
		result.Decision = eval.Undecided
	case s.Header.OnlyKnownFailures():
		result.Decision, result.Reason = eval.Undecided, "every selected case is a known failure; select one that must pass"
	case blocking[eval.Passed] == 0:
		result.Decision, result.Reason = eval.Undecided, "no selected case is under a blocking rule; select one from a blocking bucket"
	default:
		result.Decision = eval.Passed
	}
	return result
}

func evaluate(s *summary.Summary, r *RuleResult) finding {
	if r.Tally.Cases == 0 {
		return undecided("never judged, since every answer failed a check first")
	}
	switch r.Kind {
	case eval.PassRate:
		return passRate(r)
	case eval.Veto:
		return veto(r)
	case eval.LowerBound:
		return lowerBound(r)
	case eval.CaseRate:
		return caseRate(s, r)
	case eval.PassHatK:
		return passHatK(r)
	case eval.MeanLevel:
		return meanLevel(s, r)
	case eval.MinMetric, eval.MaxMetric:
		return metric(s, r)
	case eval.Reviewed:
		return reviewed(r)
	case eval.WinRate:
		return winRate(s, r)
	}
	return undecided("this version of Gavel does not know rules of the kind %q; upgrade it", r.Kind)
}
