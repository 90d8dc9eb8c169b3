package trace

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
)

// requestType marks a model's span in OpenLLMetry up to 0.52, which numbers its messages: gen_ai.prompt.0.content.
const requestType = "llm.request.type"

// readNumbered reads the messages of such a span.
func (s *Record) readNumbered(a attributes) {
	s.Case.Input = a.numbered("gen_ai.prompt.", eval.User)
	for _, m := range a.numbered("gen_ai.completion.", eval.Assistant) {
		s.addReply(m)
	}
}

// numbered returns the messages under a prefix. One that names no role has the given one.
func (a attributes) numbered(prefix, role string) (messages []eval.Message) {
	for _, p := range a.list(prefix, ".", "role", "content") {
		m := eval.Message{Role: role, ToolCallID: a.text(p + "tool_call_id")}
		m.Content = readParts(&m, a.text(p+"content"))
		if named := shape.Role(a.text(p + "role")); named != "" {
			m.Role = named
		}
		for _, call := range a.list(p+"tool_calls.", ".", "id", "name") {
			m.ToolCalls = append(m.ToolCalls, eval.ToolCall{
				ID: a.text(call + "id"), Name: a.text(call + "name"), Arguments: a.text(call + "arguments"),
			})
		}
		messages = append(messages, m)
	}
	return messages
}

// readParts gives a message the files in a JSON list of typed parts, and returns their text. Any other content is
// the text itself.
func readParts(m *eval.Message, content string) string {
	parts := valueOf(content)
	if !parts.IsArray() || !parts.Get(`[#(type=="text").text,#(type=="image_url"),#(type=="input_audio")]|0`).Exists() {
		return content
	}
	var texts []string
	for _, part := range parts.Array() {
		if words := part.Get("text"); words.Type == gjson.String {
			texts = append(texts, words.Str)
		} else {
			texts = addPart(m, texts, part, part.Get("type").Str)
		}
	}
	return strings.Join(texts, "\n")
}
