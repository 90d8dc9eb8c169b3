package target

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/problem"
)

const appKey = "k3y-{question}-SECRET"

func loadApp(t *testing.T, settings string) (*Spec, error) {
	t.Helper()
	var cfg Config
	if err := config.Decode(settings, problem.Place{File: "gavel.yaml"}, &cfg); err != nil {
		t.Fatal(err)
	}
	return Load(cfg, t.TempDir())
}

// serve opens a target whose ${URL} is a server with this handler.
func serve(t *testing.T, settings string, handler http.HandlerFunc) (eval.Target, *llm.Session) {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	env := config.EnvOf("URL="+server.URL, "APP_KEY="+appKey)
	session, err := llm.NewSession(call.Options{Env: env})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	spec, err := loadApp(t, settings)
	if err != nil {
		t.Fatal(err)
	}
	target, err := spec.Open(session, nil)
	if err != nil {
		t.Fatal(err)
	}
	return target, session
}

// ask returns the answer as JSON without its latency, or the error.
func ask(t *testing.T, target eval.Target) string {
	t.Helper()
	a, err := target.Answer(t.Context(), &eval.Case{Input: eval.Ask("Q")}, 1)
	if err != nil {
		return err.Error()
	}
	if a.LatencyMS <= 0 {
		t.Error("the answer has no latency")
	}
	a.LatencyMS = 0
	return asJSON(a)
}

func TestValuesArriveVerbatimInEveryPlace(t *testing.T) {
	c := &eval.Case{
		ID:        "007",
		Metadata:  map[string]any{"user id": json.Number("12345678901234567890")},
		Reference: []string{"HIDDEN"},
		Input: []eval.Message{
			{Role: eval.User, Content: "Hi"},
			{Role: eval.Assistant, Content: "Hello"},
			{Role: eval.User, Content: hostile},
		},
	}
	for _, body := range []string{
		`{q: "{question}", wrapped: "<{question}>", past: {history}, user: "{metadata.user id}", key: "${APP_KEY}", n: [1]}`,
		`'{"q": {question}, "wrapped": "<{question}>", "past": "{history}", "user": {metadata.user id}, "key": "${APP_KEY}", "n": [1]}'`,
	} {
		target, session := serve(
			t,
			"http:\n url: ${URL}/ask/{question}?q={question}\n method: put\n headers: {x-case: '{case_id}', Authorization: 'Bearer ${APP_KEY}'}\n body: "+body,
			func(w http.ResponseWriter, r *http.Request) {
				data, _ := io.ReadAll(r.Body)
				sent := gjson.ParseBytes(data)
				for _, pair := range [][2]string{
					{r.Method, "PUT"}, {r.URL.Path, "/ask/" + hostile}, {r.URL.Query().Get("q"), hostile},
					{r.Header.Get("X-Case"), "007"}, {r.Header.Get("Authorization"), "Bearer " + appKey}, {r.Header.Get("Content-Type"), "application/json"},
					{sent.Get("q").Str, hostile}, {sent.Get("wrapped").Str, "<" + hostile + ">"}, {sent.Get("key").Str, appKey},
					{sent.Get("user").Raw, "12345678901234567890"}, {sent.Get("n").Raw, "[1]"},
					{sent.Get("past").Raw, `[{"role":"user","content":"Hi"},{"role":"assistant","content":"Hello"}]`},
				} {
					if pair[0] != pair[1] {
						t.Errorf("sent %q, want %q", pair[0], pair[1])
					}
				}
				_, _ = io.WriteString(w, hostile)
			},
		)
		if a, err := target.Answer(t.Context(), c, 1); err != nil || a.Text != hostile || len(session.Warnings()) > 0 {
			t.Errorf("got %+v, %v, %v", a, err, session.Warnings())
		}
	}
}

func TestACaseThatLacksAVariableIsRefused(t *testing.T) {
	spec, err := Load(Config{HTTP: &HTTP{URL: "http://127.0.0.1/{metadata.user}"}}, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	err = spec.Admit(&eval.Case{Input: eval.Ask("Q")})
	if !strings.Contains(fmt.Sprint(err), "the case has no such field") {
		t.Errorf("got %v", err)
	}
}

func TestOtherBodies(t *testing.T) {
	for settings, want := range map[string]string{
		"":                    `application/json {"history":[],"question":"a&b"}`,
		"body: '{question}?'": "text/plain; charset=utf-8 a&b?",
		"body: {q: '{question}'}, headers: {content-type: application/x-www-form-urlencoded}": "application/x-www-form-urlencoded q=a%26b",
	} {
		target, _ := serve(t, "http: {url: '${URL}', "+settings+"}", func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			_, _ = io.WriteString(w, r.Header.Get("Content-Type")+" "+string(body))
		})
		if a, err := target.Answer(t.Context(), &eval.Case{Input: eval.Ask("a&b")}, 1); err != nil || a.Text != want {
			t.Errorf("%s: got %+v, %v", settings, a, err)
		}
	}
}

