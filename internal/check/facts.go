package check

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/facts"
	"github.com/gavel-eval/gavel/internal/shape"
)

// phoneDigits is the length from which bare digits may be a phone number.
const phoneDigits = 7

// sourceFacts holds the entities of the texts that an answer may rest on.
type sourceFacts struct {
	values map[fact]bool
	// currencies is by amount. "" is a number that could be a price in any currency.
	currencies map[string][]string
	// long holds the numbers that could be phone numbers.
	phones, long []string
}

type fact struct {
	kind  facts.Kind
	value string
}

const (
	// rangeStart is the kind of a day or an hour alone, as in "3 to 5 May" and "9-17 Uhr".
	rangeStart facts.Kind = "range_start"
	// yearless is the kind of a day that a source gives without its year.
	yearless facts.Kind = "yearless"
)

func factsOf(texts []string) *sourceFacts {
	f := &sourceFacts{values: map[fact]bool{}, currencies: map[string][]string{}}
	for _, s := range texts {
		s = readable(s)
		for e := range facts.Find(s) {
			for _, value := range slices.Concat(e.Values, e.Unscaled) {
				f.add(e, value, s[e.End:])
			}
		}
	}
	return f
}

func (f *sourceFacts) add(e facts.Entity, value, after string) {
	note := func(kind facts.Kind, value string) { f.values[fact{kind, value}] = true }
	note(e.Kind, value)
	switch e.Kind {
	case facts.Price:
		note(facts.Number, value)
		f.currencies[value] = append(f.currencies[value], e.Currency)
	case facts.Number:
		if digits := facts.Digits(e.Text); len(digits) >= phoneDigits {
			f.long = append(f.long, digits)
		}
		// "30 days" is no ground for €30, but a table's 30 is, and so is "49.90 a month".
		if strings.Contains(value, ".") && !strings.HasPrefix(after, "%") || !hasUnit(after) {
			f.currencies[value] = append(f.currencies[value], "")
		}
	case facts.Code:
		if len(value) >= 3 {
			note(facts.Number, value)
		}
	case facts.Phone:
		f.phones = append(f.phones, value)
	case facts.Time:
		note(rangeStart, strings.TrimPrefix(value[:2], "0"))
	case facts.Date:
		if value[0] == '-' {
			note(yearless, value[2:])
		} else {
			note(facts.Number, value[:4])
			note(facts.Date, value[:7])
		}
		if !isMonth(value) {
			note(facts.Date, "--"+value[len(value)-5:])
			note(rangeStart, strings.TrimPrefix(value[len(value)-2:], "0"))
		}
	}
}

func hasUnit(after string) bool {
	r, _ := utf8.DecodeRuneInString(strings.TrimLeft(after, " \u00a0\u202f-"))
	return unicode.IsLetter(r) || r == '%'
}

// has reports whether some reading of e is among the facts.
func (f *sourceFacts) has(e facts.Entity) bool {
	switch digits := facts.Digits(e.Text); e.Kind {
	case facts.Code: // its values are its runs of digits, and short ones are as in B2B
		return !slices.ContainsFunc(
			e.Values,
			func(run string) bool { return len(run) >= 3 && !f.values[fact{facts.Number, run}] },
		)
	case facts.Phone:
		return slices.ContainsFunc(slices.Concat(f.phones, f.long), samePhone(e.Values[0]))
	case facts.Number:
		if len(digits) >= phoneDigits && slices.ContainsFunc(f.phones, samePhone(digits)) {
			return true
		}
	}
	return slices.ContainsFunc(e.Values, func(value string) bool {
		switch {
		case e.Kind == facts.Price:
			return slices.Contains(f.currencies[value], e.Currency) || slices.Contains(f.currencies[value], "")
		case e.Kind == facts.Date && len(value) == len("2024-05-20") && f.values[fact{yearless, value[5:]}] && f.values[fact{facts.Number, value[:4]}]:
			return true
		}
		return f.values[fact{e.Kind, value}]
	})
}

func samePhone(a string) func(string) bool {
	return func(b string) bool { return facts.SamePhone(a, b) }
}

// readable returns a JSON text as lines of "key: value", without its escapes, and any other text as it is.
func readable(s string) string {
	if start := strings.TrimSpace(s); start == "" || !strings.ContainsAny(start[:1], `{["`) || shape.Validate(s) != nil {
		return s
	}
	var lines strings.Builder
	var write func(key, v gjson.Result) bool
	write = func(key, v gjson.Result) bool {
		if key.Str != "" {
			lines.WriteString(strings.ReplaceAll(key.Str, "_", " ") + ": ")
		}
		if v.Type == gjson.JSON {
			v.ForEach(write)
		} else {
			lines.WriteString(shape.Text(v) + "\n")
		}
		return true
	}
	write(gjson.Result{}, gjson.Parse(s))
	return lines.String()
}

func contextTexts(c *eval.Case, a *eval.Answer) (texts []string) {
	for _, d := range eval.Context(c, a) {
		texts = append(texts, d.Text)
	}
	return append(texts, messageTexts(c, eval.System, eval.Tool)...)
}

func messageTexts(c *eval.Case, roles ...string) (texts []string) {
	for _, m := range c.Input {
		if slices.Contains(roles, m.Role) {
			texts = append(texts, m.Content)
		}
	}
	return texts
}
