package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/text"
)

// Question returns what a case asks, and apart from that its context with what is expected. c may be nil.
func (v View) Question(c *eval.Case) (input, given document.Transcript) {
	if c == nil {
		return nil, nil
	}
	for _, m := range c.Input {
		role := map[string]document.Role{eval.User: document.User, eval.Tool: document.Result}[m.Role]
		message := document.Entry{Role: cmp.Or(role, document.Prose), Title: m.Role, Text: m.Content}
		if message.Entries = v.files(m.Attachments); message.Text != "" || message.Entries != nil {
			input = append(input, message)
		}
		if len(m.ToolCalls) > 0 {
			calls := (&eval.Answer{ToolCalls: m.ToolCalls}).Steps()
			w := View{}.viewer(calls)
			input = append(input, w.list(w.children[eval.Place{Turn: 1}])...)
		}
	}
	if s := c.Simulate; s != nil {
		input.Add(document.Prose, "the user's goal", s.Goal)
		input.Add(document.Prose, "persona", s.Persona)
		input.Add(document.Prose, "what the user knows", s.Facts)
	}
	if len(c.UserTurns) > 0 {
		script := fmt.Sprintf("%s. The first is \"%s\"", text.Count(len(c.UserTurns), "turn"), c.Question())
		input.Add(document.Prose, "script", script)
	}
	for _, d := range c.Context {
		given = append(given, v.document("context", d))
	}
	given.Add(document.Prose, "reference", strings.Join(c.Reference, "\n"))
	given.Add(document.Prose, "expected behavior", c.ExpectedBehavior)
	given.Add(document.Prose, "rubric", strings.Join(c.Rubric, "\n"))
	expect := func(title string, expected *eval.Expected) {
		if data, err := json.Marshal(expected); err == nil && expected != nil {
			given.Add(document.Data, title, string(data))
		}
	}
	expect("expected", c.Expected)
	for i, turn := range c.UserTurns {
		expect(fmt.Sprint("expected in turn ", i+1), turn.Expected)
	}
	return input, given
}
