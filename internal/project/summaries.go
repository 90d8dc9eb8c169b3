package project

import (
	"context"
	"encoding/json"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/version"
)

const (
	// largeRun is the number of trials from which a run's summary is stored. Fewer are read in a few milliseconds.
	largeRun = 1000
	// mostReread is how many cases may have other reviews than a stored summary's before it is stored again.
	mostReread = 100
)

// summarise returns the run's figures. Of a large run that has ended, it stores the summary, and later reads that in
// place of the trials. The decision is never stored there, and is made anew each time.
func (r *Run) summarise(ctx context.Context) (*summary.Summary, error) {
	stored, isStored := r.source.(*store.Run)
	if !isStored || r.Header.End == nil || !isLarge(r.Header) {
		return summary.Of(ctx, r.Recorded())
	}
	// The key comes first: a summary that overlaps a write is then stored under a revision that is already past.
	key, err := r.summaryKey(ctx, stored)
	if err != nil {
		return nil, err
	}
	s, reread, err := summary.Unpack(ctx, r.Recorded(), stored.Summary(ctx, key))
	if err != nil || s != nil && reread <= mostReread {
		return s, err
	}
	if s == nil {
		if s, err = summary.Of(ctx, r.Recorded()); err != nil {
			return nil, err
		}
	}
	_ = stored.SaveSummary(key, s.Pack()) // a store that cannot be written is only slower
	return s, nil
}

func isLarge(h *eval.Header) bool {
	trials := 0
	for i := 0; i < len(h.Plan) && trials < largeRun; i++ {
		trials += len(h.Plan[i].Trials)
	}
	return trials >= largeRun
}

// summaryKey covers all that results are made from and that can change, but for the reviews, which
// [summary.Unpack] compares case by case.
func (r *Run) summaryKey(ctx context.Context, stored *store.Run) (store.SummaryKey, error) {
	revision, err := stored.Revision(ctx)
	trust, _ := json.Marshal([]any{r.Header.Trust, r.Header.Policy}) // it is stored as JSON
	return store.SummaryKey{
		Revealed: r.opt.Reveal && r.Header.HasHoldout(),
		Basis:    eval.Fingerprint(revision, string(trust), version.Build()),
	}, err
}
