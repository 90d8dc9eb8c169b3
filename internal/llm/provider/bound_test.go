package provider

import (
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

func TestABoundOfOneToken(t *testing.T) {
	refusal := failing(400, `{"error":{"message":"Could not finish: max_tokens or model output limit was reached."}}`)
	oneWord := &llm.Request{Messages: eval.Ask("pass"), MaxTokens: 1}
	for _, test := range []struct {
		model        string
		refusals     int
		calls, bound int
		finish       llm.Finish
	}{
		{"openai:gpt-4.1", 0, 1, 1, llm.Done},
		{"openai:gpt-5.4-mini", 0, 1, 16, llm.Done},
		{"azure:my-deployment", 1, 2, 16, llm.Done},
		{"openai:gpt-5", 1, 1, 16, llm.CutOff}, // it reasons first, and its caller asks again with no bound
	} {
		var rules []fake.Rule
		if refusal.Times = test.refusals; test.refusals > 0 {
			rules = append(rules, refusal)
		}
		r := setUp(t, call.Options{}, rules...)
		reply := complete(t, r.open(t, llm.Config{Model: test.model}), oneWord)
		sent := r.Requests()
		if len(sent) != test.calls || int(sent[len(sent)-1].Get("max_tokens").Int()) != test.bound ||
			reply.Finish != test.finish {
			t.Errorf("%s: got %+v after %+v", test.model, reply, sent)
		}
	}
}
