package trace

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
)

// readGenAI reads OpenTelemetry's conventions, with what OpenLLMetry and Pydantic AI add to them.
func (s *Record) readGenAI(a attributes) error {
	const input, output = "traceloop.entity.input", "traceloop.entity.output"
	switch s.Kind {
	case ToolSpan:
		s.setTool(eval.ToolCall{
			ID:        a.text("gen_ai.tool.call.id"),
			Name:      a.text("gen_ai.tool.name", "traceloop.entity.name"),
			Arguments: a.text("gen_ai.tool.call.arguments", "tool_arguments", input),
			Result:    a.text("gen_ai.tool.call.result", "tool_response", output),
		})
	case RetrievalSpan:
		s.setQuery(cmp.Or(a.text("gen_ai.retrieval.query.text"), a.at(input+"#query")))
		return s.readDocuments(a, "gen_ai.retrieval.documents", output)
	case AppSpan:
		err := s.readMessages(a)
		if s.Answer.Text == "" && a[output] != nil {
			s.readExchange(a.text(input), a.text(output))
		}
		return err
	case ModelSpan:
		return s.readMessages(a)
	}
	return nil
}

func (s *Record) setQuery(query string) {
	if query != "" {
		s.Case.Input = eval.Ask(query)
	}
}

// addReply adds a message of a model's output. Some instrumentations write its text and each call as separate ones.
func (s *Record) addReply(m eval.Message) {
	s.Answer.Text = cmp.Or(s.Answer.Text, m.Content)
	s.Answer.ToolCalls = append(s.Answer.ToolCalls, m.ToolCalls...)
	s.Answer.Attachments = append(s.Answer.Attachments, m.Attachments...)
}

func (s *Record) readDocuments(a attributes, keys ...string) error {
	key := keys[max(0, slices.IndexFunc(keys, func(key string) bool { return a[key] != nil }))]
	documents, err := a.json(key)
	if err != nil {
		return err
	}
	if documents.IsObject() {
		documents = documents.Get("[documents,outputs]|0")
	}
	s.Answer.Documents, err = shape.Documents(documents)
	if err != nil {
		return errors.New(key + " is not a list of documents; give each an id and a content")
	}
	return nil
}

func (s *Record) readMessages(a attributes) error {
	input, inputErr := a.json("gen_ai.input.messages")
	output, outputErr := a.json("gen_ai.output.messages")
	if system, err := a.json("gen_ai.system_instructions"); err != nil || system.Exists() && !system.IsArray() {
		s.Case.Input = []eval.Message{{Role: eval.System, Content: a.text("gen_ai.system_instructions")}}
	} else if system.Exists() {
		s.Case.Input = messagesOf(eval.System, system)
	}
	if all, _ := a.json("pydantic_ai.all_messages"); !input.Exists() && all.IsArray() {
		input, s.Answer.Text = all, a.text("final_result")
	}
	for _, m := range input.Array() {
		s.Case.Input = append(s.Case.Input, messagesOf(m.Get("role").Str, m.Get("parts"))...)
	}
	for _, written := range output.Array() {
		for _, m := range messagesOf(eval.Assistant, written.Get("parts")) {
			if m.Role == eval.Assistant {
				s.addReply(m)
			}
		}
	}
	return cmp.Or(inputErr, outputErr)
}

// messagesOf returns a message's tool results, and then the rest of it. Reasoning is left out.
func messagesOf(role string, parts gjson.Result) (messages []eval.Message) {
	m := eval.Message{Role: shape.Role(role)}
	var texts []string
	for _, part := range parts.Array() {
		field := func(names string) string { return shape.Text(part.Get("[" + names + "]|0")) }
		switch kind := part.Get("type").Str; kind {
		case "reasoning", "thinking":
		case "text":
			texts = append(texts, field("content,text"))
		case "tool_call", "tool-call":
			call := eval.ToolCall{
				ID:        field("id,toolCallId"),
				Name:      field("name,toolName"),
				Arguments: field("arguments,input,args"),
			}
			m.ToolCalls = append(m.ToolCalls, call)
		case "tool_call_response", "tool-result":
			result := textOfBlocks(field("response,result,output.value"))
			messages = append(messages, eval.Message{Role: eval.Tool, ToolCallID: field("id,toolCallId"), Content: result})
		default:
			texts = addPart(&m, texts, part, cmp.Or(part.Get("modality").Str, kind))
		}
	}
	m.Content = strings.Join(texts, "\n")
	if m.Role != "" && (m.Content != "" || m.ToolCalls != nil || m.Attachments != nil) {
		messages = append(messages, m)
	}
	return messages
}

// unknownPart stands for a part of an unknown kind, so that a judge knows that it has not seen everything.
func unknownPart(kind string) string { return fmt.Sprintf("[%s, not shown]", kind) }

// readVercel reads the spans of the Vercel AI SDK.
func (s *Record) readVercel(a attributes) error {
	if s.Kind == ToolSpan {
		s.setTool(eval.ToolCall{
			ID: a.text("ai.toolCall.id"), Name: a.text("ai.toolCall.name"),
			Arguments: a.text("ai.toolCall.args"), Result: a.text("ai.toolCall.result"),
		})
		return nil
	}
	messages, err := a.json("ai.prompt.messages")
	if s.Kind == AppSpan {
		messages, err = a.json("ai.prompt")
		messages = messages.Get("[messages,prompt]|0")
	}
	if messages.Type == gjson.String {
		s.Case.Input = eval.Ask(messages.Str)
	}
	for _, m := range messages.Array() {
		role, content := m.Get("role").Str, m.Get("content")
		if content.Type == gjson.String {
			s.Case.Input = append(s.Case.Input, eval.Message{Role: shape.Role(role), Content: content.Str})
		} else {
			s.Case.Input = append(s.Case.Input, messagesOf(role, content)...)
		}
	}
	s.Answer.Text = a.text("ai.response.text", "ai.response.object")
	for _, call := range gjson.Parse(a.text("ai.response.toolCalls")).Array() {
		s.Answer.ToolCalls = append(s.Answer.ToolCalls, eval.ToolCall{
			ID: call.Get("toolCallId").Str, Name: call.Get("toolName").Str, Arguments: shape.Text(call.Get("[input,args]|0")),
		})
	}
	return err
}
