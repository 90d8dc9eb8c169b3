package stats

import (
	"math"
	"testing"
)

func TestStratifiedRise(t *testing.T) {
	for _, c := range []struct {
		strata []Stratum
		want   float64
	}{
		{[]Stratum{{3, 4, 1, 4}}, 17.0 / 70}, // the lady who tastes tea
		{[]Stratum{{3, 4, 1, 4}, {0, 0, 2, 9}}, 17.0 / 70},
		{[]Stratum{{1, 1, 0, 1}, {1, 1, 0, 3}}, 1.0 / 8},
		{[]Stratum{{9, 9, 1, 1}, {0, 1, 0, 9}}, 1}, // 9 of 10 against 1 of 10, by the mix alone
	} {
		if got := StratifiedRise(c.strata...); math.Abs(got-c.want) > 1e-9 {
			t.Errorf("%v: got %v, want %v", c.strata, got, c.want)
		}
	}
}
