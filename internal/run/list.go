package run

import (
	"context"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/project"
)

// A Listed is a rule as a test runner collects it, before the run.
type Listed struct {
	Name     string `json:"name"`
	Blocking bool   `json:"blocking"`
	// Buckets are all that a run needs to decide the rule. It is nil if the run cannot be narrowed.
	Buckets []string `json:"buckets"`
}

// List validates a suite, and returns the rules that [Suite] would decide with these options.
// It calls nothing and stores nothing.
func List(ctx context.Context, p *project.Project, opt Options) ([]Listed, error) {
	l := newLaunch(p, opt)
	err := l.prepare(ctx, time.Now())
	defer l.close()
	if err != nil {
		return nil, err
	}
	// With these, fewer buckets would be refused, be added to the user's own, or change a rule's test.
	whole := opt.Resume || opt.Quick || opt.Baseline != "" || opt.Answers != "" || len(opt.Selection.Buckets) > 0
	rules := make([]Listed, len(l.header().Rules))
	for i, rule := range l.header().Rules {
		if whole {
			rule.Scope = eval.Scope{}
		}
		rules[i] = Listed{rule.Name, rule.Blocking, rule.Scope.Buckets}
	}
	return rules, nil
}
