package fake

import (
	"encoding/json"
	"net/url"
	"strings"
)

func parseConverse(req *Request) {
	_, model, _ := strings.Cut(req.URL, "/model/")
	req.Model, _ = url.PathUnescape(strings.TrimSuffix(model, "/converse"))
	req.Key = strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer ")
	req.maxTokens = int(req.Get("inferenceConfig.maxTokens").Int())
	req.readMessages("messages", "content")
	req.System, req.marked = textOf(req.Get("system.#(text)#")), req.Get("system.1.cachePoint").Exists()
}

func replyConverse(req *Request, rule *Rule, text string) []byte {
	reasoning := object{"reasoningText": object{"text": thinking, "signature": "fake"}}
	content, done := []object{{"reasoningContent": reasoning}}, "end_turn"
	if text != "" {
		content = append(content, object{"text": text})
	}
	for i, call := range rule.ToolCalls {
		use := object{"toolUseId": req.callID(i), "name": call.Name, "input": json.RawMessage(call.arguments())}
		content, done = append(content, object{"toolUse": use}), "tool_use"
	}
	in, read, written := req.input()
	return encode(object{
		"output":     object{"message": object{"role": "assistant", "content": content}},
		"stopReason": rule.finish(done, "max_tokens", "content_filtered"),
		"metrics":    object{"latencyMs": 1},
		"usage": object{
			"inputTokens":           in - read - written,
			"cacheReadInputTokens":  read,
			"cacheWriteInputTokens": written,
			"outputTokens":          tokens(text),
			"totalTokens":           in + tokens(text),
		},
	})
}

func faultConverse(_ int, message string) []byte { return encode(object{"message": message}) }
