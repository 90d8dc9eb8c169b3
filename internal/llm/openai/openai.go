// Package openai speaks OpenAI's chat completions API, which Azure and many other servers speak too.
package openai

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/segmentio/encoding/json"
	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/llm/wire"
	"github.com/gavel-eval/gavel/internal/media"
)

const path = "/chat/completions"

// Provider is the openai: provider.
var Provider = &llm.Provider{
	Name:              "openai",
	BaseURL:           "https://api.openai.com/v1",
	KeyEnv:            "OPENAI_API_KEY",
	Reserved:          []string{"model", "messages", "stream", "n"},
	MaxTokensParams:   []string{"max_completion_tokens", "max_tokens", "max_output_tokens"},
	Schema:            llm.Feature{Params: []string{"response_format", "text.format"}},
	Cache:             llm.Feature{Params: []string{"prompt_cache_options"}, Words: []string{"prompt_cache_breakpoint"}},
	ChargesForCaching: chargesForCaching,
	Media:             chatMedia,
	Embeddings: func(conn llm.Connection) (llm.Backend, error) {
		return embeddings(conn, wire.Root(conn, "/embeddings"), "")
	},
	Connect: func(conn llm.Connection) (llm.Backend, error) {
		root := wire.Root(conn, path)
		return connect(
			withWholePrompts(conn),
			root,
			wire.Format{Path: root + path, NotFound: "check the model's name, and base_url, which usually ends in /v1"},
		)
	},
}

// chargesForCaching is true from GPT-5.6 on. Left to themselves, these models write every case to
// the cache, at a premium, and never read it.
func chargesForCaching(model string) bool {
	return isAtLeast(model, 5, 6)
}

// isAtLeast reports whether a model is a GPT of a version or later. A gateway or a cloud may put a vendor before its name.
func isAtLeast(model string, leastMajor, leastMinor int) bool {
	var major, minor int
	_, version, _ := strings.Cut(model, "gpt-")
	_, _ = fmt.Sscanf(version, "%d.%d", &major, &minor)                                   // what is missing stays 0
	return major == leastMajor && minor >= leastMinor || major > leastMajor && major < 35 // Azure writes 3.5 as 35
}

// A backend speaks chat completions, and the Responses API for a model that needs it.
type backend struct {
	*batches
	conn      llm.Connection
	responses llm.Backend
	// params is the user's parameters as a JSON object.
	params []byte
	// newBound says that the server has rejected max_tokens. That is tried first, since some servers
	// ignore max_completion_tokens without a word.
	newBound atomic.Bool
	// needsRoom says that the model takes no bound below [leastBound].
	needsRoom atomic.Bool
	// needsThoughts says that the server wants reasoning_content even in messages that a case has written.
	needsThoughts atomic.Bool
}

// connect takes the root of the API's paths, and the format of its chat completions without their coding.
func connect(conn llm.Connection, root string, chat wire.Format) (llm.Backend, error) {
	params, err := wire.Marshal(conn.Params)
	if err != nil {
		return nil, err
	}
	responding := responsesFormat(conn, root)
	responding.KeyHeader = chat.KeyHeader
	responses, err := wire.New(conn, responding)
	if needsResponses(conn, false) || err != nil {
		return &batches{responses, root, responsesPath}, err
	}
	b := &backend{conn: conn, responses: responses, params: params}
	b.needsRoom.Store(isAtLeast(conn.Model, 5, 0))
	chat.Encode, chat.Decode, chat.Items = b.encode, decode, chatItems
	completions, err := wire.New(conn, chat)
	b.batches = &batches{completions, root, path}
	return b, err
}

// Send implements [llm.Backend].
func (b *backend) Send(ctx context.Context, req *llm.Request) (*llm.Reply, error) {
	if len(req.Tools) > 0 && needsResponses(b.conn, true) {
		return b.responses.Send(ctx, req)
	}
	oldBound := req.MaxTokens > 0 && !b.newBound.Load()
	mayLackThoughts := !b.needsThoughts.Load()
	tightBound := req.MaxTokens > 0 && b.bound(req) < leastBound
	reply, err := b.Backend.Send(ctx, req)
	bad, ok := errors.AsType[*llm.BadRequest](err)
	switch {
	case ok && oldBound && strings.Contains(bad.Message, "max_completion_tokens"):
		b.newBound.Store(true)
	case ok && mayLackThoughts && strings.Contains(bad.Message, "reasoning_content"):
		b.needsThoughts.Store(true)
	case ok && tightBound && strings.Contains(bad.Message, limitReached):
		b.needsRoom.Store(true)
	case ok && strings.Contains(bad.Message, limitReached): // it spent the bound on reasoning
		return &llm.Reply{Finish: llm.CutOff}, nil
	default:
		return reply, err
	}
	return b.Send(ctx, req)
}

