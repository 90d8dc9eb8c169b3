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
	items, err := gradeEach(ctx, c.Rubric, func(ctx context.Context, item string) (eval.Grade, error) {
		one := *c
		one.ExpectedBehavior = item
		return g.gradeWhole(ctx, &one, a)
	})
	if err != nil || len(items) == 0 {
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

// gradeEach grades by all texts at once, so that their calls can share a batch.
func gradeEach(
	ctx context.Context, texts []string, grade func(context.Context, string) (eval.Grade, error),
) ([]eval.Grade, error) {
	grades := make([]eval.Grade, len(texts))
	group, ctx := errgroup.WithContext(ctx)
	for i, s := range texts {
		group.Go(func() (err error) {
			grades[i], err = grade(ctx, s)
			return err
		})
	}
	return grades, group.Wait()
}
