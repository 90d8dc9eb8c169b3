package run

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gavel-eval/gavel/eval"
)

func grade(ctx context.Context, job *Job, t *eval.Trial) error {
	if t.Answer == nil {
		return nil
	}
	t.Grades = make([]eval.Grade, len(job.Checks)+len(job.Criteria))
	checked, judged := t.Grades[:len(job.Checks)], t.Grades[len(job.Checks):]
	failed := false
	for i, check := range job.Checks {
		if err := job.grade(ctx, check, t.Answer, &checked[i]); err != nil {
			return err
		}
		failed = failed || checked[i].Outcome == eval.Fail
	}
	var group errgroup.Group
	for i, criterion := range job.Criteria {
		// A veto is judged all the same, so that neither a small fault nor an error can hide a grave one.
		if info := criterion.Info(); (failed || !t.Answered()) && !info.Veto {
			judged[i] = eval.Grade{Name: info.Name, Outcome: eval.Skipped}
		} else if i < len(job.Criteria)-1 {
			group.Go(func() error { return job.grade(ctx, criterion, t.Answer, &judged[i]) })
		} else if err := job.grade(ctx, criterion, t.Answer, &judged[i]); err != nil {
			return cmp.Or(group.Wait(), err)
		}
	}
	return group.Wait()
}

// grade fills in g, from the earlier attempt if that one gave a grade.
func (job *Job) grade(ctx context.Context, grader eval.Grader, a *eval.Answer, g *eval.Grade) (err error) {
	name := grader.Info().Name
	if i := slices.IndexFunc(job.Grades, func(old eval.Grade) bool { return old.Name == name }); i >= 0 {
		if old := job.Grades[i]; old.Outcome != eval.Error && old.Outcome != eval.Skipped {
			*g = old
			return nil
		}
	}
	*g, err = grader.Grade(ctx, job.Case, a)
	g.Name = name
	explainGap(g, a)
	if ctx.Err() != nil && (err != nil || g.Outcome == eval.Error) {
		return context.Cause(ctx)
	}
	return err
}
