package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

const key = "sk-test-0123456789"

type rig struct {
	*fake.Server
	session *llm.Session
	url     string
}

// everyKey is an environment that has each provider's own key.
func everyKey() config.Env {
	return config.EnvOf(
		"OPENAI_API_KEY="+key,
		"AZURE_OPENAI_API_KEY="+key,
		"ANTHROPIC_API_KEY="+key,
		"GEMINI_API_KEY="+key,
		"OLLAMA_API_KEY="+key,
	)
}

func setUp(t testing.TB, options call.Options, rules ...fake.Rule) *rig {
	t.Helper()
	r := &rig{Server: fake.New(fake.Config{Keep: true, Rules: rules})}
	server := httptest.NewServer(r.Server)
	t.Cleanup(server.Close)
	r.url = server.URL + "/v1"
	if reflect.ValueOf(options.Env).IsZero() {
		options.Env = config.EnvOf("URL="+r.url, "KEY="+key+"\n")
	}
	var err error
	r.session, err = llm.NewSession(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.session.Close() })
	return r
}

func (r *rig) open(t testing.TB, cfg llm.Config) *llm.Client {
	t.Helper()
	cfg.Model, cfg.BaseURL = cmp.Or(cfg.Model, "openai:app"), cmp.Or(cfg.BaseURL, "${URL}")
	client, err := Open(r.session, cfg)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func ask(text string) *llm.Request { return &llm.Request{Messages: eval.Ask(text)} }

func verdictOn(text string) *llm.Request {
	return &llm.Request{
		System:   "Judge.",
		Messages: eval.Ask(text),
		Steady:   true,
		Schema:   json.RawMessage(`{"type":"object","additionalProperties":false}`),
	}
}

func complete(t testing.TB, m llm.Model, req *llm.Request) *llm.Reply {
	t.Helper()
	reply, err := m.Complete(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestRequest(t *testing.T) {
	r := setUp(t, call.Options{})
	client := r.open(
		t,
		llm.Config{
			Model:     "openai:q:4b",
			BaseURL:   "${URL}/?a=b",
			APIKeyEnv: "KEY",
			Params:    map[string]any{"seed": 7.0, "top_p": nil},
		},
	)
	complete(t, client, verdictOn("Hi"))
	const want = `{"model":"q:4b","messages":[{"role":"system","content":"Judge."},{"role":"user","content":"Hi"}],"temperature":0,` +
		`"response_format":{"type":"json_schema","json_schema":{"name":"reply","strict":true,"schema":{"type":"object","additionalProperties":false}}},"seed":7}`
	if got := r.Requests()[0]; got.Body != want || got.Key != key || got.URL != "/v1/chat/completions?a=b" {
		t.Errorf("sent %+v", got)
	}
}

func TestEnvironmentStaysAwayFromOtherHosts(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"} {
		t.Setenv(name, key)
	}
	r := setUp(t, call.Options{Env: everyKey()})
	complete(t, r.open(t, llm.Config{BaseURL: r.url}), ask("Hi"))
	if header := r.Requests()[0].Header; strings.Contains(fmt.Sprint(header), key) || header.Get("Authorization") != "" {
		t.Errorf("sent %v", header)
	}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	other := setUp(t, call.Options{})
	r := setUp(
		t,
		call.Options{},
		fake.Rule{Status: 307, Headers: map[string]string{"Location": other.url + "/chat/completions"}},
	)
	_, err := r.open(t, llm.Config{APIKeyEnv: "KEY"}).Complete(t.Context(), ask("Hi"))
	wantError(t, err, "redirects")
	if !eval.IsStop(err) || other.Stats().Calls != 0 {
		t.Errorf("got %v and %+v", err, other.Stats())
	}
}

func TestProblemsBeforeAnyCall(t *testing.T) {
	r := setUp(t, call.Options{})
	for want, cfg := range map[string]llm.Config{
		"no model is named":            {},
		"such as openai:gpt-4.1":       {Model: "gpt-4.1"},
		`did you mean "openai"?`:       {Model: "opnai:x"},
		"OPENAI_API_KEY is not set":    {Model: "openai:x"},
		"OTHER is not set":             {Model: "openai:x", BaseURL: "${URL}", APIKeyEnv: "OTHER"},
		"variable HOST is not set":     {Model: "openai:x", BaseURL: "http://${HOST}/v1"},
		"not an http or https":         {Model: "openai:x", BaseURL: "localhost:80?key=" + key},
		"not the name of a":            {Model: "openai:x", APIKeyEnv: key},
		`params sets "stream"`:         {Model: "openai:x", Params: map[string]any{"stream": true}},
		"add base_url: https":          {Model: "azure:x"},
		"write num_predict":            {Model: "ollama:x", Params: map[string]any{"max_tokens": 5}},
		"GEMINI_API_KEY is not set":    {Model: "gemini:x"},
		"ANTHROPIC_API_KEY is not set": {Model: "anthropic:x"},
		"needs input and output":       {Model: "openai:x", Price: &llm.Price{Input: new(1.0)}},
	} {
		_, err := Open(r.session, cfg)
		wantError(t, err, want)
		if !problem.Is(err) || strings.Contains(err.Error(), key) {
			t.Errorf("got %v", err)
		}
	}
}

func TestFailures(t *testing.T) {
	for name, test := range map[string]struct {
		rule  fake.Rule
		want  string // in the error; "" if the call succeeds
		stop  bool
		calls int
	}{
		"503":             {fake.Rule{Times: 2, Status: 503}, "", false, 3},
		"429":             {fake.Rule{Times: 1, Status: 429, Headers: map[string]string{"Retry-After-Ms": "20"}}, "", false, 2},
		"dropped":         {fake.Rule{Times: 1, Drop: true}, "", false, 2},
		"error in a 200":  {fake.Rule{Times: 1, Body: `{"error":"busy"}`}, "", false, 2},
		"broken JSON":     {fake.Rule{Times: 1, Body: `{"choices":[{"message":{"content":"a`}, "", false, 2},
		"no choices":      {fake.Rule{Times: 1, Body: `{"choices":[]}`}, "", false, 2},
		"bad key":         {fake.Rule{Status: 401}, "no key was sent", true, 1},
		"unknown model":   {fake.Rule{Status: 404}, "check the model's name", true, 1},
		"quota":           {fake.Rule{Status: 429, Body: `{"error":{"message":"No.","code":"insufficient_quota"}}`}, "quota is exhausted", true, 1},
		"quota in a 200":  {fake.Rule{Body: `{"error":{"message":"No.","code":402}}`}, "quota is exhausted", true, 1},
		"too long":        {fake.Rule{Status: 400, Body: `{"error":{"message":"Long.","code":"context_length_exceeded"}}`}, "HTTP 400 Bad Request: Long.", false, 1},
		"huge":            {fake.Rule{Body: strings.Repeat(" ", call.MaxReplySize+1)}, "limit of 16 MB", false, 1},
		"terminal escape": {fake.Rule{Status: 400, Body: "a\x1b[2J\nb"}, "a [2J b", false, 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := setUp(t, call.Options{}, test.rule)
			_, err := r.open(t, llm.Config{}).Complete(t.Context(), ask("Hi"))
			if test.want != "" {
				wantError(t, err, test.want)
			}
			if (err == nil) != (test.want == "") || eval.IsStop(err) != test.stop || r.Stats().Calls != test.calls {
				t.Errorf("got %v (stop: %v) after %d calls", err, eval.IsStop(err), r.Stats().Calls)
			}
		})
	}
}

func TestTimeoutCoversTheBody(t *testing.T) {
	r := setUp(t, call.Options{}, fake.Rule{Hang: true})
	_, err := r.open(t, llm.Config{Timeout: 50 * time.Millisecond}).Complete(t.Context(), ask("Hi"))
	wantError(t, err, "openai:app: timed out after 50ms (2 attempts)")
}

func TestReplies(t *testing.T) {
	price := &llm.Price{Input: new(2.0), Output: new(10.0), CachedInput: new(1.0)}
	for body, want := range map[string]string{
		`{"error":null,"choices":[{"message":{"content":"a"}}],"usage":{"prompt_tokens":1000,"completion_tokens":100,"prompt_tokens_details":{"cached_tokens":400}}}`: "done a {1 1000 400 100 0.0026 0}",
		`{"choices":[{"message":{"content":[{"type":"thinking","text":"x"},{"type":"text","text":"a"}]}}]}`:                                                           "done a {1 0 0 0 0 1}",
		`{"choices":[{"message":{"content":null},"finish_reason":"length"}]}`:                                                                                         "cut_off  {1 0 0 0 0 1}",
		`{"choices":[{"message":{"content":""}}],"usage":{"completion_tokens":100,"completion_tokens_details":{"reasoning_tokens":100}}}`:                             "cut_off  {1 0 0 100 0.001 0}",
		`{"choices":[{"message":{"refusal":"No."}}]}`:                                                                                                                 "refused No. {1 0 0 0 0 1}",
	} {
		reply := complete(t, setUp(t, call.Options{}, fake.Rule{Body: body}).open(t, llm.Config{Price: price}), ask("Hi"))
		if got := fmt.Sprintf("%s %s %v", reply.Finish, reply.Text, reply.Usage); got != want {
			t.Errorf("%s gives %s, want %s", body, got, want)
		}
	}
	if usage := complete(t, setUp(t, call.Options{}).open(t, llm.Config{}), ask("Hi")).Usage; usage.Unpriced != 1 {
		t.Errorf("with no price: %+v", usage)
	}
}

func TestRejectedParameters(t *testing.T) {
	r := setUp(
		t,
		call.Options{},
		fake.Rule{User: []string{"oven"}, Status: 400, Body: `{"error":{"message":"Bad input: the oven's temperature"}}`},
		fake.Rule{
			Param:  "temperature",
			Status: 400,
			Body:   `{"error":{"message":"Unsupported value.","param":"temperature"}}`,
		},
		fake.Rule{Param: "response_format", Status: 422, Body: `response_format is unknown`},
	)
	client := r.open(t, llm.Config{})
	_, err := client.Complete(t.Context(), verdictOn("oven"))
	wantError(t, err, "Bad input")
	if len(r.session.Warnings()) != 0 {
		t.Errorf("a complaint about one case gave %q", r.session.Warnings())
	}
	r.Reset()
	for range 3 {
		complete(t, client, verdictOn("Hi"))
	}
	const want = "structured output was dropped for openai:app, which rejects it|temperature was dropped for openai:app, which rejects it"
	if got := strings.Join(r.session.Warnings(), "|"); got != want || r.Stats().Calls != 5 {
		t.Errorf("got %q after %d calls", got, r.Stats().Calls)
	}
	_, err = r.open(t, llm.Config{Params: map[string]any{"temperature": 0.5}}).Complete(t.Context(), verdictOn("Hi"))
	wantError(t, err, "change or remove temperature under params")
	if !eval.IsStop(err) || r.Stats().Calls != 6 {
		t.Errorf("the user's own: %v after %d calls", err, r.Stats().Calls)
	}
}

func TestSecretsStayInside(t *testing.T) {
	const inQuery = "q-secret-98765"
	r := setUp(t, call.Options{},
		fake.Rule{Times: 1, Reply: new("$KEY $URL")},
		fake.Rule{Status: 401, Body: strings.Repeat("$KEY $URL ", 50)})
	cfg := llm.Config{Model: "openai:app", BaseURL: "${URL}?token=" + inQuery, APIKeyEnv: "KEY"}
	client := r.open(t, cfg)
	reply := complete(t, client, ask("Hi"))
	_, err := client.Complete(t.Context(), ask("Hi"))
	wantError(t, err, "check the key in KEY")
	if all := fmt.Sprint(reply, err, cfg.Info()); strings.Contains(all, key[:5]) || strings.Contains(all, inQuery[:5]) {
		t.Errorf("a secret is in %s", all)
	}
}

func TestOneLimiterForAnEndpoint(t *testing.T) {
	r := setUp(t, call.Options{}, fake.Rule{Delay: 2 * time.Millisecond})
	clients := []*llm.Client{
		r.open(t, llm.Config{Concurrency: 3}),
		r.open(t, llm.Config{Model: "openai:judge", BaseURL: "${URL}/"}),
	}
	var wg sync.WaitGroup
	for i := range 40 {
		wg.Go(func() {
			if _, err := clients[i%2].Complete(t.Context(), ask("Hi")); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if stats := r.Stats(); stats.Peak > 3 || stats.ByModel["judge"] != 20 || r.session.Slots() != 3 {
		t.Errorf("got %+v with %d slots", stats, r.session.Slots())
	}
	if clients[0].Identity() == clients[1].Identity() {
		t.Error("two models have one identity")
	}
	r = setUp(t, call.Options{Concurrency: 64})
	r.open(t, llm.Config{Concurrency: 3})
	if r.session.Slots() != 64 {
		t.Errorf("the flag gives %d slots", r.session.Slots())
	}
}

type countingPacer struct{ turns int }

func (p *countingPacer) Reserve(context.Context) (time.Duration, error) {
	p.turns++
	return 0, nil
}

func TestSessionsCanShareAPacer(t *testing.T) {
	pacers := map[string]*countingPacer{}
	options := call.Options{Pacer: func(name string, rpm int) call.Pacer {
		name = fmt.Sprint(name, rpm)
		pacers[name] = cmp.Or(pacers[name], new(countingPacer))
		return pacers[name]
	}}
	server := setUp(t, call.Options{})
	for range 2 {
		client := setUp(t, options).open(t, llm.Config{BaseURL: server.url, RPM: 1})
		complete(t, client, ask("Hi"))
		complete(t, client, ask("Hi"))
	}
	if all := slices.Collect(maps.Values(pacers)); len(all) != 1 || all[0].turns != 4 {
		t.Errorf("got %v", pacers)
	}
}
