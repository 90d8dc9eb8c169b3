package improve

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/gavel-eval/gavel/eval"
)

// A ranking holds the values of the answers that people passed, and of those that they failed, each in rising order.
type ranking struct{ passed, failed []float64 }

// value is how good the judge found the answer: its score, or else its verdict as one.
func (v judged) value() float64 {
	if v.score != nil {
		return *v.score
	}
	return (1 + lean(v.verdict.Outcome)) / 2
}

func (all verdicts) ranking() (r ranking) {
	for _, v := range all {
		switch {
		case v.isShown || !v.verdict.Outcome.Resolved():
		case v.passed():
			r.passed = append(r.passed, v.value())
		default:
			r.failed = append(r.failed, v.value())
		}
	}
	slices.Sort(r.passed)
	slices.Sort(r.failed)
	return r
}

// shareUnder returns the share of some sorted values that is under x, with those equal to it as half.
func shareUnder(sorted []float64, x float64) float64 {
	if len(sorted) == 0 {
		return 0.5
	}
	under := sort.SearchFloat64s(sorted, x)
	upTo := sort.Search(len(sorted), func(i int) bool { return sorted[i] > x })
	return float64(under+upTo) / float64(2*len(sorted))
}

// placement is the share of the other class that an answer is on the right side of. Its mean is the AUC. It needs no
// threshold, and on a few answers it tells a good wording from a poor one much sooner than right and wrong do.
func (r ranking) placement(v judged) float64 {
	switch {
	case !v.verdict.Outcome.Resolved():
		return 0
	case v.isShown && v.missed():
		return 0
	case v.isShown:
		return 1
	case v.passed():
		return shareUnder(r.failed, v.value())
	}
	return 1 - shareUnder(r.passed, v.value())
}

// merit is higher for verdicts that rank the answers better, and that do less harm at a threshold.
func (all verdicts) merit(threshold float64) float64 {
	r, sum := all.ranking(), 0.0
	for _, v := range all {
		sum += r.placement(v)
	}
	return sum/float64(len(all)) - all.at(threshold).harm()/2
}

// clearMargin is the share of the answers that must lie between a score and the threshold for a verdict to be clear.
const clearMargin = 0.3

// margin is the lean of a verdict that has a score, and less than that for a score near the threshold. A test of
// margins finds a real gain more often than one of verdicts, since a verdict that was nearly another is mostly luck.
func (r ranking) margin(v judged, threshold float64) float64 {
	threshold = cmp.Or(threshold, 0.5)
	between := func(class []float64) float64 {
		return math.Abs(shareUnder(class, *v.score) - shareUnder(class, threshold))
	}
	return lean(v.verdict.Outcome) * min(1, (between(r.passed)+between(r.failed))/2/clearMargin)
}

// A cut is a threshold between two neighbouring scores, with the harm of the verdicts that it makes.
type cut struct{ threshold, harm float64 }

// cuts returns them in rising order.
func (all verdicts) cuts() (cuts []cut) {
	scored := all.where(func(v judged) bool { return v.heedsThreshold() && v.score != nil })
	slices.SortFunc(scored, func(a, b judged) int { return cmp.Compare(*a.score, *b.score) })
	passes, failures := all.count(true, judged.missed).Of, all.count(false, judged.missed).Of
	harm := all.at(math.Inf(-1)).harm()
	for i := 1; i < len(scored); i++ {
		below, above := scored[i-1], scored[i]
		if below.passed() {
			harm += 1 / passes
		} else {
			harm -= 1 / failures
		}
		if *below.score < *above.score {
			cuts = append(cuts, cut{(*below.score + *above.score) / 2, harm})
		}
	}
	return cuts
}

// bestThreshold returns the middle one of the thresholds that do about the least harm, since the very best of them
// is so by luck. It is 0 if none does less harm than the judge's own verdicts.
func (all verdicts) bestThreshold() float64 {
	const rounding = 1e-9
	cuts := all.cuts()
	if len(cuts) == 0 {
		return 0
	}
	least := slices.MinFunc(cuts, func(a, b cut) int { return cmp.Compare(a.harm, b.harm) }).harm
	if least > all.harm()-rounding {
		return 0
	}
	passes, failures := all.count(true, judged.missed).Of, all.count(false, judged.missed).Of
	standardError := math.Sqrt(max(least, 0) / 2 * (1/passes + 1/failures))
	good := slices.DeleteFunc(cuts, func(c cut) bool { return c.harm > least+standardError+rounding })
	return good[len(good)/2].threshold
}

// grade returns as much of the verdict as a band decides by.
func (v judged) grade() eval.Grade { return eval.Grade{Outcome: v.verdict.Outcome, Score: v.score} }
