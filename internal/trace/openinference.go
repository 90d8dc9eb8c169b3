package trace

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
)

func (s *Record) readOpenInference(a attributes) {
	switch s.Kind {
	case ToolSpan:
		s.setTool(eval.ToolCall{
			ID: a.text("tool.id"), Name: a.text("tool.name"), Arguments: a.text("input.value"), Result: a.text("output.value"),
		})
	case RetrievalSpan:
		s.setQuery(a.text("input.value"))
		s.Answer.Documents = []eval.Document{}
		for _, p := range a.list("retrieval.documents.", ".document.", "id", "content") {
			s.Answer.Documents = append(s.Answer.Documents, eval.Document{ID: a.text(p + "id"), Text: a.text(p + "content")})
		}
	case AppSpan:
		s.readExchange(a.text("input.value"), a.text("output.value"))
	case ModelSpan:
		s.Case.Input = a.messages("llm.input_messages.")
		replies := a.messages("llm.output_messages.")
		for _, m := range replies {
			s.addReply(m)
		}
		if s.Case.Input == nil && replies == nil {
			s.readExchange(a.text("input.value"), a.text("output.value"))
		}
	}
}

func (a attributes) messages(prefix string) (messages []eval.Message) {
	for _, p := range a.list(prefix, ".message.", "role", "content") {
		m := eval.Message{Role: shape.Role(a.text(p + "role")), ToolCallID: a.text(p + "tool_call_id")}
		var texts []string
		for _, part := range a.list(p+"contents.", ".message_content.", "type", "text") {
			switch kind := a.text(part + "type"); {
			case kind == "reasoning", kind == "tool_use":
			case kind == "text", a.text(part+"text") != "":
				texts = append(texts, a.text(part+"text"))
			default:
				texts = addPart(&m, texts, a.partAt(part, kind), kind)
			}
		}
		for _, call := range a.list(p+"tool_calls.", ".tool_call.", "id", "function.name") {
			m.ToolCalls = append(m.ToolCalls, eval.ToolCall{
				ID: a.text(call + "id"), Name: a.text(call + "function.name"), Arguments: a.text(call + "function.arguments"),
			})
		}
		m.Content = strings.Join(texts, "\n")
		if whole := a.text(p + "content"); whole != "" && whole != m.Content { // some instrumentations write both
			m.Content = strings.Join(slices.Insert(texts, 0, whole), "\n")
		}
		if m.Role != "" {
			messages = append(messages, m)
		}
	}
	return messages
}

// list returns the key prefix of each item of a flattened list. An item has one of the two keys.
// The list may start at 1, as the place 0 is kept for instructions.
func (a attributes) list(before, after, key, otherKey string) (prefixes []string) {
	for i := 0; ; i++ {
		if p := before + strconv.Itoa(i) + after; a[p+key] != nil || a[p+otherKey] != nil {
			prefixes = append(prefixes, p)
		} else if i > 0 {
			return prefixes
		}
	}
}
