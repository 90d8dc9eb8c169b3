package provider

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

// A dialect is what differs between providers: where a request holds things, and the failures in the
// server's own words.
type dialect struct {
	// model is for a provider whose API depends on the name. It is "app" by default.
	model                                 string
	url, keyHeader                        string
	temperature, schema, tool, call, seed string
	result                                string
	badKey, noMoney, tooLong              fake.Rule
	noSchema                              string
}

func failing(status int, body string) fake.Rule { return fake.Rule{Status: status, Body: body} }

var openAI = dialect{
	url:         "/v1/chat/completions",
	keyHeader:   "Authorization",
	temperature: "temperature",
	schema:      "response_format.json_schema.schema",
	tool:        "tools.0.function.parameters",
	seed:        "seed",
	call:        "messages.2.tool_calls.0.function.arguments",
	result:      "messages.3.content",
	badKey:      failing(401, `{"error":{"message":"Incorrect API key provided: $KEY","code":"invalid_api_key"}}`),
	noMoney:     failing(429, `{"error":{"message":"You exceeded your current quota.","type":"insufficient_quota"}}`),
	tooLong:     failing(400, `{"error":{"message":"Too long.","code":"context_length_exceeded"}}`),
	noSchema:    `{"error":{"message":"Invalid parameter.","param":"response_format"}}`,
}

func dialects() map[string]dialect {
	azure := openAI
	azure.url, azure.keyHeader = "/openai/v1/chat/completions", "Api-Key"
	return map[string]dialect{
		"openai": openAI, "azure": azure,
		"anthropic": {
			url:         "/v1/messages",
			keyHeader:   "X-Api-Key",
			temperature: "temperature",
			schema:      "output_config.format.schema",
			tool:        "tools.0.input_schema",
			seed:        "seed",
			call:        "messages.1.content.0.input",
			result:      `messages.2.content.#(tool_use_id=="c1").content`,
			badKey: failing(
				401,
				`{"type":"error","error":{"type":"authentication_error","message":"invalid x-api-key $KEY"}}`,
			),
			noMoney: failing(
				429,
				`{"type":"error","error":{"type":"rate_limit_error","message":"No.","details":{"error_code":"enforced_spend_limit_reached"}}}`,
			),
			tooLong: failing(
				400,
				`{"type":"error","error":{"type":"invalid_request_error","message":"prompt is too long: 300000 tokens"}}`,
			),
			noSchema: `{"type":"error","error":{"type":"invalid_request_error","message":"'app' does not support output format."}}`,
		},
		"gemini": {
			url:         "/v1/models/app:generateContent",
			keyHeader:   "X-Goog-Api-Key",
			temperature: "generationConfig.temperature",
			schema:      "generationConfig.responseJsonSchema",
			seed:        "generationConfig.seed",
			tool:        "tools.0.functionDeclarations.0.parametersJsonSchema",
			call:        "contents.1.parts.0.functionCall.args",
			result:      `contents.2.parts.#(functionResponse.name=="track").functionResponse.response.output`,
			badKey: failing(
				400,
				`{"error":{"code":400,"message":"API key not valid: $KEY","status":"INVALID_ARGUMENT","details":[{"reason":"API_KEY_INVALID"}]}}`,
			),
			noMoney: failing(
				429,
				`{"error":{"code":429,"message":"You exceeded your current quota.","details":[{"violations":[{"quotaId":"GenerateRequestsPerDayPerProjectPerModel"}]},{"retryDelay":"1s"}]}}`,
			),
			tooLong:  failing(400, `{"error":{"code":400,"message":"The input token count (2000000) exceeds the maximum."}}`),
			noSchema: `{"error":{"code":400,"message":"JSON mode is not enabled for models/app"}}`,
		},
		"bedrock": {
			model: "amazon.app", url: "/v1/model/amazon.app/converse", keyHeader: "Authorization",
			temperature: "inferenceConfig.temperature", seed: "inferenceConfig.seed",
			schema:   "outputConfig.textFormat.structure.jsonSchema.schema.@fromstr",
			tool:     "toolConfig.tools.0.toolSpec.inputSchema.json",
			call:     "messages.1.content.0.toolUse.input",
			result:   `messages.2.content.#(toolResult.toolUseId=="c1").toolResult.content.0.text`,
			badKey:   failing(401, `{"Message":"Invalid API key: $KEY"}`),
			noMoney:  failing(429, `{"message":"Too many tokens per day, please wait before trying again."}`),
			tooLong:  failing(400, `{"message":"Input is too long for requested model."}`),
			noSchema: `{"message":"This model doesn't support the outputConfig field."}`,
		},
		"ollama": {
			url: "/api/chat", keyHeader: "Authorization",
			temperature: "options.temperature", schema: "format", tool: "tools.0.function.parameters", seed: "options.seed",
			call: "messages.2.tool_calls.0.function.arguments", result: `messages.#(tool_name=="track").content`,
			badKey:   failing(401, `{"error":"unauthorized: $KEY"}`),
			noMoney:  failing(402, `{"error":"payment required"}`),
			tooLong:  failing(400, `{"error":"the input length exceeds the context length"}`),
			noSchema: `{"error":"invalid format"}`,
		},
	}
}

