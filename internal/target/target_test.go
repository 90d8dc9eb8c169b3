package target

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

func TestGoFunction(t *testing.T) {
	session, err := llm.NewSession(call.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	spec, err := Load(
		Config{Config: llm.Config{Timeout: time.Second}, Func: func(_ context.Context, c *eval.Case) (*eval.Answer, error) {
			switch c.Question() {
			case "panic":
				panic("no index")
			case "hang":
				<-t.Context().Done()
			}
			return &eval.Answer{Text: "<" + c.ExpectedBehavior + ">"}, nil
		}},
		"",
	)
	if err != nil {
		t.Fatal(err)
	}
	target, err := spec.Open(session, nil)
	if err != nil {
		t.Fatal(err)
	}
	for question, want := range map[string]string{"panic": "panicked: no index", "hang": "timed out after 1s", "fine": "<>"} {
		a, err := target.Answer(t.Context(), &eval.Case{Input: eval.Ask(question), ExpectedBehavior: "HIDDEN"}, 1)
		if err == nil && a.Text != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %+v, %v", question, a, err)
		}
	}
}

func TestModelReportsToolCalls(t *testing.T) {
	target, model := open(
		t,
		"tools:\n- {name: a, input_schema: {type: object, required: [id]}}\n- {type: function, function: {name: b}}",
		call.Options{},
		fake.Rule{Times: 1, ToolCalls: []fake.ToolCall{{Name: "a", Arguments: `{"id":1}`}}},
	)
	for _, want := range []string{`"name":"a","arguments":"{\"id\":1}"`, `"tool_calls":[]`} {
		if got := ask(t, target); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	req := model.Requests()[0]
	if req.Get("tools.#.function.name").Raw != `["a","b"]` ||
		req.Get("tools.0.function.parameters.required.0").Str != "id" {
		t.Errorf("sent %s", req.Body)
	}
}
