package calibrate

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/project"
)

// A simulatedJudge is always wrong on some shares of the answers that people fail and pass.
// It tosses a coin on others.
type simulatedJudge struct{ falsePass, falseFail, tosses float64 }

// A history is one team's labels and record.
type history struct {
	rand     *rand.Rand
	answers  []*labelledAnswer
	missRate map[*label.Outline]float64
	mistakes map[string]bool
	control  map[string]project.ControlItem
	now      time.Time
}

func newHistory(seed uint64) *history {
	return &history{rand: rand.New(rand.NewPCG(seed, 28)), missRate: map[*label.Outline]float64{}, now: time.Now()}
}

func (h *history) label(n int, c *eval.Case, failures float64, j simulatedJudge) {
	for range n {
		it, missed := &label.Outline{
			Traits: &label.Traits{Bucket: c.Bucket, Split: c.Split, Origin: label.Random},
		}, j.falseFail
		it.Reference.Outcome = eval.Pass
		if h.rand.Float64() < failures {
			it.Reference.Outcome, missed = eval.Fail, j.falsePass
		}
		if draw := h.rand.Float64(); draw < missed {
			h.missRate[it] = 1
		} else if draw < missed+j.tosses {
			h.missRate[it] = 0.5
		}
		h.now = h.now.Add(time.Second)
		a := &labelledAnswer{Outline: it, key: strconv.Itoa(len(h.answers)), made: h.now, fingerprint: new("unedited")}
		h.answers = append(h.answers, a)
	}
}

func (h *history) ask(it *label.Outline) label.Verdict {
	if (h.rand.Float64() < h.missRate[it]) == (it.Reference.Outcome == eval.Pass) {
		return label.Verdict{Outcome: eval.Fail}
	}
	return label.Verdict{Outcome: eval.Pass}
}

// calibrate judges every answer afresh. It reports whether a test took away what the labels as a whole gave.
func (h *history) calibrate() (lost bool) {
	for _, a := range h.answers {
		a.verdict, a.rightAgain, a.wrongAgain = h.ask(a.Outline), 0, 0
		for range confirmations {
			a.countAgain(&labelledAnswer{Outline: a.Outline, verdict: h.ask(a.Outline)})
		}
	}
	set := new(labelledSet)
	c := &Criterion{Assessment: set.assess(h.answers)}
	whole := c.Status
	c.addSubsets(set, h.answers)
	c.Mistakes, h.mistakes = mistakes(h.answers, h.mistakes, false)
	c.Drift, h.control = drift(h.answers, h.control, false)
	return c.Status != whole || c.regressed() || c.drifted()
}

// losses returns the share of histories whose last calibration loses trust. The judge is `then` on the first 200
// labels, and `now` on 50 of traffic, which fails less often, and on 50 more after those.
func losses(histories int, then, now simulatedJudge) float64 {
	lost := 0
	for seed := range histories {
		h := newHistory(uint64(seed))
		h.label(160, new(eval.Case), 0.4, then)
		h.label(40, &eval.Case{Split: label.Control}, 0.4, then)
		h.calibrate()
		h.label(50, &eval.Case{Bucket: eval.Traffic}, 0.2, now)
		h.calibrate()
		h.label(50, new(eval.Case), 0.5, now)
		if h.calibrate() {
			lost++
		}
	}
	return float64(lost) / float64(histories)
}

func TestAnUnchangedJudgeKeepsItsTrust(t *testing.T) {
	for name, j := range map[string]simulatedJudge{
		"good":           {0.03, 0.02, 0},
		"barely trusted": {0.12, 0.05, 0},
		"lenient":        {0.13, 0.01, 0.01},
		"noisy":          {0.01, 0.01, 0.12},
	} {
		got := losses(1000, j, j)
		t.Logf("a %s judge loses its trust in %.1f%% of histories", name, 100*got)
		if got > 0.05 {
			t.Errorf("a %s judge loses its trust too often", name)
		}
	}
}

func TestOldLabelsRarelyHideAWorseJudge(t *testing.T) {
	got := losses(300, simulatedJudge{0.03, 0.02, 0}, simulatedJudge{0.4, 0.05, 0})
	t.Logf("a judge that comes to pass 40%% of the failures loses its trust in %.1f%% of histories", 100*got)
	if got < 0.9 {
		t.Error("that is too seldom")
	}
}
