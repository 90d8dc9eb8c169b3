package improve

import (
	"cmp"
	"math"
	"slices"

	"github.com/gavel-eval/gavel/internal/judge"
)

// A contender is a wording with its verdict on every label.
type contender struct {
	wording
	verdicts verdicts
	// saw reports whether a label had a part in making the wording, or in its winning a race.
	saw func(*labelled) bool
}

func sawNothing(*labelled) bool { return false }

// fittedOn returns what tells whether an alignment learnt from a label.
func fittedOn(a judge.Alignment) func(*labelled) bool {
	keys := map[string]bool{}
	for _, key := range a.FittedOn {
		keys[key] = true
	}
	return func(l *labelled) bool { return keys[judge.LabelKey(l.Case, l.Answer)] }
}

// A choice is a contender with a threshold.
type choice struct {
	*contender
	threshold float64
	merit     float64
	// ranking is that of the verdicts that it was fitted to.
	ranking ranking
}

// choose returns a choice for each contender, the best first, from the labels outside a fold. noFold takes them all.
func choose(contenders []*contender, fold int) (choices []choice) {
	for _, c := range contenders {
		seen := c.verdicts.outside(fold)
		threshold := seen.bestThreshold()
		merit := seen.merit(threshold)
		if c != contenders[0] && !c.isPlain() {
			merit -= handicap / math.Sqrt(float64(len(seen)))
		}
		choices = append(choices, choice{c, threshold, merit, seen.ranking()})
	}
	slices.SortStableFunc(choices, func(a, b choice) int { return cmp.Compare(b.merit, a.merit) })
	return choices
}

const (
	noFold = -1
	// handicap, over the root of the number of labels, is about half a standard error of a difference in merit. A new
	// wording must lead by that, since it won its race partly by luck. Else noise would often make the prompt longer.
	handicap = 0.25
)

// A heldOut is the verdict on a label by a choice that was made without it.
type heldOut struct {
	judged
	by choice
	// isFlattered says that an earlier alignment, which is part of the choice, did learn from the label.
	isFlattered bool
}

// leadOver returns how much more than another verdict on the same answer this one leans to a pass.
func (v heldOut) leadOver(other heldOut) float64 {
	if v.score == nil || other.score == nil {
		return lean(v.verdict.Outcome) - lean(other.verdict.Outcome)
	}
	return v.by.ranking.margin(v.judged, v.by.threshold) - other.by.ranking.margin(other.judged, other.by.threshold)
}

// A validated is a choice that was made on all the labels, with what the same way of choosing does on unseen ones.
type validated struct {
	final   choice
	bands   []judge.Band
	heldOut []heldOut
	inForce *contender
}

func (v *validated) verdicts() (all verdicts) {
	for _, held := range v.heldOut {
		all = append(all, held.judged)
	}
	return all
}

func (v *validated) alignment() judge.Alignment {
	a := v.final.Alignment
	a.Threshold, a.Bands = v.final.threshold, v.bands
	return a
}

// asItIs returns the judge with the alignment that it has, if any.
func asItIs(inForce *contender, a judge.Alignment) *validated {
	kept := choice{contender: inForce, threshold: a.Threshold, ranking: inForce.verdicts.ranking()}
	v, learnt := &validated{final: kept, bands: a.Bands, inForce: inForce}, fittedOn(a)
	for _, verdict := range inForce.verdicts {
		v.heldOut = append(v.heldOut, heldOut{verdict.at(a.Threshold), kept, learnt(verdict.labelled)})
	}
	return v
}

// crossValidate gives each label the verdict of the best contender that never saw it. That choice, and its threshold,
// are made without the label's fold. The first contender is the one in force.
func crossValidate(contenders []*contender) *validated {
	v := &validated{final: choose(contenders, noFold)[0], inForce: contenders[0]}
	byFold := make([][]choice, folds)
	for fold := range byFold {
		byFold[fold] = choose(contenders, fold)
	}
	for i, verdict := range v.inForce.verdicts {
		choices := byFold[verdict.fold]
		best := slices.IndexFunc(choices, func(c choice) bool { return !c.saw(verdict.labelled) })
		chosen := choices[max(best, 0)] // with no search, the only one may have seen it
		v.heldOut = append(v.heldOut, heldOut{chosen.verdicts[i].at(chosen.threshold), chosen, best < 0})
	}
	return v
}
