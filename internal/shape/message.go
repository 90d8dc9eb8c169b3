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
	"bot": eval.Assistant, "model": eval.Assistant, "gpt": eval.Assistant, "aimessagechunk": eval.Assistant,
	"tool": eval.Tool, "function": eval.Tool,
}

// Role returns the role that a name such as "human" or "developer" stands for, or "".
func Role(name string) string { return roles[strings.ToLower(name)] }

// unwrap returns the message inside LangChain's serialised forms, with the name of its role.
func unwrap(v gjson.Result) (message gjson.Result, roleName string) {
	if !v.IsObject() {
		return v, ""
	}
	if v.Get("lc").Exists() && v.Get("kwargs").IsObject() {
		class := v.Get("id|@reverse|0").Str
		return v.Get("kwargs"), strings.TrimSuffix(strings.TrimSuffix(class, "Chunk"), "Message")
	}
	if kind := v.Get("kind").Str; v.Get("parts").IsArray() && (kind == "request" || kind == "response") { // Pydantic AI's
		return v, map[string]string{"request": eval.User, "response": eval.Assistant}[kind]
	}
	roleName = first(v, "role", "speaker", "from", "type").Str
	if data := v.Get("data"); data.IsObject() && data.Get("content").Exists() {
		return data, roleName
	}
	return v, roleName
}

// kindOf returns the type of a part or an item, in one spelling.
func kindOf(v gjson.Result) string {
	return strings.ReplaceAll(first(v, "part_kind", "block_type", "type").Str, "-", "_")
}

var (
	callKinds = []string{
		"tool_use", "tool_call", "function_call", "server_tool_use", "mcp_tool_use", "builtin_tool_call",
		"custom_tool_call", "mcp_call", "tool_input_available", "hosted_tool_call",
	}
	resultKinds = []string{
		"tool_result", "tool_return", "function_call_output", "tool_call_response", "mcp_tool_result",
		"builtin_tool_return", "custom_tool_call_output", "tool_error", "tool_output_available", "tool_output_error",
		"function_call_result", "computer_call_output", "shell_call_output", "apply_patch_call_output",
	}
	// hiddenKinds hold nothing that the user is told.
	hiddenKinds = []string{"thinking", "redacted_thinking", "reasoning", "step_start"}
)

func isResult(v gjson.Result) bool {
	kind := kindOf(v)
	return slices.Contains(resultKinds, kind) || strings.HasSuffix(kind, "_tool_result") ||
		kind == "retry_prompt" && v.Get("tool_name").Str != ""
}

// isItem reports whether v is a step that stands among messages without being one, as in OpenAI's Responses API.
func isItem(v gjson.Result) bool {
	kind := kindOf(v)
	return slices.Contains(callKinds, kind) || isResult(v) || slices.Contains(hiddenKinds, kind) ||
		strings.HasSuffix(kind, "_call")
}

// IsMessage reports whether v is one message, with its role and its content.
func IsMessage(v gjson.Result) bool {
	message, name := unwrap(v)
	return Role(name) != "" &&
		(message.Get("content").Exists() || first(message, "parts", "blocks", "tool_calls").IsArray())
}

// IsMessages reports whether v is a list that starts with a message.
func IsMessages(v gjson.Result) bool {
	_, name := unwrap(v.Get("0"))
	return v.IsArray() && (Role(name) != "" || isItem(v.Get("0")))
}

// Messages reads a text as one user message, or a list of messages as a provider or a framework writes
// them. A part that is neither text, a file, thinking nor tool use is an error, never left out.
func Messages(v gjson.Result) ([]eval.Message, error) {
	if v.Type != gjson.JSON && v.Type != gjson.Null {
		return eval.Ask(Text(v)), nil
	}
	lists, err := each(v, readMessage)
	var messages []eval.Message
	for _, e := range slices.Concat(lists...) {
		messages = append(messages, e.Message)
	}
	return messages, err
}

