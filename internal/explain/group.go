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
	// isSignificant marks a slice that fails beyond chance.
	isSignificant bool
}

const (
	// minTested is the number of cases from which a sign is tested.
	minTested = 3
	// falsePositiveRate bounds the chance that any sign of one type is blamed by luck. It is half the usual level, so
	// that the share of runs with a false slice stays clearly under that.
	falsePositiveRate = stats.Alpha / 2
)

// An evidenceRule is what a sign needs to become a cause.
type evidenceRule int

const (
	// needsNothing is for a sign that is a fault on its face.
	needsNothing evidenceRule = iota
	// rareInPasses is for one that usually is: no passing case shows it, or clearly fewer.
	rareInPasses
	// stronglyAssociated is for one that may be innocent: it goes with failure beyond chance, and most of its cases fail.
	stronglyAssociated
	// weaklyAssociated is for one that goes with failure beyond chance, though most of its cases may pass.
	weaklyAssociated
	// inEveryCase is for one that all cases show, so that there are none to compare with. Most of them must fail.
	inEveryCase
	// alsoInAPass is for a sign that means something only if a passing case has it too.
	alsoInAPass
)

// rounds is the order in which signs claim failures: from what happened first in a trial to what followed from it.
// A tool's error comes before the apology that the app then gave to everyone.
var rounds = []struct {
	rank   signType
	fewest int
	proof  evidenceRule
}{
	{graderError, 1, needsNothing},
	{undecided, 1, needsNothing},
	{unsteadyJudge, 1, needsNothing},
	{untoldError, 1, needsNothing},
	{toolError, 2, rareInPasses},
	{anyToolError, 3, rareInPasses},
	{toolError, 1, rareInPasses},
	{appError, 1, needsNothing},
	{retrievalMiss, 1, needsNothing},
	{emptyRetrieval, minTested, stronglyAssociated},
	{emptyRetrieval, 2, rareInPasses},
	{emptyRetrieval, 2, inEveryCase},
	{emptyResult, minTested, stronglyAssociated},
	{factNotRetrieved, minTested, stronglyAssociated},
	{factNotGiven, minTested, stronglyAssociated},
	{contradiction, 1, alsoInAPass},
	{doubtedJudge, 1, needsNothing},
	{otherPath, 2, needsNothing},
	{loop, 2, rareInPasses},
	{outOfTurns, 2, rareInPasses},
	{sameAnswer, minTested, rareInPasses},
	{cutOff, minTested, stronglyAssociated},
	{skipsTool, minTested, stronglyAssociated},
	{callsTool, minTested, stronglyAssociated},
	{inSlice, minTested, stronglyAssociated},
	{expectation, 2, needsNothing},
	{looseExpectation, 2, needsNothing},
	{kind, 1, needsNothing},
	{otherPath, 1, needsNothing},
	{factNotRetrieved, 1, rareInPasses},
	{emptyRetrieval, minTested, weaklyAssociated},
	{cutOff, minTested, weaklyAssociated},
	{skipsTool, minTested, weaklyAssociated},
	{callsTool, minTested, weaklyAssociated},
	{inSlice, minTested, weaklyAssociated},
	{sameVerdict, minTested, needsNothing},
}

// causes gives each failure to the first sign that claims it. A sign is tested on the failures that are still open, so
// that it is not blamed for those of another cause.
func (r *analysis) causes() []*Cause {
	causes, open := []*Cause{}, len(r.failures)
	isPastKinds := false
	for _, round := range rounds {
		for _, g := range r.candidates(round.rank, round.fewest) {
			members := slices.DeleteFunc(slices.Clone(g.failed), func(f *failure) bool { return f.cause != nil })
			if len(members) < round.fewest || !r.proves(round.proof, g, r.contrastOf(g, len(members), open)) {
				continue
			}
			c := r.causeOf(g, members)
			c.isWeak = isPastKinds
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
		same.Examples = first(append(same.Examples, c.Examples...), maxExamples)
		return true
	})
}

// candidates returns the groups of a type that are large enough, those first that tell failures from passes best.
func (r *analysis) candidates(of signType, fewest int) (groups []*group) {
	scores := map[*group]float64{}
	for _, g := range r.groups {
		if g.typ == of && len(g.failed) >= fewest {
			groups, scores[g] = append(groups, g), r.contrastOf(g, len(g.failed), len(r.failures)).score()
		}
	}
	slices.SortStableFunc(groups, func(a, b *group) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(len(b.failed), len(a.failed)))
	})
	return groups
}

func (r *analysis) proves(needed evidenceRule, g *group, c contrast) bool {
	const clear = 0.01
	switch {
	case needed == needsNothing:
		return true
	case needed == alsoInAPass:
		return g.passed > 0
	case needed == inEveryCase:
		return c.othersFailed+c.othersPassed == 0 && c.rate >= 0.5
	case needed == rareInPasses:
		return g.passed == 0 || c.rate >= 2*c.othersRate && c.p() <= clear
	case g.typ == inSlice && (!g.isSignificant || g.subject == byBucket && needed == stronglyAssociated):
		return false
	case needed == stronglyAssociated && c.rate < 0.5, c.rate < 2*c.othersRate:
		return false
	}
	return c.p()*float64(max(1, r.tried[g.typ])) <= falsePositiveRate
}

// A contrast holds the cases that show a sign against those that do not.
type contrast struct {
	failed, passed, othersFailed, othersPassed int
	// The failure rates allow for a sample's weights.
	rate, othersRate float64
}

// contrastOf takes how many of the failures that are looked at show the sign.
func (r *analysis) contrastOf(g *group, failed, of int) contrast {
	c := contrast{failed: failed, passed: g.passed, othersFailed: of - failed}
	c.othersPassed = max(0, len(r.passed)-g.passed)
	rate := func(failed, passed int) float64 {
		weighted := float64(failed) * r.failedWeight
		return weighted / max(1, weighted+float64(passed)*r.passedWeight)
	}
	c.rate, c.othersRate = rate(c.failed, c.passed), rate(c.othersFailed, c.othersPassed)
	return c
}

// contrasted is the number of failures to compare with passing cases. It leaves out graders' errors, which say nothing
// of the app.
func (r *analysis) contrasted() int { return len(r.failures) - r.notAppsFault }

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
func (r *analysis) scaled(failed, passed int) int {
	return int(math.Round(float64(failed)*r.failedWeight + float64(passed)*r.passedWeight))
}
