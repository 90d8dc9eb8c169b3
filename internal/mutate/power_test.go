package mutate_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/gate"
	"github.com/gavel-eval/gavel/internal/mutate"
	"github.com/gavel-eval/gavel/internal/summary"
)

// runOf summarises a run under one rule. In its baseline, the cases from the failing-th on passed.
func runOf(t *testing.T, rule eval.Rule, cases, failing int, breaks func() bool) *summary.Summary {
	rule.Blocking = true
	h := &eval.Header{Rules: []eval.Rule{rule}, Graders: []*eval.GraderInfo{{Name: "right", Kind: eval.Check}}}
	h.Baseline = new(eval.Baseline)
	for i := range cases {
		h.Plan = append(h.Plan, eval.Planned{ID: fmt.Sprint(i), Bucket: "b", Graders: []string{"right"}, Trials: []int{1}})
		h.Baseline.Outcomes = append(h.Baseline.Outcomes, map[bool]string{true: "ff", false: "pp"}[i < failing])
	}
	s := summary.New(h)
	for i, p := range h.Plan {
		g := eval.Grade{Name: "right", Outcome: eval.Pass}
		if i < failing || breaks() {
			g.Outcome = eval.Fail
		}
		if err := s.Add(&eval.Trial{CaseID: p.ID, Number: 1, Grades: []eval.Grade{g}}); err != nil {
			t.Fatal(err)
		}
	}
	s.Total = s.Tally(eval.Scope{})
	return s
}

func TestTheGateCatchesTheSmallestDropFourTimesInFive(t *testing.T) {
	const cases, draws = 60, 500
	for _, c := range []struct {
		rule    eval.Rule
		failing int
		halves  bool
	}{
		{eval.Rule{Kind: eval.PassRate, Limit: 0.8}, 3, false},
		{eval.Rule{Kind: eval.PassRate, Limit: 0.95}, 3, true},
		{eval.Rule{Kind: eval.LowerBound, Limit: 0.9}, 0, false},
		{eval.Rule{Kind: eval.Veto, Scope: eval.Scope{Grader: "right"}}, 0, true},
		{eval.Rule{Kind: eval.NoDrop}, 6, true},
		{eval.Rule{Kind: eval.MaxDrop, Limit: 0.1}, 6, false},
	} {
		t.Run(fmt.Sprint(c.rule.Kind, c.rule.Limit), func(t *testing.T) {
			t.Parallel()
			random, rate := rand.New(rand.NewPCG(1, 2)), 1-float64(c.failing)/cases
			caught := func(total int, drop float64) float64 {
				n := 0
				for range draws {
					s := runOf(t, c.rule, total, c.failing*total/cases, func() bool { return random.Float64() < drop/rate })
					if gate.Decide(s).Decision == eval.Failed {
						n++
					}
				}
				return float64(n) / draws
			}
			s := runOf(t, c.rule, cases, c.failing, func() bool { return false })
			stated := mutate.Sensitivities(s, gate.Decide(s))[0]
			share := caught(cases, *stated.Drop)
			t.Logf("a drop of %.3f was caught in %.3f of the runs", *stated.Drop, share)
			if share < 0.75 || share > 0.85 {
				t.Error("want 0.8")
			}
			if (stated.More != nil) != c.halves {
				t.Fatalf("more cases would halve it: %v, want %v", stated.More != nil, c.halves)
			}
			if c.halves {
				if share := caught(cases+*stated.More, *stated.Drop/2); share < 0.7 || share > 0.88 {
					t.Errorf("with %d more cases, half the drop was caught in %.3f of the runs", *stated.More, share)
				}
			}
		})
	}
}
