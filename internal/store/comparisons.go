package store

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/problem"
)

// A comparison is stored as a run whose id is its own number below zero. So it uses up no run's id, and no name that a
// user gives, such as 12 or latest, can mean it.

// CreateComparison stores the header of a new comparison, and sets its ID and UID.
func (s *Store) CreateComparison(ctx context.Context, h *eval.Header) (*Run, error) {
	number, err := s.nextID(ctx, "comparison")
	if err != nil {
		return nil, err
	}
	statements, err := insertComparison(number, h)
	if err != nil {
		return nil, err
	}
	return &Run{s, h, newProgress(h)}, s.write(statements...)
}

func insertComparison(number int64, h *eval.Header) ([]statement, error) {
	h.Format, h.Digests, h.ID, h.UID = eval.Format, eval.DigestFormat, -number, strings.ToLower(rand.Text())
	statements, err := insertRun(h)
	return append(statements, stmt(`UPDATE runs SET compares = $1 WHERE id = $2`, h.Sides.New.UID, h.ID)), err
}

// Comparisons returns those in which the run with this UID is the new side, newest first. Of those with the same old side
// it returns only the newest that is whole or, if none is, the newest.
func (s *Store) Comparisons(ctx context.Context, uid string) ([]*eval.Comparison, error) {
	headers, err := s.headers(ctx, `WHERE compares = $1 ORDER BY id`, uid)
	var kept []*eval.Header
	for _, h := range headers {
		i := slices.IndexFunc(kept, func(newer *eval.Header) bool { return newer.Sides.Old.UID == h.Sides.Old.UID })
		if i < 0 {
			kept = append(kept, h)
		} else if isWhole(h.End) && !isWhole(kept[i].End) {
			kept[i] = h
		}
	}
	comparisons := make([]*eval.Comparison, len(kept))
	for i, h := range kept {
		comparisons[i] = eval.ComparisonOf(h)
	}
	return comparisons, err
}

func isWhole(end *eval.End) bool { return end != nil && end.Stopped == "" && !end.Outage }

// Comparison returns the run of the comparison with this number.
func (s *Store) Comparison(ctx context.Context, number int64) (*Run, error) {
	found, err := s.headers(ctx, `WHERE id = $1 AND compares IS NOT NULL`, -number)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, problem.Errorf("there is no comparison %d in %s", number, s.name)
	}
	return &Run{store: s, header: found[0]}, s.readPlan(ctx, found[0])
}
