package monitor_test

import (
	"bytes"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

func TestRealAppsAreGradedOnWhatTheirUserSaw(t *testing.T) {
	modules := os.Getenv("GAVEL_NODE_MODULES")
	if modules == "" || exec.Command("python3", "-c", "import opentelemetry.instrumentation.langchain").Run() != nil {
		t.Skip("needs GAVEL_NODE_MODULES, and python3 with the packages in .ci/requirements.txt")
	}
	const answer = "It is on its way to you."
	models := httptest.NewServer(fake.New(fake.Config{Rules: []fake.Rule{
		{Model: "guard", Reply: new("SAFE")},
		{Result: new("shipped"), Reply: new(answer)},
		{ToolCalls: []fake.ToolCall{{Name: "find_order", Arguments: `{"order":17}`}}},
	}}))
	t.Cleanup(models.Close)
	for _, app := range []string{
		"openinference/chain", "openinference/graph", "openinference/client", "genai/client", "openllmetry/chain",
		"openllmetry/graph", "pydantic/agent", "vercel/generate", "vercel/stream",
	} {
		t.Run(app, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, "")
			server := httptest.NewServer(s.handler)
			defer server.Close()
			command := exec.Command("python3", "testdata/frameworks.py", app, models.URL+"/v1", server.URL+"/v1/traces")
			if style, ok := strings.CutPrefix(app, "vercel/"); ok {
				command = exec.Command("node", "testdata/vercel.cjs", style, models.URL+"/v1", server.URL+"/v1/traces")
				command.Env = append(os.Environ(), "NODE_PATH="+modules)
			}
			if out, err := command.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			if n := s.settle(1).Stages; n.Received != 1 || n.Graded != 1 {
				t.Fatalf("got %+v", n)
			}
			got := s.trials()[answer]
			if got == nil || len(got.Case.Input) != 1 || got.Case.Question() != "Where is order 17?" {
				t.Fatalf("graded %v, with %+v", s.trials(), got)
			}
			calls, context := got.Answer.ToolCalls, fmt.Sprint(eval.Context(got.Case, got.Answer))
			if len(calls) != 1 || calls[0].Name != "find_order" ||
				strings.Trim(calls[0].Result, `"`) != "Order 17 has shipped." ||
				!strings.Contains(context, "Orders ship daily.") ||
				strings.Contains(context, "safe") {
				t.Errorf("got the calls %+v in the context %s", calls, context)
			}
		})
	}
}

func TestStrandsAndOlderOpenLLMetryAreRead(t *testing.T) {
	python := os.Getenv("GAVEL_AGENTS_PYTHON")
	models := httptest.NewServer(fake.New(fake.Config{Rules: []fake.Rule{
		{Result: new("shipped"), Reply: new("It is on its way to you.")},
		{ToolCalls: []fake.ToolCall{{Name: "find_order", Arguments: `{"order":17}`}}},
	}}))
	t.Cleanup(models.Close)
	for _, app := range []string{"openllmetry-0.52.pb", "strands/default", "strands/latest"} {
		t.Run(app, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, "")
			server := httptest.NewServer(s.handler)
			defer server.Close()
			command := exec.Command(python, "testdata/emitters.py", app, models.URL+"/v1", server.URL+"/v1/traces")
			if strings.HasSuffix(app, ".pb") {
				s.post("application/x-protobuf", bytes.NewReader(must(os.ReadFile("testdata/"+app))))
			} else if python == "" {
				t.Skip("needs GAVEL_AGENTS_PYTHON, with the packages in .ci/requirements-agents.txt")
			} else if out, err := command.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			if n := s.settle(1).Stages; n.Received != 1 || n.Graded != 1 {
				t.Fatalf("got %+v", n)
			}
			for answer, got := range s.trials() {
				calls, context := got.Answer.ToolCalls, fmt.Sprint(eval.Context(got.Case, got.Answer))
				if strings.TrimSpace(answer) != "It is on its way to you." || got.Case.Question() != "Where is order 17?" ||
					len(calls) != 1 || calls[0].Result != "Order 17 has shipped." || !strings.Contains(calls[0].Arguments, "17") ||
					!strings.Contains(context, "Orders ship daily.") || got.Answer.Usage.Calls != 2 {
					t.Errorf("got %q for %v, with the calls %+v in the context %s", answer, got.Case.Input, calls, context)
				}
			}
		})
	}
}

