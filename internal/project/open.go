package project

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/store"
)

// OpenOptions say how a run is opened.
type OpenOptions struct {
	// Reveal keeps the texts of holdout cases.
	Reveal bool
	// Lenient opens a run although the suite or a label file cannot be read, as while it is being
	// edited. The run then has a warning and, if a review could fail it, does not pass.
	Lenient bool
	// Name, if set, is what the user calls a run file that is kept under another path.
	Name string
}

// Open returns a run as it stands today: with the suite's reviews laid over it, its holdout concealed
// unless it is revealed, and its decision. ref is an id, latest, latest~N, traffic, traffic:DAY, the
// result of [ByUID] or the path of a run file. The run can be read until the project is closed.
func (p *Project) Open(ctx context.Context, ref string, opt OpenOptions) (*Run, error) {
	source, err := p.find(ctx, ref)
	if err != nil {
		return nil, err
	}
	if !IsStored(ref) || store.IsTraffic(ref) {
		opt.Name = cmp.Or(opt.Name, ref)
	}
	return p.OpenFrom(ctx, source, opt)
}

// OpenSuiteRun is [Project.Open] for a use that needs a suite's cases or rules.
func (p *Project) OpenSuiteRun(ctx context.Context, ref string, opt OpenOptions) (*Run, error) {
	r, err := p.Open(ctx, ref, opt)
	if err == nil && r.Header.IsTraffic() {
		return nil, problem.Errorf("%s is production traffic, which has no rules and none of the suite's cases; name a run. "+
			"%s tests traffic for a rise in failures, and %s makes a case of one", ref, hint.Gavel("monitor"), hint.Gavel("promote"))
	}
	return r, err
}

// OpenFrom is [Project.Open] for a run that is at hand. It leaves the source as it is.
func (p *Project) OpenFrom(ctx context.Context, source eval.Run, opt OpenOptions) (*Run, error) {
	r, err := p.undecided(source, opt)
	if err != nil {
		return nil, err
	}
	s, err := r.summarise(ctx)
	if err != nil {
		return nil, err
	}
	r.decide(s)
	return r, r.noteRepeats(ctx)
}

// Reopen returns an open run with the labels as they are now. It reads only the cases whose reviews
// have changed, and no trial that was added since.
func (p *Project) Reopen(ctx context.Context, earlier *Run) (*Run, error) {
	r, err := p.undecided(earlier.source, earlier.opt)
	if err != nil {
		return nil, err
	}
	return r.amending(ctx, earlier.Summary)
}

// Conclude decides a run that has made its trials, and stores how it ended. Where only the storing
// fails, it returns the run beside the error.
func (p *Project) Conclude(ctx context.Context, stored *store.Run, end *eval.End, reveal bool) (*Run, error) {
	stored.Header().End = end
	r, err := p.OpenFrom(ctx, stored, OpenOptions{Reveal: reveal, Lenient: true})
	if err != nil {
		return nil, err
	}
	return r, stored.SetEnd(r.Header.End)
}

// undecided returns a run that has its header, with today's labels, and no figures yet.
func (p *Project) undecided(source eval.Run, opt OpenOptions) (*Run, error) {
	h := source.Header().Copy()
	r := &Run{Ref: strconv.FormatInt(h.ID, 10), Command: p.Command, Files: p.Files(), source: source, opt: opt}
	if opt.Name != "" {
		r.Ref = opt.Name
	}
	r.Traffic, _ = source.(*store.TrafficRun)
	r.reviewsErr = p.SuiteErr
	if p.Suite != nil {
		files := p.Suite.LabelFiles()
		r.reviewsErr = applyReviews(files, h)
		if r.reviewsErr == nil {
			r.sampleErr = addSample(files, h)
		}
		r.reviewsErr = errors.Join(r.reviewsErr, addTrustToTraffic(p.Suite, h))
	}
	if r.reviewsErr != nil && !opt.Lenient {
		return nil, r.reviewsErr
	}
	r.setHeader(h)
	return r, nil
}

// Prepare puts the judge's calibration and people's reviews in the header of a run that is about to start.
func (p *Project) Prepare(h *eval.Header) error {
	if err := FreezeTrust(p.Suite, h); err != nil {
		return err
	}
	err := p.PrepareResumed(h)
	for i := range h.Reviews {
		h.Reviews[i].Later = false // they were there before the run
	}
	return err
}

// PrepareResumed gives a run that goes on the reviews made since. It keeps the calibration that it started with.
func (p *Project) PrepareResumed(h *eval.Header) error {
	return applyReviews(p.Suite.LabelFiles(), h)
}

// Preparer returns [Project.Prepare] for many headers of one case each. It spares those that nobody
// has reviewed a reading of every label file.
func (p *Project) Preparer() func(*eval.Header) error {
	reviewed := sync.OnceValues(func() (map[string]bool, error) {
		items, err := p.Suite.LabelFiles().Items(label.Review)
		ids := map[string]bool{}
		for _, item := range items {
			ids[item.Case.ID] = true
		}
		return ids, err
	})
	return func(h *eval.Header) error {
		if err := FreezeTrust(p.Suite, h); err != nil || !takesReviews(h) {
			return err
		}
		ids, err := reviewed()
		if err != nil || !ids[h.Plan[0].ID] {
			return err
		}
		return p.PrepareResumed(h)
	}
}

// takesReviews reports whether a person's review could change the run.
func takesReviews(h *eval.Header) bool {
	return h.Comparing != nil || slices.ContainsFunc(h.Graders, Reviewable)
}
