package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/internal/text"
)

// causeOf makes a cause of a sign and the failures that it has claimed.
func (r *analysis) causeOf(g *group, members []*failure) *Cause {
	c := &Cause{
		ID: g.id(), Name: g.name(), Count: r.scaled(len(members), 0), Stage: g.stage(),
		ByMeaning: g.typ == kind, members: members, description: g.sample,
	}
	for _, f := range members {
		f.cause = c
	}
	c.Examples, c.Step = first(c.Cases(), maxExamples), members[0].fault
	sentences := slices.Concat([]string{r.evidence(g, members)}, alsoShown(g, members))
	if c.Stage == Model && !slices.ContainsFunc(members, func(f *failure) bool { return !f.retrieved }) {
		sentences = append(sentences, "Retrieval found the expected documents.")
	}
	c.Evidence = strings.TrimSpace(strings.Join(sentences, " "))
	return c
}

// evidence says why the sign is believed: how passing cases differ, and what it looks like.
func (r *analysis) evidence(g *group, members []*failure) string {
	example := cmp.Or(g.sample, members[0].explanation)
	switch g.typ {
	case cutOff:
		example = text.Quote(example) + "."
	case kind:
		return clip(g.sample, maxSampleLength) + " Such as: " + text.Clip(members[0].explanation, maxSampleLength)
	case otherPath:
		return example
	case untoldError:
		return "The case expects this error to be passed on: " + example
	case contradiction:
		return "The question is: " + example
	case expectation, looseExpectation: // the sample may be of a failure that another cause took
		if members[0].grader == g.subject {
			example = members[0].explanation
		}
	case sameAnswer:
		example = members[0].explanation
	case inSlice:
		c := r.contrastOf(g, len(g.failed), r.contrasted())
		return fmt.Sprintf("%s of these cases fail, and %s of the others. The commonest failure is of %s.",
			text.Percent(c.rate), text.Percent(c.othersRate), commonestGrader(members))
	}
	instance := "Such as: " + text.Clip(example, maxSampleLength)
	if !strings.HasSuffix(instance, ".") && !strings.HasSuffix(instance, ellipsis) {
		instance += "."
	}
	if !slices.Contains(alsoInPasses, g.typ) || len(r.passed) == 0 {
		return instance
	}
	return fmt.Sprintf("%d of %s show it. %s",
		r.scaled(0, g.passed), text.Count(r.scaled(0, len(r.passed)), "passing case"), instance)
}

func commonestGrader(members []*failure) (name string) {
	counts := map[string]int{}
	for _, f := range members {
		counts[f.grader]++
		if counts[f.grader] > counts[name] {
			name = f.grader
		}
	}
	return name
}

// alsoInPasses lists the ranks whose evidence is how seldom passing cases show them.
var alsoInPasses = []signType{
	toolError, anyToolError, emptyRetrieval, factNotRetrieved, factNotGiven, emptyResult,
	outOfTurns, loop, sameAnswer, cutOff, skipsTool, callsTool,
}

// alsoShown names the other signs that nearly all of a cause's failures show, and few passing cases.
func alsoShown(own *group, members []*failure) (sentences []string) {
	const most, nearlyAll = 2, 0.8
	if len(members) < minTested {
		return nil
	}
	var others []*group
	counts := map[*group]int{}
	for _, f := range members {
		for _, g := range f.groups {
			counts[g]++
			if counts[g] == 1 {
				others = append(others, g)
			}
		}
	}
	slices.SortStableFunc(others, func(a, b *group) int { return cmp.Compare(a.typ, b.typ) })
	restated := []signType{own.typ, anyToolError, looseExpectation, contradiction, callsTool, factNotRetrieved}
	for _, g := range others {
		isTelling := g.isSignificant || g.typ != inSlice && 4*g.passed < counts[g]
		isNew := !slices.Contains(restated, g.typ) && (g.typ != expectation || own.typ == inSlice)
		if isTelling && isNew && float64(counts[g]) >= nearlyAll*float64(len(members)) {
			share := "nearly all"
			if counts[g] == len(members) {
				share = "all"
			}
			sentences = append(sentences, fmt.Sprintf("Also in %s of them: %s.", share, strings.TrimSuffix(g.name(), ".")))
		}
	}
	return first(sentences, most)
}
