package dialect

import (
	"errors"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
)

// expectations reads DeepEval's conditions in words.
func (r *Row) expectations(e *Value) error {
	v := e.Structured()
	for _, kind := range [][2]string{{"must", "Required: "}, {"must_not", "Forbidden: "}, {"mustNot", "Forbidden: "}} {
		for _, condition := range v.Get(kind[0]).Array() {
			r.take(e)
			r.expectBehavior(kind[1] + shape.Text(condition))
		}
	}
	return nil
}

// addDeepEvalSteps adds what a turn of DeepEval's lists beside its message, which the app did before it wrote that.
func addDeepEvalSteps(t *eval.Transcript, turn gjson.Result) error {
	calls, callsErr := shape.ToolCalls(turn.Get("tools_called"))
	documents, documentsErr := shape.Documents(turn.Get("retrieval_context"))
	if len(documents) > 0 {
		t.SetReported(eval.RetrievalStep, true)
		t.Add(eval.Step{Kind: eval.RetrievalStep, Documents: withSources(documents)})
	}
	for _, call := range calls {
		t.Add(eval.CallStep(call))
	}
	return errors.Join(callsErr, documentsErr)
}

// unjoinDocuments undoes how DeepEval saves lists in CSV and JSONL: joined by bars. A text with a
// space beside a bar, such as a Markdown table, stays whole.
func (r *Row) unjoinDocuments() {
	unjoin := func(e *Value, documents []eval.Document) []eval.Document {
		text := e.JSON.Str
		if len(documents) == 1 && e.TextOrList().Type == gjson.String && !strings.Contains(text, "| ") &&
			!strings.Contains(text, " |") {
			documents = []eval.Document{}
			for piece := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '|' }) {
				documents = append(documents, eval.Document{Text: piece})
			}
		}
		return withSources(documents)
	}
	if !r.NamesDocuments {
		r.Case.Context = unjoin(&r.Context, r.Case.Context)
	}
	if a := r.Answer; a != nil {
		a.SetDocuments(unjoin(&r.Documents, a.Documents))
	}
}

var sourceMarker = regexp.MustCompile(`(?s)^deepeval_source=(.*?),deepeval_context=(.*)$`)

func withSources(documents []eval.Document) []eval.Document {
	for i, d := range documents {
		if m := sourceMarker.FindStringSubmatch(d.Text); m != nil {
			documents[i] = eval.Document{ID: m[1], Text: m[2]}
		}
	}
	return documents
}
