package grow

import (
	"reflect"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
)

// encode returns a case as a JSON object, in the shortest form that says the same.
func (e *Editor) encode(c *eval.Case, answer *eval.Answer) (gjson.Result, error) {
	row := struct {
		ID         string   `json:"id"`
		Bucket     string   `json:"bucket,omitempty"`
		Question   any      `json:"question,omitempty"`
		History    any      `json:"history,omitempty"`
		UserTurns  []any    `json:"user_turns,omitempty"`
		Context    any      `json:"context,omitempty"`
		Documents  []string `json:"context_documents,omitempty"`
		eval.Case           // its id, bucket and context are hidden by those above
		NoMessages any      `json:"input,omitempty"`
		Answer     any      `json:"answer,omitempty"`
	}{ID: c.ID, Bucket: c.Bucket, Question: c.Input, Case: *c}
	switch {
	case c.IsConversation() && len(c.Input) > 0:
		row.Question, row.History = nil, c.Input
	case c.IsConversation():
		row.Question = nil
	case len(c.Input) == 1 && !c.HasFiles():
		row.Question = c.Question()
	}
	for _, turn := range c.UserTurns {
		if reflect.DeepEqual(turn, eval.UserTurn{Text: turn.Text}) {
			row.UserTurns = append(row.UserTurns, turn.Text)
		} else {
			row.UserTurns = append(row.UserTurns, turn)
		}
	}
	row.AllowEmpty = c.AllowEmpty && !e.suite.AllowEmpty
	var inline []eval.Document
	for _, d := range c.Context {
		if e.IsSuiteDocument(d) {
			row.Documents = append(row.Documents, d.ID)
		} else {
			inline = append(inline, d)
		}
	}
	if len(inline) == 1 && inline[0].ID == "" {
		row.Context = inline[0].Text
	} else if inline != nil {
		row.Context = inline
	}
	if answer != nil {
		row.Answer = shape.Record(answer)
	}
	line, err := shape.Marshal(row)
	if err != nil {
		return gjson.Result{}, err
	}
	if e.suite.Encoding != "" {
		line = shape.ASCII(line)
	}
	return gjson.ParseBytes(line), nil
}

func members(object gjson.Result, write func(key, value gjson.Result) string) (all []string) {
	for key, value := range object.ForEach {
		all = append(all, write(key, value))
	}
	return all
}

// jsonLine writes JSON on one line, spaced as people write it.
func jsonLine(v gjson.Result) string {
	switch {
	case v.IsObject():
		member := func(key, value gjson.Result) string { return key.Raw + ": " + jsonLine(value) }
		return "{" + strings.Join(members(v, member), ", ") + "}"
	case v.IsArray():
		return "[" + strings.Join(members(v, func(_, value gjson.Result) string { return jsonLine(value) }), ", ") + "]"
	}
	return v.Raw
}

// yamlMapping writes a key a line, all but the first indented. YAML reads JSON, so few values change.
func yamlMapping(object gjson.Result, indent string) string {
	return strings.Join(members(object, func(key, value gjson.Result) string {
		if plainText().MatchString(value.Str) && !yamlWord.MatchString(value.Str) && !strings.Contains(value.Raw, `\`) {
			return key.Str + ": " + value.Str + "\n"
		}
		return key.Str + ": " + jsonLine(value) + "\n"
	}), indent)
}
