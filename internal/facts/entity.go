package facts

import (
	"iter"
	"strings"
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
	// Unscaled holds the values without a word such as "million", where one follows.
	Unscaled []string
	// Currency is a price's ISO code, or "$", "¥" or "kr", each of which several currencies share.
	Currency string
}

// Find yields the entities of text in order. They do not overlap.
func Find(text string) iter.Seq[Entity] {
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
			gap := scanner{s: s[:address.Start], done: done}
			for e, ok := gap.next(); ok; e, ok = gap.next() {
				if !emit(e) {
					return
				}
			}
			if !found || !emit(address) {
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
	s string
	// done is the end of the last entity, before which no other may start.
	done int
	last Entity
	// item is the number of the last item of a list.
	item int
}

func (sc *scanner) next() (Entity, bool) {
	for i := sc.done; i < len(sc.s); i++ {
		if !isDigit(sc.s[i]) {
			continue
		}
		e := sc.at(i)
		sc.done, sc.last = e.End, e
		if e.Kind != "" {
			return e, true
		}
		i = e.End - 1
	}
	return Entity{}, false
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
func (sc *scanner) before(i int) string { return sc.s[max(sc.done, i-40):i] }

func found(kind Kind, start, end int, values ...string) (Entity, bool) {
	return Entity{Kind: kind, Start: start, End: end, Values: values}, true
}