func TestConformance(t *testing.T) {
	for provider, d := range dialects() {
		open := func(t *testing.T, params map[string]any, rules ...fake.Rule) (*rig, *llm.Client) {
			r := setUp(t, call.Options{}, rules...)
			return r, r.open(
				t,
				llm.Config{
					Model:     provider + ":" + cmp.Or(d.model, "app"),
					APIKeyEnv: "KEY",
					Params:    params,
					Price:     &llm.Price{Input: new(1e6), Output: new(2e6)},
				},
			)
		}
		for name, test := range map[string]func(*testing.T, dialect, opener){
			"verdict": conformVerdict, "tools": conformTools, "endings": conformEndings, "failures": conformFailures, "parameters": conformParameters,
		} {
			t.Run(provider+"/"+name, func(t *testing.T) { test(t, d, open) })
		}
	}
}

type opener func(*testing.T, map[string]any, ...fake.Rule) (*rig, *llm.Client)

func conformVerdict(t *testing.T, d dialect, open opener) {
	const text = "Ďakujem \"{{x}}\" <a>\n\u2028😀"
	r, client := open(t, map[string]any{"seed": 7})
	reply, sent := complete(t, client, verdictOn(text)), r.Requests()[0]
	want := (eval.Usage{Calls: 1, InputTokens: 9, OutputTokens: 7, Cost: 23})
	if reply.Text != text || reply.Finish != llm.Done || reply.Model != cmp.Or(d.model, "app") || reply.Usage != want {
		t.Errorf("got %+v", reply)
	}
	if sent.URL != d.url || !strings.HasSuffix(sent.Header.Get(d.keyHeader), key) ||
		strings.Count(fmt.Sprint(sent.Header), key) != 1 ||
		sent.System != "Judge." ||
		sent.Get(d.temperature).Raw != "0" ||
		sent.Get(d.schema+".type").Str != "object" ||
		sent.Get(d.seed).Raw != "7" {
		t.Errorf("sent %+v", sent)
	}
}

func conformTools(t *testing.T, d dialect, open opener) {
	const arguments = `{"order":12345678901234567890}`
	r, client := open(
		t,
		nil,
		fake.Rule{ToolCalls: []fake.ToolCall{{Name: "refund", Arguments: arguments}, {Name: "close"}}},
	)
	reply := complete(t, client, &llm.Request{
		System: "Help.",
		Tools: []llm.Tool{
			{Name: "refund", Parameters: json.RawMessage(`{"type":"object","required":["order"]}`)},
			{Name: "close"},
		},
		Messages: []eval.Message{
			{Role: eval.User, Content: "Where is it?"},
			{Role: eval.Assistant, ToolCalls: []eval.ToolCall{{ID: "c1", Name: "track", Arguments: `{"order":7}`}}},
			{Role: eval.Tool, ToolCallID: "c1", Content: "lost"},
			{Role: eval.System, Content: "Be kind."},
			{Role: eval.User, Content: "Refund it."},
		},
	})
	want := []eval.ToolCall{
		{ID: "call_2", Name: "refund", Arguments: arguments},
		{ID: "call_3", Name: "close", Arguments: "{}"},
	}
	if !reflect.DeepEqual(reply.ToolCalls, want) || reply.Finish != llm.Done || reply.Text != "" {
		t.Errorf("got %+v", reply)
	}
	sent := r.Requests()[0]
	if sent.Get(d.tool+".required.0").Str != "order" || gjson.Get(sent.Get(d.call).String(), "order").Int() != 7 ||
		sent.Get(d.result).Str != "lost" ||
		sent.System != "Help.\nBe kind." ||
		sent.Get(d.temperature).Exists() {
		t.Errorf("sent %s", sent.Body)
	}
}

