package improve_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/calibrate"
	"github.com/gavel-eval/gavel/internal/improve"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/suite"
)

var seeds = flag.Int("seeds", 20, "the runs of each simulation")

// A world has a judge whose score is an answer's quality plus noise. A part of the noise is the answer's own, and the
// rest changes with the wording.
type world struct {
	seed, labels int
	passShare    float64
	// shuffled labels have nothing to do with the answers.
	shuffled bool
	// skill is how far apart the judge holds good and bad answers, in standard deviations. With the draft that it
	// writes for itself, it is taught.
	skill, taught float64
	// isDistracted says that it is taught instead by a form that hides the user's question.
	isDistracted bool
	// leniency is added to every score.
	leniency float64
	cascade  bool

	mu sync.Mutex
	// asked counts the times that each prompt was sent. The call numbered stopAt ends the command.
	asked         map[string]int
	calls, stopAt int
	drafts        int
}

var answerBlock = regexp.MustCompile(`<answer>\n(good|bad) answer (\d+)`)

func (w *world) normal(keys ...string) float64 {
	return math.Sqrt2 * math.Erfinv(2*eval.UniformHash(append(keys, strconv.Itoa(w.seed))...)-1)
}

func (w *world) judge(name string) judge.Config {
	return judge.Config{Version: name, Func: func(_ context.Context, prompt string) (string, error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.calls++; w.calls == w.stopAt {
			return "", eval.Stop(errors.New("stopped"))
		}
		w.asked[name+prompt]++
		answer := answerBlock.FindStringSubmatch(prompt)
		if answer == nil { // no two drafts are the same, as with a hosted model
			w.drafts++
			return fmt.Sprintf(`{"guidance": "Hint %d.", "question": "Hint %[1]d?"}`, w.drafts), nil
		}
		skill := w.skill
		if w.isDistracted && !strings.Contains(prompt, "<question>") || !w.isDistracted && strings.Contains(prompt, "Hint") {
			skill = w.taught
		}
		quality := map[string]float64{"good": skill / 2, "bad": -skill / 2}[answer[1]]
		x := quality + w.leniency + 0.87*w.normal(answer[2]) + 0.5*w.normal(name, prompt)
		return fmt.Sprintf(`{"score": %f}`, 1/(1+math.Exp(-x))), nil
	}}
}

// write labels so many answers, numbered from first.
func (w *world) write(t *testing.T, dir string, first, n int) {
	t.Helper()
	random := rand.New(rand.NewPCG(uint64(w.seed), uint64(first)))
	var labels strings.Builder
	for i := range n {
		good := random.Float64() < w.passShare
		passed := good && !w.shuffled || w.shuffled && random.Float64() < w.passShare
		fmt.Fprintf(&labels, `{"question": "Why?", "context": %q, "answer": %[1]q, "label": "%t"}`+"\n",
			fmt.Sprint(map[bool]string{true: "good answer ", false: "bad answer "}[good], first+i), passed)
	}
	if err := os.WriteFile(filepath.Join(dir, "labels.jsonl"), []byte(labels.String()), 0o666); err != nil {
		t.Fatal(err)
	}
}

// newDir returns a suite's folder with 100 labels, unless the world has another number.
func (w *world) newDir(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	w.asked = map[string]int{}
	w.write(t, dir, 0, max(w.labels, 100))
	return dir
}

