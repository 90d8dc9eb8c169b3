package openai

import (
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
)

// thoughts are the fields in which servers of chat completions put what they want back: DeepSeek's,
// vLLM's, OpenRouter's, LiteLLM's and Gemini's. A server gets only those that it sent.
type thoughts struct {
	ReasoningContent json.RawMessage `json:"reasoning_content,omitempty"`
	Reasoning        json.RawMessage `json:"reasoning,omitempty"`
	ReasoningDetails json.RawMessage `json:"reasoning_details,omitempty"`
	ThinkingBlocks   json.RawMessage `json:"thinking_blocks,omitempty"`
	ExtraContent     json.RawMessage `json:"extra_content,omitempty"`
}

// thoughtPaths are where a message may hold reasoning. Gemini signs each call, and Mistral thinks within the content.
var thoughtPaths = []string{
	"reasoning_content", "reasoning", "reasoning_details", "thinking_blocks", "extra_content",
	"tool_calls.#.extra_content|0", `content.#(type=="thinking")`,
}

// chatItems returns the reply's message, if it holds any reasoning.
func chatItems(root gjson.Result) []gjson.Result {
	message := root.Get("choices.0.message")
	if slices.ContainsFunc(thoughtPaths, func(path string) bool { return message.Get(path).Type != gjson.Null }) {
		return []gjson.Result{message}
	}
	return nil
}

// restore puts the reasoning of the message that the server sent into m.
func (m *message) restore(sent gjson.Result) {
	m.thoughts = thoughts{
		ReasoningContent: raw(sent.Get("reasoning_content")),
		Reasoning:        raw(sent.Get("reasoning")),
		ReasoningDetails: raw(sent.Get("reasoning_details")),
		ThinkingBlocks:   raw(sent.Get("thinking_blocks")),
		ExtraContent:     raw(sent.Get("extra_content")),
	}
	if content := sent.Get("content"); content.IsArray() {
		m.Content = raw(content)
	}
	calls := sent.Get("tool_calls").Array()
	for i := range min(len(calls), len(m.ToolCalls)) {
		m.ToolCalls[i].ExtraContent = raw(calls[i].Get("extra_content"))
	}
}

func raw(value gjson.Result) json.RawMessage {
	if value.Type == gjson.Null {
		return nil
	}
	return json.RawMessage(value.Raw)
}

// responseItems returns a response's output, to be sent back as input.
//
// Gavel asks that nothing is stored, so a server cannot look up reasoning that came as an id alone. That
// is left out, and so are the ids of the other items, which the server refuses without their reasoning.
func responseItems(root gjson.Result) []gjson.Result {
	items := root.Get("output").Array()
	isOnlyID := func(item gjson.Result) bool {
		return item.Get("type").Str == "reasoning" && item.Get("encrypted_content").Str == "" &&
			!item.Get("content.0").Exists()
	}
	if root.Get("store").Bool() || !slices.ContainsFunc(items, isOnlyID) {
		return items
	}
	var plain []gjson.Result
	for _, item := range items {
		switch item.Get("type").Str {
		case "function_call":
			plain = append(plain, item.Get("{type,call_id,name,arguments}"))
		case "message":
			plain = append(plain, item.Get(`{type,role,phase,"content":content.0.text}`))
		}
	}
	return plain
}

// isCarriedByNext reports whether a message is commentary that the items of the following one hold too.
func isCarriedByNext(messages []eval.Message, i int) bool {
	m := messages[i]
	isAside := m.Phase == eval.Commentary && m.Reasoning == nil && m.ToolCalls == nil
	return isAside && i+1 < len(messages) && messages[i+1].Reasoning != nil
}
