// Package gemini speaks the generateContent method of Google's Gemini API.
package gemini

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/llm/wire"
)

// Provider is the gemini: provider. The API takes each name in two spellings.
var Provider = &llm.Provider{
	Name:    "gemini",
	BaseURL: "https://generativelanguage.googleapis.com",
	KeyEnv:  "GEMINI_API_KEY",
	Reserved: []string{
		"model",
		"contents",
		"systemInstruction",
		"system_instruction",
		"candidateCount",
		"candidate_count",
	},
	Misnamed: map[string]string{"max_tokens": "maxOutputTokens", "max_completion_tokens": "maxOutputTokens"},
	Groups:   []string{"generationConfig", "generation_config"},
	Ungrouped: []string{
		"tools",
		"toolConfig",
		"tool_config",
		"safetySettings",
		"safety_settings",
		"cachedContent",
		"cached_content",
		"serviceTier",
		"service_tier",
		"labels",
	},
	MaxTokensParams: []string{"maxOutputTokens", "max_output_tokens"},
	Schema: llm.Feature{
		Params: []string{
			"responseJsonSchema",
			"response_json_schema",
			"responseSchema",
			"response_schema",
			"responseMimeType",
			"response_mime_type",
		},
		Words: []string{"JSON mode"},
	},
	Media:      mediaOf,
	Connect:    connect,
	Embeddings: embeddings,
}

// locate returns the root of the API's paths, and the model's name below it.
func locate(conn llm.Connection) (root, model string) {
	root, model = wire.Root(conn, "/models"), conn.Model
	if !strings.Contains(root, "/v1") {
		root += "/v1beta"
	}
	if !strings.Contains(model, "/") {
		model = "models/" + model
	}
	return root, model
}

// Format returns the API's requests and replies, for the model at a path.
func Format(conn llm.Connection, modelPath string) wire.Format {
	return wire.Format{
		Path:      modelPath + ":generateContent",
		KeyHeader: "X-Goog-Api-Key",
		Encode:    func(req *llm.Request) ([]byte, error) { return encode(conn, req) },
		Decode:    decode,
		Items:     items,
		Classify:  classify,
		NotFound:  "check the model's name, and base_url if it is set",
	}
}

func connect(conn llm.Connection) (llm.Backend, error) {
	root, model := locate(conn)
	b, err := wire.New(conn, Format(conn, root+"/"+model))
	return batches{b, root, model}, err
}

func embeddings(conn llm.Connection) (llm.Backend, error) {
	root, model := locate(conn)
	f := Format(conn, "")
	f.Path = root + "/" + model + ":batchEmbedContents"
	f.Encode = func(req *llm.Request) ([]byte, error) {
		var requests []object
		for _, text := range req.Embed {
			one := object{"model": model, "content": content{Parts: []any{object{"text": text}}}}
			requests = append(requests, wire.Join(conn.Grouped, one))
		}
		return wire.Marshal(object{"requests": requests})
	}
	f.Decode = func(root gjson.Result) (*llm.Reply, error) {
		return wire.Vectors(root.Get("embeddings.#.values"), wire.Count(root, "usageMetadata.promptTokenCount"))
	}
	return wire.Connect(conn, f)
}

type object = wire.Object

type content struct {
	Role  string `json:"role,omitempty"`
	Parts []any  `json:"parts"`
}

func encode(conn llm.Connection, req *llm.Request) ([]byte, error) {
	turns, err := wire.Turns(req.Messages)
	if err != nil {
		return nil, err
	}
	body, config := object{"contents": contents(turns)}, object{}
	var system content
	for _, text := range wire.SystemTexts(req) {
		system.Parts = append(system.Parts, object{"text": text})
	}
	if system.Parts != nil {
		body["systemInstruction"] = system
	}
	var tools []object
	for _, t := range req.Tools {
		tools = append(tools, wire.Declare(t, "parametersJsonSchema"))
	}
	if tools != nil {
		body["tools"] = []object{{"functionDeclarations": tools}}
	}
	if req.Steady {
		config["temperature"] = 0
	}
	if req.MaxTokens > 0 {
		config["maxOutputTokens"] = req.MaxTokens
	}
	if len(req.Schema) > 0 {
		config["responseMimeType"], config["responseJsonSchema"] = "application/json", ordered(req.Schema)
	}
	body["generationConfig"] = wire.Join(config, conn.Grouped)
	return wire.Marshal(conn.Params, body)
}

// ordered keeps the properties in the schema's order, so that an explanation comes before its verdict.
func ordered(schema json.RawMessage) json.RawMessage {
	if properties := gjson.GetBytes(schema, "properties"); properties.IsObject() {
		if with, err := sjson.SetRawBytes(schema, "propertyOrdering", []byte(properties.Get("@keys").Raw)); err == nil {
			return with
		}
	}
	return schema
}

// unsigned is what Google has callers send for a tool call that the model did not make.
const unsigned = "skip_thought_signature_validator"

