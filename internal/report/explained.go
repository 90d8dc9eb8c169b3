package report

import (
	"context"

	"github.com/gavel-eval/gavel/eval"
)

// An ExplainedRule is a rule's status with the cases behind it, as a test shows them.
type ExplainedRule struct {
	Name, Bucket       string
	Blocking           bool
	Status             eval.Decision
	Detail             string
	Failed, Unresolved []string
	Reasons            string
}

// Explained returns every rule, and the short text without styles.
func (r *Report) Explained(ctx context.Context) ([]ExplainedRule, string, error) {
	rules := make([]ExplainedRule, len(r.Gate.Rules))
	for i := range rules {
		rule := &r.Gate.Rules[i]
		failed, unresolved := r.Behind(&rule.Rule)
		reasons, err := r.explainBehind(ctx, &rule.Rule, first(append(failed, unresolved...), maxExamples))
		if err != nil {
			return nil, "", err
		}
		rules[i] = ExplainedRule{
			Name: rule.Name, Blocking: rule.Blocking, Status: rule.Status, Detail: OneLine(r.detail(rule)),
			Failed: idsOf(failed), Unresolved: idsOf(unresolved), Reasons: reasons,
		}
		if title, name := rowOf(rule.Scope); title == "bucket" {
			rules[i].Bucket = name
		}
	}
	text, err := r.plainText(ctx)
	return rules, text, err
}