func (w *world) open(t *testing.T, dir string) *project.Project {
	t.Helper()
	judges := w.judge("last")
	if w.cascade {
		judges = judge.Config{Cascade: []judge.Config{w.judge("cheap"), judges}}
	}
	s, err := suite.New(suite.Config{
		Name: "s", Labels: []string{"labels.jsonl"}, Judge: []judge.Config{judges},
		Criteria: map[string]judge.CriterionConfig{"conciseness": {}},
	}, filepath.Join(dir, "gavel.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return &project.Project{Suite: s, History: &project.History{Location: filepath.Join(dir, "db")}}
}

func (w *world) alignIn(t *testing.T, dir string, opt improve.AlignOptions) *improve.Aligned {
	t.Helper()
	p := w.open(t, dir)
	defer p.Close()
	r, err := improve.Align(t.Context(), p, opt)
	if err != nil {
		t.Fatal(err)
	}
	return r.Criteria["conciseness"]
}

func (w *world) align(t *testing.T) *improve.Aligned {
	t.Helper()
	return w.alignIn(t, w.newDir(t), improve.AlignOptions{})
}

func (w *world) calibrate(t *testing.T, dir string) *calibrate.Criterion {
	t.Helper()
	p := w.open(t, dir)
	defer p.Close()
	r, err := calibrate.Run(t.Context(), p, calibrate.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return r.Criteria["conciseness"]
}

// adoptions returns the share of the seeds with which something is adopted.
func adoptions(t *testing.T, worldOf func(seed int) *world) float64 {
	t.Helper()
	adopted, calls := 0, 0
	for seed := range *seeds {
		w := worldOf(seed)
		w.seed = seed
		if w.align(t).Adopted {
			adopted++
		}
		calls += w.calls
	}
	t.Logf("%d of %d runs adopted something, in %d calls each", adopted, *seeds, calls / *seeds)
	return float64(adopted) / float64(*seeds)
}

func TestNothingIsAdoptedByChance(t *testing.T) {
	for name, worldOf := range map[string]func(int) *world{
		"shuffled labels": func(seed int) *world {
			return &world{
				shuffled: true, skill: 1.6, taught: 2.4,
				passShare: []float64{0.5, 0.75}[seed%2], leniency: float64(seed / 2 % 2), cascade: seed%5 == 0,
			}
		},
		"no wording is better": func(seed int) *world {
			return &world{skill: 1.6, taught: 1.6, passShare: []float64{0.5, 0.75}[seed%2]}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if adoptions(t, worldOf) > 0.05 {
				t.Fail()
			}
		})
	}
}

func TestAHundredLabelsFindARealGain(t *testing.T) {
	for name, c := range map[string]struct {
		skill, taught, leniency, least float64
		isDistracted                   bool
	}{
		"a threshold takes the misses from 28% to 15%": {2.1, 2.1, 1.2, 0.75, false},
		"a draft takes them from 21% to 11%":           {1.6, 2.5, 0, 0.5, false},
		"a form takes them from 31% to 15%":            {1, 2.1, 0, 0.75, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			worldOf := func(int) *world {
				return &world{passShare: 0.5, skill: c.skill, taught: c.taught, leniency: c.leniency, isDistracted: c.isDistracted}
			}
			if adoptions(t, worldOf) < c.least {
				t.Fail()
			}
		})
	}
}

func TestBandsSpareTheLastJudge(t *testing.T) {
	w := &world{passShare: 0.5, skill: 6, taught: 6, leniency: 3, cascade: true}
	dir := w.newDir(t)
	a := w.alignIn(t, dir, improve.AlignOptions{})
	if !a.Adopted || !a.Cascade.Wins || a.Cascade.Spared < 0.9 || a.After.Misses > 2 {
		t.Errorf("got %+v with %+v", a, a.Cascade)
	}
	if again := w.alignIn(t, dir, improve.AlignOptions{}); again.Wins || again.Before.Misses > 2 {
		t.Errorf("the same labels then gave %+v", again)
	}
}

func TestAStoppedAlignmentPaysForNothingTwice(t *testing.T) {
	w := &world{passShare: 0.5, skill: 1, taught: 3}
	dir := w.newDir(t)
	for _, w.stopAt = range []int{50, 230, 400} {
		p := w.open(t, dir)
		p.Calls.Concurrency = 1
		if _, err := improve.Align(t.Context(), p, improve.AlignOptions{}); err == nil || p.Close() != nil {
			t.Fatalf("it did not stop at call %d", w.stopAt)
		}
	}
	if a := w.alignIn(t, dir, improve.AlignOptions{}); !a.Adopted || w.calls > 700+3 {
		t.Errorf("got %+v in %d calls", a, w.calls)
	}
	for prompt, times := range w.asked {
		if times > 1 {
			t.Fatalf("asked %d times: %s", times, prompt)
		}
	}
}

func TestMaxCallsHolds(t *testing.T) {
	tried := 0
	for _, most := range []int{100, 399, 450, 700, 1500} {
		w := &world{passShare: 0.5, skill: 1, taught: 1.5}
		a := w.alignIn(t, w.newDir(t), improve.AlignOptions{MaxCalls: most})
		if w.calls > most || a.Tried < tried {
			t.Errorf("with at most %d calls it made %d, and tried %d wordings", most, w.calls, a.Tried)
		}
		tried = a.Tried
	}
	if tried < 10 {
		t.Errorf("it tried only %d wordings", tried)
	}
}

func TestCalibrateCountsEveryLabelAndIsNotFlattered(t *testing.T) {
	var claimed, actual float64
	const runs = 8
	for seed := range runs {
		w := &world{seed: seed, passShare: 0.5, skill: 1.6, taught: 2, leniency: 2}
		dir := w.newDir(t)
		a, c := w.alignIn(t, dir, improve.AlignOptions{}), w.calibrate(t, dir)
		if !a.Adopted || c.N != 100 || c.CrossValidated != 100 || len(c.Disagreements) < a.After.Misses {
			t.Fatalf("aligned as %+v, and calibrated as %+v", a, c.Figures)
		}
		w.write(t, dir, 1000, 300)
		claimed, actual = claimed+*c.Agreement/runs, actual+*w.calibrate(t, dir).Agreement/runs
	}
	t.Logf("agreement is %.3f on the labels that were learnt from, and %.3f on new ones", claimed, actual)
	if claimed > actual+0.01 || claimed < actual-0.07 {
		t.Fail()
	}
}

func TestAJudgeThatBecomesWorseShowsOnTheLabelsThatItLearntFrom(t *testing.T) {
	w := &world{passShare: 0.5, skill: 6, taught: 6, leniency: 3}
	dir := w.newDir(t)
	if a := w.alignIn(t, dir, improve.AlignOptions{}); !a.Adopted || w.calibrate(t, dir).Status != eval.Trusted {
		t.Fatalf("got %+v", a)
	}
	w.skill, w.taught = 0, 0
	if err := os.Remove(filepath.Join(dir, "db")); err != nil {
		t.Fatal(err)
	}
	if c := w.calibrate(t, dir); c.Status != eval.Rejected {
		t.Errorf("it is %s", c.Status)
	}
}
