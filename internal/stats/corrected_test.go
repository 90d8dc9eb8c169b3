package stats_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gavel-eval/gavel/internal/stats"
)

// A world has answers that are good at some rate, and a judge that errs at known rates.
type world struct {
	rate, sensitivity, specificity float64
	answers, labels                int
}

func (w world) draw(r *rand.Rand) (good, passed bool) {
	if r.Float64() < w.rate {
		return true, r.Float64() < w.sensitivity
	}
	return false, r.Float64() >= w.specificity
}

// ppi labels the first answers of a run, which are as good as a random sample.
func (w world) ppi(r *rand.Rand) (stats.Estimate, bool) {
	var judged, passed, failed stats.Share
	for i := range w.answers {
		good, verdict := w.draw(r)
		judged.Add(verdict, 1)
		switch {
		case i >= w.labels:
		case verdict:
			passed.Add(good, 1)
		default:
			failed.Add(good, 1)
		}
	}
	return stats.PPI(judged, passed, failed)
}

// roganGladen calibrates on other answers, of which 60% are good.
func (w world) roganGladen(r *rand.Rand) (stats.Estimate, bool) {
	var judged, good, bad stats.Share
	for range w.answers {
		_, verdict := w.draw(r)
		judged.Add(verdict, 1)
	}
	for w.rate = 0.6; int(good.Of+bad.Of) < w.labels; {
		if isGood, verdict := w.draw(r); isGood {
			good.Add(verdict, 1)
		} else {
			bad.Add(verdict, 1)
		}
	}
	return stats.RoganGladen(judged, good, bad)
}

// simulate counts a withheld estimate as a miss.
func simulate(w world, rounds int, method func(world, *rand.Rand) (stats.Estimate, bool)) (coverage, width float64) {
	r, given := rand.New(rand.NewPCG(1, 2)), 0.0
	for range rounds {
		e, ok := method(w, r)
		if !ok {
			continue
		}
		given++
		width += e.Interval[1] - e.Interval[0]
		if e.Interval[0] <= w.rate && w.rate <= e.Interval[1] {
			coverage++
		}
	}
	return coverage / float64(rounds), width / given
}

func TestPPIIsWorthMoreLabels(t *testing.T) {
	coverage, width := simulate(world{0.8, 0.96, 0.87, 5000, 200}, 2000, world.ppi)
	people := func(n float64) float64 { i := stats.Wilson(0.8, n); return i[1] - i[0] }
	t.Logf(
		"coverage %.3f, width %.4f; people alone: %.4f with 200 labels, %.4f with 500",
		coverage,
		width,
		people(200),
		people(500),
	)
	if coverage < 0.93 || width > people(500) {
		t.Error("want a coverage of 0.93, and the width that people get with 500 labels")
	}
}

func TestCorrectedIntervalsCover(t *testing.T) {
	for _, tt := range []struct {
		name   string
		method func(world, *rand.Rand) (stats.Estimate, bool)
		world  world
	}{
		{"ppi with few labels near the limit", world.ppi, world{0.95, 0.96, 0.87, 5000, 50}},
		{"ppi with a judge that guesses", world.ppi, world{0.8, 0.7, 0.3, 1000, 50}},
		{"ppi with a judge that hardly errs", world.ppi, world{0.9, 0.995, 0.97, 1000, 50}},
		{"ppi with half the run labelled", world.ppi, world{0.8, 0.96, 0.87, 100, 50}},
		{"rogan-gladen", world.roganGladen, world{0.8, 0.96, 0.87, 5000, 200}},
		{"rogan-gladen with few labels near the limit", world.roganGladen, world{0.95, 0.96, 0.87, 500, 50}},
		{"rogan-gladen on a small run", world.roganGladen, world{0.8, 0.9, 0.8, 40, 100}},
	} {
		coverage, width := simulate(tt.world, 1000, tt.method)
		t.Logf("%s: coverage %.3f, width %.3f", tt.name, coverage, width)
		if coverage < 0.93 {
			t.Errorf("%s: want a coverage of 0.93", tt.name)
		}
	}
}

// The expected ends are those of Newcombe (1998), table II, by Mee's method.
func TestDifference(t *testing.T) {
	for _, tt := range []struct {
		a, b stats.Share
		want stats.Interval
	}{
		{stats.Share{Pass: 56, Of: 70}, stats.Share{Pass: 48, Of: 80}, stats.Interval{0.0533, 0.3377}},
		{stats.Share{Of: 10}, stats.Share{Of: 20}, stats.Interval{-0.1611, 0.2775}},
		{stats.Share{Pass: 10, Of: 10}, stats.Share{Of: 20}, stats.Interval{0.7225, 1}},
	} {
		if got := stats.Difference(tt.a, tt.b); math.Abs(got[0]-tt.want[0]) > 1e-4 || math.Abs(got[1]-tt.want[1]) > 1e-4 {
			t.Errorf("%v less %v: %v, want %v", tt.a, tt.b, got, tt.want)
		}
	}
}

func TestRoganGladenWithholds(t *testing.T) {
	share := func(pass, of float64) stats.Share { return stats.Share{Pass: pass, Of: of} }
	if e, ok := stats.RoganGladen(share(70, 100), share(90, 100), share(10, 100)); !ok || math.Abs(e.Rate-0.75) > 1e-9 {
		t.Errorf("got %v, %v; want 0.75", e, ok)
	}
	for name, s := range map[string][3]stats.Share{
		"a judge near chance":            {share(70, 100), share(12, 20), share(9, 20)},
		"no bad answer in the record":    {share(70, 100), share(12, 20), {}},
		"more passes than it could give": {share(1000, 1000), share(160, 200), share(10, 100)},
	} {
		if e, ok := stats.RoganGladen(s[0], s[1], s[2]); ok {
			t.Errorf("%s: got %v", name, e)
		}
	}
}
