package check

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/facts"
	"github.com/gavel-eval/gavel/internal/text"
)

// DateFormat lists the ways in which an answer may write a date.
type DateFormat []string

var dateTokens = map[string]struct{ pattern, sample string }{
	"YYYY": {`\d{4}`, "2024"},
	"YY":   {`\d\d`, "24"},
	"MMMM": {`\pL+`, "November"},
	"MMM":  {`\pL{3,4}`, "Nov"},
	"MM":   {`(0[1-9]|1[0-2])`, "11"},
	"M":    {`([1-9]|1[0-2])`, "11"},
	"DD":   {`[0-3]\d`, "25"},
	"D":    {`[1-3]?\d`, "25"},
}

var formatPart = text.Pattern(`[A-Za-z]+|[^A-Za-z]+`)

func (d DateFormat) build(*Builder) (rule, error) {
	if len(d) == 0 {
		return rule{}, errors.New("no format is given; write one such as YYYY-MM-DD")
	}
	patterns := make([]string, len(d))
	for i, format := range d {
		var sample string
		for _, part := range formatPart().FindAllString(text.Normalize(format), -1) {
			token, ok := dateTokens[strings.ToUpper(part)]
			if !ok {
				token.pattern, token.sample = regexp.QuoteMeta(part), part
			}
			patterns[i], sample = patterns[i]+token.pattern, sample+token.sample
		}
		// Dates in a format that is not found in text would never be checked.
		found := slices.Collect(facts.Find(sample))
		if len(found) != 1 || found[0].Kind != facts.Date || found[0].Text != sample || sample == format {
			return rule{}, fmt.Errorf(
				"%q is not a format of dates in text; write one such as YYYY-MM-DD, DD.MM.YYYY or D MMMM YYYY",
				format,
			)
		}
	}
	formats := regexp.MustCompile("^(" + strings.Join(patterns, "|") + ")$")
	wanted := strings.Join(d, " or ")
	return rule{"Writes dates as " + wanted + ".", d, onTrial(func(c *eval.Case, a *eval.Answer) eval.Grade {
		var faults []string
		for e := range facts.In(c.Locale).Unsettled().Find(unescaped(a.Text)) {
			switch {
			case e.Kind != facts.Date || isMonth(e.Values[0]):
			case !formats.MatchString(text.Normalize(e.Text)):
				faults = append(faults, fmt.Sprintf("Wanted %s; found %s.", wanted, text.Quote(e.Text)))
			case !slices.ContainsFunc(e.Values, isDay):
				faults = append(faults, fmt.Sprintf("There is no such day as %s.", text.Quote(e.Text)))
			}
		}
		return failIfAny(faults)
	})}, nil
}

// isMonth reports whether a date's value has no day.
func isMonth(value string) bool { return value[0] != '-' && len(value) == len("2024-05") }

func isDay(value string) bool {
	_, err := time.Parse(time.DateOnly, strings.Replace(value, "--", "2024-", 1)) // a leap year
	return err == nil
}
