package summary

import (
	"math"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/stats"
)

// A Pair is one case in both runs. It leaves out, on both sides, each trial that is unresolved in the
// older run or was skipped in either.
type Pair struct {
	Trials int `json:"trials"`
	Old    int `json:"old_pass"`
	New    int `json:"new_pass"`
	// Unresolved counts the newer run's trials that could still turn out either way.
	Unresolved int `json:"unresolved"`
}

// Broken reports whether fewer trials pass than before, however the unresolved ones turn out.
func (p Pair) Broken() bool { return p.New+p.Unresolved < p.Old }

// Fixed reports whether more trials pass than before.
func (p Pair) Fixed() bool { return p.New > p.Old }

// PairAt returns the pair of the case at a position, by its trials or, unless grader is "", by that one's
// grades. matched is false if the baseline does not have the case as it now stands.
func PairAt(s *Summary, position int, grader string) (p Pair, matched bool) {
	c := &s.Cases[position]
	was, column := s.Header.BaselineLetters(position, grader), slices.Index(c.Graders, grader)
	for i := range len(was) {
		now := c.Results[i].Outcome
		if marks := c.Results[i].Marks; grader != "" && marks != nil {
			now = marks[column].Outcome
		}
		passed := was[i] == eval.Pass.Letter()
		if now == eval.Skipped || !passed && was[i] != eval.Fail.Letter() {
			continue
		}
		p.Trials++
		if passed {
			p.Old++
		}
		if now == eval.Pass {
			p.New++
		} else if now != eval.Fail {
			p.Unresolved++
		}
	}
	return p, was != ""
}

// A Change is how the pass rate of a set of cases moved. Its figures are nil when it has no pair.
type Change struct {
	// Pairs counts cases. LeftOut counts the matched cases with no trial to compare.
	Pairs   int `json:"pairs"`
	LeftOut int `json:"left_out"`
	Broken  int `json:"broken"`
	Fixed   int `json:"fixed"`
	// Unresolved counts the pairs that have an unresolved trial in the newer run.
	Unresolved int `json:"unresolved"`

	// The rates are over the pairs. Those named Max count unresolved trials as passes, the others as
	// failures, and Interval reaches from the low end of one to the high end of the other.
	OldRate    *float64        `json:"old_rate"`
	NewRate    *float64        `json:"new_rate"`
	NewRateMax *float64        `json:"new_rate_max"`
	Change     *float64        `json:"change"`
	ChangeMax  *float64        `json:"change_max"`
	Interval   *stats.Interval `json:"interval"`
	// PValue is two-sided and not corrected: the highest that the unresolved trials allow.
	PValue *float64 `json:"p_value"`

	// Worst and Best are the test with the unresolved trials as failures, and as passes.
	Worst stats.Test `json:"-"`
	Best  stats.Test `json:"-"`
	noise float64
}

// ChangeIn measures the change in one scope of a run that has a baseline.
func ChangeIn(s *Summary, scope eval.Scope) *Change {
	c, alike, unit := new(Change), map[Pair]int{}, 1
	var kinds []Pair // in the order of the plan, since a sum of floats depends on its order
	for i := range s.Cases {
		if !scope.Covers(s.Cases[i].Planned) {
			continue
		}
		if p, matched := PairAt(s, i, scope.Grader); p.Trials > 0 {
			alike[p]++
			if alike[p] == 1 {
				kinds, unit = append(kinds, p), max(unit, p.Trials)
			}
		} else if matched {
			c.LeftOut++
		}
	}
	worst, best := side{unit: unit, steps: map[int]int{}}, side{unit: unit, steps: map[int]int{}}
	old := 0.0
	for _, p := range kinds {
		n := alike[p]
		c.count(p, n)
		old += float64(n*p.Old) / float64(p.Trials)
		worst.add(p, p.New, n)
		best.add(p, p.New+p.Unresolved, n)
	}
	if c.Pairs == 0 {
		return c
	}
	n := float64(c.Pairs)
	c.OldRate, c.NewRate, c.NewRateMax = new(old/n), new(worst.passes/n), new(best.passes/n)
	c.Change, c.ChangeMax = new(worst.sum/n), new(best.sum/n)
	c.Interval = &stats.Interval{worst.interval(n)[0], best.interval(n)[1]}
	c.Worst = stats.PermutationTest(worst.steps)
	c.Best = c.Worst
	if c.Unresolved > 0 {
		c.Best = stats.PermutationTest(best.steps)
	}
	if s.Header.FailedIn != "" { // cases that were picked for having failed do better by chance alone
		c.Worst.Greater, c.Best.Greater = 1, 1
	}
	c.PValue = new(min(1, 2*c.Best.Less, 2*c.Worst.Greater))
	c.noise = 2 * min(worst.rises, best.drops) / n // what moves both ways is noise; the rest may be change
	return c
}

func (c *Change) count(p Pair, n int) {
	c.Pairs += n
	if p.Broken() {
		c.Broken += n
	} else if p.Fixed() {
		c.Fixed += n
	}
	if p.Unresolved > 0 {
		c.Unresolved += n
	}
}

// DetectableDrop returns about the least drop that these pairs would show 8 times in 10, as one of
// that many tests. It returns nil if they are too few to show any.
func (c *Change) DetectableDrop(tests int) *float64 {
	if drop, ok := stats.DetectableDrop(c.Pairs, c.noise, stats.Alpha/float64(tests)); ok && drop <= *c.OldRate {
		return &drop
	}
	return nil
}

// A side sums the pairs' differences, with the unresolved trials taken one way.
type side struct {
	// steps counts the pairs by their difference in whole 1/unit. Only a case with fewer trials than
	// others needs rounding, which treats rises and drops alike and so keeps the test exact.
	steps map[int]int
	unit  int
	// passes and sum add up shares and their differences; rises and drops, the differences' squares.
	passes, sum, rises, drops float64
}

func (s *side) add(p Pair, passes, n int) {
	trials, moved := float64(p.Trials), passes-p.Old
	s.steps[int(math.Round(float64(moved*s.unit)/trials))] += n
	s.passes += float64(n*passes) / trials
	s.sum += float64(n*moved) / trials
	if squares := float64(n*moved*moved) / (trials * trials); moved > 0 {
		s.rises += squares
	} else {
		s.drops += squares
	}
}

func (s *side) interval(n float64) stats.Interval {
	return stats.PairedInterval(s.sum, s.rises+s.drops, n)
}
