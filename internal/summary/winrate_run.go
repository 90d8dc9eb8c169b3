package summary

import (
	"slices"

	"github.com/gavel-eval/gavel/eval"
)

// A WinRate is the figures of a run's answers against its baseline's.
type WinRate struct {
	PairTally
	// LeftOut counts the trials that had no answer of the baseline's to be compared with.
	LeftOut int `json:"left_out"`
}

// WinRateOf returns the figures of a run's win rate rule, or nil if it has none.
func WinRateOf(s *Summary) *WinRate {
	i := slices.IndexFunc(s.Header.Rules, func(r eval.Rule) bool { return r.Kind == eval.WinRate })
	if i < 0 {
		return nil
	}
	return WinRateIn(s, s.Header.Rules[i].Scope)
}

// WinRateIn returns the figures of one scope. A trial that was not run counts as an error.
func WinRateIn(s *Summary, scope eval.Scope) *WinRate {
	r := new(WinRate)
	for c := range s.In(scope) {
		var pairs [][]eval.Preference
		for i := range c.Results {
			if result := &c.Results[i]; result.Outcome != "" && len(result.Preferences) == 0 {
				r.LeftOut++
			} else {
				pairs = append(pairs, result.Preferences)
			}
		}
		r.Add(pairs...)
	}
	r.Finish()
	return r
}
