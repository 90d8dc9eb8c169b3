package trace_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/internal/trace"
)

// Whatever is sent, each span can be stored, and a trace gives a question or a reason.
func FuzzDecode(f *testing.F) {
	for _, name := range []string{"genai.pb", "openinference.pb"} {
		body, err := os.ReadFile("../monitor/testdata/" + name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(body, false)
	}
	for _, attributes := range []string{
		`{"key":"openinference.span.kind","value":{"stringValue":"CHAIN"}},{"key":"input.value","value":{"stringValue":"Q"}},{"key":"output.value","value":{"stringValue":"A"}}`,
		`{"key":"gen_ai.operation.name","value":{"stringValue":"chat"}},{"key":"gen_ai.input.messages","value":{"stringValue":"[{\"role\":\"user\",\"parts\":[{\"type\":\"text\",\"content\":\"Q\"}]}]"}}`,
		`{"key":"gavel.scores","value":{"arrayValue":{"values":[{"doubleValue":"NaN"},{}]}}},{"key":"gavel.score","value":{"doubleValue":"Infinity"}},{"key":"gavel.none"}`,
		`{"key":"openinference.span.kind","value":{"stringValue":"RETRIEVER"}},{"key":"retrieval.documents.0.document.content","value":{"stringValue":"D"}},{"key":"retrieval.documents.0.document.score","value":{"doubleValue":"NaN"}}`,
	} {
		f.Add(
			[]byte(
				`{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"5b8efff798038103d269b633813fc60c","spanId":"eee19b7ec3c1b174","endTimeUnixNano":"18446744073709551615","attributes":[`+attributes+`]}]}]}]}`,
			),
			true,
		)
	}
	f.Fuzz(func(t *testing.T, body []byte, asJSON bool) {
		spans, _ := trace.Decode(body, asJSON)
		traces := map[string][]*trace.Record{}
		for _, span := range spans {
			record := span.Read(trace.Exchange{Question: "input.value#a"})
			if _, err := json.Marshal(record); err != nil {
				t.Fatalf("a span cannot be stored: %v", err)
			}
			traces[span.Trace] = append(traces[span.Trace], record)
		}
		for _, records := range traces {
			if whole, err := trace.Assemble(records); err == nil && strings.TrimSpace(whole.Case.Question()) == "" {
				t.Fatalf("a trace with no question: %+v", whole)
			}
		}
	})
}
