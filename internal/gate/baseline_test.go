package gate_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/gate"
	"github.com/gavel-eval/gavel/internal/summary"
)

func fiveBuckets(size, trials int, locales ...string) *eval.Header {
	return buckets(5, size, trials, locales...)
}

// buckets plans n blocking buckets of size cases, in the given locales.
func buckets(n, size, trials int, locales ...string) *eval.Header {
	h := &eval.Header{Graders: []*eval.GraderInfo{{Name: "good", Kind: eval.Check}}}
	for b := range n {
		bucket := fmt.Sprint("b", b)
		h.Rules = append(
			h.Rules,
			eval.Rule{Kind: eval.PassRate, Blocking: true, Scope: eval.Scope{Buckets: []string{bucket}}},
		)
		for i := range size {
			h.Plan = append(h.Plan, eval.Planned{ID: fmt.Sprint(bucket, "-", i), Bucket: bucket, Locale: locales[i%len(locales)],
				Graders: []string{"good"}, Trials: []int{1, 2, 3, 4, 5}[:trials]})
		}
	}
	h.Rules = summary.BaselineRules(h)
	return h
}

// failures counts the runs that the default rules fail, each against a baseline of its own.
func failures(t *testing.T, h *eval.Header, runs int, was, now func(position int) float64) (failed int) {
	random := rand.New(rand.NewPCG(7, uint64(len(h.Plan))))
	pass, fail := []eval.Grade{{Name: "good", Outcome: eval.Pass}}, []eval.Grade{{Name: "good", Outcome: eval.Fail}}
	app := func(chance func(int) float64) func(*eval.Planned, int) []eval.Grade {
		return func(p *eval.Planned, _ int) []eval.Grade {
			if position, _ := h.Position(p.ID); random.Float64() < chance(position) {
				return pass
			}
			return fail
		}
	}
	m := summary.MatchCases(h, h)
	for range runs {
		h.Baseline = &eval.Baseline{Outcomes: m.Outcomes(build(t, h, app(was)))}
		switch gate.Decide(build(t, h, app(now))).Decision {
		case eval.Failed:
			failed++
		case eval.Undecided:
			t.Fatal("a run with no unresolved trial is undecided")
		}
	}
	return failed
}

func TestUnchangedAppRaisesFewFalseAlarms(t *testing.T) {
	const runs = 400
	for name, app := range map[string]struct {
		h      *eval.Header
		chance func(int) float64
	}{
		"steady":                {fiveBuckets(100, 1, ""), func(int) float64 { return 0.96 }},
		"noisy, in two locales": {fiveBuckets(40, 1, "en", "de"), func(int) float64 { return 0.7 }},
		"one bucket":            {buckets(1, 300, 1, ""), func(int) float64 { return 0.8 }},
		"four buckets":          {buckets(4, 75, 1, ""), func(int) float64 { return 0.8 }},
		"ten buckets":           {buckets(10, 30, 1, ""), func(int) float64 { return 0.8 }},
		"five trials":           {fiveBuckets(20, 5, ""), func(i int) float64 { return []float64{1, 0.9, 0.5, 0.2}[i%4] }},
	} {
		failed := failures(t, app.h, runs, app.chance, app.chance)
		t.Logf("%s: %d false alarms in %d runs", name, failed, runs)
		if failed > runs*5/100 {
			t.Errorf("%s: more than 5%%", name)
		}
	}
}

// Every answer is drawn afresh, which is the hardest setting: cases that keep their outcome only help.
func TestDropInOneBucketIsCaught(t *testing.T) {
	const runs = 400
	failed := failures(t, fiveBuckets(100, 1, ""), runs, func(int) float64 { return 0.96 }, func(position int) float64 {
		if position < 100 {
			return 0.78
		}
		return 0.96
	})
	t.Logf("caught %d times in %d runs", failed, runs)
	if failed < runs*85/100 {
		t.Error("less than 85%")
	}
}

func TestDropSpreadOverAllBucketsIsCaught(t *testing.T) {
	const runs = 1000
	failed := failures(
		t,
		buckets(10, 30, 1, ""),
		runs,
		func(int) float64 { return 0.96 },
		func(int) float64 { return 0.88 },
	)
	t.Logf("caught %d times in %d runs", failed, runs)
	if failed < runs*85/100 {
		t.Error("less than 85%")
	}
}

func TestBaselineOfFewCasesPassesNothing(t *testing.T) {
	h := buckets(1, 100, 1, "")
	s := build(t, h, func(*eval.Planned, int) []eval.Grade { return []eval.Grade{{Name: "good", Outcome: eval.Pass}} })
	for pairs, want := range map[int]eval.Decision{1: eval.Undecided, 49: eval.Undecided, 50: eval.Passed} {
		h.Baseline = &eval.Baseline{Ref: "base.jsonl", Outcomes: summary.MatchCases(h, h).Outcomes(s)[:pairs]}
		got := gate.Decide(s)
		if got.Decision != want ||
			got.Rules[0].NeedsNewBaseline != (want == eval.Undecided) {
			t.Errorf("%d pairs: %s (%s)", pairs, got.Decision, got.Rules[0].Detail)
		}
	}
}

func TestResolvingATrialReversesNoBaselineRule(t *testing.T) {
	seen := map[string]bool{}
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 2))
		h := fiveBuckets(12, 3, "en", "de")
		for i := range h.Plan {
			h.Plan[i].Trials = h.Plan[i].Trials[:1+random.IntN(3)]
		}
		good := eval.Scope{Grader: "good"}
		h.Rules = append(
			h.Rules,
			eval.Rule{Kind: eval.MaxDrop, Limit: 0.1},
			eval.Rule{Kind: eval.Better, Scope: good},
			eval.Rule{Kind: eval.NewVeto, Scope: good},
		)
		draw := func() map[string]eval.Outcome {
			outcomes, chance := map[string]eval.Outcome{}, min(1, 0.2+random.Float64())
			for _, p := range h.Plan {
				for _, number := range p.Trials {
					key := fmt.Sprint(p.ID, "/", number)
					outcomes[key] = eval.Fail
					if random.IntN(10) == 0 {
						outcomes[key] = eval.Error
					} else if random.Float64() < chance {
						outcomes[key] = eval.Pass
					}
				}
			}
			return outcomes
		}
		outcomes := draw()
		grades := func(p *eval.Planned, number int) []eval.Grade {
			return []eval.Grade{{Name: "good", Outcome: outcomes[fmt.Sprint(p.ID, "/", number)]}}
		}
		h.Baseline = &eval.Baseline{Outcomes: summary.MatchCases(h, h).Outcomes(build(t, h, grades))}
		outcomes = draw()
		before := gate.Decide(build(t, h, grades))
		after := gate.Decide(build(t, h, func(p *eval.Planned, number int) []eval.Grade {
			g := grades(p, number)
			if g[0].Outcome == eval.Error {
				g[0].Outcome = []eval.Outcome{eval.Pass, eval.Fail}[random.IntN(2)]
			}
			return g
		}))
		for i, was := range before.Rules {
			seen[fmt.Sprint(was.Kind, " ", was.Status)] = true
			if now := after.Rules[i]; now.Status == eval.Undecided || was.Status != eval.Undecided && now.Status != was.Status {
				t.Errorf("seed %d: %s was %s (%s), and is %s (%s)", seed, was.Kind, was.Status, was.Detail, now.Status, now.Detail)
			}
		}
	}
	if len(seen) < 11 {
		t.Errorf("the runs should meet nearly every status of every kind: %v", seen)
	}
}
