package sample

import (
	"cmp"
	"slices"

	"github.com/gavel-eval/gavel/internal/label"
)

// Differences returns the items on which raters differ and that nobody has settled. Those that the rater
// has not labelled are hidden: whoever has seen other people's labels can no longer label blind.
func (ls Labels) Differences(rater string) (shown, hidden []*label.Item) {
	return ls.seenBy(rater, (*label.Item).Disputed)
}

// Settled returns the items whose settlement stands. They are hidden as in [Labels.Differences], except from
// whoever settled them.
func (ls Labels) Settled(rater string) (shown, hidden []*label.Item) {
	return ls.seenBy(rater, func(it *label.Item) bool { return it.Settlement() != nil })
}

func (ls Labels) seenBy(rater string, wanted func(*label.Item) bool) (shown, hidden []*label.Item) {
	var ids []string
	for id, it := range ls {
		if wanted(it) {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, func(a, b string) int {
		x, y := ls[a], ls[b]
		return cmp.Or(cmp.Compare(x.Case.ID, y.Case.ID), cmp.Compare(x.Criterion, y.Criterion), cmp.Compare(a, b))
	})
	for _, id := range ids {
		if it := ls[id]; rater != "" && it.HasHeard(rater) {
			shown = append(shown, it)
		} else {
			hidden = append(hidden, it)
		}
	}
	return shown, hidden
}

// SettlementOf returns the settlement of a task that a rater has labelled, or nil. A choice names the
// answers as the task does.
func (ls Labels) SettlementOf(t *Task, rater string) *label.Label {
	if ls.By(t, rater) == nil || ls.of(t).Settlement() == nil {
		return nil
	}
	return ls.of(t).Settlement().About(&t.Subject)
}
