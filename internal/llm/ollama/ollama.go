// Package ollama speaks Ollama's own chat API. Unlike its OpenAI-compatible one, this can be told to
// reject a prompt that is too long, and not to drop a part of it.
package ollama

import (
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/llm/wire"
)

// Provider is the ollama: provider.
var Provider = &llm.Provider{
	Name:    "ollama",
	BaseURL: "http://localhost:11434",
	// The server loads the model first and then answers in turn, all of which counts towards a time-out.
	Concurrency: 4,
	Timeout:     10 * time.Minute,
	Reserved:    []string{"model", "messages", "stream", "truncate", "shift"},
	Misnamed: map[string]string{
		"max_tokens":            "num_predict",
		"max_completion_tokens": "num_predict",
		"response_format":       "format",
		"reasoning_effort":      "think",
	},
	Groups:          []string{"options"},
	Ungrouped:       []string{"format", "tools", "think", "keep_alive", "logprobs", "top_logprobs"},
	MaxTokensParams: []string{"num_predict"},
	Schema:          llm.Feature{Params: []string{"format"}},
	Embeddings:      embeddings,
	Media:           mediaOf,
	Connect: func(conn llm.Connection) (llm.Backend, error) {
		return wire.Connect(conn, wire.Format{
			Path:     wire.Root(conn, "/chat", "/api", "/v1") + "/api/chat",
			Encode:   func(req *llm.Request) ([]byte, error) { return encode(conn, req) },
			Decode:   decode,
			Items:    items,
			Classify: classify,
			NotFound: "check the model's name, or fetch it with: ollama pull " + conn.Model,
		})
	},
}

type object = wire.Object

func encode(conn llm.Connection, req *llm.Request) ([]byte, error) {
	turns, err := wire.Turns(req.Messages)
	if err != nil {
		return nil, err
	}
	var messages []object
	if req.System != "" {
		messages = append(messages, object{"role": eval.System, "content": req.System})
	}
	for _, t := range turns {
		message := object{"role": t.Role, "content": t.Text}
		if t.Role == eval.Tool {
			message["tool_call_id"], message["tool_name"] = t.Answers.ID, t.Answers.Name
		}
		if t.Files != nil {
			message["images"] = images(t.Files)
		}
		if t.Items != nil {
			message["thinking"] = gjson.GetBytes(t.Items[0], "thinking").Str
		}
		var calls []object
		for _, call := range t.Calls {
			calls = append(calls, object{"id": call.ID, "function": object{"name": call.Name, "arguments": call.Arguments}})
		}
		if calls != nil {
			message["tool_calls"] = calls
		}
		messages = append(messages, message)
	}
	body := object{
		"model":    conn.Model,
		"messages": messages,
		"stream":   false,
		"truncate": false,
		"shift":    false,
	}
	options := object{}
	if len(req.Tools) > 0 {
		body["tools"] = wire.Functions(req.Tools)
	}
	if len(req.Schema) > 0 {
		body["format"] = req.Schema
	}
	if req.Chances {
		body["logprobs"], body["top_logprobs"] = true, wire.Alternatives
	}
	if req.Steady {
		options["temperature"] = 0
	}
	if req.MaxTokens > 0 {
		options["num_predict"] = req.MaxTokens
	}
	body["options"] = wire.Join(conn.Grouped, options)
	return wire.Marshal(conn.Params, body)
}

// items returns a reply's thinking, which the model's template puts back before its calls.
func items(root gjson.Result) []gjson.Result {
	if root.Get("message.thinking").Str == "" {
		return nil
	}
	return []gjson.Result{root.Get("message.{thinking}")}
}

func decode(root gjson.Result) (*llm.Reply, error) {
	message := root.Get("message")
	if !message.IsObject() {
		return nil, nil
	}
	reply := &llm.Reply{
		Text:    message.Get("content").Str,
		Finish:  llm.Done,
		Chances: wire.Chances(root.Get("logprobs.0.top_logprobs")),
		Model:   root.Get("model").Str,
		Usage: eval.Usage{
			InputTokens: wire.Count(root, "prompt_eval_count"), OutputTokens: wire.Count(root, "eval_count"),
		},
	}
	for _, call := range message.Get("tool_calls").Array() {
		reply.ToolCalls = append(
			reply.ToolCalls,
			wire.Called(call.Get("id"), call.Get("function.name"), call.Get("function.arguments")),
		)
	}
	switch reason := root.Get("done_reason").Str; {
	case reason == "length", !root.Get("done").Bool():
		reply.Finish = llm.CutOff
	case reason == "":
		reply.GaveNoReason = true
	case reason != "stop":
		return reply, wire.Unusable(reason)
	}
	return reply, nil
}

func classify(f *wire.Fault) error {
	switch {
	case f.Says("context length", "context size"):
		return fmt.Errorf("%w; raise num_ctx under params", f.StatusError)
	case f.Says("requires more system memory", "unable to load model", "does not support"):
		return eval.Stop(fmt.Errorf("%w; choose another model, or change params", f.StatusError))
	}
	return nil
}

func embeddings(conn llm.Connection) (llm.Backend, error) {
	return wire.Connect(conn, wire.Format{
		Path: wire.Root(conn, "/embed", "/api", "/v1") + "/api/embed",
		Encode: func(req *llm.Request) ([]byte, error) {
			body := object{"model": conn.Model, "input": req.Embed, "truncate": false, "options": conn.Grouped}
			return wire.Marshal(conn.Params, body)
		},
		Decode: func(root gjson.Result) (*llm.Reply, error) {
			return wire.Vectors(root.Get("embeddings"), wire.Count(root, "prompt_eval_count"))
		},
		Classify: classify,
		NotFound: "check the model's name, or fetch it with: ollama pull " + conn.Model,
	})
}
