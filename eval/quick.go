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
	h.orderOnce.Do(func() { h.order = h.OrderBy(h.Quick.Seed) })
	return h.order
}

// OrderBy returns the positions of the plan in a random order, which a seed fixes.
func (h *Header) OrderBy(seed string) []int {
	order, ranks := make([]int, len(h.Plan)), make([]float64, len(h.Plan))
	for i := range h.Plan {
		order[i], ranks[i] = i, UniformHash(seed, h.Plan[i].ID)
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(ranks[a], ranks[b]), a-b) })
	return order
}
