package shape

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
)

var roles = map[string]string{
	"system": eval.System, "developer": eval.System,
	"user": eval.User, "human": eval.User, "customer": eval.User,
	"assistant": eval.Assistant, "ai": eval.Assistant, "agent": eval.Assistant,
	"bot": eval.Assistant, "model": eval.Assistant, "gpt": eval.Assistant,
	"tool": eval.Tool, "function": eval.Tool,
}

// Role returns the role that a name such as "human" or "developer" stands for, or "".
func Role(name string) string { return roles[strings.ToLower(name)] }

func role(v gjson.Result) string {
	if !v.IsObject() {
		return ""
	}
	return first(v, "role", "speaker", "from", "type").Str
}

// IsMessages reports whether v is a list that starts with a message.
func IsMessages(v gjson.Result) bool {
	return v.IsArray() && Role(role(v.Get("0"))) != ""
}

// Messages reads a text as one user message, or a list of {role, content}. The content is a text
// or a list of parts. A part that is neither text nor tool use is an error, never left out.
func Messages(v gjson.Result) ([]eval.Message, error) {
	if v.Type != gjson.JSON && v.Type != gjson.Null {
		return eval.Ask(Text(v)), nil
	}
	turns, err := each(v, turn)
	return slices.Concat(turns...), err
}

// turn reads one message. It gives several where the content holds tools' results.
func turn(v gjson.Result) ([]eval.Message, error) {
	name := role(v)
	m := eval.Message{Role: Role(name), ToolCallID: Text(v.Get("tool_call_id"))}
	if name == "" {
		return nil, errors.New(`is not a message; write {"role": "user", "content": "..."}`)
	}
	if m.Role == "" {
		return nil, fmt.Errorf("has the role %.40q; use system, user, assistant or tool", name)
	}
	var err error
	m.ToolCalls, err = ToolCalls(v.Get("tool_calls"))
	if err != nil {
		return nil, fmt.Errorf("has tool_calls whose %w", err)
	}
	content := first(v, "content", "text", "value", "parts")
	if !content.Exists() && len(m.ToolCalls) == 0 && !v.Get("content").Exists() {
		return nil, errors.New(`has no content; write {"role": "user", "content": "..."}`)
	}
	if !content.IsArray() || m.Role == eval.Tool && !content.Get("0.text").Exists() {
		m.Content = Text(content)
		return []eval.Message{m}, nil
	}
	var results []eval.Message
	var texts []string
	for _, part := range content.Array() {
		switch kind := part.Get("type").Str; {
		case !part.IsObject():
			texts = append(texts, Text(part))
		case kind == "tool_use":
			call, err := toolCall(part)
			if err != nil {
				return nil, err
			}
			m.ToolCalls = append(m.ToolCalls, call)
		case kind == "tool_result":
			results = append(
				results,
				eval.Message{Role: eval.Tool, Content: Text(part.Get("content")), ToolCallID: part.Get("tool_use_id").Str},
			)
		case part.Get("text").Exists():
			texts = append(texts, Text(part.Get("text")))
		default:
			return nil, fmt.Errorf("has a part of type %.40q; only text and tool use can be read", kind)
		}
	}
	if len(results) > 0 && len(texts) == 0 {
		return results, nil
	}
	m.Content = strings.Join(texts, "\n")
	return append(results, m), nil
}
