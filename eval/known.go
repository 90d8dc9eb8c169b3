package eval

import (
	"slices"
	"time"
)

// A KnownFailure marks a case that is known to fail. It still runs, and until its date only vetoes count it.
type KnownFailure struct {
	// Until is the last day on which the mark holds, as in 2027-03-01, in UTC.
	Until  string `json:"until" text:"-"`
	Reason string `json:"reason,omitempty"`
}

// HoldsOn reports whether the mark has not yet run out. k may be nil.
func (k *KnownFailure) HoldsOn(day time.Time) bool {
	return k != nil && day.UTC().Format(time.DateOnly) <= k.Until
}

// ExcuseKnownFailures takes the plan's known failures out of rules, but for vetoes and people's sign-off.
func (h *Header) ExcuseKnownFailures(rules []Rule) {
	if !slices.ContainsFunc(h.Plan, func(p Planned) bool { return p.KnownFailure != nil }) {
		return
	}
	for i := range rules {
		kind := rules[i].Kind
		rules[i].Scope.WithoutKnownFailures = kind != Veto && kind != NewVeto && kind != Reviewed
	}
}

// OnlyKnownFailures reports whether the plan has cases, and none of them has to pass.
func (h *Header) OnlyKnownFailures() bool {
	return len(h.Plan) > 0 && !slices.ContainsFunc(h.Plan, func(p Planned) bool { return p.KnownFailure == nil })
}

// conceal keeps the date alone, since the reason may quote the case.
func (k *KnownFailure) conceal() *KnownFailure {
	if k == nil {
		return nil
	}
	return &KnownFailure{Until: k.Until}
}

// A Recheck counts the further trials of a case that a change broke. They are part of no figure and no decision.
type Recheck struct {
	Pass       int `json:"pass"`
	Fail       int `json:"fail"`
	Unresolved int `json:"unresolved"`
}
