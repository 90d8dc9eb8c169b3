package check

import (
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/internal/facts"
	"github.com/gavel-eval/gavel/internal/text"
)

// maxExplained is how many ungrounded figures of an answer are looked into. Each costs a pass over the sources' figures.
const maxExplained, maxCompared = 40, 3

// A groundingResult describes an answer's figures that no source has, those that the sources have instead, and the
// calculations of those that follow from the sources.
type groundingResult struct {
	ungrounded, calculations []string
	nearest                  string
}

func (g *Grounded) findUngrounded(
	reader *facts.Reader,
	original string,
	kinds []facts.Kind,
	sources []string,
) (t groundingResult) {
	answer := flattenJSON(original)
	found := slices.Collect(readerOf(reader, original, answer).Find(answer))
	var counts []facts.Entity
	if slices.Contains(kinds, facts.Number) || slices.Contains(kinds, facts.Price) || slices.Contains(kinds, facts.Time) {
		for e, measures := range reader.Spelled(answer) {
			counts = append(counts, e)
			if measures {
				found = append(found, e)
			}
		}
	}
	var known *sourceFacts
	var missing []facts.Entity
	for i, e := range found {
		if !slices.Contains(kinds, e.Kind) {
			continue
		}
		if known == nil {
			known = factsOf(reader, sources)
		}
		if known.has(e) || startsKnownRange(found[i:], known) {
			continue
		}
		known.addSpelled()
		if !known.has(e) && (len(missing) > maxExplained || !endsName(answer, e, known, sources)) {
			missing = append(missing, e)
		}
	}
	if missing != nil && len(missing) <= maxExplained && (g.Derived == nil || *g.Derived) {
		missing, t.calculations = derive(missing, append(found, counts...), known)
	}
	for i, e := range missing {
		t.ungrounded = append(t.ungrounded, "the "+kindNames[e.Kind]+" "+text.Quote(e.Text))
		if i < maxCompared {
			t.nearest += known.describeNearest(e)
		}
	}
	return t
}

// startsKnownRange reports whether the first of the entities is a day or an hour alone, as in "3 to 5 May".
func startsKnownRange(found []facts.Entity, known *sourceFacts) bool {
	if len(found) < 2 || found[0].Kind != facts.Number || found[1].Start-found[0].End > len(". bis ") {
		return false
	}
	return (found[1].Kind == facts.Time || found[1].Kind == facts.Date) &&
		known.values[fact{rangeStart, found[0].Values[0]}]
}

// endsName reports whether e is two things that the sources have, as in "the Alpina 2 299 €".
func endsName(answer string, e facts.Entity, known *sourceFacts, sources []string) bool {
	words := strings.Fields(answer[max(0, e.Start-40):e.Start])
	if e.Parts == nil || len(words) == 0 {
		return false
	}
	word := words[len(words)-1]
	e.Values = e.Parts[1:]
	return word != strings.ToLower(word) && known.has(e) &&
		text.ContainsWord(foldAll(sources), text.Fold(word+" "+e.Parts[0]))
}
