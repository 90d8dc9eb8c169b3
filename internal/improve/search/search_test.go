package search_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/improve/search"
)

type round = search.Round[float64, bool]

// A world has candidates that are their own chance of passing a case.
type world struct {
	seed int
	runs map[float64][]int
}

func (w *world) calls() (n int) {
	for _, cases := range w.runs {
		n += len(cases)
	}
	return n
}

func (w *world) problem(calls int, rounds ...[]float64) search.Problem[float64, bool] {
	w.runs = map[float64][]int{}
	return search.Problem[float64, bool]{
		Start: 0.3, Cases: 100, Unseen: 50, MostCalls: calls, Rounds: len(rounds),
		Propose: func(_ context.Context, r *round) ([]float64, error) { return rounds[r.Number-1], nil },
		Key:     func(c float64) string { return fmt.Sprint(c) },
		Run: func(_ context.Context, c float64, from, to int) (passed []bool, _ error) {
			for i := from; i < to; i++ {
				w.runs[c] = append(w.runs[c], i)
				passed = append(passed, eval.UniformHash(fmt.Sprint(w.seed, c), fmt.Sprint(i)) < c)
			}
			return passed, nil
		},
		Score: func(_ float64, passed []bool) []search.Score {
			scores := make([]search.Score, len(passed))
			for i := range passed {
				if passed[i] {
					scores[i].Value = 1
				}
			}
			return scores
		},
	}
}

func TestTheBestIsFoundInAThirdOfTheCallsOfRunningAll(t *testing.T) {
	found, calls := 0, 0
	for seed := range 100 {
		w := &world{seed: seed}
		r, err := search.Run(t.Context(), w.problem(2000, []float64{0.1, 0.2, 0.35, 0.5, 0.85, 0.4, 0.55, 0.25}))
		if err != nil {
			t.Fatal(err)
		}
		if r.Winner.Candidate == 0.85 {
			found++
		}
		calls += w.calls() - len(r.Before) - len(r.After)
	}
	if found < 95 || calls/100 > 300 {
		t.Errorf("found the best in %d of 100 searches, with %d calls each", found, calls/100)
	}
}

func TestNoBudgetIsExceededAndNoCaseIsRunTwice(t *testing.T) {
	for most := 0; most < 900; most += 7 {
		w := &world{seed: most}
		p := w.problem(most, []float64{0.5, 0.55, 0.6}, []float64{0.6, 0.62, 0.58}, []float64{0.9, 0.3})
		propose, spent := p.Propose, 0
		p.Propose = func(ctx context.Context, r *round) ([]float64, error) {
			if r.Spend(5) {
				spent += 5
			}
			return propose(ctx, r)
		}
		r, err := search.Run(t.Context(), p)
		if err != nil || w.calls()+spent > most {
			t.Fatalf("made %d calls of at most %d: %v", w.calls()+spent, most, err)
		}
		for c, cases := range w.runs {
			sawUnseen := slices.Max(cases) >= 100
			if sawUnseen != (r.Changed() && (c == 0.3 || c == r.Winner.Candidate)) {
				t.Fatalf("with %d calls, %v ran %v, and %v won", most, c, cases, r.Winner.Candidate)
			}
			if len(slices.Compact(slices.Sorted(slices.Values(cases)))) != len(cases) {
				t.Fatalf("%v ran a case twice: %v", c, cases)
			}
		}
	}
}

func TestTheBudgetHoldsWhereCasesTakeMoreCallsThanStated(t *testing.T) {
	for most := 400; most < 2000; most += 53 {
		w := &world{seed: most}
		p := w.problem(most, []float64{0.5, 0.55, 0.6}, []float64{0.62, 0.58}, []float64{0.9})
		p.CallsMade = func(bool) int { return 3 }
		if _, err := search.Run(t.Context(), p); err != nil || 3*w.calls() > most {
			t.Fatalf("made %d calls of at most %d: %v", 3*w.calls(), most, err)
		}
	}
}

func TestALoserThatIsBestOnSomeCasesIsAParent(t *testing.T) {
	p := new(world).problem(2000, []float64{0.8, 0.2, 0.1}, nil)
	p.Run = func(_ context.Context, c float64, from, to int) (passed []bool, _ error) {
		for i := from; i < to; i++ {
			passed = append(passed, c == 0.8 && i%5 != 0 || c == 0.2 && i%5 == 0 || c == 0.1 && i%5 == 1)
		}
		return passed, nil
	}
	var parents []float64
	propose := p.Propose
	p.Propose = func(ctx context.Context, r *round) ([]float64, error) {
		parents = nil
		for _, e := range r.Parents {
			parents = append(parents, e.Candidate)
		}
		return propose(ctx, r)
	}
	if _, err := search.Run(t.Context(), p); err != nil || !slices.Equal(parents, []float64{0.8, 0.2}) {
		t.Errorf("the parents are %v: %v", parents, err)
	}
}

func TestAnErrorEndsTheSearch(t *testing.T) {
	down := errors.New("down")
	p := new(world).problem(2000, []float64{0.8})
	p.Run = func(context.Context, float64, int, int) ([]bool, error) { return nil, down }
	if r, err := search.Run(t.Context(), p); r != nil || !errors.Is(err, down) {
		t.Errorf("got %v and %v", r, err)
	}
}
