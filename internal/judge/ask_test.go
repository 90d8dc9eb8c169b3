package judge

import (
	"context"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
)

func TestAnUnreadableReplyIsAskedForInOtherWordsAndReplays(t *testing.T) {
	var prompts []string
	cfg := Config{Func: func(_ context.Context, prompt string) (string, error) {
		prompts = append(prompts, prompt)
		if prompt == prompts[0] {
			return `{"explanation": "It says "yes".", "verdict": "pass"}`, nil
		}
		return `{"explanation": "It says yes.", "verdict": "pass"}`, nil
	}}
	recording := t.TempDir() + "/replies.jsonl"
	for _, options := range []call.Options{{Record: recording}, {Replay: recording}} {
		session, err := llm.NewSession(options)
		if err != nil {
			t.Fatal(err)
		}
		member, err := cfg.Open(session, "")
		if err != nil {
			t.Fatal(err)
		}
		q := &question{prompt: "Is it so?", verdicts: []string{"pass", "fail"}}
		v, err := panelist{Member: member}.call(t.Context(), q)
		if err != nil || v.verdict != string(eval.Pass) || session.Close() != nil {
			t.Errorf("with %+v: got %+v and %v", options, v, err)
		}
	}
	if len(prompts) != 2 || !strings.HasPrefix(prompts[1], prompts[0]) || !strings.HasSuffix(prompts[1], "pass, fail.") {
		t.Errorf("the prompts were %q", prompts)
	}
}
