package judge

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// CaseRubric names the criterion that grades a case's own rubric.
const CaseRubric = "rubric"

// NewCaseRubric returns the criterion that takes the items of a case's rubric one by one, each as its expected behavior.
func NewCaseRubric() (*Criterion, error) {
	cfg, err := builtin(eval.BehaviorField)
	if err != nil {
		return nil, err
	}
	cfg.Needs = nil
	c, err := build(CaseRubric, cfg, Alignment{})
	if err == nil {
		c.itemised = true
	}
	return c, err
}

// gradeItems passes an answer that meets every item.
func (g grader) gradeItems(ctx context.Context, c *eval.Case, a *eval.Answer) (eval.Grade, error) {
	items := make([]eval.Grade, len(c.Rubric))
	group, ctx := errgroup.WithContext(ctx)
	for i, item := range c.Rubric {
		group.Go(func() (err error) {
			one := *c
			one.ExpectedBehavior = item
			items[i], err = g.gradeWhole(ctx, &one, a)
			return err
		})
	}
	if err := group.Wait(); err != nil || len(items) == 0 {
		return eval.Grade{Outcome: eval.Error, Explanation: "The case has no rubric."}, err
	}
	if len(items) == 1 {
		return items[0], nil
	}
	grade, _ := gather(items)
	grade.Votes, grade.Outcome, grade.Model = nil, eval.Pass, items[0].Model
	var reasons, prompts, replies []string
	for i, item := range items {
		grade.Outcome = eval.Worse(grade.Outcome, item.Outcome)
		prompts, replies = append(prompts, item.Prompt), append(replies, item.Reply)
		if item.Outcome != eval.Pass {
			reasons = append(reasons, fmt.Sprintf("%s: %s", text.Quote(c.Rubric[i]), item.Explanation))
		}
	}
	grade.Explanation = cmp.Or(strings.Join(reasons, " "), fmt.Sprintf("Meets all %d items of the rubric.", len(items)))
	grade.Prompt, grade.Reply = strings.Join(prompts, "\n\n"), strings.Join(replies, "\n")
	return grade, nil
}
