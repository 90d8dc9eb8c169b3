package report

import (
	"context"

	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/explain"
)

// Causes explains the run's failures. Of a large run it reads only a sample, so that a report costs no more for it.
func (r *Report) Causes(ctx context.Context) (*explain.Explanation, error) {
	return explain.Glance(ctx, r.Project, r.Run)
}

// addCauses opens a document with the largest causes.
func (r *Report) addCauses(ctx context.Context, d *document.Document) error {
	causes, err := r.Causes(ctx)
	if err == nil {
		d.Add(causes.Opening())
	}
	return err
}
