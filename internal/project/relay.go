package project

import (
	"context"

	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/store"
)

// SpanRelay returns the store as the way by which a trial's spans reach it from gavel serve, or from a worker.
func (h *History) SpanRelay() call.SpanRelay { return spanRelay{h} }

type spanRelay struct{ history *History }

func (r spanRelay) IsShared() bool { return store.IsAddress(r.history.Location) }

func (r spanRelay) PutSpans(ctx context.Context, spans map[string][]string) error {
	s, err := r.history.Store(ctx)
	if err != nil {
		return err
	}
	return s.PutSpans(ctx, spans)
}

func (r spanRelay) TakeSpans(ctx context.Context, inbox string) ([]string, error) {
	s, err := r.history.StoreIfAny(ctx)
	if s == nil {
		return nil, err
	}
	return s.TakeSpans(ctx, inbox)
}
