package explain_test

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/explain"
	"github.com/gavel-eval/gavel/internal/project"
)

// A memory is a run of one trial a case, which counts the trials that are read with their texts.
type memory struct {
	header *eval.Header
	trials []*eval.Trial
	read   int
}

func (m *memory) Header() *eval.Header { return m.header }

func (m *memory) Briefs(context.Context) iter.Seq2[*eval.Trial, error] {
	return func(yield func(*eval.Trial, error) bool) {
		for _, t := range m.trials {
			if !yield(t, nil) {
				return
			}
		}
	}
}

func (m *memory) Trials(ctx context.Context) iter.Seq2[*eval.Trial, error] {
	m.read += len(m.trials)
	return m.Briefs(ctx)
}

func (m *memory) Case(_ context.Context, id string) ([]*eval.Trial, error) {
	position, _ := m.header.Position(id)
	m.read++
	return []*eval.Trial{m.trials[position]}, nil
}

// randomRun has cases with many ways to slice them. fails may change a case's answer.
func randomRun(t *testing.T, random *rand.Rand, n int, fails func(*eval.Answer) bool) (*memory, *project.Run) {
	graders := []string{"right"}
	m := &memory{header: &eval.Header{Graders: []*eval.GraderInfo{{Name: "right", Kind: eval.Criterion}}}}
	pick := func(prefix string, n int) string { return fmt.Sprint(prefix, random.IntN(n)) }
	for i := range n {
		p := eval.Planned{
			ID: fmt.Sprint("c", i), Bucket: "default", Locale: pick("l", 6), Source: pick("s", 4),
			Tags: []string{pick("t", 20)}, Graders: graders, Trials: []int{1},
		}
		trial := &eval.Trial{CaseID: p.ID, Number: 1, Outcome: eval.Pass, Answer: &eval.Answer{Text: p.ID}}
		trial.Case = &eval.Case{
			Input:    eval.Ask(strings.Repeat("Why? ", 1+random.IntN(100))),
			Metadata: map[string]any{"plan": pick("p", 3), "customer": pick("u", 50), "ticket": i},
		}
		trial.Answer.ToolCalls = []eval.ToolCall{{Name: pick("tool", 5)}}
		if fails(trial.Answer) {
			trial.Outcome = eval.Fail
		}
		trial.Grades = []eval.Grade{{Name: "right", Outcome: trial.Outcome, Explanation: p.ID}}
		m.header.Plan, m.trials = append(m.header.Plan, p), append(m.trials, trial)
	}
	run, err := new(project.Project).OpenFrom(t.Context(), m, project.OpenOptions{})
	if err != nil {
		t.Fatal(err)
	}
	m.read = 0
	return m, run
}

func TestRandomFailuresSeldomBlameASlice(t *testing.T) {
	const runs = 200
	sliced, caused := 0, 0
	for seed := range uint64(runs) {
		random := rand.New(rand.NewPCG(seed, 5))
		_, run := randomRun(t, random, 1000, func(*eval.Answer) bool { return random.Float64() < 0.15 })
		e, err := explain.Of(t.Context(), nil, run)
		if err != nil {
			t.Fatal(err)
		}
		sliced, caused = sliced+min(1, len(e.Slices)), caused+min(1, len(e.Causes))
	}
	t.Logf("of %d runs, %d blame a slice and %d name any cause", runs, sliced, caused)
	if 20*sliced > runs || 20*caused > runs {
		t.Error("that is more than 5%")
	}
}

func TestAnEstimateOfALargeRunReadsASample(t *testing.T) {
	random, broken := rand.New(rand.NewPCG(1, 2)), 0
	m, run := randomRun(t, random, 20_000, func(a *eval.Answer) bool {
		if random.IntN(10) > 0 {
			return random.IntN(20) == 0
		}
		broken++
		a.ToolCalls = []eval.ToolCall{{Name: "pay", Error: "401 Unauthorized"}}
		return true
	})
	e, err := explain.Estimate(t.Context(), nil, run)
	if err != nil {
		t.Fatal(err)
	}
	if got := e.Causes[0].Count; m.read > 500 || !e.Estimated || got < broken*85/100 || got > broken*115/100 {
		t.Errorf("it read %d trials, and puts the %d failures of %s at %d", m.read, broken, e.Causes[0].Name, got)
	}
	m, run = randomRun(t, random, 100, func(*eval.Answer) bool { return false })
	if _, err := explain.Estimate(t.Context(), nil, run); err != nil || m.read > 0 {
		t.Errorf("it read %d trials of a run that has no failure: %v", m.read, err)
	}
}
