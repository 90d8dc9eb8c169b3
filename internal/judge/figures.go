package judge

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/internal/facts"
	"github.com/gavel-eval/gavel/internal/text"
)

// mostCounted is the largest number that is taken for the judge's own count, as in "2 of the 3 claims".
const mostCounted = 10

// inventedFigures returns a flag for each figure in an explanation that is not in the prompt, in any spelling.
// The judge's own score is no claim about the answer. score may be nil.
func inventedFigures(explanation string, score *float64, q *question) (flags []string) {
	var seen *figures
	for e := range facts.Find(explanation) {
		if len(e.Values) == 0 || e.Kind == facts.Email || isOwnNumber(e, score) {
			continue
		}
		if seen == nil {
			seen = figuresIn(q.system + "\n" + q.prompt)
		}
		flag := "The explanation gives the figure " + text.Quote(e.Text) + ", which is nowhere in what the judge saw."
		if !seen.has(e) && !slices.Contains(flags, flag) {
			flags = append(flags, flag)
		}
	}
	return flags
}

func isOwnNumber(e facts.Entity, score *float64) bool {
	n, err := strconv.ParseFloat(e.Values[0], 64)
	if e.Kind != facts.Number || err != nil {
		return false
	}
	return n == float64(int(n)) && n <= mostCounted || score != nil && n == *score
}

// figures are those of one text.
type figures struct {
	// values has each way to read each of them, and runs their digits, such as the year of a date.
	values, runs map[string]bool
}

func figuresIn(s string) *figures {
	seen := &figures{values: map[string]bool{}, runs: map[string]bool{}}
	for e := range facts.Find(s) {
		for _, value := range slices.Concat(e.Values, e.Parts) {
			seen.values[value] = true
			for _, run := range digitRuns(value) {
				seen.runs[run] = true
			}
		}
	}
	for _, run := range digitRuns(s) {
		seen.runs[run] = true
	}
	return seen
}

// has takes a date, a time or a code as seen if all its parts were: "20 May" is in "2024-05-20".
func (seen *figures) has(e facts.Entity) bool {
	allSeen := func(runs []string) bool {
		return len(runs) > 0 && !slices.ContainsFunc(runs, func(run string) bool { return !seen.runs[run] })
	}
	return allSeen(e.Parts) || slices.ContainsFunc(e.Values, func(value string) bool {
		switch e.Kind {
		case facts.Price:
			return seen.values[value]
		case facts.Number:
			return seen.values[value] || seen.runs[value]
		}
		return seen.values[value] || allSeen(digitRuns(value))
	})
}

// digitRuns leaves out leading zeros, and so the minutes of a full hour.
func digitRuns(s string) (runs []string) {
	for run := range strings.FieldsFuncSeq(s, func(r rune) bool { return r < '0' || r > '9' }) {
		if run = strings.TrimLeft(run, "0"); run != "" {
			runs = append(runs, run)
		}
	}
	return runs
}
