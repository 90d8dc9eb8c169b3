package report

import (
	"context"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/explain"
	"github.com/gavel-eval/gavel/internal/summary"
)

// Causes explains the run's failures. Of a large run it reads only a sample, so that a report costs no more for it.
func (r *Report) Causes(ctx context.Context) (*explain.Explanation, error) {
	return explain.Estimate(ctx, r.Project, r.Run)
}

// allCauses is for a report that gives each case its cause. It reads every trial of a run that has many failures.
func (r *Report) allCauses(ctx context.Context) (*explain.Explanation, error) {
	causes, err := r.Causes(ctx)
	if err != nil || !causes.Estimated {
		return causes, err
	}
	return explain.Of(ctx, r.Project, r.Run)
}

// causeCells returns a trial's cause and its triage, for a spreadsheet.
func causeCells(causes *explain.Explanation, t *eval.Trial) []string {
	cause := causes.CauseOf(t.CaseID)
	if cause == nil || t.Outcome == eval.Pass || t.Outcome == summary.NotRun {
		return []string{"", ""}
	}
	return []string{Cell(cause.Name), Cell(cause.Triage.String())}
}

// addCauses opens a document with the largest causes.
func (r *Report) addCauses(ctx context.Context, d *document.Document) error {
	causes, err := r.Causes(ctx)
	if err == nil {
		d.Add(causes.Opening())
	}
	return err
}
