package redact

import (
	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
)

// Case returns a copy of c with the personal data in all its texts replaced.
func (r *Redactor) Case(c *eval.Case) *eval.Case {
	if r == nil || c == nil {
		return c
	}
	return c.Rewrite(r.Edit)
}

// Answer returns a copy of a with the personal data in all the texts of its transcript replaced.
func (r *Redactor) Answer(a *eval.Answer) *eval.Answer {
	if r == nil || a == nil {
		return a
	}
	return a.Rewrite(r.Edit)
}

// Edit is [Redactor.Text] for the Rewrite methods of package eval, which find the texts. No field is named here,
// so a new one is covered as soon as it exists.
func (r *Redactor) Edit(text eval.Text) string {
	switch {
	case r == nil:
		return text.Value
	case text.IsJSON && !shape.IsJSON(text.Value):
		return "unreadable" // what cannot be cleaned is not kept, and Rewrite drops data that is not JSON
	case text.IsJSON:
		return r.json(text.Value)
	case text.IsName:
		return r.field("id", text.Value) // as an id, digits that only look like a national phone number stay
	}
	return r.Text(text.Value)
}
