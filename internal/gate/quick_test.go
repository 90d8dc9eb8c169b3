package gate_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/gate"
	"github.com/gavel-eval/gavel/internal/summary"
)

// A world is a suite together with the outcome that each case has when it is run.
type world struct {
	thresholds, rates []float64
	cases             int
	// veto adds a veto, which nothing breaks, to the last bucket.
	veto bool
	// inFlight trials are under way at once. A failing one takes slowFailures times as long.
	inFlight, slowFailures int
}

// quick plays a quick run, and returns its decision and the number of trials that it started.
func (w world) quick(t *testing.T, seed int, risk float64) (eval.Decision, int) {
	t.Helper()
	h := &eval.Header{Quick: &eval.Quick{Seed: fmt.Sprint(seed), Risk: risk}}
	var outcomes []eval.Outcome
	for b, limit := range w.thresholds {
		name, graders := fmt.Sprint("b", b), []string{"good"}
		scope := eval.Scope{Buckets: []string{name}}
		h.Rules = append(h.Rules, eval.Rule{Name: name, Kind: eval.PassRate, Blocking: true, Scope: scope, Limit: limit})
		if w.veto && b == len(w.thresholds)-1 {
			graders, scope.Grader = append(graders, "safe"), "safe"
			h.Rules = append(h.Rules, eval.Rule{Name: "veto", Kind: eval.Veto, Blocking: true, Scope: scope})
		}
		for i := range w.cases {
			h.Plan = append(h.Plan, eval.Planned{ID: fmt.Sprint(name, "-", i), Bucket: name, Graders: graders, Trials: []int{1}})
			outcomes = append(outcomes, eval.Pass)
			if float64(i) >= math.Round(w.rates[b]*float64(w.cases)) {
				outcomes[len(outcomes)-1] = eval.Fail
			}
		}
	}
	type flight struct{ position, lands int }
	var flying []flight
	draw, stored, started, now := gate.NewDraw(h), summary.New(h), 0, 0
	for failed := false; !failed; {
		for len(flying) < max(1, w.inFlight) {
			position, ok := draw.Next()
			if !ok {
				break
			}
			takes := 1
			if outcomes[position] == eval.Fail {
				takes = max(1, w.slowFailures)
			}
			flying, started = append(flying, flight{position, now + takes}), started+1
		}
		if len(flying) == 0 {
			break
		}
		slices.SortStableFunc(flying, func(a, b flight) int { return a.lands - b.lands })
		position := flying[0].position
		now, flying = flying[0].lands, flying[1:]
		trial := &eval.Trial{
			CaseID: h.Plan[position].ID,
			Number: 1,
			Grades: []eval.Grade{{Name: "good", Outcome: outcomes[position]}, {Name: "safe", Outcome: eval.Pass}},
		}
		var err error
		failed, err = draw.Add(trial)
		if err != nil || stored.Add(trial) != nil {
			t.Fatal(err)
		}
	}
	stored.Total = stored.Tally(eval.Scope{})
	return gate.Decide(stored).Decision, started
}

func TestQuickSavesCalls(t *testing.T) {
	thresholds := []float64{0.90, 0.80, 0.95, 0.95}
	good, broken := []float64{0.97, 0.92, 0.995, 0.995}, []float64{0.97, 0.92, 0.78, 0.995}
	for name, tc := range map[string]struct {
		world
		want   eval.Decision
		saving float64
	}{
		"passing":               {world{thresholds: thresholds, rates: good, cases: 500}, eval.Passed, 3},
		"failing":               {world{thresholds: thresholds, rates: broken, cases: 500}, eval.Failed, 10},
		"passing, 32 in flight": {world{thresholds: thresholds, rates: good, cases: 500, inFlight: 32}, eval.Passed, 3},
		"failing, 32 in flight": {world{thresholds: thresholds, rates: broken, cases: 500, inFlight: 32}, eval.Failed, 10},
		"passing with a veto":   {world{thresholds: thresholds, rates: good, cases: 500, veto: true}, eval.Passed, 2},
	} {
		const runs = 8
		started := 0
		for seed := range runs {
			decision, n := tc.quick(t, seed, 0.01)
			started += n
			if decision != tc.want {
				t.Errorf("%s, seed %d: %s", name, seed, decision)
			}
		}
		saving := 2000.0 * runs / float64(started)
		t.Logf("%s: %.1f times fewer calls", name, saving)
		if saving < tc.saving {
			t.Errorf("%s: %.1f times fewer calls, want %v", name, saving, tc.saving)
		}
	}
}

// The hardest truths: exactly at the threshold, and one case short of it.
func TestQuickKeepsItsRisk(t *testing.T) {
	const runs = 600
	for name, tc := range map[string]struct {
		world
		full eval.Decision
	}{
		"at the threshold":          {world{thresholds: []float64{0.8, 0.9}, rates: []float64{0.8, 0.9}, cases: 50}, eval.Passed},
		"one short":                 {world{thresholds: []float64{0.8}, rates: []float64{0.79}, cases: 100}, eval.Failed},
		"one short, slow failures":  {world{thresholds: []float64{0.8}, rates: []float64{0.79}, cases: 100, inFlight: 32, slowFailures: 50}, eval.Failed},
		"well short, slow failures": {world{thresholds: []float64{0.9}, rates: []float64{0.8}, cases: 100, inFlight: 32, slowFailures: 50}, eval.Failed},
	} {
		wrong := 0
		for seed := range runs {
			if decision, _ := tc.quick(t, seed, 0.01); decision != tc.full {
				wrong++
			}
		}
		t.Logf("%s: %d of %d differ", name, wrong, runs)
		if wrong > runs/100 {
			t.Errorf("%s: %d of %d quick runs differ from the full run", name, wrong, runs)
		}
	}
}

func TestQuickPassesNothingOnErrors(t *testing.T) {
	h := &eval.Header{
		Quick: &eval.Quick{Seed: "s", Risk: 0.01},
		Rules: []eval.Rule{{Kind: eval.PassRate, Blocking: true, Limit: 0.9}},
	}
	for i := range 1000 {
		h.Plan = append(h.Plan, eval.Planned{ID: fmt.Sprint(i), Graders: []string{"good"}, Trials: []int{1}})
	}
	random := rand.New(rand.NewPCG(1, 1))
	s := build(t, h, func(p *eval.Planned, _ int) []eval.Grade {
		if i, _ := h.Position(p.ID); !slices.Contains(h.Order()[:500], i) {
			return nil
		}
		if random.Float64() < 0.15 {
			return []eval.Grade{{Name: "good", Outcome: eval.Error}}
		}
		return []eval.Grade{{Name: "good", Outcome: eval.Pass}}
	})
	if got := gate.Decide(s); got.Decision != eval.Undecided {
		t.Errorf("%s: %s", got.Decision, got.Rules[0].Detail)
	}
}
