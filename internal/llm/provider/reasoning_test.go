package provider

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

func opening() *llm.Request { return &llm.Request{Messages: eval.Ask("Hi"), Turn: 1} }

// after returns the second turn of a conversation.
func after(reply *llm.Reply) *llm.Request {
	return &llm.Request{Messages: slices.Concat(eval.Ask("Hi"), reply.Messages(), eval.Ask("More")), Turn: 2}
}

func TestReasoningGoesOnlyToItsModel(t *testing.T) {
	for _, provider := range []string{"anthropic", "ollama"} {
		r := setUp(t, call.Options{})
		reply := complete(t, r.open(t, llm.Config{Model: provider + ":a"}), opening())
		for i, model := range []string{provider + ":a", provider + ":b", "gemini:a", "openai:a", "openai-responses:a"} {
			complete(t, r.open(t, llm.Config{Model: model}), after(reply))
			if sent := r.Requests()[i+1].Body; strings.Contains(sent, "Perhaps") != (i == 0) {
				t.Errorf("after %s:a, %s was sent %s", provider, model, sent)
			}
		}
	}
}

func TestAVerdictKeepsNoReasoning(t *testing.T) {
	reply := complete(t, setUp(t, call.Options{}).open(t, llm.Config{Model: "anthropic:judge"}), verdictOn("Hi"))
	if reply.Reasoning != nil {
		t.Errorf("got %+v", reply)
	}
}

func TestReasoningHoldsNoKey(t *testing.T) {
	r := setUp(t, call.Options{}, fake.Rule{Body: `{"choices":[{"message":{"content":"Hi","reasoning_content":"$KEY"}}]}`})
	reply := complete(t, r.open(t, llm.Config{APIKeyEnv: "KEY"}), opening())
	if len(reply.Reasoning) != 1 || strings.Contains(string(reply.Reasoning[0].Item), key) {
		t.Errorf("got %s", reply.Reasoning)
	}
}

func TestRecordingAgainSendsTheNewSignature(t *testing.T) {
	path := filepath.Join(t.TempDir(), "replies.jsonl")
	for _, signature := range []string{"first", "second"} {
		r := setUp(t, call.Options{Record: path}, fake.Rule{
			Body: `{"content":[{"type":"thinking","signature":"` + signature + `"},{"type":"text","text":"Hi"}],` +
				`"stop_reason":"end_turn"}`,
		})
		client := r.open(t, llm.Config{Model: "anthropic:m"})
		complete(t, client, after(complete(t, client, opening())))
		if sent := r.Requests()[1]; sent.Get("messages.1.content.0.signature").Str != signature {
			t.Errorf("sent %s", sent.Body)
		}
		if err := r.session.Close(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestReasoningThatIsOnlyAnIDIsLeftOut(t *testing.T) {
	r := setUp(t, call.Options{}, fake.Rule{Body: `{"status":"completed","output":[
		{"type":"reasoning","id":"rs_1","summary":[]},
		{"type":"message","id":"msg_1","role":"assistant","phase":"final_answer","content":[{"text":"Hello"}]}]}`})
	client := r.open(t, llm.Config{Model: "openai-responses:m"})
	complete(t, client, after(complete(t, client, opening())))
	const want = `{"type":"message","role":"assistant","phase":"final_answer","content":"Hello"}`
	if sent := r.Requests()[1]; sent.Get("input.1").Raw != want || sent.Get("input.#").Int() != 3 {
		t.Errorf("sent %s", sent.Body)
	}
}

func TestAServerThatWantsReasoningTakesACasesHistory(t *testing.T) {
	r := setUp(t, call.Options{}, fake.Rule{Param: "messages.1.reasoning_content", Echo: true},
		failing(400, `{"error":{"message":"The reasoning_content in the thinking mode must be passed back to the API."}}`))
	client := r.open(t, llm.Config{Model: "openai:deepseek"})
	complete(t, client, after(&llm.Reply{Text: "Hello"}))
	complete(t, client, after(&llm.Reply{Text: "Hello"}))
	if calls := r.Stats().Calls; calls != 3 {
		t.Errorf("two replies took %d calls", calls)
	}
	_, err := client.Complete(t.Context(), ask("Hi"))
	wantError(t, err, "reasoning_content")
}

func TestAModelIsToldThatAToolFailed(t *testing.T) {
	for model, path := range map[string]string{
		"anthropic:m":        "messages.2.content.#(is_error==true).content",
		"gemini:m":           "contents.2.parts.0.functionResponse.response.error",
		"ollama:m":           "messages.2.content",
		"openai:m":           "messages.2.content",
		"openai-responses:m": "input.2.output",
	} {
		r := setUp(t, call.Options{})
		complete(t, r.open(t, llm.Config{Model: model}), &llm.Request{Messages: []eval.Message{
			{Role: eval.User, Content: "Hi"},
			{Role: eval.Assistant, ToolCalls: []eval.ToolCall{{Name: "refund"}}},
			{Role: eval.Tool, Content: "too late", IsError: true},
		}})
		if sent := r.Requests()[0]; sent.Get(path).Str != "Error: too late" {
			t.Errorf("%s: sent %s", model, sent.Body)
		}
	}
}
