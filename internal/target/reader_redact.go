package target

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

// redactAnswer keeps credentials out of the store. A text that held one is not graded without it, since
// the leak would then pass.
func (r *reader) redactAnswer(a *eval.Answer) (err error) {
	if r.redact(a.Text) != a.Text {
		return fmt.Errorf(
			"the answer holds one of the app's credentials, so it is neither kept nor graded: %s",
			r.excerpt(a.Text),
		)
	}
	*a = *a.Rewrite(func(text eval.Text) string {
		clean := r.redact(text.Value)
		if clean != text.Value && (text.Source == eval.Said || text.Source == eval.Sent) {
			err = cmp.Or(err, errLeaked)
		}
		if text.IsJSON && clean != text.Value && !shape.IsJSON(clean) { // the credential was a number
			err = errCredentialInState
		}
		return clean
	})
	return err
}

// errLeaked comes with the steps, from which the credential is taken out. They may still fail, but cannot pass.
var errLeaked = errors.New(
	"the app put a credential in a message or in a tool's arguments, where it stands as " + call.Mask,
)

var errCredentialInState = errors.New("the state holds one of the app's credentials, so it is neither kept nor graded")

func redactState(state json.RawMessage, redact func(string) string) (json.RawMessage, error) {
	clean := redact(string(state))
	if !shape.IsJSON(clean) {
		return nil, errCredentialInState
	}
	return json.RawMessage(clean), nil
}

// excerpt returns the start of a text, on one line. Redaction comes first: a cut could leave half of a key.
func (r *reader) excerpt(s string) string {
	const most = 400
	line := strings.Join(strings.Fields(r.redact(s)), " ")
	return text.Clip(string([]rune(line)), most) // the conversion replaces invalid UTF-8
}
