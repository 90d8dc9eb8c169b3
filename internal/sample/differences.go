package sample

import (
	"cmp"
	"slices"

	"github.com/gavel-eval/gavel/internal/label"
)

// Differences returns the items on which raters differ and that nobody has settled. It withholds,
// and counts, those that a rater has still to label in a sample that they have begun.
func (ls Labels) Differences(samples []*Sample, rater string) (open []*label.Item, withheld int) {
	ahead := map[string]bool{}
	for _, s := range samples {
		if slices.ContainsFunc(s.Tasks, func(t *Task) bool { return ls.By(t, rater) != nil }) {
			for _, t := range s.Tasks {
				ahead[t.id] = true
			}
		}
	}
	for id, it := range ls {
		switch {
		case !it.Disputed():
		case ahead[id] && it.By(rater) == nil:
			withheld++
		default:
			open = append(open, it)
		}
	}
	slices.SortFunc(open, func(a, b *label.Item) int {
		return cmp.Or(cmp.Compare(a.Case.ID, b.Case.ID), cmp.Compare(a.Criterion, b.Criterion), cmp.Compare(a.ID(), b.ID()))
	})
	return open, withheld
}
