// Package anthropic speaks Anthropic's Messages API.
package anthropic

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/llm/wire"
)

// version is the one that gateways know, and the last that lets a judge have temperature 0.
const version = "2023-06-01"

// Provider is the anthropic: provider.
var Provider = &llm.Provider{
	Name:            "anthropic",
	BaseURL:         "https://api.anthropic.com",
	KeyEnv:          "ANTHROPIC_API_KEY",
	Reserved:        []string{"model", "messages", "system", "stream"},
	MaxTokensParams: []string{"max_tokens"},
	Schema: llm.Feature{
		Params: []string{"output_config.format"},
		Words:  []string{"output_config", "output_format", "output format"},
	},
	Cache:             llm.Feature{Params: []string{"cache_control"}},
	ChargesForCaching: func(string) bool { return true },
	Media:             mediaOf,
	Connect: func(conn llm.Connection) (llm.Backend, error) {
		b, err := wire.New(conn, Format(conn))
		return batches{b}, err
	},
}

// Format returns the API's requests and replies.
func Format(conn llm.Connection) wire.Format {
	return wire.Format{
		Path:      wire.Root(conn, "/messages", "/v1") + "/v1/messages",
		Header:    map[string]string{"Anthropic-Version": version},
		KeyHeader: "X-Api-Key",
		Encode:    func(req *llm.Request) ([]byte, error) { return encode(conn, req) },
		Decode:    decode,
		Items:     items,
		Classify:  classify,
		NotFound:  "check the model's name, and base_url if it is set",
	}
}

type object = wire.Object

func encode(conn llm.Connection, req *llm.Request) ([]byte, error) {
	turns, err := wire.Turns(req.Messages)
	if err != nil {
		return nil, err
	}
	var system, tools []object
	for _, text := range wire.SystemTexts(req) {
		system = append(system, object{"type": "text", "text": text})
	}
	for _, t := range req.Tools {
		tools = append(tools, wire.Declare(t, "input_schema"))
	}
	// A mark caches all before it, and the tools come before the system prompt.
	if mark := (object{"type": "ephemeral"}); req.Cache == llm.CachePrefix && req.System != "" {
		system[0]["cache_control"] = mark
	} else if req.Cache == llm.CachePrefix {
		tools[len(tools)-1]["cache_control"] = mark
	}
	body := wire.Join(
		object{"model": conn.Model, "max_tokens": cmp.Or(req.MaxTokens, llm.DefaultMaxTokens), "messages": messages(turns)},
		conn.Params,
	)
	if system != nil {
		body["system"] = system
	}
	if tools != nil {
		body["tools"] = tools
	}
	if req.Steady {
		body["temperature"] = 0
	}
	if len(req.Schema) > 0 {
		users, _ := body["output_config"].(object)
		body["output_config"] = wire.Join(users, object{"format": object{"type": "json_schema", "schema": req.Schema}})
	}
	return wire.Marshal(body)
}

// messages leaves neighbours of one role apart, since the API joins them. Only the results of calls that
// were issued together must share a message.
func messages(turns []wire.Turn) (all []object) {
	var results []object
	for i, t := range turns {
		switch t.Role {
		case eval.System:
		case eval.Tool:
			results = append(results, result(t))
			if i+1 == len(turns) || turns[i+1].Role != eval.Tool {
				all, results = append(all, object{"role": eval.User, "content": results}), nil
			}
		default:
			all = append(all, object{"role": t.Role, "content": content(t)})
		}
	}
	return all
}

func result(t wire.Turn) object {
	block := object{"type": "tool_result", "tool_use_id": t.Answers.ID, "content": t.Text}
	if t.Files != nil {
		block["content"] = blocksOf(t)
	}
	if t.Failed {
		block["is_error"] = true
	}
	return block
}

func content(t wire.Turn) any {
	if t.Items != nil {
		return t.Items
	}
	if len(t.Calls)+len(t.Files) == 0 {
		return t.Text
	}
	blocks := blocksOf(t)
	for _, call := range t.Calls {
		blocks = append(blocks, object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": call.Arguments})
	}
	return blocks
}

// items returns a reply's blocks, if it has any but texts and calls.
func items(root gjson.Result) []gjson.Result {
	blocks := slices.DeleteFunc(root.Get("content").Array(), func(block gjson.Result) bool {
		return block.Get("type").Str == "text" && strings.TrimSpace(block.Get("text").Str) == ""
	})
	for _, block := range blocks {
		if kind := block.Get("type").Str; kind != "text" && kind != "tool_use" {
			return blocks
		}
	}
	return nil
}

func decode(root gjson.Result) (*llm.Reply, error) {
	content, usage := root.Get("content"), root.Get("usage")
	if !content.IsArray() {
		return nil, nil
	}
	reply := &llm.Reply{
		Finish:      llm.Done,
		Model:       root.Get("model").Str,
		CacheWrites: wire.Count(usage, "cache_creation_input_tokens"),
		HourWrites:  wire.Count(usage, "cache_creation.ephemeral_1h_input_tokens"),
		Usage: eval.Usage{
			InputTokens:  wire.Count(usage, "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
			CachedTokens: wire.Count(usage, "cache_read_input_tokens"),
			OutputTokens: wire.Count(usage, "output_tokens"),
		},
	}
	for _, block := range content.Array() {
		switch block.Get("type").Str {
		case "text":
			reply.Text += block.Get("text").Str
		case "tool_use":
			reply.ToolCalls = append(reply.ToolCalls, wire.Called(block.Get("id"), block.Get("name"), block.Get("input")))
		}
	}
	switch reason := root.Get("stop_reason").Str; reason {
	case "end_turn", "tool_use", "stop_sequence":
	case "max_tokens", "model_context_window_exceeded":
		reply.Finish = llm.CutOff
	case "refusal":
		// What came before the refusal is a piece of an answer.
		reply.Finish, reply.Text, reply.ToolCalls = llm.Refused, "", nil
	default:
		return reply, wire.Unusable(reason)
	}
	return reply, nil
}

func classify(f *wire.Fault) error {
	if f.Detail.Get("details.error_code").Str == "enforced_spend_limit_reached" ||
		f.Status == http.StatusBadRequest && f.Says("credit balance is too low", "api usage limits") {
		return f.Exhausted()
	}
	return nil
}