func TestReplies(t *testing.T) {
	const (
		plain, isJSON, sse = "text/html", "application/json", "text/event-stream"
		chat               = "}\npaths: {answer: choices.0.delta.content, tool_calls: 'choices.0.delta.tool_calls?', usage: usage?"
	)
	for name, test := range map[string]struct{ settings, kind, body, want string }{
		"text":   {"", plain, "\uFEFF42", `{"text":"42","documents":null,"tool_calls":null}`},
		"string": {"", isJSON, `"a\nb"`, `{"text":"a\nb",`},
		"record": {"", isJSON, `{"answer":"a","documents":[{"id":7,"text":"d"}],"toolCalls":[],"trace":1}`, `{"text":"a","documents":[{"id":"7","text":"d"}],"tool_calls":[]}`},
		"paths": {"}\npaths: {answer: '$.out[0].say', documents: hits.#.doc, tool_calls: calls, state: db", isJSON,
			`{"out":[{"say":"a"}],"hits":[{"doc":"d"}],"calls":null,"db":{"n":1}}`, `{"text":"a","documents":[{"text":"d"}],"tool_calls":[],"state":{"n":1}}`},
		"whole":                  {"}\npaths: {answer: '@this'", isJSON, `{"label":"x"}`, `{"text":"{\"label\":\"x\"}"`},
		"whole text":             {"}\npaths: {answer: '@this'", plain, `Paris`, `{"text":"Paris"`},
		"priced":                 {"}\nmodel: any\nprice: {input: 2, output: 4", isJSON, `{"text":"a","usage":{"input_tokens":500000,"output_tokens":250000}}`, `"cost":2}`},
		"envelope":               {"", isJSON, `{"say":"a"}`, `add paths: {answer: PATH}`},
		"failure":                {"", isJSON, `{"error":"no index"}`, `reports a failure`},
		"no answer":              {"}\npaths: {answer: say", isJSON, `{"said":"a"}`, `no answer at say`},
		"null answer":            {"}\npaths: {answer: say", isJSON, `{"say":null}`, `{"text":"",`},
		"misspelt path":          {"}\npaths: {answer: say, tool_calls: cals", isJSON, `{"say":"a","calls":["refund"]}`, `no tool_calls at cals`},
		"misspelt optional path": {"}\npaths: {answer: say, tool_calls: 'cals?'", isJSON, `{"say":"a","calls":["refund"]}`, `has some at calls`},
		"wrong optional path":    {"}\npaths: {answer: say, tool_calls: 'tools?'", isJSON, `{"say":"a","debug":{"used":[{"name":"f","args":{}}]}}`, `has some at debug.used`},
		"optional path":          {"}\npaths: {answer: say, tool_calls: 'calls?', state: db", isJSON, `{"say":"a","tags":["x"],"db":{"calls":[1]}}`, `"tool_calls":[]`},
		"cut off":                {"", isJSON, `{"text":"a`, `not valid JSON`},
		"empty":                  {"", plain, ``, `{"text":"",`},
		"login page":             {"", plain, `<!DOCTYPE html><title>Sign in`, `a web page`},
		"other charset":          {"", plain, "caf\xe9", `not UTF-8`},
		"leak":                   {", headers: {X-Api-Key: '${APP_KEY}'}", plain, "It is " + appKey, `neither kept nor graded: It is [redacted]`},

		"events": {"", sse, ": ping\r\n\r\ndata: a\r\n\r\nevent: ping\ndata: x\n\ndata:  42\ndata: c\n\ndata: [DONE]\n\ndata: late\n\n", `{"text":"a 42\nc",`},
		"named events": {", until: end, events: {answer: token, documents: sources}}\npaths: {answer: t", sse,
			"event: sources\ndata: [\"d\"]\n\nevent: thought\ndata: {\"t\":\"x\"}\n\nevent: token\ndata: {\"t\":\"a\"}\n\nevent: end\n\n", `{"text":"a","documents":[{"text":"d"}]`},
		"chat text": {chat, sse, `data: {"choices":[{"delta":{"content":"a"}}]}` + "\n\n" + `data: {"choices":[{"delta":{"content":"b"},"finish_reason":"stop"}],"usage":{"prompt_tokens":3}}`,
			`{"text":"ab","documents":null,"tool_calls":[],"usage":{"calls":1,"input_tokens":3`},
		"chat tools": {chat, sse, `data: {"choices":[{"delta":{"content":null,"tool_calls":[{"index":0,"id":"c","function":{"name":"f","arguments":"{\"n\""}}]}}]}` + "\n\n" +
			`data: {"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":":1}"}},{"index":1,"id":"d","function":{"name":"g"}}]},"finish_reason":"tool_calls"}]}` + "\n\n",
			`"tool_calls":[{"id":"c","name":"f","arguments":"{\"n\":1}"},{"id":"d","name":"g"}]`},
		"lines":            {"}\npaths: {answer: t", "application/x-ndjson", "{\"t\":\"a\"}\n{\"t\":\"b\"}\n", `{"text":"ab"`},
		"stream error":     {"", sse, "data: a\n\nevent: error\ndata: overloaded\n\n", "reports an error: overloaded"},
		"stream cut off":   {", until: '[DONE]'", sse, "data: a\n\n", "ended before [DONE]"},
		"event cut off":    {"}\npaths: {answer: t", sse, "data: {\"t\":\"a\"}\n\ndata: {\"t\":\"b", "may be cut off"},
		"stream of JSON":   {"", sse, "data: {\"t\":\"a\"}\n\n", "add paths"},
		"stream of no use": {"", sse, ": ping\n\n", `{"text":"",`},
	} {
		t.Run(name, func(t *testing.T) {
			target, _ := serve(t, "http: {url: '${URL}'"+test.settings+"}", func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", test.kind)
				_, _ = io.WriteString(w, test.body)
			})
			if got := ask(t, target); !strings.Contains(got, test.want) {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}

func TestOnlyOverloadIsTriedAgain(t *testing.T) {
	for status, want := range map[int]struct {
		calls int32
		text  string
		stop  bool
	}{
		503: {2, "", false}, 429: {2, "", false}, 500: {1, "HTTP 500 Internal Server Error: Bearer [redacted]", false},
		401: {1, "HTTP 401", true}, 302: {1, "not followed", true}, 200: {1, "timed out after 1s", false},
	} {
		var calls atomic.Int32
		target, _ := serve(
			t,
			"timeout: 1s\nhttp: {url: '${URL}', headers: {Authorization: 'Bearer written-in-the-file'}}",
			func(w http.ResponseWriter, r *http.Request) {
				if calls.Add(1) > 1 {
					_, _ = io.WriteString(w, "fine")
					return
				}
				_, _ = io.Copy(io.Discard, r.Body)
				w.WriteHeader(status)
				_, _ = io.WriteString(w, r.Header.Get("Authorization"))
				if status == http.StatusOK {
					w.(http.Flusher).Flush()
					<-r.Context().Done()
				}
			},
		)
		_, err := target.Answer(t.Context(), &eval.Case{Input: eval.Ask("Q")}, 1)
		if calls.Load() != want.calls || (err == nil) != (want.text == "") ||
			err != nil && !strings.Contains(err.Error(), want.text) ||
			eval.IsStop(err) != want.stop {
			t.Errorf("%d: %d calls, %v", status, calls.Load(), err)
		}
	}
}

func TestWarnings(t *testing.T) {
	target, session := serve(
		t,
		"http: {url: '${URL}', body: '{question}'}\npaths: {answer: t, tool_calls: cals?}",
		func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, `{"t":"a"}`)
		},
	)
	_, err := target.Answer(t.Context(), &eval.Case{Input: append(eval.Ask("a"), eval.Ask("b")...)}, 1)
	if err == nil || !strings.Contains(err.Error(), "only a part of the case's messages; put {messages}") {
		t.Errorf("a case whose history the app never sees gave %v", err)
	}
	instructed := append([]eval.Message{{Role: eval.System, Content: "Be brief."}}, eval.Ask("b")...)
	if _, err := target.Answer(t.Context(), &eval.Case{Input: instructed}, 1); err != nil {
		t.Fatal(err)
	}
	session.Close()
	got := strings.Join(session.Warnings(), "\n")
	if !strings.Contains(got, "tool_calls at cals") || !strings.Contains(got, "{messages}") {
		t.Errorf("warned: %s", got)
	}
}

func TestAppProblems(t *testing.T) {
	for settings, want := range map[string]string{
		"timeout: 1":           "names no app",
		"http: localhost:8000": "not an http or https address",
		"http: {url: 'http://a.test', method: GET}":               "no variable",
		"http: {url: 'http://a.test', method: PSOT}":              `did you mean "POST"`,
		"http: {url: 'http://a.test', body: {q: '{{question}}'}}": "single braces",
		"http: {url: 'http://a.test', body: {q: {qestion}}}":      `did you mean "question"`,
		"http: {url: 'http://a.test', body: {q: '{reference}'}}":  "unknown variable",
		"http: 'http://a.test{question}'":                         "lets a case choose the host",
		"http: http://a.test\npython: a:b":                        "takes no python",
		"python: a:b\nmax_steps: 2":                               "takes no prompt_function, tools or max_steps",
		"python: a:b\nbase_url: http://a.test":                    "api_key_env and headers are for a model",
		"python: a:b\nconcurrency: -1":                            "concurrency is -1",
		"command: [a]\nstdin: yaml":                               "write text or json",
		"model: openai:a\ntools: [{description: x}]":              "item 1 has no name",
		"model: openai:a\ntools: [{name: a, paramters: {}}]":      `did you mean "parameters"`,
		"model: openai:a\ntools: tools.json":                      "tools.json: cannot be read",
	} {
		if _, err := loadApp(t, settings); !problem.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", settings, err, want)
		}
	}
}
