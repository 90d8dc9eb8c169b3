package check_test

import (
	"testing"

	"github.com/gavel-eval/gavel/eval"
)

func TestALimitCanNameAToolOrAnAgent(t *testing.T) {
	tokens := func(n int) *eval.Usage { return &eval.Usage{Calls: 1, Unpriced: 1, InputTokens: n} }
	steps := eval.NewTranscript(eval.ToolStep)
	issuer := steps.Add(eval.Step{Kind: eval.ReplyStep, Agent: "lead", LatencyMS: 100, Usage: tokens(10)})
	call := eval.Step{Kind: eval.ToolStep, Name: "ask", Agent: "lead", Parent: issuer, StartMS: 100, LatencyMS: 300}
	for range 2 { // they run at once
		within := steps.Add(call)
		steps.Add(
			eval.Step{Kind: eval.ReplyStep, Agent: "stock", Parent: within, StartMS: 150, LatencyMS: 200, Usage: tokens(40)},
		)
	}
	steps.Add(eval.Step{
		Kind: eval.ReplyStep, Agent: "lead", Parts: eval.TextParts("Done."), StartMS: 400, LatencyMS: 100, Usage: tokens(10),
	})
	b := builder(t, "label")
	for settings, want := range map[string]eval.Outcome{
		"{tool: ask, max_latency_ms: 300}":    eval.Pass,
		"{tool: ask, max_latency_ms: 299}":    eval.Fail,
		"{tool: ask, max_tokens: 40}":         eval.Pass,
		"{tool: ask, max_tokens: 39}":         eval.Fail,
		"{tool: ask, max_cost: 1}":            eval.Error,
		"{tool: other, max_latency_ms: 1}":    eval.Skipped,
		"{agent: stock, max_latency_ms: 200}": eval.Pass,
		"{agent: stock, max_tokens: 79}":      eval.Fail,
		"{agent: lead, max_latency_ms: 500}":  eval.Pass,
		"{agent: lead, max_latency_ms: 499}":  eval.Fail,
		"{agent: lead, max_tokens: 99}":       eval.Fail,
	} {
		g := must(build(b, settings))
		if got := must(g.Grade(t.Context(), new(eval.Case), steps.Answer())); got.Outcome != want {
			t.Errorf("%s: %s, want %s. %s", settings, got.Outcome, want, got.Explanation)
		}
		wantGrade(t, must(g.Grade(t.Context(), new(eval.Case), &eval.Answer{Text: "Done."})), eval.Error, "does not report")
	}
	for _, settings := range []string{"{tool: ask, contains: x}", "{tool: ask, agent: lead, max_tokens: 1}"} {
		if _, err := build(b, settings); err == nil {
			t.Errorf("%s is accepted", settings)
		}
	}
}