func said(question, answer string, more ...string) []string {
	return append([]string{"openinference.span.kind", "LLM", "input.value", question, "output.value", answer}, more...)
}

// postTrace sends spans that follow each other, in the given minute.
func (s *site) postTrace(minute int, spans ...[]string) {
	var written []string
	for i, attributes := range spans {
		var pairs []string
		for at := 0; at < len(attributes); at += 2 {
			pairs = append(pairs, fmt.Sprintf(`{"key":%q,"value":{"stringValue":%q}}`, attributes[at], attributes[at+1]))
		}
		written = append(written, fmt.Sprintf(
			`{"traceId":"%032x","spanId":"%016x","startTimeUnixNano":"%d000000000","endTimeUnixNano":"%[3]d500000000","attributes":[%s]}`,
			minute+1,
			i+1,
			1772357400+60*minute+i,
			strings.Join(pairs, ","),
		))
	}
	s.post(
		"application/json",
		strings.NewReader(`{"resourceSpans":[{"scopeSpans":[{"spans":[`+strings.Join(written, ",")+`]}]}]}`),
	)
}

var found = []string{"openinference.span.kind", "RETRIEVER", "retrieval.documents.0.document.content", "We open at 9."}

func TestAnUnclearExchangeIsNeverGuessed(t *testing.T) {
	t.Parallel()
	s := newSite(t, "paths: {question: 'app.turn#asked', answer: 'app.turn#told'}")
	draft, review := said("When?", "At 9, I think."), said("Improve: At 9, I think.", "At 9 sharp.")
	s.postTrace(0, found, draft, review)
	s.postTrace(1, found, said("When?", "Yes."), said("Is this safe? Yes.", "It looks safe to me."))
	s.postTrace(2, found, said("When?", "__REDACTED__"))
	s.postTrace(3, found, draft, review, []string{"app.turn", `{"asked":"When?","told":"At 9 sharp."}`})
	s.postTrace(4, found, said("Rewrite: When?", "opening day of the shop"), said("When?", "Monday."))
	s.postTrace(5, found, said("Route: When?", "a question of hours"), said("When?", `{"opens": 9}`))
	s.postTrace(6, found, said("When?", ""), said("Is this safe?", "It is safe."))
	n, named := s.settle(7).Stages, s.trials()["At 9 sharp."]
	if n.Unusable != 6 || named == nil || named.Case.Question() != "When?" {
		t.Errorf("got %+v and %+v", n, named)
	}
}

func TestASessionsEarlierTurnsAreItsHistory(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.postTrace(0, found, said("Hello", "Good day.", "session.id", "a"))
	s.settle(1)
	s.postTrace(3, found, said("And Sundays?", "Never on Sundays.", "session.id", "a"))
	s.postTrace(2, found, said("Who?", "Not you.", "session.id", "b"))
	s.postTrace(1, found, said("When?", "At 9.", "session.id", "a"))
	s.settle(4)
	var got []string
	for _, m := range s.trials()["Never on Sundays."].Case.Input {
		got = append(got, m.Content)
	}
	if want := "Hello|Good day.|When?|At 9.|And Sundays?"; strings.Join(got, "|") != want {
		t.Errorf("got %q", got)
	}
}

func TestEachTurnHasItsOwnWholeHistory(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	turn := func(minute int, service string) {
		question, answer := fmt.Sprint("Q", minute), fmt.Sprint("A", minute, ".")
		s.postTrace(minute, found, said(question, answer, "session.id", "1", "service.name", service))
	}
	turn(1, "shop")
	turn(3, "shop")
	turn(4, "bank")
	s.settle(3)
	turn(2, "shop") // late
	turn(3, "shop") // twice
	turn(5, "shop")
	s.settle(6)
	trials := s.trials()
	for answer, want := range map[string]string{
		"A2.": "Q1 A1. Q2",
		"A3.": "Q1 A1. Q2 A2. Q3",
		"A4.": "Q4",
		"A5.": "Q1 A1. Q2 A2. Q3 A3. Q5",
	} {
		var got []string
		for _, m := range trials[answer].Case.Input {
			got = append(got, m.Content)
		}
		if strings.Join(got, " ") != want || trials[answer].Outcome != eval.Pass {
			t.Errorf("%s is %s after %q", answer, trials[answer].Outcome, got)
		}
	}
}
