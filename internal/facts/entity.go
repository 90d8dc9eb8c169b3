package facts

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Kind is what an entity is.
type Kind string

// The kinds.
const (
	Link  Kind = "link"
	Email Kind = "email"
	IP    Kind = "ip"
	Card  Kind = "card"
	IBAN  Kind = "iban"
	Phone Kind = "phone"
	Date  Kind = "date"
	Time  Kind = "time"
	Price Kind = "price"
	// Number is any other number. The numbering of a list, and a reference such as [2], is none.
	Number Kind = "number"
	// Code is a word with digits in it, such as ORD-48213 or v1.2.3.
	Code Kind = "code"
)

// An Entity is one find.
type Entity struct {
	Kind Kind
	// Text is the bytes from Start up to End.
	Text       string
	Start, End int
	// Values holds each way to read Text, in one spelling: "1299.5", "2024-05-20" ("2024-05" without a
	// day, "--05-20" without a year), "14:00", "+493023125042". Some texts, such as 1,299 and
	// 05/06/2024, have two. A link has none, and a code has its runs of digits.
	Values []string
	// Parts is set where a number may as well be several, as in "the Alpina 2 299 €".
	Parts []string
	// Currencies has the ISO codes that a price may be in. A sign such as $ stands for several.
	Currencies []string
	// Implied is what else it may be as the end of a range, such as the time that 9 is in "9-18 Uhr".
	Implied *Entity
	// zeros are those of a word such as "million" after it.
	zeros int
	// isLate says that a time which does not name its half of the day is in the second, by what stands around it.
	isLate bool
	// namesHalf says that a time is written with a word such as "pm".
	namesHalf bool
}

// Stated returns the readings that a source vouches for. An answer's 8:00 may be a source's 8 pm, but a source's 8:00
// says nothing of the evening.
func (e *Entity) Stated() []string {
	if e.Kind == Time && !e.isLate {
		return e.Values[:1]
	}
	return e.Values
}

// Find is [Reader.Find] for a text of any locale.
func Find(text string) iter.Seq[Entity] { return anyLocale.Find(text) }

// Find yields the entities of text in order. They do not overlap.
func (r *Reader) Find(text string) iter.Seq[Entity] { return r.find(text, false) }

// FindPersonal is [Reader.Find] for a caller that wants only personal data. It passes over small numbers,
// which are most of the work.
func (r *Reader) FindPersonal(text string) iter.Seq[Entity] { return r.find(text, true) }

func (r *Reader) find(text string, skipsSmall bool) iter.Seq[Entity] {
	return func(yield func(Entity) bool) {
		s, shifts := plain(text)
		emit := func(e Entity) bool {
			e.Start, e.End = shifts.original(e.Start), shifts.original(e.End)
			e.Text = text[e.Start:e.End]
			return yield(e)
		}
		// Addresses go first, since the digits in them are no numbers.
		for done := 0; done < len(s); {
			address, found := nextAddress(s, done)
			if !found {
				address.Start = len(s)
			}
			gap := scanner{Reader: r, s: s[:address.Start], done: done, skipsSmall: skipsSmall}
			if !gap.each(emit) || !found || !emit(address) {
				return
			}
			done = address.End
		}
	}
}

// Replace returns text with each entity replaced by what with returns: e.Text keeps it.
func Replace(text string, with func(e Entity) string) string {
	var out strings.Builder
	done := 0
	for e := range Find(text) {
		if replacement := with(e); replacement != e.Text {
			out.WriteString(text[done:e.Start])
			out.WriteString(replacement)
			done = e.End
		}
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

// A scanner finds the entities that are made of digits.
type scanner struct {
	*Reader
	s string
	// done is the end of the last entity, before which no other may start.
	done int
	last Entity
	// item is the number of the last item of a list.
	item int
	// skipsSmall passes over numbers that cannot be personal data.
	skipsSmall bool
}

// each gives emit the entities in turn, and reports whether it took them all.
func (sc *scanner) each(emit func(Entity) bool) bool {
	for e, ok := sc.next(); ok; {
		next, more := sc.next()
		if more {
			sc.joinRange(&e, &next)
		}
		sc.noteEvening(&e)
		if !emit(e) {
			return false
		}
		e, ok = next, more
	}
	return true
}

func (sc *scanner) next() (Entity, bool) {
	for i := sc.done; i < len(sc.s); i++ {
		if !isDigit(sc.s[i]) {
			continue
		}
		e := sc.smallNumber(i)
		if e.End == 0 {
			e = sc.at(i)
		}
		sc.done, sc.last = e.End, e
		if e.Kind != "" {
			return e, true
		}
		i = e.End - 1
	}
	return Entity{}, false
}

// smallNumber returns an entity with no kind for a number to skip: up to three digits between two words.
// Otherwise it returns the zero value.
func (sc *scanner) smallNumber(i int) Entity {
	end := skip(sc.s, i, isDigit)
	isBetweenWords := byteAt(sc.s, i-1) == ' ' && byteAt(sc.s, end) == ' ' && startsWithLetter(sc.s[end+1:])
	if !sc.skipsSmall || end-i > 3 || !isBetweenWords {
		return Entity{}
	}
	// The word after it may be its currency or month, which must not be taken for that of a long number nearby.
	const reach, shortestPhone = 96, 7
	if countDigits(sc.s[end:min(len(sc.s), end+reach)]) >= shortestPhone {
		return Entity{}
	}
	return Entity{Start: i, End: end}
}

func countDigits(s string) (n int) {
	for i := range len(s) {
		if isDigit(s[i]) {
			n++
		}
	}
	return n
}

func startsWithLetter(s string) bool {
	return unicode.IsLetter(firstRune(s))
}

func firstRune(s string) rune {
	r, _ := utf8.DecodeRuneInString(s)
	return r
}

// at reads the entity whose first digit is at i. It has no kind if it is to be skipped.
func (sc *scanner) at(i int) Entity {
	for _, read := range [...]func(int) (Entity, bool){sc.iban, sc.code, sc.numbering, sc.ipv4, sc.date, sc.clock, sc.card, sc.phone} {
		if e, ok := read(i); ok {
			return e
		}
	}
	return sc.amount(i)
}

// before returns the few bytes before i that belong to no entity yet.
func (sc *scanner) before(i int) string { return sc.s[max(sc.done, i-64):i] }

func found(kind Kind, start, end int, values ...string) (Entity, bool) {
	return Entity{Kind: kind, Start: start, End: end, Values: values}, true
}

// IsWeight reports whether a text starts with the unit that a pound may also be.
func (r *Reader) IsWeight(after string) bool {
	_, n := r.afterSpace(weightUnit, after)
	return n > 0
}