func conformEndings(t *testing.T, d dialect, open opener) {
	_, client := open(
		t,
		nil,
		fake.Rule{User: []string{"long"}, Finish: "length"},
		fake.Rule{Reply: new("Here is how"), Finish: "content_filter"},
	)
	if reply := complete(t, client, ask("long")); reply.Finish != llm.CutOff {
		t.Errorf("got %+v", reply)
	}
	if d.url == "/api/chat" { // Ollama has no filter
		return
	}
	if reply := complete(t, client, ask("Hi")); reply.Finish != llm.Refused || reply.Text != "" {
		t.Errorf("got %+v", reply)
	}
}

func conformFailures(t *testing.T, d dialect, open opener) {
	for name, test := range map[string]struct {
		rule  fake.Rule
		want  string // in the error; "" if the second attempt succeeds
		stops bool
	}{
		"overloaded":     {rule: fake.Rule{Status: 529}},
		"too fast":       {rule: fake.Rule{Status: 429, Headers: map[string]string{"Retry-After-Ms": "1"}}},
		"dropped":        {rule: fake.Rule{Drop: true}},
		"error in a 200": {rule: fake.Rule{Body: `{"error":"busy"}`}},
		"empty object":   {rule: fake.Rule{Body: `{}`}},
		"a web page":     {rule: fake.Rule{Body: `<html>`}},
		"bad key":        {d.badKey, "check the key in KEY", true},
		"no money":       {d.noMoney, "quota is exhausted", true},
		"unknown model":  {fake.Rule{Status: 404}, "the model's name", true},
		"too long":       {d.tooLong, "HTTP 400", false},
	} {
		test.rule.Times = 1
		r, client := open(t, nil, test.rule)
		_, err := client.Complete(t.Context(), verdictOn("Hi"))
		said, calls := fmt.Sprint(err), 1
		if test.want == "" {
			calls = 2
		}
		if !strings.Contains(said, cmp.Or(test.want, "<nil>")) || eval.IsStop(err) != test.stops ||
			r.Stats().Calls != calls ||
			strings.Contains(said, key) {
			t.Errorf("%s: got %v (stop: %v) after %d calls", name, err, eval.IsStop(err), r.Stats().Calls)
		}
	}
}

func conformParameters(t *testing.T, d dialect, open opener) {
	r, client := open(
		t,
		nil,
		fake.Rule{
			Param:  d.temperature,
			Status: 400,
			Body:   "{\"error\":{\"message\":\"`temperature` is deprecated for this model\"}}",
		},
		fake.Rule{Param: d.schema, Status: 400, Body: d.noSchema},
	)
	complete(t, client, verdictOn("Hi"))
	complete(t, client, verdictOn("Hi"))
	if r.Stats().Calls != 4 || len(r.session.Warnings()) != 2 {
		t.Errorf("%d calls gave %q", r.Stats().Calls, r.session.Warnings())
	}
	for _, temperature := range []any{0.5, nil} {
		r, client = open(t, map[string]any{"temperature": temperature})
		complete(t, client, verdictOn("Hi"))
		if r.Requests()[0].Get(d.temperature).Value() != temperature {
			t.Errorf("with the user's %v, sent %s", temperature, r.Requests()[0].Body)
		}
	}
}

