// Package converse speaks Amazon Bedrock's Converse API, which has one form for every maker's models.
package converse

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/llm/wire"
)

// Provider describes the API. Its name, address and credentials are the cloud's to fill in.
var Provider = &llm.Provider{
	Reserved: []string{"modelId", "messages", "system"},
	Misnamed: map[string]string{
		"max_tokens": "maxTokens", "max_completion_tokens": "maxTokens", "top_p": "topP", "stop": "stopSequences",
		"stop_sequences": "stopSequences", "top_k": "it under additionalModelRequestFields",
		"thinking": "it under additionalModelRequestFields",
	},
	Groups: []string{"inferenceConfig"},
	Ungrouped: []string{
		"additionalModelRequestFields", "additionalModelResponseFieldPaths", "guardrailConfig", "outputConfig",
		"performanceConfig", "projectIdentifier", "promptVariables", "requestMetadata", "serviceTier", "toolConfig",
	},
	MaxTokensParams: []string{"maxTokens"},
	Schema: llm.Feature{
		Params: []string{"outputConfig.textFormat"},
		Words:  []string{"outputConfig", "textFormat", "output_config"},
	},
	Cache:             llm.Feature{Words: []string{"cachePoint", "prompt caching"}},
	ChargesForCaching: isClaude,
	Media:             mediaOf,
	Connect:           connect,
}

func isClaude(model string) bool { return strings.Contains(model, "anthropic.") }

func connect(conn llm.Connection) (llm.Backend, error) {
	return wire.Connect(conn, wire.Format{
		Path: wire.Root(conn) + "/model/" + conn.Model + "/converse",
		// An ARN has slashes and colons of its own.
		EscapedPath: wire.Root(conn) + "/model/" + url.QueryEscape(conn.Model) + "/converse",
		Encode:      func(req *llm.Request) ([]byte, error) { return encode(conn, req) },
		Decode:      func(root gjson.Result) (*llm.Reply, error) { return decode(conn.Model, root) },
		Items:       items,
		Classify:    classify,
		NotFound:    checkModel,
	})
}

const checkModel = "check the model's name, and that the region has it"

type object = wire.Object

func encode(conn llm.Connection, req *llm.Request) ([]byte, error) {
	turns, err := wire.Turns(req.Messages)
	if err != nil {
		return nil, err
	}
	var system []object
	for _, text := range wire.SystemTexts(req) {
		system = append(system, object{"text": text})
	}
	tools := declare(req.Tools, turns)
	// A mark caches all before it, and the tools come before the system prompt.
	if mark := (object{"cachePoint": object{"type": "default"}}); req.Cache == llm.CachePrefix && req.System != "" {
		system = slices.Insert(system, 1, mark)
	} else if req.Cache == llm.CachePrefix {
		tools = append(tools, mark)
	}
	body := wire.Join(
		conn.Params,
		object{"messages": finishDocuments(messages(turns, reportsStatus(conn.Model)), conn.Model)},
	)
	if system != nil {
		body["system"] = system
	}
	if tools != nil {
		extend(body, "toolConfig", object{"tools": tools})
	}
	if settings := inference(conn, req); len(settings) > 0 {
		body["inferenceConfig"] = settings
	}
	if len(req.Schema) > 0 {
		structure := object{"jsonSchema": object{"name": "reply", "schema": string(req.Schema)}}
		extend(body, "outputConfig", object{"textFormat": object{"type": "json_schema", "structure": structure}})
	}
	return wire.Marshal(body)
}

// extend adds members to an object of the request, which the user's parameters may have begun.
func extend(body object, name string, members object) {
	users, _ := body[name].(object)
	body[name] = wire.Join(users, members)
}

func inference(conn llm.Connection, req *llm.Request) object {
	settings := object{}
	if req.MaxTokens > 0 {
		settings["maxTokens"] = req.MaxTokens
	}
	if req.Steady {
		settings["temperature"] = 0
	}
	return wire.Join(settings, conn.Grouped)
}

// declare describes the tools. The API refuses a history with calls unless there are some, so it then gets those.
func declare(tools []llm.Tool, turns []wire.Turn) (specs []object) {
	if len(tools) == 0 {
		tools = calledIn(turns)
	}
	for _, t := range tools {
		spec := wire.Declare(t, "inputSchema")
		spec["inputSchema"] = object{"json": t.Schema()}
		specs = append(specs, object{"toolSpec": spec})
	}
	return specs
}

func calledIn(turns []wire.Turn) (tools []llm.Tool) {
	for _, t := range turns {
		for _, c := range t.Calls {
			if !slices.ContainsFunc(tools, func(known llm.Tool) bool { return known.Name == c.Name }) {
				tools = append(tools, llm.Tool{Name: c.Name})
			}
		}
	}
	return tools
}

