package export

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/shape"
)

// These tools leave the keys inside an input or an output to their users, who mostly choose among the following.
var (
	questionKeys = []string{
		"messages", "question", "input", "query", "prompt", "user_input", "user_message", "message", "instruction",
		"problem", "text",
	}
	answerKeys    = []string{"answer", "output", "response", "completion", "reply", "result"}
	referenceKeys = []string{"reference", "expected_output", "expected_answer", "expected", "ground_truth"}
	contextKeys   = []string{"context", "contexts"}
)

// QuestionColumn returns the column that most likely holds a dataset's question, or "".
func QuestionColumn(columns []string) string {
	for _, name := range append(slices.Clone(questionKeys), "sentence") {
		if slices.Contains(columns, name) {
			return name
		}
	}
	return ""
}

func newRecord(tool, id string) *Record {
	r := &Record{Tool: tool, IDs: []string{id}}
	r.set("id", textValue(id))
	return r
}

func (r *Record) set(name string, v gjson.Result) {
	if v.Type != gjson.Null {
		r.Fields = append(r.Fields, Field{name, v})
	}
}

// copy takes the values that have the same name in Gavel.
func (r *Record) copy(from row, names ...string) {
	for _, name := range names {
		r.set(name, from.get(name))
	}
}

// setInput finds the question in an input. One with several keys is also kept whole, for the app to read.
func (r *Record) setInput(name string, input gjson.Result) {
	if len(input.Map()) > 1 {
		r.set("metadata."+name, input)
	}
	if input.Get("kwargs").IsObject() && input.Get("args").IsArray() { // a traced function's arguments
		if input.Get("args.0").Exists() {
			input = input.Get("args.0")
		} else {
			input = input.Get("kwargs")
		}
	}
	if input.IsObject() {
		r.set("context", rowOf(input).get(contextKeys...))
	}
	question := pick(input, questionKeys)
	if question.IsArray() && question.Get("#").Int() == 1 && question.Get("0").IsArray() { // a batch of one chat
		question = question.Get("0")
	}
	r.Fields = append(r.Fields, Field{"question", question})
}

func (r *Record) setAnswer(output gjson.Result) {
	// A provider's reply has a key named output too, and is read whole.
	if inner := pick(output, answerKeys); inner.Type == gjson.String {
		output = inner
	}
	r.set("answer", output)
}

func (r *Record) setReference(expected gjson.Result) {
	expected = pick(expected, slices.Concat(referenceKeys, answerKeys, []string{"messages"}))
	if shape.IsMessages(expected) || shape.IsMessage(expected) {
		messages, err := shape.Messages(expected)
		if err == nil && len(messages) > 0 && messages[len(messages)-1].Content != "" {
			expected = textValue(messages[len(messages)-1].Content)
		}
	}
	if !expected.IsObject() || len(expected.Map()) > 0 {
		r.set("reference", expected)
	}
}

// pick returns the only value of an object, or the one under a usual key. Failing that, it returns all of v.
func pick(v gjson.Result, usual []string) gjson.Result {
	if !v.IsObject() || v.Get("role").Exists() {
		return v
	}
	values := rowOf(v)
	if len(values) == 1 {
		return pick(values[0].Value, usual)
	}
	if found := values.get(usual...); found.Type != gjson.Null {
		return pick(found, usual)
	}
	return v
}

// setTask reads what an annotator was shown, where the question stands beside the answer.
func (r *Record) setTask(shown row) {
	r.Fields = append(r.Fields, Field{"question", shown.get(questionKeys...)})
	r.set("answer", shown.get(answerKeys...))
	r.set("reference", shown.get(referenceKeys...))
	r.set("context", shown.get(contextKeys...))
	r.copy(shown, "answer_a", "answer_b", "bucket", "locale", "split")
}