func TestAddresses(t *testing.T) {
	for _, test := range [][3]string{
		{"anthropic:m", "", "/v1/messages"},
		{"anthropic:m", "/proxy/v1/messages", "/proxy/v1/messages"},
		{"gemini:models/m", "/", "/v1beta/models/m:generateContent"},
		{"ollama:m:1b", "/api/", "/api/chat"},
		{"azure:m", "/openai/v1/", "/openai/v1/chat/completions"},
		{"azure:m", "?api-version=2024-10-21", "/openai/deployments/m/chat/completions?api-version=2024-10-21"},
		{"azure:m", "/openai/deployments/old/chat/completions?api-version=2024-10-21", "/openai/deployments/m/chat/completions?api-version=2024-10-21"},
	} {
		r := setUp(t, call.Options{Env: everyKey()})
		complete(t, r.open(t, llm.Config{Model: test[0], BaseURL: strings.TrimSuffix(r.url, "/v1") + test[1]}), ask("Hi"))
		if sent := r.Requests()[0]; sent.URL != test[2] || strings.Contains(fmt.Sprint(sent.Header), key) {
			t.Errorf("%q: sent %+v", test, sent)
		}
	}
}

func TestWhatOneProviderNeeds(t *testing.T) {
	schema := json.RawMessage(`{"type":"object","properties":{"why":{},"verdict":{}}}`)
	for _, test := range []struct {
		model      string
		params     map[string]any
		path, want string
	}{
		{"anthropic:m", nil, "max_tokens", "8192"},
		{"anthropic:m", map[string]any{"output_config": map[string]any{"effort": "low"}}, "[output_config.effort,output_config.format.type]", `["low","json_schema"]`},
		{"gemini:m", nil, "generationConfig.responseJsonSchema.propertyOrdering", `["why","verdict"]`},
		{"gemini:m", map[string]any{"generation_config": map[string]any{"temperature": 1}, "safetySettings": []any{}}, "[generationConfig.temperature,safetySettings]", "[1,[]]"},
		{"ollama:m", map[string]any{"num_ctx": 9000, "think": false}, "[truncate,shift,stream,think,options.num_ctx]", "[false,false,false,false,9000]"},
	} {
		r := setUp(t, call.Options{})
		complete(
			t,
			r.open(t, llm.Config{Model: test.model, Params: test.params}),
			&llm.Request{Messages: eval.Ask("Hi"), Schema: schema, Steady: true},
		)
		if sent := r.Requests()[0]; sent.Get(test.path).Raw != test.want {
			t.Errorf("%s: sent %s", test.model, sent.Body)
		}
	}
}

func TestRepliesThatAreNoAnswer(t *testing.T) {
	for _, test := range [][2]string{
		{"anthropic:m", "schema_enforcement_failed"}, {"anthropic:m", "pause_turn"}, {"gemini:m", "MALFORMED_FUNCTION_CALL"}, {"gemini:m", "OTHER"}, {"ollama:m", "load"},
	} {
		model := setUp(t, call.Options{}, fake.Rule{Finish: test[1]}).open(t, llm.Config{Model: test[0]})
		_, err := model.Complete(t.Context(), ask("Hi"))
		wantError(t, err, test[1])
	}
	for model, rule := range map[string]fake.Rule{
		"gemini:m": {Body: `{"promptFeedback":{"blockReason":"PROHIBITED_CONTENT"}}`},
		"azure:m":  failing(400, `{"error":{"message":"Filtered.","param":"prompt","code":"content_filter"}}`),
	} {
		reply := complete(t, setUp(t, call.Options{}, rule).open(t, llm.Config{Model: model}), ask("Hi"))
		if reply.Finish != llm.Refused {
			t.Errorf("%s: got %+v", model, reply)
		}
	}
}

func TestGeminiSaysHowLongToWaitInTheBody(t *testing.T) {
	r := setUp(
		t,
		call.Options{},
		failing(
			429,
			`{"error":{"message":"Slow.","details":[{"violations":[{"quotaId":"PerMinute"}]},{"retryDelay":"3600s"}]}}`,
		),
	)
	_, err := r.open(t, llm.Config{Model: "gemini:m"}).Complete(t.Context(), ask("Hi"))
	wantError(t, err, "a wait of "+time.Hour.String())
}
