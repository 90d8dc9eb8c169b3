package explain

import (
	"cmp"
	"math"
	"slices"

	"github.com/gavel-eval/gavel/internal/stats"
)

// A group is the cases that show one sign.
type group struct {
	sign
	failed []*failure
	passed int
	// isBlamed marks a slice that fails beyond chance.
	isBlamed bool
}

const (
	// fewestTested is the number of cases from which a sign is tested.
	fewestTested = 3
	// falseAlarms bounds the chance that any sign of one rank is blamed by luck. It is half the usual level, so that
	// the share of runs with a false slice stays clearly under that.
	falseAlarms = stats.Alpha / 2
)

// A proof is what a sign needs to become a cause.
type proof int

const (
	// itself is for a sign that is a fault on its face.
	itself proof = iota
	// unopposed is for one that usually is: no passing case shows it, or clearly fewer.
	unopposed
	// strong is for one that may be innocent: it goes with failure beyond chance, and most of its cases fail.
	strong
	// weak is strong without the last condition.
	weak
	// passes is for a sign that means something only if a passing case has it too.
	passes
)

// rounds is the order in which signs claim failures: from what happened first in a trial to what followed from it.
// A tool's error comes before the apology that the app then gave to everyone.
var rounds = []struct {
	rank   rank
	fewest int
	proof  proof
}{
	{graderError, 1, itself},
	{undecided, 1, itself},
	{unsteadyJudge, 1, itself},
	{toolError, 2, unopposed},
	{anyToolError, 3, unopposed},
	{toolError, 1, unopposed},
	{appError, 1, itself},
	{retrievalMiss, 1, itself},
	{emptyRetrieval, fewestTested, strong},
	{emptyResult, fewestTested, strong},
	{factNotRetrieved, fewestTested, strong},
	{factNotGiven, fewestTested, strong},
	{contradiction, 1, passes},
	{doubtedJudge, 1, itself},
	{otherPath, 2, itself},
	{loop, 2, unopposed},
	{outOfTurns, 2, unopposed},
	{sameAnswer, fewestTested, unopposed},
	{cutOff, fewestTested, strong},
	{skipsTool, fewestTested, strong},
	{callsTool, fewestTested, strong},
	{inSlice, fewestTested, strong},
	{expectation, 2, itself},
	{looseExpectation, 2, itself},
	{kind, 1, itself},
	{otherPath, 1, itself},
	{factNotRetrieved, 1, unopposed},
	{emptyRetrieval, fewestTested, weak},
	{cutOff, fewestTested, weak},
	{skipsTool, fewestTested, weak},
	{callsTool, fewestTested, weak},
	{inSlice, fewestTested, weak},
	{sameVerdict, fewestTested, itself},
}

// causes gives each failure to the first sign that claims it. A sign is tested on the failures that are still open, so
// that it is not blamed for those of another cause.
func (r *reading) causes() []*Cause {
	causes, open := []*Cause{}, len(r.failures)
	isPastKinds := false
	for _, round := range rounds {
		for _, g := range r.candidates(round.rank, round.fewest) {
			members := slices.DeleteFunc(slices.Clone(g.failed), func(f *failure) bool { return f.cause != nil })
			if len(members) < round.fewest || !r.proves(round.proof, g, r.contrastOf(g, len(members), open)) {
				continue
			}
			c := r.causeOf(g, members)
			c.yields = isPastKinds
			causes, open = append(causes, c), open-len(members)
		}
		isPastKinds = isPastKinds || round.rank == kind
	}
	return merged(causes)
}

// merged joins the causes that have one id.
func merged(causes []*Cause) []*Cause {
	byID := map[string]*Cause{}
	return slices.DeleteFunc(causes, func(c *Cause) bool {
		same := byID[c.ID]
		if same == nil {
			byID[c.ID] = c
			return false
		}
		for _, f := range c.members {
			f.cause = same
		}
		same.members, same.Count = append(same.members, c.members...), same.Count+c.Count
		same.Examples = first(append(same.Examples, c.Examples...), mostExamples)
		return true
	})
}

// candidates returns the groups of a rank that are large enough, those first that tell failures from passes best.
func (r *reading) candidates(of rank, fewest int) (groups []*group) {
	scores := map[*group]float64{}
	for _, g := range r.groups {
		if g.rank == of && len(g.failed) >= fewest {
			groups, scores[g] = append(groups, g), r.contrastOf(g, len(g.failed), len(r.failures)).score()
		}
	}
	slices.SortStableFunc(groups, func(a, b *group) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(len(b.failed), len(a.failed)))
	})
	return groups
}

func (r *reading) proves(needed proof, g *group, c contrast) bool {
	const clear = 0.01
	switch {
	case needed == itself:
		return true
	case needed == passes:
		return g.passed > 0
	case needed == unopposed:
		return g.passed == 0 || c.rate >= 2*c.othersRate && c.p() <= clear
	case g.rank == inSlice && (!g.isBlamed || g.subject == byBucket && needed == strong):
		return false
	case needed == strong && c.rate < 0.5, c.rate < 2*c.othersRate:
		return false
	}
	return c.p()*float64(max(1, r.tried[g.rank])) <= falseAlarms
}

// A contrast holds the cases that show a sign against those that do not.
type contrast struct {
	failed, passed, othersFailed, othersPassed int
	// The failure rates allow for a sample's weights.
	rate, othersRate float64
}

// contrastOf takes how many of the failures that are looked at show the sign.
func (r *reading) contrastOf(g *group, failed, of int) contrast {
	c := contrast{failed: failed, passed: g.passed, othersFailed: of - failed}
	c.othersPassed = max(0, len(r.passed)-g.passed)
	rate := func(failed, passed int) float64 {
		weighted := float64(failed) * r.failedWeight
		return weighted / max(1, weighted+float64(passed)*r.passedWeight)
	}
	c.rate, c.othersRate = rate(c.failed, c.passed), rate(c.othersFailed, c.othersPassed)
	return c
}

// contrasted is the number of failures that can show a circumstance. A grader's error says nothing of the app.
func (r *reading) contrasted() int { return len(r.failures) - r.notAppsFault }

func (c contrast) p() float64 {
	if c.rate <= c.othersRate {
		return 1
	}
	return stats.FisherRise(c.failed, c.failed+c.passed, c.othersFailed, c.othersFailed+c.othersPassed)
}

// score is the correlation of the sign with failure.
func (c contrast) score() float64 {
	a, b, x, y := float64(c.failed), float64(c.passed), float64(c.othersFailed), float64(c.othersPassed)
	return (a*y - b*x) / math.Sqrt(max(1, (a+b)*(x+y)*(a+x)*(b+y)))
}

// scaled returns how many cases of the run some that were read stand for.
func (r *reading) scaled(failed, passed int) int {
	return int(math.Round(float64(failed)*r.failedWeight + float64(passed)*r.passedWeight))
}
