package shape

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
)

// ToolCalls reads names, {name, arguments} with the arguments as a string or an object, or the forms of
// the providers and the frameworks. A call may have its result or its error.
func ToolCalls(v gjson.Result) ([]eval.ToolCall, error) { return each(v, toolCall) }

var (
	callIDKeys   = []string{"call_id", "tool_call_id", "toolCallId", "tool_use_id", "id"}
	toolNameKeys = []string{"function.name", "name", "tool", "tool_name", "toolName"}
	argumentKeys = []string{
		"function.arguments", "arguments", "args", "input", "tool_input", "input_parameters", "inputParameters",
		"parameters", "kwargs",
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
		if failure := v.Get("error"); isSet(failure) {
			call.Error = Text(failure)
		}
	}
	if call.Name == "" {
		return call, errors.New(`names no tool; write {"name": "...", "arguments": {...}}`)
	}
	return call, nil
}

// toolResult reads a part or an item that holds what a tool gave back.
func toolResult(v gjson.Result) eval.Message {
	m := eval.Message{Role: eval.Tool, ToolCallID: Text(first(v, callIDKeys...)), IsError: reportsToolError(v)}
	content := first(v, "content", "output", "result", "response", "tool_result", "error", "errorText")
	if kind := content.Get("type").Str; content.Get("value").Exists() && kind != "" { // the Vercel AI SDK's
		m.IsError = m.IsError || strings.HasPrefix(kind, "error")
		content = content.Get("value")
	}
	m.Content = resultText(content)
	// The OpenAI Agents SDK marks a tool that raised by these words alone.
	m.IsError = m.IsError || strings.HasPrefix(m.Content, "An error occurred while running the tool")
	return m
}

func reportsToolError(v gjson.Result) bool {
	return first(v, "is_error", "isError").Bool() || v.Get("status").Str == "error" ||
		cmp.Or(v.Get("outcome").Str, "success") != "success" ||
		slices.Contains([]string{"retry_prompt", "tool_error", "tool_output_error"}, kindOf(v))
}

// resultText joins a list of text parts. Any other result stays as it was written.
func resultText(content gjson.Result) string {
	var texts []string
	for _, part := range content.Array() {
		if !content.IsArray() || !strings.HasSuffix(part.Get("type").Str, "text") || !part.Get("text").Exists() {
			return Text(content)
		}
		texts = append(texts, Text(part.Get("text")))
	}
	if texts == nil {
		return Text(content)
	}
	return strings.Join(texts, "\n")
}
