package monitor

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
)

// ownPrefix starts the attributes by which an app tells Gavel more, such as gavel.locale.
const ownPrefix = "gavel."

// A Step is what one span says of an answer. All its texts are in Case and Answer.
type Step struct {
	Kind   SpanKind    `json:"kind"`
	Start  time.Time   `json:"start"`
	End    time.Time   `json:"end"`
	Case   eval.Case   `json:"case"`
	Answer eval.Answer `json:"answer"`
	// Failed is set if the span's status is an error, and Problem if it could not be read.
	Failed  bool   `json:"failed,omitempty"`
	Problem string `json:"problem,omitempty"`
}

// kept are the attributes, besides Gavel's own, that become metadata. The others may hold anything.
var kept = map[string]string{
	"service.name": "service", "service.version": "service_version",
	"deployment.environment": "environment", "deployment.environment.name": "environment",
	"session.id": "session", "gen_ai.conversation.id": "session",
}

// Step reads the span.
func (s *Span) Step() *Step {
	a := make(attributes, len(s.resource)+len(s.span.Attributes))
	a.add(s.resource)
	for _, event := range s.span.Events {
		if event.Name == "gen_ai.client.inference.operation.details" {
			a.add(event.Attributes)
		}
	}
	a.add(s.span.Attributes)
	step := &Step{
		Kind:   s.Kind,
		Start:  time.Unix(0, int64(s.span.StartTimeUnixNano)).UTC(),
		End:    time.Unix(0, int64(s.span.EndTimeUnixNano)).UTC(),
		Failed: s.span.Status.GetCode() == trace.Status_STATUS_CODE_ERROR,
		Case:   eval.Case{Metadata: map[string]any{}},
	}
	for key, value := range a {
		if name, own := strings.CutPrefix(key, ownPrefix); own || kept[key] != "" {
			if v := plain(value); v != nil {
				step.Case.Metadata[cmp.Or(kept[key], name)] = v
			}
		}
	}
	for _, tag := range gjson.Parse(a.text(ownPrefix+"tags", "tag.tags")).Array() {
		step.Case.Tags = append(step.Case.Tags, shape.Text(tag))
	}
	if tags := a[ownPrefix+"tags"].GetStringValue(); tags != "" && !shape.IsJSON(tags) {
		step.Case.Tags = strings.FieldsFunc(tags, func(r rune) bool { return r == ',' || r == ' ' })
	}
	delete(step.Case.Metadata, "tags")
	if a["openinference.span.kind"] != nil {
		step.readOpenInference(a)
	} else if err := step.readGenAI(a); err != nil {
		step.Problem = err.Error()
	}
	if s.Kind == ModelSpan {
		count := func(keys ...string) int {
			n, _ := strconv.Atoi(a.text(keys...)) // 0 if it is not reported
			return n
		}
		step.Answer.Model = a.text("gen_ai.response.model", "gen_ai.request.model", "llm.model_name")
		step.Answer.Usage = &eval.Usage{
			Calls: 1, Unpriced: 1,
			InputTokens:  count("gen_ai.usage.input_tokens", "llm.token_count.prompt"),
			CachedTokens: count("gen_ai.usage.cache_read.input_tokens", "llm.token_count.prompt_details.cache_read"),
			OutputTokens: count("gen_ai.usage.output_tokens", "llm.token_count.completion"),
		}
	}
	return step
}

func (s *Step) readGenAI(a attributes) error {
	switch s.Kind {
	case ToolSpan:
		s.setTool(
			a.text("gen_ai.tool.call.id"),
			a.text("gen_ai.tool.name"),
			a.text("gen_ai.tool.call.arguments"),
			a.text("gen_ai.tool.call.result"),
		)
	case RetrievalSpan:
		documents, err := a.json("gen_ai.retrieval.documents")
		if err != nil {
			return err
		}
		s.Answer.Documents, err = shape.Documents(documents)
		if err != nil {
			return errors.New("gen_ai.retrieval.documents is not a list of documents; give each an id and a content")
		}
	case ModelSpan, AppSpan:
		input, inputErr := a.json("gen_ai.input.messages")
		output, err := a.json("gen_ai.output.messages")
		system, systemErr := a.json("gen_ai.system_instructions")
		if systemErr != nil || system.Exists() && !system.IsArray() {
			s.Case.Input = []eval.Message{{Role: eval.System, Content: a.text("gen_ai.system_instructions")}}
		} else if system.Exists() {
			s.Case.Input = messagesOf(eval.System, system)
		}
		for _, m := range input.Array() {
			s.Case.Input = append(s.Case.Input, messagesOf(m.Get("role").Str, m.Get("parts"))...)
		}
		if reply := messagesOf(eval.Assistant, output.Get("0.parts")); len(reply) > 0 {
			s.Answer.Text, s.Answer.ToolCalls = reply[len(reply)-1].Content, reply[len(reply)-1].ToolCalls
		}
		return cmp.Or(inputErr, err)
	}
	return nil
}

