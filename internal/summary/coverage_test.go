package summary_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/summary"
)

// Cases differ in how often they pass, so their trials are not independent of each other.
func TestIntervalsCoverTheTrueRate(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	for _, trials := range [][]int{{1}, {1, 2, 3, 4, 5}} {
		for _, cases := range []int{20, 50, 200} {
			h := &eval.Header{}
			for i := range cases {
				h.Plan = append(h.Plan, eval.Planned{ID: fmt.Sprint(i), Trials: trials})
			}
			const runs = 1000
			covered, s := 0, summary.New(h)
			for range runs {
				truth := 0.5 + 0.49*random.Float64()
				for _, c := range s.Cases {
					chance := math.Pow(random.Float64(), (1-truth)/truth) // whose mean is truth
					for i := range c.Results {
						c.Results[i].Outcome = eval.Fail
						if random.Float64() < chance {
							c.Results[i].Outcome = eval.Pass
						}
					}
				}
				if interval := s.Tally(eval.Scope{}).Interval; interval[0] <= truth && truth <= interval[1] {
					covered++
				}
			}
			t.Logf("%d cases of %d trials: %.1f%%", cases, len(trials), 100.0*float64(covered)/runs)
			if covered < 0.93*runs {
				t.Errorf("%d cases of %d trials: only %d of %d intervals cover", cases, len(trials), covered, runs)
			}
		}
	}
}
