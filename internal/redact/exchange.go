package redact

import (
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/facts"
)

// Together calls clean, once or twice, with a redactor for texts that belong together. A phone number that
// is recognised in one of them is also replaced where another has it as bare digits, or without its area code.
func (r *Redactor) Together(clean func(*Redactor)) {
	if r == nil {
		clean(nil)
		return
	}
	first, second := *r, *r
	first.found = &second.phones
	clean(&first)
	if second.phones != nil {
		clean(&second)
	}
}

// In returns a redactor that also knows the national phone numbers of a locale.
func (r *Redactor) In(locale string) *Redactor {
	if r == nil || locale == "" {
		return r
	}
	local := *r
	local.reader = facts.In(locale)
	return &local
}

// Exchange is [Redactor.Case] and [Redactor.Answer], [Redactor.Together].
func (r *Redactor) Exchange(c *eval.Case, a *eval.Answer) (cleanCase *eval.Case, cleanAnswer *eval.Answer) {
	r.In(c.Locale).Together(func(r *Redactor) { cleanCase, cleanAnswer = r.Case(c), r.Answer(a) })
	return cleanCase, cleanAnswer
}

// Join takes an exchange whose parts were cleaned apart, such as the spans of a trace, and makes its
// phone numbers agree as [Redactor.Exchange] would have. The case keeps its id.
func (r *Redactor) Join(c *eval.Case, a *eval.Answer) (*eval.Case, *eval.Answer) {
	if r == nil {
		return c, a
	}
	again := *r
	again.patterns, again.joins = nil, true // a pattern might match within a stand-in
	cleanCase, cleanAnswer := again.Exchange(c, a)
	cleanCase.ID = c.ID
	return cleanCase, cleanAnswer
}

// recognise gives a number the value of the fullest phone number of the exchange that it can be.
func (r *Redactor) recognise(e facts.Entity) facts.Entity {
	const shortest, most = 7, 200 // a directory of numbers must not take quadratic time
	read := e
	if r.joins && e.Kind == facts.Phone && facts.IsStandIn(e.Text) {
		read.Text = r.phoneBehind(e.Text)
		read.Values = []string{read.Text}
	}
	if e.Kind == facts.Phone && r.found != nil && len(*r.found) < most && !slices.Contains(*r.found, read.Values[0]) {
		*r.found = append(*r.found, read.Values[0])
	}
	if r.phones == nil || e.Kind != facts.Number && (e.Kind != facts.Phone || e.Values[0][0] == '+') {
		return e
	}
	digits, fullest := facts.Digits(read.Text), ""
	for _, phone := range r.phones {
		if len(digits) >= shortest && len(phone) > len(fullest) && facts.SamePhone(phone, digits) {
			fullest = phone
		}
	}
	if fullest == "" {
		return e
	}
	_, national := splitPhone(fullest)
	read.Kind, read.Values = facts.Phone, []string{"0" + national}
	return read
}

// phoneBehind returns the number that a phone's stand-in was made from. One that was too long to shuffle is
// found only among the exchange's other numbers; otherwise, the result is a number with the same stand-in.
func (r *Redactor) phoneBehind(standIn string) string {
	for _, phone := range r.phones {
		if phone[0] == '+' && r.phone("", phone[1:]) == standIn {
			return phone[1:]
		}
	}
	return r.unshuffled(standIn)
}
