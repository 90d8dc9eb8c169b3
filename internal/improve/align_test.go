package improve_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/internal/improve"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/suite"
)

// scoringJudge reads the score that an answer carries.
func scoringJudge(field int) judge.Config {
	scores := regexp.MustCompile(`scores (\S+) (\S+)`)
	return judge.Config{Func: func(_ context.Context, prompt string) (string, error) {
		found := scores.FindAllStringSubmatch(prompt, -1)
		return `{"score": ` + found[len(found)-1][field] + `}`, nil
	}}
}

// align fits a lenient judge whose scores follow the truth, to labels that follow it too, or are shuffled.
func align(t *testing.T, judges judge.Config, seed uint64, passShare float64, shuffled bool) *improve.Aligned {
	t.Helper()
	random, dir := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
	var labels strings.Builder
	for i := range 200 {
		good := random.Float64() < passShare
		score := func() float64 { return map[bool]float64{true: 0.7, false: 0.35}[good] + 0.3*random.Float64() }
		label := map[bool]string{true: "pass", false: "fail"}[good && !shuffled || shuffled && random.Float64() < passShare]
		fmt.Fprintf(
			&labels,
			`{"question": "Q%d", "answer": "scores %.3f %.3f ", "criterion": "conciseness", "label": %q}`+"\n",
			i,
			score(),
			score(),
			label,
		)
	}
	if err := os.WriteFile(filepath.Join(dir, "labels.jsonl"), []byte(labels.String()), 0o666); err != nil {
		t.Fatal(err)
	}
	cfg := suite.Config{Name: "s", Labels: []string{"labels.jsonl"}, Judge: []judge.Config{judges}}
	s, err := suite.New(cfg, filepath.Join(dir, "gavel.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	p := &project.Project{Suite: s, History: &project.History{Location: filepath.Join(dir, "db")}}
	defer p.Close()
	r, err := improve.Align(t.Context(), p, improve.AlignOptions{ScoresOnly: true})
	if err != nil {
		t.Fatal(err)
	}
	return r.Criteria["conciseness"]
}

var cascade = judge.Config{Cascade: []judge.Config{scoringJudge(1), scoringJudge(2)}}

func TestAlignMendsALenientJudge(t *testing.T) {
	if a := align(t, scoringJudge(1), 1, 0.5, false); !a.Adopted || a.After.Misses > 2 || a.Before.FalsePassRate < 0.3 {
		t.Errorf("got %+v, from %+v to %+v", a, a.Before, a.After)
	}
	if a := align(t, cascade, 1, 0.5, false); !a.Adopted || !a.Cascade.Wins || a.Cascade.Spared < 0.9 {
		t.Errorf("got %+v with %+v", a, a.Cascade)
	}
}

func TestShuffledLabelsTeachNothing(t *testing.T) {
	const seeds = 30
	adopted, runs := 0, 0
	for seed := range uint64(seeds) {
		for _, judges := range []judge.Config{scoringJudge(1), cascade} {
			runs++
			if align(t, judges, seed, []float64{0.5, 0.75}[seed%2], true).Adopted {
				adopted++
			}
		}
	}
	t.Logf("%d of %d runs adopted something", adopted, runs)
	if adopted*20 > runs {
		t.Fail()
	}
}
