package run

import (
	"slices"

	"github.com/gavel-eval/gavel/internal/project"
)

// warnOfOtherCosts names the parts that reach their models by themselves, where no budget can stop them.
func (l *launch) warnOfOtherCosts(parts *project.Parts) {
	if l.opt.MaxCost == nil || parts.Replaying() {
		return
	}
	h := l.header()
	if l.answers == nil && parts.Target != nil && h.Target.Kind != "model" {
		parts.Warnf("--max-cost covers the models that Gavel calls, and leaves out what the app (%s) spends.", h.Target.Name)
	}
	for _, j := range h.AllJudges() {
		if !slices.Contains([]string{"model", "classifier", "cascade"}, j.Kind) {
			parts.Warnf("--max-cost covers the models that Gavel calls, and leaves out what the judge (%s) spends.", j.Name)
		}
	}
}
