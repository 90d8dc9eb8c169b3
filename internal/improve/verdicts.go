package improve

import (
	"fmt"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/calibrate"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/stats"
)

// falsePassWeight is how many false fails are as bad as one false pass, each as a share of its class.
const falsePassWeight = 2

// A judged is a labelled answer with the judge's grade.
type judged struct {
	eval.Grade
	item *label.Item
}

func (v judged) missed() bool { return v.Outcome != v.item.Reference.Outcome }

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
		if peoplePass(v.item) == passed {
			share.Add(holds(v), 1)
		}
	}
	return share
}

func (all verdicts) errors() *Errors {
	isPass := func(v judged) bool { return v.Outcome == eval.Pass }
	isFail := func(v judged) bool { return v.Outcome == eval.Fail }
	return &Errors{
		N:             len(all),
		Misses:        len(all.where(judged.missed)),
		FalsePassRate: all.count(false, isPass).Rate(),
		FalseFailRate: all.count(true, isFail).Rate(),
	}
}

// harm is what an alignment makes as small as it can.
func (all verdicts) harm() float64 {
	return falsePassWeight*all.count(false, judged.missed).Rate() + all.count(true, judged.missed).Rate()
}

func (all verdicts) where(holds func(judged) bool) verdicts {
	return slices.DeleteFunc(slices.Clone(all), func(v judged) bool { return !holds(v) })
}

func (all verdicts) mistakes() verdicts {
	return all.where(func(v judged) bool { return v.Outcome.Resolved() && v.missed() })
}

func (all verdicts) without(anchors []judge.Example) verdicts {
	return all.where(func(v judged) bool {
		return !slices.ContainsFunc(anchors, func(e judge.Example) bool { return e.Answer == v.item.Answer.Text })
	})
}

// outage refuses grades of which so many are errors that the rest may not be typical.
func (all verdicts) outage() error {
	failed := all.where(func(v judged) bool { return v.Outcome == eval.Error })
	if !calibrate.TooManyErrors(len(failed), len(all)) {
		return nil
	}
	return fmt.Errorf(
		"the judge had an error on %d of %d answers, the first: %s",
		len(failed),
		len(all),
		failed[0].Explanation,
	)
}

// at returns the verdicts as a threshold makes them.
func (all verdicts) at(threshold float64) verdicts {
	decided := slices.Clone(all)
	for i := range decided {
		grade := eval.Grade{Outcome: all[i].Outcome, Score: all[i].Score, Level: all[i].Level}
		decided[i].Outcome = judge.AtThreshold(grade, threshold).Outcome
	}
	return decided
}

// cuts returns, in rising order, a point between each two neighbouring scores.
func (all verdicts) cuts() (cuts []float64) {
	var scores []float64
	for _, v := range all {
		if v.Score != nil && v.Level == nil {
			scores = append(scores, *v.Score)
		}
	}
	scores = slices.Compact(slices.Sorted(slices.Values(scores)))
	for i := 1; i < len(scores); i++ {
		cuts = append(cuts, (scores[i-1]+scores[i])/2)
	}
	return cuts
}

// bestThreshold is 0 unless one does less harm than the judge's own verdicts.
func (all verdicts) bestThreshold() (best float64) {
	least := all.harm()
	for _, cut := range all.cuts() {
		if harm := all.at(cut).harm(); harm < least {
			best, least = cut, harm
		}
	}
	return best
}

// lean is 1 for a pass, -1 for a failure and otherwise 0.
func lean(o eval.Outcome) int { return map[eval.Outcome]int{eval.Pass: 1, eval.Fail: -1}[o] }

// separation tests whether a value is higher for the answers that people passed.
func (all verdicts) separation(value func(i int) int) float64 {
	var passed, failed []int
	for i, v := range all {
		if peoplePass(v.item) {
			passed = append(passed, value(i))
		} else {
			failed = append(failed, value(i))
		}
	}
	return stats.Separates(passed, failed)
}
