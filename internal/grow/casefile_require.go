package grow

import (
	"encoding/json"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// A Requirement is one more thing to ask of a case's answer. Only one of its fields is set.
type Requirement struct {
	Mention string `json:"must_mention,omitempty"`
	Call    string `json:"must_call,omitempty"`
}

// Expected returns the requirement as all that a case expects.
func (r Requirement) Expected() *eval.Expected {
	if r.Call != "" {
		return &eval.Expected{MustCall: []string{r.Call}}
	}
	return &eval.Expected{MustMention: []string{r.Mention}}
}

// Field returns the key and the value that add the requirement to a case. It is a check where the case
// expects something already, so that no line of the user's has to change.
func (r Requirement) Field(c *eval.Case) (key string, value any) {
	switch {
	case c.Expected == nil:
		return "expected", r.Expected()
	case r.Call != "":
		return "checks", []any{map[string]any{"tools": map[string]any{"required": []string{r.Call}}}}
	}
	return "checks", []any{map[string]any{"contains": r.Mention}}
}

// Require adds a requirement to every row of a case in a file, and leaves all other lines as they are.
func (e *Editor) Require(path, id string, r Requirement) error {
	f, err := e.open(path)
	if err != nil {
		return err
	}
	for i := range f.rows {
		row := f.rows[i]
		if row.Case.ID != id {
			continue
		}
		if text.Blank(r.Mention) == text.Blank(r.Call) {
			return row.Place.Errorf("the fix for %s needs either must_mention or must_call", id)
		}
		key, value := r.Field(&row.Case)
		data, _ := json.Marshal(value) // texts always encode
		apply := func(c *eval.Case) {
			if c.Expected == nil {
				c.Expected = r.Expected()
			} else {
				c.Checks = data
			}
		}
		if !takesCases(path) || !e.set(f, i, change{key: key, value: value}, apply) {
			return row.Place.Errorf("%s cannot gain a line here; add %s to its %s yourself, and reject the fix", id, data, key)
		}
	}
	return nil
}
