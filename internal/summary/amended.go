package summary

import (
	"context"
	"reflect"
	"slices"

	"github.com/gavel-eval/gavel/eval"
)

// Amended returns the summary of the same trials of run under h, a copy of the header with other
// labels. It reads only the cases whose reviews differ.
func (s *Summary) Amended(ctx context.Context, run eval.Run, h *eval.Header) (*Summary, error) {
	if !reflect.DeepEqual(h.Trust, s.Header.Trust) {
		return Build(h, run.Briefs(ctx))
	}
	return s.withCasesReread(ctx, run, h, ReviewedAnew(s.Header.Reviews, h.Reviews))
}

// withCasesReread returns the summary under h, with the results of some cases made again from their trials.
func (s *Summary) withCasesReread(
	ctx context.Context,
	run eval.Run,
	h *eval.Header,
	ids map[string]bool,
) (*Summary, error) {
	a := &Summary{Header: h, Cases: slices.Clone(s.Cases), Panels: map[string]*Panel{}, Cascades: map[string]*Cascade{}}
	a.plainMarks = map[string][]Mark{}
	for id := range ids {
		c := a.Case(id)
		if c == nil {
			continue
		}
		trials, err := run.Case(ctx, id)
		if err != nil {
			return nil, err
		}
		before := c.Results
		c.Results = make([]Result, len(before))
		for _, t := range trials {
			if i := slices.Index(c.Trials, t.Number); i < 0 || before[i].Outcome == "" {
				continue // it finished after the summary was made
			}
			if err := a.Add(t); err != nil {
				return nil, err
			}
		}
	}
	a.Panels, a.Cascades, a.Usage = s.Panels, s.Cascades, s.Usage // they are the judge's own
	a.figure()
	return a, nil
}

// ReviewedAnew returns the ids of the cases that have a review in one list and not the same in the other.
func ReviewedAnew(before, after []eval.Label) map[string]bool {
	ids, left := map[string]bool{}, make(map[eval.LabelKey]eval.Label, len(before))
	for _, l := range before {
		left[l.LabelKey] = l
	}
	for _, l := range after {
		if !reflect.DeepEqual(left[l.LabelKey], l) {
			ids[l.Case] = true
		}
		delete(left, l.LabelKey)
	}
	for key := range left {
		ids[key.Case] = true
	}
	return ids
}
