package gate_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/gate"
	"github.com/gavel-eval/gavel/internal/summary"
)

// experiment runs variants with these chances of a pass, and returns their ranking and the number of trials made.
func experiment(t *testing.T, random *rand.Rand, cases int, chances []float64, races bool) (*summary.Ranking, int) {
	plan := make([]eval.Planned, cases)
	for i := range plan {
		plan[i] = eval.Planned{ID: strconv.Itoa(i), Bucket: "b", Graders: []string{"check"}, Trials: []int{1}}
	}
	var headers []*eval.Header
	for i := range chances {
		variant := &eval.Variant{Name: strconv.Itoa(i), Runs: []string{"seed"}, Race: races}
		headers = append(
			headers,
			&eval.Header{Plan: plan, Variant: variant, Graders: []*eval.GraderInfo{{Name: "check", Kind: eval.Check}}},
		)
	}
	race, trials, made := gate.NewRace(headers), make([][]*eval.Trial, len(chances)), 0
	for _, position := range headers[0].OrderBy("seed") {
		ease := 0.2 * (random.Float64() - 0.5) // some cases are harder for all
		for i, chance := range chances {
			if race.Dropped(i) {
				continue
			}
			outcome := map[bool]eval.Outcome{true: eval.Pass, false: eval.Fail}[random.Float64() < chance+ease]
			trial := &eval.Trial{CaseID: plan[position].ID, Number: 1, Grades: []eval.Grade{{Name: "check", Outcome: outcome}}}
			trials[i], made = append(trials[i], trial), made+1
			if races && race.Add(i, trial) != nil {
				t.Fatal("the race refused a trial")
			}
		}
	}
	var summaries []*summary.Summary
	for i, h := range headers {
		h.End = &eval.End{Dropped: race.Dropped(i)}
		s, err := summary.Build(h, func(yield func(*eval.Trial, error) bool) {
			_ = slices.ContainsFunc(trials[i], func(trial *eval.Trial) bool { return !yield(trial, nil) })
		})
		if err != nil {
			t.Fatal(err)
		}
		summaries = append(summaries, s)
	}
	return summary.Rank(summaries), made
}

func TestRankingsRarelyMislead(t *testing.T) {
	const rounds = 150
	for _, races := range []bool{false, true} {
		random, different, lost := rand.New(rand.NewPCG(1, 2)), 0, 0
		for range rounds {
			if r, _ := experiment(t, random, 120, []float64{0.7, 0.7, 0.7, 0.7}, races); len(r.Tied) < 3 {
				different++
			}
			r, _ := experiment(t, random, 120, []float64{0.69, 0.7, 0.69, 0.6}, races)
			if r.Best != "1" && !slices.Contains(r.Tied, "1") {
				lost++
			}
		}
		t.Logf(
			"race %v: of %d rounds, equal variants differed in %d, and the best was lost in %d",
			races,
			rounds,
			different,
			lost,
		)
		if max(different, lost)*20 > rounds {
			t.Fail()
		}
	}
}

func TestARaceSavesTwoThirds(t *testing.T) {
	const rounds = 10
	random, all := rand.New(rand.NewPCG(3, 4)), 0
	for range rounds {
		r, made := experiment(t, random, 1000, []float64{0.7, 0.65, 0.9, 0.6, 0.7, 0.55}, true)
		all += made
		if r.Best != "2" {
			t.Errorf("the best is %q", r.Best)
		}
	}
	t.Logf("a race made %d of 6000 trials on average", all/rounds)
	if all/rounds > 2000 {
		t.Fail()
	}
}
