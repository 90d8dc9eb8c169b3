package openai

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/llm/wire"
	"github.com/gavel-eval/gavel/internal/text"
)

const responsesPath = "/responses"

// Responses is the openai-responses: provider.
var Responses = &llm.Provider{
	Name:              "openai-responses",
	BaseURL:           Provider.BaseURL,
	KeyEnv:            Provider.KeyEnv,
	Reserved:          []string{"model", "input", "instructions", "stream", "background"},
	MaxTokensParams:   Provider.MaxTokensParams,
	Schema:            Provider.Schema,
	Cache:             Provider.Cache,
	ChargesForCaching: chargesForCaching,
	Media:             responsesMedia,
	Connect: func(conn llm.Connection) (llm.Backend, error) {
		root := wire.Root(conn, responsesPath)
		b, err := wire.New(conn, responsesFormat(withWholePrompts(conn), root))
		return &batches{b, root, responsesPath}, err
	},
}

func responsesFormat(conn llm.Connection, root string) wire.Format {
	return wire.Format{
		Path:     root + responsesPath,
		Encode:   func(req *llm.Request) ([]byte, error) { return encodeResponse(conn, req) },
		Decode:   decodeResponse,
		Items:    responseItems,
		NotFound: "check the model's name, and that the server at base_url has the Responses API",
	}
}

var onlyResponds = text.Pattern(`^(gpt-|o\d).*-(pro|codex)\b|^codex-`)

// needsResponses reports whether chat completions would refuse a model, or its tools.
func needsResponses(conn llm.Connection, hasTools bool) bool {
	effort, isSet := conn.Params["reasoning_effort"]
	reasons := isSet && effort != "none" && isAtLeast(conn.Model, 5, 4) || !isSet && isAtLeast(conn.Model, 5, 5)
	return onlyResponds().MatchString(conn.Model) || hasTools && reasons && strings.HasPrefix(conn.Model, "gpt-")
}

// moved gives the place, in this API, of parameters that are written as for chat completions.
var moved = [][2]string{
	{"max_tokens", "max_output_tokens"}, {"max_completion_tokens", "max_output_tokens"},
	{"reasoning_effort", "reasoning.effort"}, {"verbosity", "text.verbosity"},
}

func encodeResponse(conn llm.Connection, req *llm.Request) ([]byte, error) {
	body := wire.Object{"model": conn.Model, "input": inputOf(req), "store": false}
	if req.System != "" && req.Cache != llm.CachePrefix {
		body["instructions"] = req.System
	}
	var tools []wire.Object
	for _, t := range req.Tools {
		tools = append(tools, wire.Join(wire.Declare(t, "parameters"), wire.Object{"type": "function", "strict": false}))
	}
	if tools != nil {
		body["tools"] = tools
	}
	if req.Cache != llm.CacheAsUsual {
		body["prompt_cache_options"] = json.RawMessage(explicit)
	}
	if req.MaxTokens > 0 {
		body["max_output_tokens"] = max(req.MaxTokens, leastBound)
	}
	if req.Steady {
		body["temperature"] = 0
	}
	if req.Chances {
		body["include"], body["top_logprobs"] = []string{"message.output_text.logprobs"}, wire.Alternatives
	}
	encoded, err := wire.Marshal(body, conn.Params)
	for _, move := range moved {
		if value, isSet := conn.Params[move[0]]; isSet && err == nil {
			encoded, _ = sjson.DeleteBytes(encoded, move[0]) // the name is a plain one
			encoded, err = sjson.SetBytes(encoded, move[1], value)
		}
	}
	if format := gjson.GetBytes(encoded, "response_format"); format.Exists() && err == nil {
		encoded, _ = sjson.DeleteBytes(encoded, "response_format")
		// Here the schema's fields stand beside the type.
		encoded, err = sjson.SetRawBytes(encoded, "text.format", []byte(format.Get(`[{type},json_schema].@join`).Raw))
	}
	if len(req.Schema) > 0 && err == nil {
		return sjson.SetBytes(
			encoded,
			"text.format",
			wire.Object{"type": "json_schema", "name": "reply", "strict": true, "schema": req.Schema},
		)
	}
	return encoded, err
}

