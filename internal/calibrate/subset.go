package calibrate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/stats"
)

// The subsets of the labels that older ones must not hide.
const (
	Recent  = "recent"
	Traffic = eval.Traffic
)

var subsetNames = map[string]string{Recent: "recent labels", Traffic: "labels of traffic"}

const (
	// recentLabels is how many of the newest labels are the recent ones: one sample of the usual size.
	recentLabels = 50
	// fewestToHold is the size under which a subset is no more than a few examples.
	fewestToHold = 10
	// subsetAlpha is for each of two tests of each of two subsets. The rest is left to the regression set.
	subsetAlpha = stats.Alpha / 5
)

// worstFirst orders the results of a calibration.
var worstFirst = []eval.Status{eval.Rejected, eval.Insufficient, eval.Limited, eval.Trusted}

func isWorse(a, b eval.Status) bool { return slices.Index(worstFirst, a) < slices.Index(worstFirst, b) }

// A Subset is some of a criterion's labels, assessed alone.
type Subset struct {
	Assessment
	// P is the chance of so many misses if the judge did as well here as on the other labels.
	P float64 `json:"p_value"`
	// Holds says that chance does not explain the status, so that the criterion can have no better one.
	Holds bool `json:"holds"`
}

// addSubsets assesses the recent labels and those of traffic, and lets the worst status hold. It leaves out the
// locales that are rejected by themselves, which say nothing against the others.
func (c *Criterion) addSubsets(s *labelledSet, answers []*labelledAnswer) {
	answers = slices.DeleteFunc(slices.Clone(answers), func(a *labelledAnswer) bool {
		return slices.Contains(c.RejectedLocales, a.Locale)
	})
	recent := recentOf(answers)
	members := map[string]func(*labelledAnswer) bool{
		Recent:  func(a *labelledAnswer) bool { return recent[a] },
		Traffic: func(a *labelledAnswer) bool { return a.Bucket == Traffic || slices.Contains(a.Runs, Traffic) },
	}
	c.Subsets = map[string]*Subset{}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		inside := slices.DeleteFunc(slices.Clone(answers), func(a *labelledAnswer) bool { return !members[name](a) })
		outside := slices.DeleteFunc(slices.Clone(answers), members[name])
		if len(inside) == 0 || len(outside) == 0 {
			continue
		}
		sub := s.subset(inside, outside)
		c.Subsets[name] = sub
		if sub.Holds && isWorse(sub.Status, c.Status) {
			c.Status, c.Needed = sub.Status, sub.Needed
			c.Reason = fmt.Sprintf("on the %d %s, %s", sub.Labels, subsetNames[name], sub.shortfall())
		}
	}
}

// recentOf returns the newest labels. Those that came in together are all taken, if they are the newest of all.
// Beyond the fewest that make a status, it takes none that are much older.
func recentOf(answers []*labelledAnswer) map[*labelledAnswer]bool {
	dated := slices.DeleteFunc(slices.Clone(answers), func(a *labelledAnswer) bool { return a.made.IsZero() })
	slices.SortFunc(
		dated,
		func(a, b *labelledAnswer) int { // a file's order may follow the verdicts, and a digest does not
			return cmp.Or(b.made.Compare(a.made), slices.Compare(a.digest[:], b.digest[:]))
		},
	)
	recent := map[*labelledAnswer]bool{}
	for i, a := range dated {
		if i >= recentLabels && a.made.Before(dated[0].made) ||
			i >= minLabels && dated[minLabels-1].made.Sub(a.made) > 7*day {
			break
		}
		recent[a] = true
	}
	return recent
}

// subset lets a poor status hold only on evidence. By the bare thresholds, 50 labels would often reject a
// judge that has not changed.
func (s *labelledSet) subset(inside, outside []*labelledAnswer) *Subset {
	sub := &Subset{Assessment: s.assess(inside), P: chanceOfMisses(inside, outside)}
	isBeyondChance := sub.P <= 2*subsetAlpha
	switch pearson := sub.Intervals["pearson"]; {
	case sub.Labels < fewestToHold || sub.Status == eval.Trusted || sub.lacksOnlyLabels:
	case sub.Status == eval.Rejected:
		sub.Holds = isBeyondChance || pearson != nil && pearson[1] < limitedPearson
	case sub.Status == eval.Insufficient:
		sub.Holds = 2*sub.Errors > sub.Labels || isBeyondChance && sub.missesTooMany()
	default:
		sub.Holds = isBeyondChance
	}
	return sub
}

func (f *Figures) missesTooMany() bool {
	return f.Agreement != nil && 1-*f.Agreement > maxFalsePasses ||
		f.FalsePassRate != nil && *f.FalsePassRate > maxFalsePasses
}

// shortfall is the reason of a status that holds.
func (sub *Subset) shortfall() string {
	if sub.Needed == 0 {
		return sub.Reason
	}
	return "the judge errs more than on the others, and to tell how much " + sub.Reason
}

// chanceOfMisses tests whether the judge misses more inside than outside: on all the answers, and on those that
// people failed. People's passes and failures are compared apart, since a judge errs more on one of them.
func chanceOfMisses(inside, outside []*labelledAnswer) float64 {
	var bySide [3]stats.Stratum // a failure or B, a tie, a pass or A
	count := func(answers []*labelledAnswer, add func(s *stats.Stratum, miss int)) {
		for _, a := range answers {
			if !a.verdict.Decided() {
				continue
			}
			miss := 0
			if a.kind() != "" {
				miss = 1
			}
			add(&bySide[int(2*side(a.Reference))], miss)
		}
	}
	count(inside, func(s *stats.Stratum, miss int) { s.K, s.N = s.K+miss, s.N+1 })
	count(outside, func(s *stats.Stratum, miss int) { s.Earlier, s.M = s.Earlier+miss, s.M+1 })
	return min(1, 2*min(stats.StratifiedRise(bySide[:]...), stats.StratifiedRise(bySide[0])))
}

// mayBeChance reports whether a subset's figures are worse than the criterion's status, and yet do not hold.
func (c *Criterion) mayBeChance(sub *Subset) bool {
	return !sub.Holds && sub.Status != eval.Insufficient && !sub.lacksOnlyLabels && isWorse(sub.Status, c.Status)
}

// capped returns a locale's status, or that of a subset which is worse and holds.
func (c *Criterion) capped(status eval.Status) eval.Status {
	for _, sub := range c.Subsets {
		if sub.Holds && isWorse(sub.Status, status) {
			status = sub.Status
		}
	}
	return status
}
