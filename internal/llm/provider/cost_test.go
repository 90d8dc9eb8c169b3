package provider

import (
	"context"
	"errors"
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

// perToken makes a cost read as a count of output tokens.
var perToken = &llm.Price{Input: new(0.0), Output: new(1e6)}

func TestCostNeedsNoCall(t *testing.T) {
	usage := eval.Usage{Calls: 1000, InputTokens: 2e6, CachedTokens: 1e6, OutputTokens: 1e6}
	for _, test := range []struct {
		cfg   llm.Config
		want  float64
		known bool
	}{
		{llm.Config{Model: "openai:gpt-6-sol"}, 2 + 0.2 + 10, true},
		{llm.Config{Model: "openai:gpt-6-sol", Price: &llm.Price{Input: new(1.0), Output: new(1.0)}}, 3, true},
		{llm.Config{Model: "ollama:qwen3:4b"}, 0, true},
		{llm.Config{Model: "ollama:gpt-oss:120b-cloud"}, 0, false},
		{llm.Config{Model: "ollama:qwen3:4b", BaseURL: "${URL}"}, 0, false},
		{llm.Config{Model: "openai:other"}, 0, false},
	} {
		if got, known := test.cfg.Cost(usage); math.Abs(got-test.want) > 1e-9 || known != test.known {
			t.Errorf("%s costs %v (known: %v)", test.cfg.Model, got, known)
		}
	}
}

func TestPrefixIsWrittenOnceAndPricedAsCached(t *testing.T) {
	req := &llm.Request{System: strings.Repeat("Rule", 1000), Messages: eval.Ask("Case")}
	price := &llm.Price{Input: new(1e6), Output: new(0.0), CachedInput: new(1e5)}
	for _, model := range []string{"anthropic:m", "openai:gpt-5.6-luna", "azure:gpt-6-sol"} {
		r := setUp(t, call.Options{}, fake.Rule{Times: 1, Hang: true})
		client := r.open(t, llm.Config{Model: model, Price: price})
		stop := inFlight(t, r, client, req)
		if beside := complete(t, client, req); beside.Usage.Cost != 1001 {
			t.Errorf("%s, beside the write: %+v", model, beside)
		}
		stop()
		r.Reset()
		write, read := complete(t, client, req), complete(t, client, req)
		if write.Usage.Cost != 1251 || read.Usage.Cost != 101 || read.Usage.CachedTokens != 1000 {
			t.Errorf("%s: %+v, then %+v", model, write, read)
		}
	}
	for model, want := range map[string]string{"openai:gpt-5.4": "", "azure:gpt-35-turbo": "", "anthropic:m": "", "openai:gpt-6-sol": "explicit"} {
		r := setUp(t, call.Options{})
		complete(t, r.open(t, llm.Config{Model: model}), verdictOn("A short prefix"))
		sent := r.Requests()[0]
		if sent.Get("prompt_cache_options.mode").Str != want || strings.Contains(sent.Body, "cache_control") ||
			strings.Contains(sent.Body, "breakpoint") {
			t.Errorf("sent %s", sent.Body)
		}
	}
}

// inFlight starts a call that the server leaves hanging, and returns the function that abandons it.
func inFlight(t *testing.T, r *rig, client *llm.Client, req *llm.Request) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	wg.Go(func() { _, _ = client.Complete(ctx, req) })
	for r.Stats().Calls == 0 {
		time.Sleep(time.Millisecond)
	}
	return func() { cancel(); wg.Wait() }
}

func TestBudgetIsNeverPassed(t *testing.T) {
	for _, model := range everyModel {
		for _, limit := range []float64{0, 300, 5000, 30_000} {
			b := call.NewBudget("the cap", limit)
			r := setUp(
				t,
				call.Options{Budget: b},
				fake.Rule{Every: 3, Reply: new(strings.Repeat("long", 3000))},
				fake.Rule{Reply: new(strings.Repeat("some", 100))},
			)
			client := r.open(t, llm.Config{Model: model, APIKeyEnv: "KEY", Price: perToken})
			var wg sync.WaitGroup
			for range 8 {
				wg.Go(func() {
					reply, err := client.Complete(t.Context(), ask("Hi"))
					for err == nil && reply.Finish == llm.Done {
						reply, err = client.Complete(t.Context(), ask("Hi"))
					}
					if !errors.Is(err, call.ErrBudgetSpent) || !eval.IsStop(err) {
						t.Errorf("%s: got %+v and %v", model, reply, err)
					}
				})
			}
			wg.Wait()
			if spent := b.Spent(); spent > limit || spent < limit-256 {
				t.Errorf("%s spent %v of %v", model, spent, limit)
			}
		}
	}
}

func TestBudgetChangesNoReply(t *testing.T) {
	long := strings.Repeat("long", 10_000)
	b := call.NewBudget("the cap", 1e6)
	r := setUp(
		t,
		call.Options{Budget: b},
		fake.Rule{
			Param:  "max_tokens",
			Status: 400,
			Body:   `{"error":{"message":"Unsupported parameter. Use 'max_completion_tokens' instead."}}`,
		},
	)
	reply := complete(t, r.open(t, llm.Config{Price: perToken}), ask(long))
	if reply.Text != long || reply.Usage.Cost != 18_192 || b.Spent() != 18_192 {
		t.Errorf("got %d bytes for %+v", len(reply.Text), reply.Usage)
	}
	reply = complete(
		t,
		r.open(t, llm.Config{Price: perToken, Params: map[string]any{"max_completion_tokens": 5}}),
		ask(long),
	)
	if reply.Finish != llm.CutOff || reply.Usage.Cost != 5 {
		t.Errorf("with the user's own bound: %+v", reply)
	}
}

func TestBudgetCountsWhatItCannotSee(t *testing.T) {
	cfg := llm.Config{Price: perToken, Params: map[string]any{"max_tokens": 100}, Timeout: 50 * time.Millisecond}
	b := call.NewBudget("the cap", 150)
	r := setUp(t, call.Options{Budget: b}, fake.Rule{Hang: true})
	_, err := r.open(t, cfg).
		Complete(t.Context(), ask("Hi"))
	if !errors.Is(err, call.ErrBudgetSpent) || b.Spent() != 100 {
		t.Errorf("a time-out gave %v, and cost %v", err, b.Spent())
	}
	b = call.NewBudget("the cap", 150)
	r = setUp(t, call.Options{Budget: b}, fake.Rule{Body: `{"choices":[{"message":{"content":"a"}}]}`})
	cfg.Timeout = 0
	complete(t, r.open(t, cfg), ask("Hi"))
	if b.Spent() != 100 || len(r.session.Warnings()) != 1 {
		t.Errorf("a reply with no counts cost %v, with %q", b.Spent(), r.session.Warnings())
	}
}
