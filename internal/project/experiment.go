package project

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/text"
)

// An experiment is the runs of several variants. "latest" and "latest~N" name all of them, and an id names one.

func namesExperiment(ref string, found *eval.Header) bool {
	_, isLatest, _ := store.ParseRef(ref)
	return isLatest && found.Variant != nil && len(found.Variant.Runs) > 1
}

// Experiment returns the concealed header of each variant's run if ref names an experiment, and otherwise nil.
// Without one of its runs an experiment has no decision, so that is an error.
func (p *Project) Experiment(ctx context.Context, ref string) ([]*eval.Header, error) {
	if _, isLatest, _ := store.ParseRef(ref); !isLatest {
		return nil, nil
	}
	h, err := p.Outline(ctx, ref)
	if errors.Is(err, store.ErrNoRun) {
		return nil, nil // whoever needs the run says so in its own words
	}
	if err != nil || !namesExperiment(ref, h) {
		return nil, err
	}
	variants, err := p.storedVariants(ctx, h)
	if err == nil && len(variants) < len(h.Variant.Runs) {
		return nil, problem.Errorf(
			"%s is an experiment of %d variants, and the store has only %d; import the others, or name a run by its id: %s",
			ref, len(h.Variant.Runs), len(variants), listVariants(variants),
		)
	}
	return variants, err
}

// storedVariants leaves out the runs that the store does not have.
func (p *Project) storedVariants(ctx context.Context, one *eval.Header) (variants []*eval.Header, err error) {
	for _, uid := range one.Variant.Runs {
		h, err := p.Identify(ctx, ByUID(uid))
		if errors.Is(err, store.ErrNoRun) {
			continue
		}
		if err != nil {
			return nil, err
		}
		variants = append(variants, h)
	}
	return variants, nil
}

func listVariants(variants []*eval.Header) string {
	var names []string
	for _, h := range variants {
		names = append(names, fmt.Sprintf("%d (%s)", h.ID, h.Variant.Name))
	}
	return text.Names(names, 8)
}

// OpenVariants returns the runs of the experiment that a run belongs to, without any that the store has lost.
func (p *Project) OpenVariants(ctx context.Context, ref string, opt OpenOptions) (runs []*Run, err error) {
	h, err := p.Outline(ctx, ref)
	if err != nil {
		return nil, err
	}
	if h.Variant == nil {
		return nil, problem.Errorf(
			"%s is no variant's run; make some with %s",
			h.Name(),
			hint.Gavel("run").With("variants", "all"),
		)
	}
	runs = make([]*Run, len(h.Variant.Runs))
	var opening errgroup.Group
	opening.SetLimit(runtime.GOMAXPROCS(0))
	for i, uid := range h.Variant.Runs {
		opening.Go(func() (err error) {
			runs[i], err = p.Open(ctx, ByUID(uid), opt)
			if errors.Is(err, store.ErrNoRun) {
				return nil
			}
			return err
		})
	}
	if err := opening.Wait(); err != nil {
		return nil, err
	}
	runs = slices.DeleteFunc(runs, func(r *Run) bool { return r == nil })
	if len(runs) == 0 {
		return nil, problem.Errorf("the store has none of the runs that were made beside %s; import their files", ref)
	}
	return runs, nil
}