// contents joins neighbours of one role, since the results of parallel calls must share a turn.
func contents(turns []wire.Turn) (all []content) {
	// A result names only an id that the model gave. Vertex gives none, and refuses any.
	given := map[string]bool{}
	for _, t := range turns {
		next := content{Role: eval.User, Parts: parts(t)}
		switch t.Role {
		case eval.System:
			continue
		case eval.Tool:
			next.Parts = []any{result(t, given[t.Answers.ID])}
		case eval.Assistant:
			next.Role = "model"
			for _, item := range t.Items {
				given[gjson.GetBytes(item, "functionCall.id").Str] = true
			}
		}
		if last := len(all) - 1; last >= 0 && all[last].Role == next.Role {
			all[last].Parts = append(all[last].Parts, next.Parts...)
		} else {
			all = append(all, next)
		}
	}
	return all
}

func parts(t wire.Turn) (all []any) {
	for _, item := range t.Items {
		all = append(all, item)
	}
	if all != nil {
		return all
	}
	for _, p := range eval.PartsOf(t.Text, t.Files) {
		all = append(all, partOf(p))
	}
	if all == nil && len(t.Calls) == 0 {
		all = append(all, object{"text": ""})
	}
	for _, call := range t.Calls {
		all = append(
			all,
			object{"functionCall": object{"name": call.Name, "args": call.Arguments}, "thoughtSignature": unsigned},
		)
	}
	return all
}

func result(t wire.Turn, hasID bool) object {
	field := "output"
	if t.Failed {
		field = "error"
	}
	response := object{"name": t.Answers.Name, "response": object{field: t.Text}}
	if hasID {
		response["id"] = t.Answers.ID
	}
	var files []object
	for _, p := range eval.PartsOf("", t.Files) {
		files = append(files, partOf(p))
	}
	if files != nil {
		response["parts"] = files
	}
	return object{"functionResponse": response}
}

// items returns a reply's parts, if it has a signature or a call.
func items(root gjson.Result) []gjson.Result {
	all := root.Get("candidates.0.content.parts").Array()
	for _, part := range all {
		if part.Get("thoughtSignature").Exists() || part.Get("functionCall").Exists() {
			return slices.DeleteFunc(all, func(part gjson.Result) bool { return part.Get("@ugly").Raw == `{"text":""}` })
		}
	}
	return nil
}

func decode(root gjson.Result) (*llm.Reply, error) {
	candidate, usage := root.Get("candidates.0"), root.Get("usageMetadata")
	reply := &llm.Reply{Finish: llm.Done, Model: root.Get("modelVersion").Str, Usage: eval.Usage{
		InputTokens:  wire.Count(usage, "promptTokenCount", "toolUsePromptTokenCount"),
		CachedTokens: wire.Count(usage, "cachedContentTokenCount"),
		OutputTokens: wire.Count(usage, "candidatesTokenCount", "thoughtsTokenCount"),
	}}
	wire.CountTotal(&reply.Usage, wire.Count(usage, "totalTokenCount"))
	if root.Get("promptFeedback.blockReason").Str != "" {
		reply.Finish = llm.Refused
		return reply, nil
	}
	if !candidate.IsObject() {
		return nil, nil
	}
	for _, part := range candidate.Get("content.parts").Array() {
		if call := part.Get("functionCall"); call.IsObject() {
			reply.ToolCalls = append(reply.ToolCalls, wire.Called(call.Get("id"), call.Get("name"), call.Get("args")))
		} else if !part.Get("thought").Bool() {
			reply.Text += part.Get("text").Str
			reply.Files = append(reply.Files, wire.Files(part, "inlineData.data")...)
		}
	}
	switch reason := candidate.Get("finishReason").Str; reason {
	case "STOP":
	case "MAX_TOKENS", "CONTINUATION":
		reply.Finish = llm.CutOff
	case "SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR", "ESCALATION":
		reply.Finish, reply.Text, reply.ToolCalls = llm.Refused, "", nil
	default:
		return reply, wire.Unusable(reason)
	}
	return reply, nil
}

// classify reads the details, since a limit for the minute and one for the day have the same message.
func classify(f *wire.Fault) error {
	details := f.Detail.Get("details")
	switch {
	case strings.Contains(details.Get("#.reason").Raw, "API_KEY_"):
		f.Status = http.StatusUnauthorized // it comes as 400
		return eval.Stop(f.StatusError)
	case f.Coded("failed_precondition"):
		return eval.Stop(f.StatusError)
	case f.Status != http.StatusTooManyRequests:
		return nil
	case strings.Contains(details.Get("#.violations.#.quotaId").Raw, "PerDay"):
		return eval.Stop(fmt.Errorf("%w; the day's quota is exhausted, so wait or raise it", f.StatusError))
	case f.Says("spending cap", "credits are depleted"):
		return f.Exhausted()
	}
	if wait, err := time.ParseDuration(details.Get("#.retryDelay|0").Str); err == nil {
		return call.Throttle(f.StatusError, wait)
	}
	return nil
}
