package summary_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/summary"
)

// judgedRun has 100 cases, of which the judge passes the first 80, and fails the rest but for the last errs.
func judgedRun(t *testing.T, trials, errs int, amend func(*eval.Header)) *summary.Corrected {
	t.Helper()
	h := &eval.Header{Graders: []*eval.GraderInfo{{Name: "tone", Kind: eval.Criterion}}}
	var all []*eval.Trial
	for i := range 100 {
		p, outcome := eval.Planned{ID: fmt.Sprint(i), Graders: []string{"tone"}}, eval.Fail
		if i < 80 {
			outcome = eval.Pass
		} else if i >= 100-errs {
			outcome = eval.Error
		}
		for n := range trials {
			p.Trials = append(p.Trials, n+1)
			all = append(
				all,
				&eval.Trial{CaseID: p.ID, Number: n + 1, Digest: "d", Grades: []eval.Grade{{Name: "tone", Outcome: outcome}}},
			)
		}
		h.Plan = append(h.Plan, p)
	}
	amend(h)
	s, err := summary.Build(h, func(yield func(*eval.Trial, error) bool) {
		for _, trial := range all {
			yield(trial, nil)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return s.Corrected["tone"]
}

// sampled labels 20 of the judge's passes, of which people fail 2, and 10 of its failures, of which they pass 1.
func sampled(h *eval.Header) {
	for i := 60; i < 90; i++ {
		l := eval.Label{LabelKey: eval.LabelKey{Case: fmt.Sprint(i), Criterion: "tone", Digest: "d"}, Outcome: eval.Fail}
		if i >= 62 && i <= 80 {
			l.Outcome = eval.Pass
		}
		h.Sample = append(h.Sample, l)
	}
}

func calibrated(status eval.Status) func(*eval.Header) {
	return func(h *eval.Header) {
		h.Trust = map[string]*eval.Trust{
			"tone": {Status: status, Confusion: &eval.Confusion{TruePass: 95, FalseFail: 5, FalsePass: 20, TrueFail: 80}},
		}
	}
}

func TestCorrectedRate(t *testing.T) {
	near := func(c *summary.Corrected, method string, labels int, low, high float64) {
		t.Helper()
		if c == nil || c.Method != method || c.Labels != labels || math.Abs(c.PassRate-low) > 1e-9 ||
			math.Abs(c.PassRateMax-high) > 1e-9 ||
			c.Interval[0] >= low ||
			c.Interval[1] <= high {
			t.Fatalf("got %+v, want %s from %d labels at %v to %v", c, method, labels, low, high)
		}
	}
	once := judgedRun(t, 1, 0, func(h *eval.Header) { sampled(h); calibrated(eval.Trusted)(h) })
	near(once, summary.PPI, 30, 0.74, 0.74)
	if again := judgedRun(t, 5, 0, sampled); math.Abs(again.Interval[0]-once.Interval[0]) > 1e-6 {
		t.Errorf("repeated trials moved the interval from %v to %v", once.Interval, again.Interval)
	}
	near(judgedRun(t, 1, 10, sampled), summary.PPI, 30, 0.73, 0.83)
	// A rejected judge's grades count as unknown, but its own verdicts can still be corrected.
	near(judgedRun(t, 1, 0, calibrated(eval.Rejected)), summary.RoganGladen, 200, 0.8, 0.8)

	c := judgedRun(t, 1, 0, func(h *eval.Header) {
		sampled(h)
		for i := range h.Sample {
			h.Sample[i].Digest = "another answer"
		}
	})
	if c != nil {
		t.Errorf("labels of other answers gave %+v", c)
	}
}
