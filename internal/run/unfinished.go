package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

// failUnfinished makes a failure of an app's error, if the app had said or done something forbidden before it.
// As an error the trial would be tried again, and that would be forgotten.
func failUnfinished(ctx context.Context, job *Job, t *eval.Trial, sofar *eval.Answer) error {
	sofar = shape.WithoutThinking(sofar)
	if sofar.Text == "" && len(sofar.Turns)+len(sofar.ToolCalls) == 0 {
		return nil
	}
	var grades []eval.Grade
	failed := false
	for _, grader := range slices.Concat(job.Checks, job.Criteria) {
		var g eval.Grade
		if forbidder, ok := grader.(eval.Forbidder); ok && forbidder.Forbids() {
			if err := job.grade(ctx, grader, sofar, &g); err != nil {
				return err
			}
		}
		if g.Outcome == eval.Fail {
			g.Explanation += " After that, the trial broke off: " + t.Error
			failed = true
		} else {
			g = eval.Grade{Name: grader.Info().Name, Outcome: eval.Skipped}
		}
		grades = append(grades, g)
	}
	if failed {
		t.Answer, t.Digest, t.Grades = sofar, eval.Digest(t.Case, sofar), grades
		t.Error, t.Fault = "", ""
	}
	return nil
}

var httpStatus = text.Pattern(`HTTP \d{3}`)

// concealStop hides why a holdout case stopped the run, since a server's message may quote the case.
func concealStop(c *eval.Case, err error) error {
	if c.Split != eval.Holdout || !eval.IsStop(err) || errors.Is(err, call.ErrBudgetSpent) {
		return err
	}
	cause := "a fault"
	if status := httpStatus().FindString(err.Error()); status != "" {
		cause = status
	}
	return eval.Stop(fmt.Errorf("the holdout case %s met %s, whose message may quote it and so is hidden; "+
		"run some other cases to read it", c.ID, cause))
}
