package fake

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/segmentio/encoding/json"
	"github.com/tidwall/gjson"
)

func parseOpenAI(req *Request) {
	req.Key = cmp.Or(req.Header.Get("Api-Key"), strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer "))
	req.marked = strings.Contains(req.Body, `"prompt_cache_breakpoint"`)
	if strings.Contains(req.Body, `"max_`) { // spares the benchmarks two passes over the body
		req.maxTokens = int(cmp.Or(req.Get("max_tokens").Int(), req.Get("max_completion_tokens").Int()))
	}
	req.Model = req.Get("model").Str
	req.readMessages("messages", "content")
}

// readMessages fills in the texts from the list of messages at a path.
func (r *Request) readMessages(path, content string) {
	var system, user []string
	r.Get(path).ForEach(func(_, m gjson.Result) bool {
		r.lastResult = resultIn(m)
		if r.lastResult != nil {
			r.results++
			return true
		}
		switch m.Get("role").Str {
		case "system", "developer":
			system = append(system, textOf(m.Get(content)))
		case "user":
			r.lastUser = textOf(m.Get(content))
			user = append(user, r.lastUser)
		}
		return true
	})
	r.System, r.User = strings.Join(system, "\n"), strings.Join(user, "\n")
}

// resultIn returns the tool's result that a message holds, in any API's form, or nil.
func resultIn(m gjson.Result) *string {
	if m.Get("role").Str == "tool" {
		return new(textOf(m.Get("content")))
	}
	if strings.Contains(m.Raw, `"toolResult"`) {
		return new(textOf(m.Get("content.#(toolResult).toolResult.content")))
	}
	if !strings.Contains(m.Raw, "_result") && !strings.Contains(m.Raw, "_output") && !strings.Contains(m.Raw, "Response") {
		return nil // spares the benchmarks
	}
	for _, path := range []string{"output", `content.#(type=="tool_result").content`, "parts.0.functionResponse.response"} {
		if result := m.Get(path); result.Exists() {
			return new(textOf(result))
		}
	}
	return nil
}

// textOf reads a string, or a list of parts.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.String()
	}
	var texts []string
	for _, text := range content.Get("#.text").Array() {
		texts = append(texts, text.Str)
	}
	return strings.Join(texts, "\n")
}

func replyOpenAI(req *Request, rule *Rule, text string) []byte {
	b := make([]byte, 0, len(text)+len(text)/8+384)
	b = json.AppendEscape(append(b, `{"id":"fake","object":"chat.completion","created":0,"model":`...), req.Model, 0)
	b = json.AppendEscape(append(b, `,"choices":[{"index":0,"message":{"role":"assistant","content":`...), text, 0)
	if rule.Refusal != "" {
		b = json.AppendEscape(append(b, `,"refusal":`...), rule.Refusal, 0)
	}
	finish := "stop"
	if len(rule.ToolCalls) > 0 {
		calls := make([]object, len(rule.ToolCalls))
		for i, call := range rule.ToolCalls {
			calls[i] = object{
				"id":       req.callID(i),
				"type":     "function",
				"function": object{"name": call.Name, "arguments": call.arguments()},
			}
		}
		b, finish = append(append(b, `,"tool_calls":`...), encode(calls)...), "tool_calls"
	}
	b = json.AppendEscape(append(b, `},"finish_reason":`...), cmp.Or(rule.Finish, finish), 0)
	in, read, written := req.input()
	out := tokens(text)
	return fmt.Appendf(b, `}],"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d,`+
		`"prompt_tokens_details":{"cached_tokens":%d,"cache_write_tokens":%d}}}`, in, out, in+out, read, written)
}

func faultOpenAI(_ int, message string) []byte {
	return append(json.AppendEscape([]byte(`{"error":{"message":`), message, 0), "}}"...)
}

type object = map[string]any

func encode(v any) []byte {
	b, err := json.Marshal(v)
	if err != nil {
		panic(err) // a rule holds arguments that are not JSON, which this format cannot carry
	}
	return b
}

func (r *Request) callID(i int) string { return fmt.Sprint("call_", r.results+i+1) }
