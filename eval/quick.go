package eval

import (
	"cmp"
	"slices"
)

// Quick marks a run that stops as soon as its decision is known.
type Quick struct {
	// Seed fixes the order in which cases are drawn: see [Header.Order].
	Seed string `json:"seed"`
	// Risk bounds the chance that the decision differs from the full run's.
	Risk float64 `json:"risk"`
}

// Order returns the positions of the plan in the order that a quick run draws them.
// The caller must not change it.
func (h *Header) Order() []int {
	h.draw.Do(func() {
		ranks := make([]float64, len(h.Plan))
		h.order = make([]int, len(h.Plan))
		for i := range h.Plan {
			h.order[i], ranks[i] = i, UniformHash(h.Quick.Seed, h.Plan[i].ID)
		}
		slices.SortFunc(h.order, func(a, b int) int { return cmp.Or(cmp.Compare(ranks[a], ranks[b]), a-b) })
	})
	return h.order
}
