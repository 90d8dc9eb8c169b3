package wire

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/media"
	"github.com/gavel-eval/gavel/internal/shape"
)

// A Turn is a message for an API that takes tool arguments as objects, and wants each result tied to
// its call.
type Turn struct {
	Role, Text string
	Files      []eval.File
	Calls      []Call
	// Answers is the call whose result a tool's turn holds.
	Answers Call
	Failed  bool
	// Items, if there are any, are the turn as the model itself sent it.
	Items []json.RawMessage
}

// A Call is a tool call in a history. It has an id even if the case gave none.
type Call struct {
	ID, Name  string
	Arguments json.RawMessage
}

// Turns converts a history.
func Turns(messages []eval.Message) ([]Turn, error) {
	turns := make([]Turn, len(messages))
	var open []Call
	for i, m := range WithIDs(messages) {
		turns[i] = Turn{Role: m.Role, Text: Text(m), Files: m.Attachments, Failed: m.IsError, Items: Items(m)}
		for _, call := range m.ToolCalls {
			arguments := cmp.Or(call.Arguments, "{}")
			if !shape.IsJSON(arguments) || !gjson.Parse(arguments).IsObject() {
				return nil, fmt.Errorf(
					"message %d calls %s with arguments that are not a JSON object, which this provider cannot take; correct the case",
					i+1,
					call.Name,
				)
			}
			turns[i].Calls = append(
				turns[i].Calls,
				Call{call.ID, call.Name, json.RawMessage(arguments)},
			)
		}
		open = append(open, turns[i].Calls...)
		if m.Role == eval.Tool {
			j := slices.IndexFunc(open, func(c Call) bool { return c.ID == m.ToolCallID })
			if j < 0 {
				return nil, fmt.Errorf("message %d is a tool's result, and no call before it awaits one; correct the case", i+1)
			}
			turns[i].Answers = open[j]
			open = slices.Delete(open, j, j+1)
		}
	}
	return turns, nil
}

// Text returns a message's words. Those of a tool that failed say so, since few APIs have a field for that.
func Text(m eval.Message) string {
	if m.IsError {
		return (&eval.ToolCall{Error: m.Content}).Output()
	}
	return m.Content
}

// Items returns the pieces of a message as its model sent them, or nil.
func Items(m eval.Message) (items []json.RawMessage) {
	for _, r := range m.Reasoning {
		items = append(items, r.Item)
	}
	return items
}

// WithIDs returns a history in which each call has an id, and each result that of its call. A result that names no
// call answers the oldest open one.
func WithIDs(messages []eval.Message) []eval.Message {
	if !slices.ContainsFunc(messages, func(m eval.Message) bool { return len(m.ToolCalls) > 0 }) {
		return messages
	}
	messages = slices.Clone(messages)
	var open []string
	for i := range messages {
		m := &messages[i]
		m.ToolCalls = slices.Clone(m.ToolCalls)
		for j := range m.ToolCalls {
			m.ToolCalls[j].ID = cmp.Or(m.ToolCalls[j].ID, fmt.Sprintf("call_%d_%d", i+1, j+1))
			open = append(open, m.ToolCalls[j].ID)
		}
		if m.Role == eval.Tool && m.ToolCallID == "" && len(open) > 0 {
			m.ToolCallID = open[0]
		}
		if j := slices.Index(open, m.ToolCallID); j >= 0 {
			open = slices.Delete(open, j, j+1)
		}
	}
	return messages
}

// SystemTexts returns the system prompt and the history's system messages, for an API that takes
// them apart from the conversation.
func SystemTexts(req *llm.Request) (texts []string) {
	if req.System != "" {
		texts = append(texts, req.System)
	}
	for _, m := range req.Messages {
		if m.Role == eval.System && m.Content != "" {
			texts = append(texts, m.Content)
		}
	}
	return texts
}

// Declare describes a tool, with the schema of its arguments under the given name.
func Declare(t llm.Tool, schemaName string) Object {
	o := Object{"name": t.Name, schemaName: t.Schema()}
	if t.Description != "" {
		o["description"] = t.Description
	}
	return o
}

// Functions describes tools in OpenAI's form, which Ollama takes too.
func Functions(tools []llm.Tool) (all []Object) {
	for _, t := range tools {
		all = append(all, Object{"type": "function", "function": Declare(t, "parameters")})
	}
	return all
}

// Files decodes the files that a reply has at these paths, each a text in base64 or a list of them.
func Files(reply gjson.Result, paths ...string) (files [][]byte) {
	for _, path := range paths {
		for _, encoded := range reply.Get(path).Array() {
			if data, err := media.Decode(encoded.Str); err == nil {
				files = append(files, data)
			}
		}
	}
	return files
}

// Called reads a tool call of a reply, whose arguments are an object or JSON text.
func Called(id, name, arguments gjson.Result) eval.ToolCall {
	call := eval.ToolCall{ID: id.Str, Name: name.Str, Arguments: arguments.String()}
	if arguments.Type == gjson.Null {
		call.Arguments = "{}"
	}
	return call
}