func inputOf(req *llm.Request) (items []any) {
	if req.System != "" && req.Cache == llm.CachePrefix { // instructions cannot carry the mark
		marked := wire.Object{"type": "input_text", "text": req.System, "prompt_cache_breakpoint": json.RawMessage(explicit)}
		items = append(items, wire.Object{"role": eval.System, "content": []wire.Object{marked}})
	}
	messages := wire.WithIDs(req.Messages)
	for i, m := range messages {
		if !isCarriedByNext(messages, i) {
			items = append(items, itemsOf(m)...)
		}
	}
	return items
}

func itemsOf(m eval.Message) (items []any) {
	for _, item := range wire.Items(m) {
		items = append(items, item)
	}
	switch {
	case items != nil:
		return items
	case m.Role == eval.Tool:
		return []any{wire.Object{"type": "function_call_output", "call_id": m.ToolCallID, "output": inputContent(m)}}
	case m.Content != "" || len(m.ToolCalls) == 0:
		said := wire.Object{"role": m.Role, "content": inputContent(m)}
		if m.Phase != "" {
			said["phase"] = m.Phase
		}
		items = append(items, said)
	}
	for _, call := range m.ToolCalls {
		arguments := cmp.Or(call.Arguments, "{}")
		items = append(
			items,
			wire.Object{"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": arguments},
		)
	}
	return items
}

// readMessages fills in what a response says, with its commentary apart from its answer.
func readMessages(reply *llm.Reply, output gjson.Result) {
	var commentary []string
	for _, item := range output.Get(`#(type=="message")#`).Array() {
		var said string
		for _, part := range item.Get("content").Array() {
			said += cmp.Or(part.Get("text").Str, part.Get("refusal").Str)
			if part.Get("type").Str == "refusal" {
				reply.Finish = llm.Refused
			}
		}
		if item.Get("phase").Str == eval.Commentary {
			commentary = append(commentary, said)
		} else {
			reply.Text += said
		}
	}
	reply.Commentary = strings.Join(commentary, "\n")
}

func decodeResponse(root gjson.Result) (*llm.Reply, error) {
	output, usage := root.Get("output"), root.Get("usage")
	if !output.IsArray() {
		return nil, nil
	}
	reply := &llm.Reply{
		Finish:      llm.Done,
		Model:       root.Get("model").Str,
		CacheWrites: wire.Count(usage, "input_tokens_details.cache_write_tokens"),
		Chances:     wire.Chances(output.Get(`#(type=="message").content.0.logprobs.0.top_logprobs`)),
		Usage: eval.Usage{
			InputTokens:  wire.Count(usage, "input_tokens"),
			CachedTokens: wire.Count(usage, "input_tokens_details.cached_tokens"),
			OutputTokens: wire.Count(usage, "output_tokens"),
		},
	}
	wire.CountTotal(&reply.Usage, wire.Count(usage, "total_tokens"))
	for _, item := range output.Get(`#(type=="function_call")#`).Array() {
		reply.ToolCalls = append(reply.ToolCalls, wire.Called(item.Get("call_id"), item.Get("name"), item.Get("arguments")))
	}
	readMessages(reply, output)
	reply.Files = wire.Files(output, `#(type=="image_generation_call")#.result`)
	switch status, reason := root.Get("status").Str, root.Get("incomplete_details.reason").Str; {
	case status == "completed" && output.Get(`#(status=="incomplete")`).Exists():
		reply.Finish = llm.CutOff
	case status == "completed":
	case reason == "max_output_tokens":
		reply.Finish = llm.CutOff
	case reason == "content_filter":
		reply.Finish, reply.Text, reply.Commentary, reply.ToolCalls = llm.Refused, "", "", nil
	default:
		return reply, wire.Unusable(cmp.Or(reason, status))
	}
	return reply, nil
}
