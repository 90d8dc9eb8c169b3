package gate_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/gate"
	"github.com/gavel-eval/gavel/internal/summary"
)

// build summarises the trials that have the given grades. One with none was not run.
func build(t *testing.T, h *eval.Header, grades func(p *eval.Planned, trial int) []eval.Grade) *summary.Summary {
	t.Helper()
	s, err := summary.Build(h, func(yield func(*eval.Trial, error) bool) {
		for i := range h.Plan {
			for _, number := range h.Plan[i].Trials {
				g := grades(&h.Plan[i], number)
				if g != nil && !yield(&eval.Trial{CaseID: h.Plan[i].ID, Number: number, Grades: g}, nil) {
					return
				}
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// A sketch is a small random run, with a rule of every kind that needs no baseline.
type sketch struct {
	plan   []eval.Planned
	rules  []eval.Rule
	grades map[string][]eval.Grade
}

func scaled(level int) eval.Grade {
	return eval.Grade{Name: "scale", Level: &level, Outcome: []eval.Outcome{eval.Fail, eval.Pass, eval.Pass}[level]}
}

func newSketch(random *rand.Rand) sketch {
	k := sketch{grades: map[string][]eval.Grade{}}
	for i := range 2 + random.IntN(12) {
		p := eval.Planned{ID: fmt.Sprint(i), Bucket: []string{"a", "b"}[i%2], Locale: []string{"en", "de"}[random.IntN(2)],
			Graders: []string{"safe", "scale", "total"}, Trials: []int{1, 2, 3}[:2+random.IntN(2)]}
		for _, number := range p.Trials {
			grades := []eval.Grade{{Name: "safe", Outcome: eval.Pass}, scaled(min(2, random.IntN(8)))}
			if random.IntN(40) == 0 {
				grades[0].Outcome = eval.Fail
			}
			if j := random.IntN(12); j < 2 {
				grades[j] = eval.Grade{Name: grades[j].Name, Outcome: []eval.Outcome{eval.Error, eval.Unknown}[random.IntN(2)]}
			}
			k.grades[fmt.Sprint(p.ID, number)] = grades
		}
		k.plan = append(k.plan, p)
	}
	for _, rule := range []eval.Rule{
		{Kind: eval.PassRate, Scope: eval.Scope{Buckets: []string{"a"}}}, {Kind: eval.PassRate, Scope: eval.Scope{Locale: "de"}},
		{Kind: eval.PassRate, Scope: eval.Scope{Grader: "scale"}}, {Kind: eval.Veto, Scope: eval.Scope{Grader: "safe"}},
		{Kind: eval.LowerBound}, {Kind: eval.CaseRate}, {Kind: eval.PassHatK, K: 2}, {Kind: eval.MeanLevel, Scope: eval.Scope{Grader: "scale"}},
	} {
		rule.Limit, rule.Blocking = float64(random.IntN(11))/10, random.IntN(2) == 0
		if rule.Kind == eval.MeanLevel {
			rule.Limit++
		}
		k.rules = append(k.rules, rule)
	}
	return k
}

func (k sketch) decide(t *testing.T) *gate.Result {
	h := &eval.Header{Plan: k.plan, Rules: k.rules, Graders: []*eval.GraderInfo{
		{Name: "safe", Kind: eval.Criterion, Veto: true},
		{Name: "scale", Kind: eval.Criterion, Levels: []int{0, 1, 2}, PassAt: 1},
		{Name: "total", Kind: eval.Total, PassAt: 1},
	}}
	return gate.Decide(
		build(t, h, func(p *eval.Planned, number int) []eval.Grade { return k.grades[fmt.Sprint(p.ID, number)] }),
	)
}

func TestResolvingATrialReversesNoDecision(t *testing.T) {
	seen := map[eval.Decision]int{}
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 0))
		k := newSketch(random)
		before := k.decide(t)
		for _, p := range k.plan {
			for _, number := range p.Trials {
				grades := k.grades[fmt.Sprint(p.ID, number)]
				if !grades[0].Outcome.Resolved() {
					grades[0].Outcome = []eval.Outcome{eval.Pass, eval.Fail}[random.IntN(2)]
				} else if !grades[1].Outcome.Resolved() {
					grades[1] = scaled(random.IntN(3))
				}
			}
		}
		after := k.decide(t)
		seen[before.Decision]++
		if before.Decision != eval.Undecided && after.Decision != before.Decision {
			t.Errorf("seed %d: %s became %s", seed, before.Decision, after.Decision)
		}
		for i, was := range before.Rules {
			if now := after.Rules[i]; now.Status == eval.Undecided || was.Status != eval.Undecided && now.Status != was.Status {
				t.Errorf("seed %d: %s was %s (%s), and is %s (%s)", seed, was.Kind, was.Status, was.Detail, now.Status, now.Detail)
			}
		}
	}
	if len(seen) != 3 {
		t.Errorf("the runs should meet every decision: %v", seen)
	}
}

func TestOrderOfCasesChangesNothing(t *testing.T) {
	figures := func(r *gate.Result) string {
		for i := range r.Rules {
			r.Rules[i].Detail = "" // it may name the first few cases
			if mean := r.Rules[i].Tally.Mean; mean != nil {
				*mean = float64(float32(*mean))
			}
		}
		data, _ := json.Marshal(r)
		return string(data)
	}
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 1))
		k := newSketch(random)
		want := figures(k.decide(t))
		k.plan = slices.Clone(k.plan)
		random.Shuffle(len(k.plan), func(i, j int) { k.plan[i], k.plan[j] = k.plan[j], k.plan[i] })
		if got := figures(k.decide(t)); got != want {
			t.Errorf("seed %d:\n%s\n%s", seed, want, got)
		}
	}
}