// messagesOf returns a message's tool results, and then the rest of it. Reasoning is left out.
func messagesOf(role string, parts gjson.Result) (messages []eval.Message) {
	m := eval.Message{Role: shape.Role(role)}
	var texts []string
	for _, part := range parts.Array() {
		switch kind := part.Get("type").Str; kind {
		case "reasoning":
		case "text":
			texts = append(texts, shape.Text(part.Get("content")))
		case "tool_call":
			m.ToolCalls = append(
				m.ToolCalls,
				eval.ToolCall{ID: part.Get("id").Str, Name: part.Get("name").Str, Arguments: shape.Text(part.Get("arguments"))},
			)
		case "tool_call_response":
			messages = append(
				messages,
				eval.Message{Role: eval.Tool, ToolCallID: part.Get("id").Str, Content: shape.Text(part.Get("response"))},
			)
		default:
			texts = append(texts, unread(cmp.Or(part.Get("modality").Str, kind)))
		}
	}
	m.Content = strings.Join(texts, "\n")
	if m.Role != "" && (m.Content != "" || m.ToolCalls != nil) {
		messages = append(messages, m)
	}
	return messages
}

// unread stands for a part that is not text, so that a judge knows that it has not seen everything.
func unread(kind string) string { return fmt.Sprintf("[%s, not shown]", kind) }

func (s *Step) setTool(id, name, arguments, result string) {
	s.Answer.ToolCalls = []eval.ToolCall{{ID: id, Name: name, Arguments: arguments}}
	s.Answer.Documents = []eval.Document{resultOf(name, result)}
}

func resultOf(tool, result string) eval.Document {
	return eval.Document{ID: "result of " + cmp.Or(tool, "a tool"), Text: result}
}

func (s *Step) readOpenInference(a attributes) {
	switch s.Kind {
	case ToolSpan:
		s.setTool(a.text("tool.id"), a.text("tool.name"), a.text("input.value"), a.text("output.value"))
	case RetrievalSpan:
		s.Answer.Documents = []eval.Document{}
		for _, p := range a.list("retrieval.documents.", ".document.", "id", "content") {
			s.Answer.Documents = append(s.Answer.Documents, eval.Document{ID: a.text(p + "id"), Text: a.text(p + "content")})
		}
	case ModelSpan:
		s.Case.Input = a.messages("llm.input_messages.")
		for _, m := range a.messages("llm.output_messages.") {
			s.Answer.Text, s.Answer.ToolCalls = cmp.Or(s.Answer.Text, m.Content), append(s.Answer.ToolCalls, m.ToolCalls...)
		}
	}
	if s.Kind == AppSpan || s.Kind == ModelSpan {
		if question := a.value("input"); len(s.Case.Input) == 0 && question != "" {
			s.Case.Input = eval.Ask(question)
		}
		s.Answer.Text = cmp.Or(s.Answer.Text, a.value("output"))
	}
}

// value returns a span's input or output where it is a text, or one argument that is.
func (a attributes) value(side string) string {
	text := a.text(side + ".value")
	if a.text(side+".mime_type") != "application/json" {
		return strings.TrimPrefix(text, "__REDACTED__") // what OpenInference puts for a hidden value
	}
	v := gjson.Parse(text)
	if only := v.Map(); len(only) == 1 {
		for _, v = range only {
		}
	}
	return v.Str
}

func (a attributes) messages(prefix string) (messages []eval.Message) {
	for _, p := range a.list(prefix, ".message.", "role", "content") {
		m := eval.Message{Role: shape.Role(a.text(p + "role")), ToolCallID: a.text(p + "tool_call_id")}
		texts := []string{strings.TrimPrefix(a.text(p+"content"), "__REDACTED__")}
		for _, part := range a.list(p+"contents.", ".message_content.", "type", "text") {
			if kind := a.text(part + "type"); kind != "reasoning" {
				texts = append(texts, cmp.Or(a.text(part+"text"), unread(kind)))
			}
		}
		for _, call := range a.list(p+"tool_calls.", ".tool_call.", "id", "function.name") {
			m.ToolCalls = append(
				m.ToolCalls,
				eval.ToolCall{
					ID:        a.text(call + "id"),
					Name:      a.text(call + "function.name"),
					Arguments: a.text(call + "function.arguments"),
				},
			)
		}
		m.Content = strings.TrimPrefix(strings.Join(texts, "\n"), "\n")
		if texts[0] != "" {
			m.Content = strings.Join(texts, "\n")
		}
		if m.Role != "" {
			messages = append(messages, m)
		}
	}
	return messages
}

// list returns the key prefix of each item of a flattened list. An item has one of the two keys.
func (a attributes) list(before, after, key, otherKey string) (prefixes []string) {
	for i := 0; ; i++ {
		p := before + strconv.Itoa(i) + after
		if a[p+key] == nil && a[p+otherKey] == nil {
			return prefixes
		}
		prefixes = append(prefixes, p)
	}
}
