package fake

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
)

// finish returns the reason for a reply's end, given an API's words for the usual ones.
func (r *Rule) finish(done, cutOff, refused string) string {
	switch {
	case r.Finish == "length":
		return cutOff
	case r.Finish == "content_filter", r.Refusal != "":
		return refused
	case r.Finish == "stop":
		return done
	}
	return cmp.Or(r.Finish, done)
}

func parseAnthropic(req *Request) {
	req.Model, req.Key, req.maxTokens = req.Get("model").Str, req.Header.Get("X-Api-Key"), int(req.Get("max_tokens").Int())
	req.readMessages("messages", "content")
	req.System, req.marked = textOf(req.Get("system")), req.Get("system.0.cache_control").Exists()
}

func replyAnthropic(req *Request, rule *Rule, text string) []byte {
	content, done := []object{{"type": "thinking", "thinking": thinking, "signature": "fake"}}, "end_turn"
	if text != "" {
		content = append(content, object{"type": "text", "text": text})
	}
	for i, call := range rule.ToolCalls {
		content = append(
			content,
			object{"type": "tool_use", "id": req.callID(i), "name": call.Name, "input": json.RawMessage(call.arguments())},
		)
		done = "tool_use"
	}
	in, read, written := req.input()
	return encode(object{
		"id":          "fake",
		"type":        "message",
		"role":        "assistant",
		"model":       req.Model,
		"content":     content,
		"stop_reason": rule.finish(done, "max_tokens", "refusal"),
		"usage": object{
			"input_tokens":                in - read - written,
			"cache_read_input_tokens":     read,
			"cache_creation_input_tokens": written,
			"output_tokens":               tokens(text),
		},
	})
}

func faultAnthropic(_ int, message string) []byte {
	return encode(object{"type": "error", "error": object{"type": "api_error", "message": message}})
}

// thinking is sent wherever an API keeps it apart, and must never be taken for the reply.
const thinking = `Perhaps {"verdict":"thinking"}`

func parseGemini(req *Request) {
	_, model, _ := strings.Cut(req.URL, "/models/")
	req.Model, _, _ = strings.Cut(model, ":generateContent")
	req.Key, req.maxTokens = req.Header.Get("X-Goog-Api-Key"), int(req.Get("generationConfig.maxOutputTokens").Int())
	req.readMessages("contents", "parts")
	req.System = textOf(req.Get("systemInstruction.parts"))
}

func replyGemini(req *Request, rule *Rule, text string) []byte {
	parts := []object{{"text": thinking, "thought": true}, {"text": text}}
	for i, call := range rule.ToolCalls {
		parts = append(
			parts,
			object{"functionCall": object{"id": req.callID(i), "name": call.Name, "args": json.RawMessage(call.arguments())}},
		)
	}
	in, _, _ := req.input()
	out := tokens(text)
	return encode(object{
		"candidates": []object{
			{"content": object{"role": "model", "parts": parts}, "finishReason": rule.finish("STOP", "MAX_TOKENS", "SAFETY")},
		},
		"modelVersion": req.Model,
		"usageMetadata": object{
			"promptTokenCount":     in,
			"candidatesTokenCount": out - out/2,
			"thoughtsTokenCount":   out / 2,
			"totalTokenCount":      in + out,
		},
	})
}

func faultGemini(status int, message string) []byte {
	return encode(
		object{"error": object{"code": status, "message": message, "status": strings.ToUpper(http.StatusText(status))}},
	)
}

func parseOllama(req *Request) {
	parseOpenAI(req)
	req.maxTokens = int(req.Get("options.num_predict").Int())
}

// replyOllama gives a refusal as an ordinary reply, since the API has no sign for one.
func replyOllama(req *Request, rule *Rule, text string) []byte {
	var calls []object
	for i, call := range rule.ToolCalls {
		calls = append(
			calls,
			object{"id": req.callID(i), "function": object{"name": call.Name, "arguments": json.RawMessage(call.arguments())}},
		)
	}
	in, _, _ := req.input()
	return encode(object{
		"model": req.Model,
		"message": object{
			"role":       "assistant",
			"content":    cmp.Or(text, rule.Refusal),
			"thinking":   thinking,
			"tool_calls": calls,
		},
		"done":              true,
		"done_reason":       rule.finish("stop", "length", cmp.Or(rule.Finish, "stop")),
		"prompt_eval_count": in,
		"eval_count":        tokens(text),
	})
}

func faultOllama(_ int, message string) []byte { return encode(object{"error": message}) }
