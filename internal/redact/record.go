package redact

import (
	"bytes"
	"encoding/json"
	"maps"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
)

// Case returns a copy of c with the personal data in all its texts replaced.
func (r *Redactor) Case(c *eval.Case) *eval.Case {
	if r == nil || c == nil {
		return c
	}
	clean := *c
	clean.ID, clean.Locale, clean.Source, clean.Tags = r.id(c.ID), r.id(c.Locale), r.id(c.Source), each(c.Tags, r.id)
	clean.Input = each(c.Input, func(m eval.Message) eval.Message {
		m.Content, m.ToolCalls = r.Text(m.Content), each(m.ToolCalls, r.call)
		return m
	})
	clean.Context, clean.Reference = each(c.Context, r.document), each(c.Reference, r.Text)
	clean.ExpectedBehavior, clean.Checks = r.Text(c.ExpectedBehavior), r.raw(c.Checks)
	clean.Expected, clean.Rubric = r.expected(c.Expected), each(c.Rubric, r.Text)
	clean.UserTurns = each(c.UserTurns, func(turn eval.UserTurn) eval.UserTurn {
		return eval.UserTurn{Text: r.Text(turn.Text), Expected: r.expected(turn.Expected), Checks: r.raw(turn.Checks)}
	})
	if s := c.Simulate; s != nil {
		clean.Simulate = &eval.Simulation{
			Goal:     r.Text(s.Goal),
			Persona:  r.Text(s.Persona),
			Facts:    r.Text(s.Facts),
			MaxTurns: s.MaxTurns,
		}
	}
	clean.ToolResults = maps.Clone(c.ToolResults)
	for name, result := range clean.ToolResults {
		clean.ToolResults[name] = r.raw(result)
	}
	if len(c.Metadata) > 0 {
		clean.Metadata = nil // what cannot be cleaned is not kept
		if data, err := json.Marshal(c.Metadata); err == nil {
			decoder := json.NewDecoder(bytes.NewReader(r.raw(data)))
			decoder.UseNumber()
			_ = decoder.Decode(&clean.Metadata) // it was encoded just now
		}
	}
	return &clean
}

func (r *Redactor) expected(x *eval.Expected) *eval.Expected {
	if x == nil {
		return nil
	}
	clean := *x
	clean.Label, clean.State = r.Text(x.Label), r.raw(x.State)
	clean.MustMention, clean.MustNotMention = each(x.MustMention, r.Text), each(x.MustNotMention, r.Text)
	clean.Documents = each(x.Documents, r.id)
	return &clean
}

// Answer returns a copy of a with the personal data in its text, documents, tool calls and state replaced.
func (r *Redactor) Answer(a *eval.Answer) *eval.Answer {
	if r == nil || a == nil {
		return a
	}
	clean := *a
	clean.Text, clean.State = r.Text(a.Text), r.raw(a.State)
	clean.Documents, clean.ToolCalls = each(a.Documents, r.document), each(a.ToolCalls, r.call)
	clean.Thinking = r.Text(a.Thinking)
	clean.Turns = each(a.Turns, func(turn eval.Turn) eval.Turn {
		var one eval.Answer
		one.AddTurn(r.Text(turn.User), r.Answer(turn.Reply()))
		return one.Turns[0]
	})
	return &clean
}

// id keeps a name that only looks like a national phone number.
func (r *Redactor) id(name string) string { return r.field("id", name) }

func (r *Redactor) document(d eval.Document) eval.Document {
	return eval.Document{ID: r.id(d.ID), Text: r.Text(d.Text)}
}

func (r *Redactor) call(c eval.ToolCall) eval.ToolCall {
	c.Arguments, c.Preface = r.Text(c.Arguments), r.Text(c.Preface)
	c.Result, c.Error = r.Text(c.Result), r.Text(c.Error)
	return c
}

// each keeps a nil list apart from an empty one.
func each[T any](list []T, clean func(T) T) []T {
	if list == nil {
		return nil
	}
	cleaned := make([]T, len(list))
	for i, v := range list {
		cleaned[i] = clean(v)
	}
	return cleaned
}

func (r *Redactor) raw(data json.RawMessage) json.RawMessage {
	if !shape.IsJSON(string(data)) {
		return nil
	}
	return json.RawMessage(r.json(string(data)))
}

func isJSON(text string) bool {
	text = strings.TrimSpace(text)
	return text != "" && (text[0] == '{' || text[0] == '[') && shape.IsJSON(text)
}

// json replaces within the strings and numbers of valid JSON, and keeps its layout.
func (r *Redactor) json(text string) string {
	var out strings.Builder
	key, done := "", 0
	for i := 0; i < len(text); i++ {
		if c := text[i]; c != '"' && c != '-' && (c < '0' || c > '9') {
			continue
		}
		token := gjson.Parse(text[i:])
		end, name, value := i+len(token.Raw), key, token.Raw
		if token.Type == gjson.String {
			value = token.Str
		}
		if strings.HasPrefix(strings.TrimLeft(text[end:], " \t\r\n"), ":") {
			key, name = value, ""
		}
		if with := r.field(name, value); with != value {
			out.WriteString(text[done:i])
			out.Write(gjson.AppendJSONString(nil, with))
			done = end
		}
		i = end - 1
	}
	return out.String() + text[done:]
}

// nameWords turns a key such as mobilePhone2 into words.
func nameWords(name string) string {
	var words strings.Builder
	afterLower := false
	for _, c := range name {
		if !unicode.IsLetter(c) || afterLower && unicode.IsUpper(c) {
			words.WriteByte(' ')
		}
		afterLower = unicode.IsLower(c)
		if unicode.IsLetter(c) {
			words.WriteRune(c)
		}
	}
	return words.String()
}
