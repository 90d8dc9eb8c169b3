package provider

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

var everyModel = []string{
	"openai:app", "openai-responses:app", "azure:app", "anthropic:app", "gemini:app", "ollama:app",
	"bedrock:app", "bedrock:anthropic.claude", "bedrock:amazon.app", "vertex:app", "vertex:claude",
}

func forEveryModel(t *testing.T, rules []fake.Rule, test func(*testing.T, *rig, *llm.Client)) {
	for _, model := range everyModel {
		t.Run(model, func(t *testing.T) {
			t.Parallel()
			r := setUp(t, call.Options{}, rules...)
			test(t, r, r.open(t, llm.Config{Model: model, APIKeyEnv: "KEY", Headers: map[string]string{"X-Team": "${KEY}"}}))
		})
	}
}

func TestAnOutageIsWaitedOut(t *testing.T) {
	// These are more failures than three calls have tries.
	forEveryModel(t, []fake.Rule{{Times: 19, Status: 529}}, func(t *testing.T, _ *rig, client *llm.Client) {
		var calls sync.WaitGroup
		for i := range 3 {
			calls.Go(func() {
				if _, err := client.Complete(t.Context(), ask(fmt.Sprint(i))); err != nil {
					t.Error(err)
				}
			})
		}
		calls.Wait()
	})
}

func TestARejectionOfEveryCallStops(t *testing.T) {
	forEveryModel(t, []fake.Rule{{Status: 400}}, func(t *testing.T, r *rig, client *llm.Client) {
		for i := range 50 {
			if _, err := client.Complete(t.Context(), ask(fmt.Sprint(i))); eval.IsStop(err) {
				return
			}
		}
		t.Errorf("it made %d calls, and would go on", r.Stats().Calls)
	})
}

func TestHeadersAreSentAndKeptSecret(t *testing.T) {
	rules := []fake.Rule{{Status: 400, Body: `{"error":{"message":"Bad team ` + key + `"}}`}}
	forEveryModel(t, rules, func(t *testing.T, r *rig, client *llm.Client) {
		_, err := client.Complete(t.Context(), ask("Hi"))
		wantError(t, err, "Bad team")
		if strings.Contains(err.Error(), key) || r.Requests()[0].Header.Get("X-Team") != key {
			t.Errorf("got %v after sending %v", err, r.Requests()[0].Header)
		}
	})
}

func TestAnUnknownEndingIsNoAnswer(t *testing.T) {
	rules := []fake.Rule{{Reply: new("Half"), Finish: "content_filter: PROHIBITED_CONTENT"}}
	forEveryModel(t, rules, func(t *testing.T, _ *rig, client *llm.Client) {
		if reply, err := client.Complete(t.Context(), ask("Hi")); err == nil && reply.Finish == llm.Done {
			t.Errorf("got %+v", reply)
		}
	})
}

func TestAToolCallWithNoIDGetsOne(t *testing.T) {
	history := []eval.Message{
		{Role: eval.User, Content: "Where?"},
		{Role: eval.Assistant, ToolCalls: []eval.ToolCall{{Name: "track", Arguments: "{}"}}},
		{Role: eval.Tool, Content: "Here."},
	}
	for model, paths := range map[string][2]string{
		"openai:app":           {"messages.1.tool_calls.0.id", "messages.2.tool_call_id"},
		"openai-responses:app": {"input.1.call_id", "input.2.call_id"},
		"anthropic:app":        {"messages.1.content.0.id", "messages.2.content.0.tool_use_id"},
	} {
		r := setUp(t, call.Options{})
		complete(t, r.open(t, llm.Config{Model: model}), &llm.Request{Messages: history})
		if sent := r.Requests()[0]; sent.Get(paths[0]).Str == "" || sent.Get(paths[0]).Str != sent.Get(paths[1]).Str {
			t.Errorf("%s was sent %s", model, sent.Body)
		}
	}
}

func TestReasoningThatShowsOnlyInTheTotalIsCounted(t *testing.T) {
	r := setUp(t, call.Options{}, fake.Rule{Body: `{"choices":[{"message":{"content":"Hi"},"finish_reason":"stop"}],` +
		`"usage":{"prompt_tokens":10,"completion_tokens":2,"total_tokens":512}}`})
	if usage := complete(t, r.open(t, llm.Config{}), ask("Hi")).Usage; usage.OutputTokens != 502 {
		t.Errorf("got %+v", usage)
	}
}

func TestOpenRouter(t *testing.T) {
	const wrapped = `{"error":{"message":"Provider returned error","code":400,"metadata":{"raw":"{\"error\":{\"message\":\"Too rude.\"}}"}}}`
	for name, test := range map[string]struct {
		rule fake.Rule
		want string
	}{
		"the cause":   {fake.Rule{Status: 400, Body: wrapped}, "Too rude."},
		"no cause":    {fake.Rule{Status: 400, Body: `{"error":{"message":"Provider returned error"}}`}, "Provider returned error"},
		"a guardrail": {fake.Rule{Status: 403, Body: `{"error":{"message":"Request blocked by a guardrail"}}`}, "guardrail"},
		"our own parameter": {fake.Rule{
			Param: "temperature", Status: 404,
			Body: `{"error":{"message":"No endpoints found that can handle the requested parameters."}}`,
		}, ""},
	} {
		r := setUp(t, call.Options{}, test.rule)
		client := r.open(t, llm.Config{Params: map[string]any{"provider": map[string]any{"require_parameters": true}}})
		_, err := client.Complete(t.Context(), verdictOn("Hi"))
		if eval.IsStop(err) || !strings.Contains(fmt.Sprint(err), cmp.Or(test.want, "<nil>")) ||
			strings.Contains(fmt.Sprint(err), "params") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
