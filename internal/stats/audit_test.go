package stats_test

import (
	"math/rand/v2"
	"testing"

	"github.com/gavel-eval/gavel/internal/stats"
)

// The mean is exactly the bound, and the evidence is looked at after every draw.
func TestAuditRarelyMisleads(t *testing.T) {
	const n, runs = 500, 3000
	random := rand.New(rand.NewPCG(3, 3))
	for _, ones := range []int{25, 400, 475} {
		values, misled := make([]float64, n), 0
		for i := range ones {
			values[i] = 1
		}
		for range runs {
			random.Shuffle(n, func(i, j int) { values[i], values[j] = values[j], values[i] })
			if peak, _ := stats.Audit(values, n, float64(ones)/n); peak >= 100 {
				misled++
			}
		}
		t.Logf("%d of %d: misled in %d of %d", ones, n, misled, runs)
		if misled > runs/100 {
			t.Errorf("%d of %d: the evidence reached 100 in %d of %d orders", ones, n, misled, runs)
		}
	}
}
