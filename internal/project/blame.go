package project

import (
	"cmp"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/gate"
	"github.com/gavel-eval/gavel/internal/summary"
)

// Behind returns the cases that count against a rule: by a failure, or only by an error or an unknown.
func (r *Run) Behind(rule *eval.Rule) (failed, unresolved []*summary.Case) {
	isMetric := rule.Kind == eval.MinMetric || rule.Kind == eval.MaxMetric
	if rule.Kind == eval.WinRate || isMetric && rule.Scope.Grader == "" {
		return nil, nil // these read no grade
	}
	for c := range r.Summary.NotPassed(rule.Scope) {
		if rule.Kind.NeedsBaseline() && !summary.Blames(r.Summary, c, rule) {
			continue
		}
		n := c.Counts(rule.Scope.Grader)
		counts := func(passes int) bool {
			return rule.Kind != eval.CaseRate || float64(passes)/float64(n.Trials) < rule.Limit
		}
		if n.Fail > 0 && rule.Kind != eval.Reviewed && counts(n.Trials-n.Fail) {
			failed = append(failed, c)
		} else if n.Error+n.Unknown > 0 && counts(n.Pass) {
			unresolved = append(unresolved, c)
		}
	}
	return failed, unresolved
}

// A Weight says how much a case has to do with the decision.
type Weight int

// The weights, from the lightest.
const (
	Tolerated Weight = iota
	LeavesOpen
	Blocks
	Vetoes
)

// Weights finds the cases behind the blocking rules that do not pass.
func (r *Run) Weights() map[*summary.Case]Weight {
	weights := map[*summary.Case]Weight{}
	raise := func(cases []*summary.Case, to Weight) {
		for _, c := range cases {
			weights[c] = max(weights[c], to)
		}
	}
	for i := range r.Gate.Rules {
		rule := &r.Gate.Rules[i]
		if !r.HoldsBack(rule) {
			continue
		}
		switch failed, unresolved := r.Behind(&rule.Rule); {
		case rule.Status == eval.Undecided:
			raise(unresolved, LeavesOpen)
		case rule.Kind == eval.Veto || rule.Kind == eval.NewVeto:
			raise(failed, Vetoes)
		default:
			raise(failed, Blocks)
		}
	}
	return weights
}

// HoldsBack reports whether a rule keeps the run from passing. Those that a quick run had no more
// need to decide do not.
func (r *Run) HoldsBack(rule *gate.RuleResult) bool {
	return rule.Blocking && (rule.Status == eval.Failed || rule.Status == eval.Undecided && !r.StoppedEarly())
}

// CasesNotPassed returns the cases that have a failure, and those that have only errors or unknowns.
// Cases that passed in the baseline come first, then those that break a veto, and then those behind any other blocking
// rule that does not pass.
func (r *Run) CasesNotPassed() (failed, unresolved []*summary.Case) {
	for c := range r.Summary.NotPassed(eval.Scope{}) {
		if n := c.Counts(""); n.Fail > 0 {
			failed = append(failed, c)
		} else if n.Error+n.Unknown > 0 {
			unresolved = append(unresolved, c)
		}
	}
	weights := r.Weights()
	rank := func(c *summary.Case) int {
		if r.MoveOf(c) == Broke {
			return int(Vetoes) + 1 + int(weights[c])
		}
		return int(weights[c])
	}
	ranks := make(map[*summary.Case]int, len(failed)+len(unresolved))
	for _, c := range slices.Concat(failed, unresolved) {
		ranks[c] = rank(c)
	}
	heaviestFirst := func(a, b *summary.Case) int { return cmp.Compare(ranks[b], ranks[a]) }
	slices.SortStableFunc(failed, heaviestFirst)
	slices.SortStableFunc(unresolved, heaviestFirst)
	return failed, unresolved
}

// Flagged returns the cases that have an explanation to doubt.
func (r *Run) Flagged() []*summary.Case {
	return r.Where(func(c *summary.Case) bool { return hasMark(c, func(m summary.Mark) bool { return m.Flagged }) })
}

// Unstable returns the cases that both passed and failed, those that pass least first.
func (r *Run) Unstable() []*summary.Case {
	var cases []*summary.Case
	for c := range r.Summary.NotPassed(eval.Scope{}) {
		if n := c.Counts(""); n.Pass > 0 && n.Fail > 0 {
			cases = append(cases, c)
		}
	}
	slices.SortStableFunc(cases, func(a, b *summary.Case) int { return cmp.Compare(a.PassShare(), b.PassShare()) })
	return cases
}

// Where returns the cases that keep holds for.
func (r *Run) Where(keep func(*summary.Case) bool) (cases []*summary.Case) {
	for c := range r.Summary.In(eval.Scope{}) {
		if keep(c) {
			cases = append(cases, c)
		}
	}
	return cases
}

func hasMark(c *summary.Case, is func(summary.Mark) bool) bool {
	return slices.ContainsFunc(c.Results, func(t summary.Result) bool { return slices.ContainsFunc(t.Marks, is) })
}