const (
	// leastBound is the lowest bound on a reply that the Responses API takes, and that GPT-5 and later can answer in.
	leastBound = 16
	// limitReached is in the error that those models give in place of a reply that met a lower one.
	limitReached = "model output limit was reached"
)

// bound returns the most tokens to ask for, or 0.
func (b *backend) bound(req *llm.Request) int {
	if req.MaxTokens > 0 && b.needsRoom.Load() {
		return max(req.MaxTokens, leastBound)
	}
	return req.MaxTokens
}

type (
	request struct {
		Model               string          `json:"model"`
		Messages            []message       `json:"messages"`
		Tools               []wire.Object   `json:"tools,omitempty"`
		MaxTokens           int             `json:"max_tokens,omitempty"`
		MaxCompletionTokens int             `json:"max_completion_tokens,omitempty"`
		CacheOptions        json.RawMessage `json:"prompt_cache_options,omitempty"`
		Temperature         json.RawMessage `json:"temperature,omitempty"`
		Logprobs            bool            `json:"logprobs,omitempty"`
		TopLogprobs         int             `json:"top_logprobs,omitempty"`
		ResponseFormat      *responseFormat `json:"response_format,omitempty"`
	}
	message struct {
		Role       string     `json:"role"`
		Content    any        `json:"content"`
		ToolCalls  []toolCall `json:"tool_calls,omitempty"`
		ToolCallID string     `json:"tool_call_id,omitempty"`
		thoughts
	}
	toolCall struct {
		ID       string   `json:"id"`
		Type     string   `json:"type"`
		Function function `json:"function"`
		// ExtraContent is Gemini's signature.
		ExtraContent json.RawMessage `json:"extra_content,omitempty"`
	}
	function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	}
	responseFormat struct {
		Type       string     `json:"type"`
		JSONSchema jsonSchema `json:"json_schema"`
	}
	jsonSchema struct {
		Name   string          `json:"name"`
		Strict bool            `json:"strict"`
		Schema json.RawMessage `json:"schema"`
	}
)

const explicit = `{"mode":"explicit"}`

func (b *backend) encode(req *llm.Request) ([]byte, error) {
	r := request{Model: b.conn.Model, Messages: make([]message, 0, len(req.Messages)+1)}
	size := len(req.System) + len(req.Schema) + len(b.params)
	if req.System != "" {
		system := message{Role: eval.System, Content: req.System}
		if req.Cache == llm.CachePrefix {
			system.Content = []wire.Object{
				{"type": "text", "text": req.System, "prompt_cache_breakpoint": json.RawMessage(explicit)},
			}
		}
		r.Messages = append(r.Messages, system)
	}
	for _, m := range wire.WithIDs(req.Messages) {
		r.Messages, size = append(r.Messages, b.message(m)), size+len(m.Content)
		for _, f := range m.Attachments {
			size += f.Size * 4 / 3
		}
	}
	r.Tools = wire.Functions(req.Tools)
	if req.Cache != llm.CacheAsUsual {
		r.CacheOptions = json.RawMessage(explicit)
	}
	if b.newBound.Load() || b.conn.BaseURL.Host == "api.openai.com" { // a batch has no quick second try
		r.MaxCompletionTokens = b.bound(req)
	} else {
		r.MaxTokens = b.bound(req)
	}
	if req.Chances {
		r.Logprobs, r.TopLogprobs = true, wire.Alternatives
	}
	if req.Steady {
		r.Temperature = json.RawMessage("0")
	}
	if len(req.Schema) > 0 {
		r.ResponseFormat = &responseFormat{"json_schema", jsonSchema{"reply", true, req.Schema}}
	}
	body, err := json.Append(make([]byte, 0, size+size/8+256), &r, json.SortMapKeys)
	if err != nil || len(b.params) <= len("{}") {
		return body, err
	}
	body[len(body)-1] = ',' // joins the two objects
	return append(body, b.params[1:]...), nil
}

func (b *backend) message(m eval.Message) message {
	out := message{Role: m.Role, Content: media.ChatContent(wire.Text(m), m.Attachments), ToolCallID: m.ToolCallID}
	for _, call := range m.ToolCalls {
		called := function{call.Name, cmp.Or(call.Arguments, "{}")}
		out.ToolCalls = append(out.ToolCalls, toolCall{ID: call.ID, Type: "function", Function: called})
	}
	if len(m.Reasoning) > 0 {
		out.restore(gjson.ParseBytes(m.Reasoning[0].Item))
	}
	if m.Role == eval.Assistant && out.ReasoningContent == nil && b.needsThoughts.Load() {
		out.ReasoningContent = json.RawMessage(`" "`)
	}
	return out
}
