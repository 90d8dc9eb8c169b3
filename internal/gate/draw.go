package gate

import (
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/summary"
)

// A Draw picks the cases of a quick run, until more of them could not change its decision.
//
// Each blocking rule takes its cases in the header's order, and the rules take turns, those that look
// like failing more often. The turns cannot bias the decision, which reads only that order.
// A Draw is not safe for concurrent use.
type Draw struct {
	summary *summary.Summary
	open    []*openRule
	taken   []bool
	// added counts the trials so far, and due is the count at which the rules are next looked at.
	added, due int
	failed     bool
}

type openRule struct {
	*eval.Rule
	// next is the rule's place in the order.
	next int
	// Each turn adds 1/weight to used, and the rule that has used least goes next.
	weight, used float64
}

// NewDraw starts the draw of a quick run.
func NewDraw(h *eval.Header) *Draw {
	d := &Draw{summary: summary.New(h), taken: make([]bool, len(h.Plan))}
	for i := range h.Rules {
		if h.Rules[i].Blocking {
			d.open = append(d.open, &openRule{Rule: &h.Rules[i], weight: 1})
		}
	}
	return d
}

// Next returns the position in the plan of the next case to run, if any is still needed.
func (d *Draw) Next() (position int, ok bool) {
	h := d.summary.Header
	order := h.Order()
	var turn *openRule
	for _, r := range d.open {
		for r.next < len(order) && (d.taken[order[r.next]] || !r.Scope.Covers(&h.Plan[order[r.next]])) {
			r.next++
		}
		if r.next < len(order) && (turn == nil || r.used < turn.used) {
			turn = r
		}
	}
	if turn == nil || d.failed {
		return 0, false
	}
	turn.used += 1 / turn.weight
	d.taken[order[turn.next]] = true
	return order[turn.next], true
}

// Add takes a finished trial, and reports whether the run has failed.
func (d *Draw) Add(t *eval.Trial) (failed bool, err error) {
	if err := d.summary.Add(t); err != nil {
		return false, err
	}
	c := d.summary.Case(t.CaseID)
	fatal := slices.ContainsFunc(d.open, func(r *openRule) bool {
		return allowsNoFailure(r.Rule) && r.Scope.Covers(c.Planned) && c.Counts(r.Scope.Grader).Fail > 0
	})
	// A look costs time in proportion to the plan, so looks thin out as the run grows.
	d.added++
	if !d.failed && (fatal || d.added >= d.due) {
		d.due = d.added + max(d.added/40, len(d.taken)/2000)
		d.open = slices.DeleteFunc(d.open, d.decided)
	}
	return d.failed, nil
}

func (d *Draw) decided(r *openRule) bool {
	if !isSampled(r.Rule) && !allowsNoFailure(r.Rule) {
		return false
	}
	result := RuleResult{Rule: *r.Rule, Tally: d.summary.Tally(r.Scope)}
	result.set(evaluate(d.summary, &result))
	r.weight = min(max(decideFromSample(d.summary, &result), 0.25), 8)
	d.failed = d.failed || result.Status == eval.Failed
	// While there are only a few different answers, the next cases may show the app to work, or to be dead.
	return result.Status == eval.Failed || result.Status == eval.Passed && !d.summary.MayBeDead()
}
