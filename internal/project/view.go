package project

import (
	"context"
	"iter"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/store"
)

// A view is the trials of an open run, as a reader may see them. It does not keep the run's figures in memory.
type view struct {
	source          eval.Run
	header          *eval.Header
	reveal, resolve bool
}

func (v *view) Header() *eval.Header { return v.header }

func (v *view) Trials(ctx context.Context) iter.Seq2[*eval.Trial, error] {
	return v.each(v.source.Trials(ctx))
}

func (v *view) Briefs(ctx context.Context) iter.Seq2[*eval.Trial, error] {
	return v.each(v.source.Briefs(ctx))
}

func (v *view) Case(ctx context.Context, id string) ([]*eval.Trial, error) {
	trials, err := v.source.Case(ctx, id)
	if err != nil {
		return nil, err
	}
	for i, t := range trials {
		trials[i] = v.show(t)
	}
	return trials, nil
}

func (v *view) each(trials iter.Seq2[*eval.Trial, error]) iter.Seq2[*eval.Trial, error] {
	return func(yield func(*eval.Trial, error) bool) {
		for t, err := range trials {
			if err == nil {
				t = v.show(t)
			}
			if !yield(t, err) {
				return
			}
		}
	}
}

func (v *view) show(t *eval.Trial) *eval.Trial {
	if v.resolve {
		v.header.Resolve(t)
	}
	if !v.reveal && v.header.InHoldout(t.CaseID) {
		return t.Conceal()
	}
	return t
}

// TrafficOf returns the stored traffic behind the trials of an open run, or nil.
func TrafficOf(trials eval.Run) *store.TrafficRun {
	if v, ok := trials.(*view); ok {
		trials = v.source
	}
	traffic, _ := trials.(*store.TrafficRun)
	return traffic
}