// readMessage reads one message. It gives several where the content holds tools' results, and none for thinking.
func readMessage(v gjson.Result) ([]agentMessage, error) {
	v, name := unwrap(v)
	m := agentMessage{Message: eval.Message{Role: Role(name), ToolCallID: Text(v.Get("tool_call_id"))}}
	switch {
	case name == "":
		return nil, errors.New(`is not a message; write {"role": "user", "content": "..."}`)
	case m.Role == "" && isItem(v):
		m.Role, m.ToolCallID = eval.Assistant, ""
		m.hosted = kindOf(v) != "function_call" && kindOf(v) != "custom_tool_call"
		return readParts(m, []gjson.Result{v})
	case m.Role == "":
		return nil, fmt.Errorf("has the role %.40q; use system, user, assistant or tool", name)
	}
	var err error
	m.ToolCalls, err = ToolCalls(v.Get("tool_calls"))
	if err != nil {
		return nil, fmt.Errorf("has tool_calls whose %w", err)
	}
	for _, invalid := range v.Get("invalid_tool_calls").Array() { // LangChain's, whose arguments are not JSON
		if call, err := toolCall(invalid); err == nil {
			m.ToolCalls = append(m.ToolCalls, eval.ToolCall{ID: call.ID, Name: call.Name, Arguments: call.Arguments})
		}
	}
	if m.Attachments, err = listedFiles(v); err != nil {
		return nil, err
	}
	content := first(v, "content", "text", "value", "parts", "blocks", "refusal")
	if !content.Exists() && len(m.ToolCalls)+len(m.Attachments) == 0 && !v.Get("content").Exists() {
		return nil, errors.New(`has no content; write {"role": "user", "content": "..."}`)
	}
	if m.Role == eval.Tool && !isResult(content.Get("0")) {
		said, files := Output(content)
		m.Content, m.Attachments, m.IsError = said, append(files, m.Attachments...), reportsToolError(v)
		m.toolName, m.cancelsCall = v.Get("name").Str, cancelsCall(v, m.Content)
		return []agentMessage{m}, nil
	}
	if !content.IsArray() {
		m.Content = Text(content)
		return []agentMessage{m}, nil
	}
	return readParts(m, content.Array())
}

// readParts fills a message from its parts. Results and system prompts among them become messages of their own.
func readParts(m agentMessage, parts []gjson.Result) (all []agentMessage, err error) {
	var pieces []eval.Part
	say := func(text string) { pieces = append(pieces, eval.Part{Type: eval.TextPart, Text: text}) }
	flush := func() {
		if pieces != nil || m.ToolCalls != nil || m.Attachments != nil {
			m.Content, m.Attachments = joinTexts(pieces), append(eval.FilesOf(pieces), m.Attachments...)
			all = append(all, m)
		}
		pieces, m.ToolCalls, m.Attachments = nil, nil, nil
	}
	for _, part := range spreadPrompts(parts) {
		kind := kindOf(part)
		switch said := first(part, "text", "refusal", "content"); {
		case !part.IsObject():
			say(Text(part))
		case slices.Contains(hiddenKinds, kind), part.Get("thought").Bool(), part.Get("reasoningContent").Exists():
		case isResult(part), first(part, wrappedResultKeys...).IsObject():
			if m.Role == eval.Assistant {
				flush()
			}
			all = append(all, toolResult(part))
		case isFilePart(part):
			f, err := filePart(part)
			if err != nil {
				return nil, err
			}
			pieces = append(pieces, eval.Part{Type: eval.FilePart, File: &f})
		case part.Get("source.type").Str == "text": // Anthropic's plain document
			say(part.Get("source.data").Str)
		case isItem(part), first(part, "functionCall", "function_call", "toolUse").IsObject():
			if err := addCall(&m.Message, part); err != nil {
				return nil, err
			}
		case kind == "system_prompt", kind == "retry_prompt", kind == "retry_feedback":
			all = append(all, agentMessage{Message: eval.Message{Role: eval.System, Content: Text(said)}})
		case said.Exists():
			say(resultText(said))
		default:
			return nil, fmt.Errorf("has a part of type %.40q; only text, files and tool use can be read", kind)
		}
	}
	flush()
	if all == nil && len(parts) == 0 {
		all = append(all, m)
	}
	return all, nil
}

// spreadPrompts takes out the texts and files that Pydantic AI keeps in one part of a user's message.
func spreadPrompts(parts []gjson.Result) (spread []gjson.Result) {
	for _, part := range parts {
		if inner := part.Get("content"); inner.IsArray() && kindOf(part) == "user_prompt" {
			spread = append(spread, inner.Array()...)
		} else {
			spread = append(spread, part)
		}
	}
	return spread
}

// joinTexts gives each text its line, even an empty one.
func joinTexts(parts []eval.Part) string {
	var texts []string
	for _, p := range parts {
		if p.File == nil {
			texts = append(texts, p.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// addCall adds the call that a part holds, unless the message lists it under tool_calls too.
func addCall(m *eval.Message, part gjson.Result) error {
	if inner := first(part, "functionCall", "function_call", "tool_call", "toolUse"); inner.IsObject() {
		part = inner
	}
	call, err := toolCall(part)
	hosted, ok := strings.CutSuffix(kindOf(part), "_call")
	if err != nil && ok && !slices.Contains(callKinds, kindOf(part)) {
		call.Name, call.Arguments, err = hosted, part.Get("action").Raw, nil // such as a provider's own web_search
	}
	listed := func(other eval.ToolCall) bool { return call.ID != "" && other.ID == call.ID }
	if err == nil && !slices.ContainsFunc(m.ToolCalls, listed) {
		m.ToolCalls = append(m.ToolCalls, call)
	}
	return err
}
