package project

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/gate"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/summary"
)

// List returns the headers of the newest runs, newest first, without their plans and reviews. Each
// ending has the decision and the counts that a lenient [Project.Open] gives.
//
// It stays quick on a large store. A run is decided again only where today's reviews change one of its
// trials, and what was found is kept in the store until the reviews change again.
func (p *Project) List(ctx context.Context, limit int) (runs []*eval.Header, warnings []eval.Note, err error) {
	s, err := p.StoreIfAny(ctx)
	if s == nil {
		return nil, nil, err
	}
	runs, err = s.Runs(ctx, p.suiteName(), limit, 0)
	if err != nil {
		return nil, nil, err
	}
	var reviews string
	var unread error
	if slices.ContainsFunc(runs, takesReviews) {
		reviews, unread = p.reviewsFingerprint()
	}
	if unread != nil {
		warnings = append(warnings, eval.Note{Kind: eval.WarnReviewsUnread, Text: unread.Error()})
	}
	for _, h := range runs {
		switch {
		case h.End == nil:
		case !takesReviews(h):
			h.End, err = p.endingToday(ctx, s, h, "")
		case unread != nil:
			h.End, err = p.decideAgain(ctx, h)
		default:
			h.End, err = p.endingToday(ctx, s, h, reviews)
		}
		if err != nil {
			return nil, nil, err
		}
		h.SetReviews(nil)
	}
	return runs, warnings, nil
}

// reviewsFingerprint changes with the reviews in the suite's label files, and with the rubrics that they
// are read by. It is "" if there are none.
func (p *Project) reviewsFingerprint() (string, error) {
	if p.Suite == nil {
		return "", p.SuiteErr
	}
	var parts []string
	for l, err := range p.Suite.LabelFiles().Read(label.Review) {
		if err != nil {
			return "", err
		}
		parts = append(parts, l.Fingerprint())
	}
	if len(parts) == 0 {
		return "", nil
	}
	return eval.Fingerprint(parts...), nil
}

// A keptEnding is a run's ending as it was last worked out, and what from.
type keptEnding struct {
	From string    `json:"from"`
	End  *eval.End `json:"end"`
}

// endingToday takes a header with no plan, and the fingerprint of today's reviews.
func (p *Project) endingToday(ctx context.Context, s *store.Store, h *eval.Header, reviews string) (*eval.End, error) {
	var finished string
	if mayHaveGrown(h) {
		state, err := s.RunState(ctx, h.ID)
		if state == nil || err != nil {
			return h.End, err
		}
		finished = strconv.Itoa(state.Trials)
	} else if reviews == "" && restsOn(h.End, h.Reviews) {
		return h.End, nil
	}
	stored, _ := json.Marshal(h.End) // it was read from JSON
	kind, from := "ending "+h.UID, eval.Fingerprint(string(stored), reviews, basisOf(h.Reviews), finished)
	var kept keptEnding
	if _, err := s.Result(ctx, h.Suite, kind, &kept); err != nil || kept.From == from {
		return kept.End, err
	}
	end, err := p.decideAgain(ctx, h)
	if err == nil {
		_ = s.SaveResult(h.Suite, kind, keptEnding{from, end}) // a store that cannot be written is only slower
	}
	return end, err
}

// mayHaveGrown reports whether a run may have more trials than its ending counted. Workers finish those that are under
// way when it is stopped.
func mayHaveGrown(h *eval.Header) bool { return h.End.Stopped != "" }

// decideAgain reads the run's plan, and all of its trials only if it must.
func (p *Project) decideAgain(ctx context.Context, h *eval.Header) (*eval.End, error) {
	source, err := p.Continue(ctx, ByUID(h.UID))
	if err != nil {
		return nil, err
	}
	r, err := p.undecided(source, OpenOptions{Lenient: true})
	if err != nil {
		return nil, err
	}
	if !mayHaveGrown(h) && (r.reviewsErr == nil || !takesReviews(h)) {
		if stands, err := r.endingStands(ctx); stands || err != nil {
			return h.End, err
		}
	}
	s, err := r.summarise(ctx)
	if err != nil {
		return nil, err
	}
	r.decide(s)
	return r.Header.End, nil
}

// endingStands reports whether today's reviews leave the recorded ending as it is. It reads only the
// cases whose reviews have changed.
func (r *Run) endingStands(ctx context.Context) (bool, error) {
	then, today := r.source.Header().Conceal(), r.Header
	if then.End == nil || restsOn(then.End, today.Reviews) {
		return true, nil
	}
	if !restsOn(then.End, then.Reviews) || then.Baseline != nil { // a review may be of the baseline's answer
		return false, nil
	}
	for id := range summary.ReviewedAnew(then.Reviews, today.Reviews) {
		trials, err := r.source.Case(ctx, id)
		if err != nil {
			return false, err
		}
		for _, t := range trials {
			before, after := t.Brief(), t.Brief()
			then.Resolve(before)
			today.Resolve(after)
			if !reflect.DeepEqual(before, after) {
				return false, nil
			}
		}
	}
	return true, nil
}

// unknownBasis is the [eval.End.Basis] of a decision that must be made again before it is listed.
const unknownBasis = "unknown"

// basisOf returns the [eval.End.Basis] of a decision that is made now, with these reviews.
func basisOf(reviews []eval.Label) string { return basisAt(gate.Revision, reviews) }

func basisAt(revision int, reviews []eval.Label) string {
	parts := []string{strconv.Itoa(revision)}
	for i := range reviews {
		verdict, _ := json.Marshal(reviews[i].Conceal()) // plain data, which always encodes
		parts = append(parts, string(verdict))
	}
	return eval.Fingerprint(parts...)
}

// restsOn reports whether an ending was decided as it would be now, with these reviews. One that names
// no basis is from the gate's first revision, and holds only where there is no review.
func restsOn(end *eval.End, reviews []eval.Label) bool {
	return cmp.Or(end.Basis, basisAt(1, nil)) == basisOf(reviews)
}
