package shape

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// ToolCalls reads names, {name, arguments} with the arguments as a string or an object, or the forms of
// the providers and the frameworks. A call may have its result or its error.
func ToolCalls(v gjson.Result) ([]eval.ToolCall, error) { return each(v, toolCall) }

var (
	callIDKeys   = []string{"call_id", "tool_call_id", "toolCallId", "tool_use_id", "callId", "toolUseId", "tool_id", "id"}
	toolNameKeys = []string{"function.name", "name", "tool", "tool_name", "toolName"}
	argumentKeys = []string{
		"function.arguments", "arguments", "args", "input", "tool_input", "toolInput", "input_parameters", "inputParameters",
		"parameters", "kwargs", "tool_kwargs",
	}
)

func toolCall(v gjson.Result) (eval.ToolCall, error) {
	call := eval.ToolCall{Name: v.Str}
	if v.IsObject() {
		call = eval.ToolCall{
			ID:        Text(first(v, callIDKeys...)),
			Name:      first(v, toolNameKeys...).Str,
			Arguments: Text(first(v, argumentKeys...)),
			Result:    Text(first(v, "result", "output")),
			Preface:   v.Get("preface").Str,
		}
		if input := first(v, "tool_input", "toolInput", "input"); input.Type == gjson.String && takesFreeText(v) {
			call.Arguments = freeText(input.Str)
		}
		if said, files := Output(first(v, "result", "output")); files != nil {
			call.Result, call.Attachments = said, files
		}
		listed, err := Attachments(v.Get("attachments"))
		if err != nil {
			return call, fmt.Errorf("has attachments whose %w", err)
		}
		call.Attachments = append(call.Attachments, listed...)
		if failure := v.Get("error"); isSet(failure) {
			call.Error = Text(failure)
		}
	}
	if call.Name == "" {
		return call, errors.New(`names no tool; write {"name": "...", "arguments": {...}}`)
	}
	return call, nil
}

// takesFreeText reports whether a call is to one of OpenAI's custom tools, or is an action of LangChain's.
func takesFreeText(call gjson.Result) bool {
	return kindOf(call) == "custom_tool_call" || first(call, "tool_input", "toolInput").Exists()
}

// freeText makes JSON of a tool's input that need not be JSON, so that it does not count as malformed arguments.
func freeText(input string) string {
	if IsJSON(input) {
		return input
	}
	quoted, _ := Marshal(input) // a text always encodes
	return string(quoted)
}

// wrappedResultKeys are where the parts of Gemini and Bedrock have a tool's result.
var wrappedResultKeys = []string{"functionResponse", "function_response", "toolResult"}

// The OpenAI Agents SDK marks a tool that raised, or took too long, by these words alone.
var agentsToolError = text.Pattern(
	`^(An error occurred while (running the tool|parsing tool arguments)|Tool '[^']+' timed out after )`,
)

// toolResult reads a part or an item that holds what a tool gave back.
func toolResult(v gjson.Result) agentMessage {
	if inner := first(v, wrappedResultKeys...); inner.IsObject() {
		v = inner
	}
	m := eval.Message{Role: eval.Tool, ToolCallID: Text(first(v, callIDKeys...)), IsError: reportsToolError(v)}
	content := first(v, "content", "output", "result", "response", "tool_result", "error", "errorText")
	kind := content.Get("type").Str
	switch isGemini := content.IsObject() && v.Get("response").Exists() && len(content.Map()) == 1; {
	case content.Get("value").Exists() && kind != "": // the Vercel AI SDK's
		m.IsError = m.IsError || strings.HasPrefix(kind, "error")
		content = content.Get("value")
	case kind == "text" && content.Get("text").Exists():
		content = content.Get("text")
	case isGemini && content.Get("error").Exists():
		m.IsError, content = true, content.Get("error")
	case isGemini && content.Get("result").Exists(): // ADK wraps what is no object
		content = content.Get("result")
	}
	m.Content, m.Attachments = Output(content)
	if _, beside := Output(v.Get("parts")); beside != nil { // Gemini's
		m.Attachments = append(m.Attachments, beside...)
	}
	m.IsError = m.IsError || agentsToolError().MatchString(m.Content)
	voids := cancelsCall(v, m.Content) || kind == "execution-denied"
	return agentMessage{Message: m, toolName: first(v, toolNameKeys...).Str, cancelsCall: voids}
}

func reportsToolError(v gjson.Result) bool {
	return first(v, "is_error", "isError").Bool() || v.Get("status").Str == "error" ||
		cmp.Or(v.Get("outcome").Str, "success") != "success" ||
		slices.Contains([]string{"retry_prompt", "tool_error", "tool_output_error"}, kindOf(v))
}

// cancelsCall reports whether a result says that no tool ran. Either the user refused the call, or the framework
// made the tool up to get a structured answer.
func cancelsCall(result gjson.Result, content string) bool {
	return result.Get("outcome").Str == "denied" ||
		result.Get("additional_kwargs.lc_source").Str == "hitl_interrupt_decision" ||
		result.Get("status").Str == "error" && strings.HasPrefix(content, "User rejected the tool call") ||
		content == "Tool execution was not approved." ||
		content == "Final result processed." || strings.HasPrefix(content, "Returning structured response:")
}

// resultText joins a list of text parts. Any other result stays as it was written.
func resultText(content gjson.Result) string {
	var texts []string
	for _, part := range content.Array() {
		isText := strings.HasSuffix(part.Get("type").Str, "text") || len(part.Map()) == 1 // Bedrock's have no type
		if !content.IsArray() || !isText || !part.Get("text").Exists() {
			return Text(content)
		}
		texts = append(texts, Text(part.Get("text")))
	}
	if texts == nil {
		return Text(content)
	}
	return strings.Join(texts, "\n")
}
