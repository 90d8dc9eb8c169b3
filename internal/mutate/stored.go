package mutate

import (
	"context"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/project"
)

// resultKind names a [Result] in the store, which keeps each suite's latest.
const resultKind = "mutate"

func (r *Result) save(ctx context.Context, p *project.Project, h *eval.Header) error {
	db, err := p.StoreIfAny(ctx)
	if db == nil || err != nil {
		return err
	}
	kept := *r
	kept.Gaps, kept.Drafted, kept.DraftsFile = r.Gaps[:min(len(r.Gaps), shownGaps)], 0, ""
	return db.SaveResult(h.Suite, resultKind, kept)
}

// Last returns the latest result of a run's suite, which may be another run's, or nil.
func Last(ctx context.Context, p *project.Project, h *eval.Header) (*Result, error) {
	db, err := p.StoreIfAny(ctx)
	if db == nil || err != nil {
		return nil, err
	}
	r := new(Result)
	if found, err := db.Result(ctx, h.Suite, resultKind, r); !found || err != nil {
		return nil, err
	}
	return r, nil
}
