package check

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/internal/facts"
	"github.com/gavel-eval/gavel/internal/text"
)

// describeNearest names the sources' figure that is most like e, as a further sentence, or returns "".
func (f *sourceFacts) describeNearest(e facts.Entity) string {
	nearest, least := "", math.Inf(1)
	for _, other := range f.all {
		isAlike := other.Kind == e.Kind ||
			e.Kind == facts.Price && other.Kind == facts.Number && f.hasPrice(other.Values[0], nil)
		if d := distance(e, other); isAlike && other.Text != "" && d < least {
			nearest, least = other.Text, d
		}
	}
	if nearest == "" {
		return ""
	}
	return " The nearest to " + text.Quote(e.Text) + " is " + text.Quote(nearest) + "."
}

func distance(a, b facts.Entity) float64 {
	x, y := a.Values[0], b.Values[0]
	switch a.Kind {
	case facts.Number, facts.Price, facts.Time:
		return math.Abs(toNumber(strings.Replace(x, ":", "", 1)) - toNumber(strings.Replace(y, ":", "", 1)))
	case facts.Date:
		return math.Abs(toDay(x, y).Sub(toDay(y, x)).Hours())
	}
	differing := 0.0 // counted from the end, as a phone number may lack its start
	for back := 1; back <= len(x); back++ {
		if back > len(y) || x[len(x)-back] != y[len(y)-back] {
			differing++
		}
	}
	return differing
}

func toNumber(value string) float64 {
	n, _ := strconv.ParseFloat(value, 64) // one that is too large is infinite
	return n
}

// toDay takes a missing year from the other date, and a missing day as the first.
func toDay(value, other string) time.Time {
	year := strings.Replace(other[:min(4, len(other))], "--", "20", 1)
	whole := strings.Replace(value, "--", year+"-", 1) + "-01"
	day, _ := time.Parse(time.DateOnly, whole[:min(len(whole), len(time.DateOnly))]) // what is no day is far from all
	return day
}
