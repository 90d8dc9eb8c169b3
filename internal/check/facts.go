package check

import (
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/internal/facts"
)

// phoneDigits is the length from which bare digits may be a phone number.
const phoneDigits = 7

// sourceFacts holds the entities of the texts that an answer may rest on.
type sourceFacts struct {
	reader *facts.Reader
	texts  []string
	values map[fact]bool
	// prices is by amount and currency. The currency "" marks a number that could be a price in any.
	prices map[[2]string]bool
	// phones and long are by their last digits. long holds the numbers that could be phone numbers.
	phones, long map[string][]string
	// all holds each distinct entity, and hasSpelled is set once those in words are among them.
	all        []facts.Entity
	hasSpelled bool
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
	// weight is the kind of so many lb, which an answer may call pounds.
	weight facts.Kind = "weight"
)

func factsOf(reader *facts.Reader, texts []string) *sourceFacts {
	f := &sourceFacts{
		reader: reader, values: map[fact]bool{}, prices: map[[2]string]bool{},
		phones: map[string][]string{}, long: map[string][]string{},
	}
	for _, s := range texts {
		lines := flattenJSON(s)
		f.texts = append(f.texts, lines)
		for e := range readerOf(reader, s, lines).Find(lines) {
			f.addAll(e, lines[:e.Start], lines[e.End:])
		}
	}
	return f
}

// readerOf does not let a locale settle the figures of a JSON text, which programs write.
func readerOf(reader *facts.Reader, original, lines string) *facts.Reader {
	if lines != original {
		return reader.Unsettled()
	}
	return reader
}

// addSpelled adds the numbers that are written in words. Most answers are grounded without them.
func (f *sourceFacts) addSpelled() {
	if f.hasSpelled {
		return
	}
	f.hasSpelled = true
	for _, s := range f.texts {
		for e := range f.reader.Spelled(s) {
			f.addAll(e, "", "words") // which ground no price
		}
	}
}

func (f *sourceFacts) addAll(e facts.Entity, before, after string) {
	known := len(f.values) + len(f.prices)
	for _, value := range e.Stated() {
		f.add(e, value, before, after)
	}
	if len(f.values)+len(f.prices) > known {
		f.all = append(f.all, e)
	}
	if e.Implied != nil {
		f.addAll(*e.Implied, before, after)
	}
}

func (f *sourceFacts) add(e facts.Entity, value, before, after string) {
	note := func(kind facts.Kind, value string) { f.values[fact{kind, value}] = true }
	note(e.Kind, value)
	switch e.Kind {
	case facts.Price:
		note(facts.Number, value)
		for _, currency := range e.Currencies {
			f.prices[[2]string{value, currency}] = true
		}
	case facts.Number:
		if digits := facts.Digits(e.Text); len(digits) >= phoneDigits {
			index(f.long, digits)
		}
		if f.reader.IsWeight(after) {
			note(weight, value)
		}
		if f.reader.MayBePrice(e, before, after) {
			f.prices[[2]string{value, ""}] = true
		}
	case facts.Code:
		if len(value) >= 3 {
			note(facts.Number, value)
		}
	case facts.Phone:
		index(f.phones, value)
		note(facts.Number, value)
	case facts.Time:
		note(rangeStart, strings.TrimPrefix(value[:2], "0"))
		if facts.Digits(e.Text) == e.Text { // the 9 of "9-18 Uhr"
			note(facts.Number, e.Text)
		}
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

// has reports whether some reading of e is among the facts.
func (f *sourceFacts) has(e facts.Entity) bool {
	switch digits := facts.Digits(e.Text); e.Kind {
	case facts.Code: // its values are its runs of digits, and short ones are as in B2B
		return !slices.ContainsFunc(
			e.Values,
			func(run string) bool { return len(run) >= 3 && !f.values[fact{facts.Number, run}] },
		)
	case facts.Phone:
		return hasPhone(f.phones, e.Values[0]) || hasPhone(f.long, e.Values[0]) || f.values[fact{facts.Code, digits}]
	case facts.Number:
		if hasPhone(f.phones, digits) {
			return true
		}
	}
	return e.Implied != nil && f.has(*e.Implied) || slices.ContainsFunc(e.Values, func(value string) bool {
		switch {
		case e.Kind == facts.Price:
			isWeight := f.values[fact{weight, value}] && strings.Contains(e.Text, "pound")
			return isWeight || f.hasPrice(value, e.Currencies)
		case e.Kind == facts.Date && len(value) == len("2024-05-20") && f.values[fact{yearless, value[5:]}]:
			return f.values[fact{facts.Number, value[:4]}] || f.values[fact{e.Kind, value}]
		}
		return f.values[fact{e.Kind, value}]
	})
}

func (f *sourceFacts) hasPrice(amount string, currencies []string) bool {
	return f.prices[[2]string{amount, ""}] ||
		slices.ContainsFunc(currencies, func(currency string) bool { return f.prices[[2]string{amount, currency}] })
}

func lastDigits(phone string) string { return phone[max(0, len(phone)-phoneDigits):] }

func index(phones map[string][]string, phone string) {
	if key := lastDigits(phone); !slices.Contains(phones[key], phone) {
		phones[key] = append(phones[key], phone)
	}
}

func hasPhone(phones map[string][]string, phone string) bool {
	isSame := func(other string) bool { return facts.SamePhone(phone, other) }
	return len(phone) >= phoneDigits && slices.ContainsFunc(phones[lastDigits(phone)], isSame)
}
