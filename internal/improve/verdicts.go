package improve

import (
	"fmt"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/calibrate"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/stats"
)

// A judged is a labelled answer with the judge's verdict.
type judged struct {
	*labelled
	verdict label.Verdict
	// score is nil for a level, which no threshold moves.
	score *float64
	// cause is that of an error.
	cause string
	// calls is what the verdict takes, whether or not it was cached.
	calls int
	// isShown marks an answer that is among the judge's own examples. It was not asked, as it would only have copied
	// the verdict. The one that it gave before it had the example stands in.
	isShown bool
}

func (v judged) missed() bool { return v.verdict.Outcome != v.Reference.Outcome }

// heedsThreshold reports whether a threshold would decide the verdict.
func (v judged) heedsThreshold() bool {
	return v.verdict.Outcome.Resolved() && v.verdict.Level == nil && !v.isShown
}

// at returns the verdict as judge.AtThreshold makes it.
func (v judged) at(threshold float64) judged {
	switch {
	case threshold == 0 || !v.heedsThreshold():
	case v.score == nil:
		v.verdict.Outcome = eval.Unknown
	case *v.score >= threshold:
		v.verdict.Outcome = eval.Pass
	default:
		v.verdict.Outcome = eval.Fail
	}
	return v
}

type verdicts []judged

// Errors counts a judge's disagreements with people. A miss is any result but the label, unknown included.
type Errors struct {
	N             int     `json:"n"`
	Misses        int     `json:"misses"`
	FalsePassRate float64 `json:"false_pass_rate"`
	FalseFailRate float64 `json:"false_fail_rate"`
}

// count returns how many of the answers that people passed, or else failed, meet a condition.
func (all verdicts) count(passed bool, holds func(judged) bool) (share stats.Share) {
	for _, v := range all {
		if v.passed() == passed {
			share.Add(holds(v), 1)
		}
	}
	return share
}

func (all verdicts) errors() *Errors {
	isPass := func(v judged) bool { return v.verdict.Outcome == eval.Pass }
	isFail := func(v judged) bool { return v.verdict.Outcome == eval.Fail }
	return &Errors{
		N:             len(all),
		Misses:        len(all.where(judged.missed)),
		FalsePassRate: all.count(false, isPass).Rate(),
		FalseFailRate: all.count(true, isFail).Rate(),
	}
}

// harm is what an alignment makes as small as it can: the share of failures that are missed, plus that of passes.
// Plain misses would reward a judge that passes everything, wherever failures are rare.
func (all verdicts) harm() float64 {
	failures, passes := all.count(false, judged.missed), all.count(true, judged.missed)
	return failures.Pass/max(failures.Of, 1) + passes.Pass/max(passes.Of, 1)
}

func (all verdicts) where(holds func(judged) bool) verdicts {
	return slices.DeleteFunc(slices.Clone(all), func(v judged) bool { return !holds(v) })
}

func (all verdicts) outside(fold int) verdicts {
	return all.where(func(v judged) bool { return v.fold != fold })
}

// typical leaves out the answers that were drawn because the judge doubted them. They favour any other judge.
func (all verdicts) typical() verdicts {
	return all.where(func(v judged) bool { return v.Origin.Certifies() })
}

// outage refuses grades of which so many are errors that the rest may not be typical.
func (all verdicts) outage() error {
	failed := all.where(func(v judged) bool { return v.verdict.Outcome == eval.Error })
	if !calibrate.TooManyErrors(len(failed), len(all)) {
		return nil
	}
	return fmt.Errorf("the judge had an error on %d of %d answers, the first: %s", len(failed), len(all), failed[0].cause)
}

// at returns the verdicts as a threshold makes them.
func (all verdicts) at(threshold float64) verdicts {
	decided := make(verdicts, len(all))
	for i, v := range all {
		decided[i] = v.at(threshold)
	}
	return decided
}

// lean is 1 for a pass, -1 for a failure and otherwise 0.
func lean(o eval.Outcome) float64 {
	switch o {
	case eval.Pass:
		return 1
	case eval.Fail:
		return -1
	}
	return 0
}

// separation tests whether a value, from -2 to 2, is higher for the answers that people passed. Each fold's values come
// from a fit to the other folds, so they are not independent, and a plain p-value would be too small. It is doubled.
func (all verdicts) separation(value func(i int) float64) float64 {
	const steps = 100
	var passed, failed []int
	for i, v := range all {
		if v.passed() {
			passed = append(passed, int(steps*value(i)))
		} else {
			failed = append(failed, int(steps*value(i)))
		}
	}
	return min(1, 2*stats.Separates(passed, failed))
}
