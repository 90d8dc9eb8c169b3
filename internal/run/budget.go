package run

import (
	"math"

	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
)

// budget returns the budget of --max-cost, or nil.
func (l *launch) budget() (*call.Budget, error) {
	switch limit := l.opt.MaxCost; {
	case limit == nil:
		return nil, nil
	case *limit >= 0 && !math.IsInf(*limit, 1):
		return call.NewBudget("--max-cost", *limit), nil
	default:
		return nil, problem.Errorf("--max-cost is %v; write a sum in US dollars, such as 2.50", *limit)
	}
}

// warnOfOtherCosts names the parts that reach their models by themselves, where no budget can stop them.
func (l *launch) warnOfOtherCosts(parts *project.Parts) {
	if l.opt.MaxCost == nil || parts.Replaying() {
		return
	}
	h := l.header()
	if l.answers == nil && parts.Target != nil && h.Target.Kind != "model" {
		parts.Warnf("--max-cost covers the models that Gavel calls, and leaves out what the app (%s) spends.", h.Target.Name)
	}
	for _, j := range h.Judges {
		if j.Kind != "model" {
			parts.Warnf("--max-cost covers the models that Gavel calls, and leaves out what the judge (%s) spends.", j.Name)
		}
	}
}