// reportsStatus reports whether a model takes a field for a tool's failure. The others are told in words alone.
func reportsStatus(model string) bool {
	return isClaude(model) || strings.Contains(model, "amazon.nova")
}

type message struct {
	Role    string `json:"role"`
	Content []any  `json:"content"`
}

// messages joins neighbours of one role, since the API wants the roles to alternate.
func messages(turns []wire.Turn, withStatus bool) (all []message) {
	for _, t := range turns {
		role, blocks := t.Role, content(t)
		if role == eval.Tool {
			role, blocks = eval.User, []any{result(t, withStatus)}
		}
		switch last := len(all) - 1; {
		case role == eval.System, len(blocks) == 0:
		case last >= 0 && all[last].Role == role:
			all[last].Content = append(all[last].Content, blocks...)
		default:
			all = append(all, message{role, blocks})
		}
	}
	return all
}

func result(t wire.Turn, withStatus bool) object {
	block := object{"toolUseId": t.Answers.ID, "content": []object{{"text": t.Text}}}
	if t.Files != nil {
		block["content"] = blocksOf(t)
	}
	if t.Failed && withStatus {
		block["status"] = "error"
	}
	return object{"toolResult": block}
}

func content(t wire.Turn) (blocks []any) {
	for _, item := range t.Items {
		blocks = append(blocks, item)
	}
	if blocks != nil {
		return blocks
	}
	for _, block := range blocksOf(t) {
		blocks = append(blocks, block)
	}
	for _, c := range t.Calls {
		blocks = append(blocks, object{"toolUse": object{"toolUseId": c.ID, "name": c.Name, "input": c.Arguments}})
	}
	return blocks
}

// items returns a reply's blocks, if it has reasoning with a signature. Models that sign none refuse to get theirs back.
func items(root gjson.Result) []gjson.Result {
	blocks := slices.DeleteFunc(root.Get("output.message.content").Array(), func(block gjson.Result) bool {
		return block.Get("text").Exists() && strings.TrimSpace(block.Get("text").Str) == ""
	})
	for _, block := range blocks {
		reasoning := block.Get("reasoningContent")
		if cmp.Or(reasoning.Get("reasoningText.signature").Str, reasoning.Get("redactedContent").Str) != "" {
			return blocks
		}
	}
	return nil
}

// decode is given the model's name, since a reply has none.
func decode(model string, root gjson.Result) (*llm.Reply, error) {
	blocks, usage := root.Get("output.message.content"), root.Get("usage")
	if !blocks.IsArray() {
		return nil, nil
	}
	reply := &llm.Reply{
		Finish:      llm.Done,
		Model:       model,
		CacheWrites: wire.Count(usage, "cacheWriteInputTokens"),
		HourWrites:  wire.Count(usage, `cacheDetails.#(ttl=="1h").inputTokens`),
		Usage: eval.Usage{
			InputTokens:  wire.Count(usage, "inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens"),
			CachedTokens: wire.Count(usage, "cacheReadInputTokens"),
			OutputTokens: wire.Count(usage, "outputTokens"),
		},
	}
	for _, block := range blocks.Array() {
		reply.Text += block.Get("text").Str
		for _, cited := range block.Get("citationsContent.content.#.text").Array() {
			reply.Text += cited.Str
		}
		reply.Files = append(reply.Files, wire.Files(block, "image.source.bytes")...)
		if use := block.Get("toolUse"); use.IsObject() {
			reply.ToolCalls = append(reply.ToolCalls, wire.Called(use.Get("toolUseId"), use.Get("name"), use.Get("input")))
		}
	}
	switch reason := root.Get("stopReason").Str; reason {
	case "end_turn", "tool_use", "stop_sequence":
	case "max_tokens", "model_context_window_exceeded":
		reply.Finish = llm.CutOff
	case "guardrail_intervened": // the text is what the guardrail shows the user
		reply.Finish, reply.ToolCalls = llm.Refused, nil
	case "content_filtered", "refusal":
		reply.Finish, reply.Text, reply.ToolCalls = llm.Refused, "", nil
	default:
		return reply, wire.Unusable(reason)
	}
	return reply, nil
}

func classify(f *wire.Fault) error {
	switch {
	case f.Status == http.StatusTooManyRequests && f.Says("per day"):
		return f.Exhausted()
	case f.Status == http.StatusFailedDependency: // the model behind Bedrock failed
		return call.Retry(f.StatusError, 0)
	case f.Status == http.StatusForbidden && f.Says("prompt caching"):
		return &llm.BadRequest{StatusError: f.StatusError}
	case f.Says("on-demand throughput"):
		return eval.Stop(fmt.Errorf("%w; put the profile's area before the model's name, such as us. or eu", f.StatusError))
	case f.Says("model identifier is invalid"):
		return eval.Stop(fmt.Errorf("%w; %s", f.StatusError, checkModel))
	case f.Says("input is too long"):
		return f.StatusError
	}
	return nil
}
