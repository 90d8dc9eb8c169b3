package trace

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/gavel-eval/gavel/eval"
)

// eventRoles names the events in which Strands, by default, writes each message that a span was given.
var eventRoles = map[string]string{
	"gen_ai.system.message":    eval.System,
	"gen_ai.user.message":      eval.User,
	"gen_ai.assistant.message": eval.Assistant,
	"gen_ai.tool.message":      eval.User, // its blocks say which of them are tools' results
}

// choiceEvent holds what the span gave back.
const choiceEvent = "gen_ai.choice"

// readEvents reads a span whose attributes hold no messages.
func (s *Record) readEvents(events []*otlp.Span_Event) {
	if s.Kind == ToolSpan {
		s.readToolEvents(events)
		return
	}
	if s.Kind != ModelSpan && s.Kind != AppSpan || s.Case.Question() != "" {
		return
	}
	for _, event := range events {
		a := attributes{}
		a.add(event.Attributes)
		if role := eventRoles[event.Name]; role != "" {
			s.Case.Input = append(s.Case.Input, messagesOfBlocks(role, a.text("content"))...)
		} else if event.Name == choiceEvent {
			for _, m := range messagesOfBlocks(eval.Assistant, a.text("message")) {
				s.addReply(m)
			}
		}
	}
}

func (s *Record) readToolEvents(events []*otlp.Span_Event) {
	call := &s.Answer.ToolCalls[0]
	for _, event := range events {
		a := attributes{}
		a.add(event.Attributes)
		if event.Name == choiceEvent {
			call.Result = cmp.Or(call.Result, a.text("message"))
		} else if eventRoles[event.Name] != "" {
			call.Arguments = cmp.Or(call.Arguments, a.text("content"))
		}
	}
	call.Result = textOfBlocks(call.Result)
}

// messagesOfBlocks is [messagesOf] for content blocks in the form of Bedrock's Converse API, or for a plain text.
func messagesOfBlocks(role, content string) (messages []eval.Message) {
	blocks := valueOf(content)
	if !blocks.Get("0").IsObject() || !blocks.IsArray() {
		if content == "" {
			return nil
		}
		return []eval.Message{{Role: role, Content: content}}
	}
	m := eval.Message{Role: role}
	var texts []string
	for _, block := range blocks.Array() {
		switch kind, value := block.Get("@keys.0").Str, block.Get("@values.0"); kind {
		case "reasoningContent", "cachePoint":
		case "text":
			texts = append(texts, value.Str)
		case "toolUse":
			m.ToolCalls = append(m.ToolCalls, eval.ToolCall{
				ID: value.Get("toolUseId").Str, Name: value.Get("name").Str, Arguments: value.Get("input").Raw,
			})
		case "toolResult":
			messages = append(messages, eval.Message{
				Role:       eval.Tool,
				ToolCallID: value.Get("toolUseId").Str,
				Content:    textOfBlocks(value.Get("content").Raw),
				IsError:    value.Get("status").Str == "error",
			})
		default:
			texts = addPart(&m, texts, block, kind)
		}
	}
	m.Content = strings.Join(texts, "\n")
	if m.Content != "" || m.ToolCalls != nil || m.Attachments != nil {
		messages = append(messages, m)
	}
	return messages
}

// textOfBlocks unwraps a tool's result that is a list of text and JSON blocks. It leaves any other result as it is.
func textOfBlocks(result string) string {
	blocks := valueOf(result)
	if !blocks.IsArray() || len(blocks.Array()) == 0 {
		return result
	}
	var texts []string
	for _, block := range blocks.Array() {
		switch words, data := block.Get("text"), block.Get("json"); {
		case len(block.Map()) != 1:
			return result
		case words.Type == gjson.String:
			texts = append(texts, words.Str)
		case data.Exists():
			texts = append(texts, data.Raw)
		default:
			return result
		}
	}
	return strings.Join(texts, "\n")
}
