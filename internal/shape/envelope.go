package shape

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// ErrEchoed is the error for a reply that repeats the question, and has no field that is clearly the answer.
var ErrEchoed = errors.New("it repeats the question")

var (
	questionKeys = []string{"question", "input", "query", "prompt", "message", "user_input", "user_message", "request"}
	answerKeys   = []string{
		"answer", "output", "result", "response", "reply", "text", "completion", "generation", "output_text", "content",
	}
	documentKeys = []string{
		"documents", "retrieved_documents", "source_documents", "sourceDocuments", "context", "sources",
	}
)

// envelope reads an object that holds both the question and the answer, as chains return. Grading the whole object
// would let a check match words of the question that the app never said.
func envelope(v gjson.Result, question string) (*eval.Answer, error) {
	if question == "" {
		return nil, nil
	}
	fields := normalFields(v)
	if !slices.ContainsFunc(questionKeys, func(key string) bool { return echoes(fields[normalKey(key)], question) }) {
		if inner := cmp.Or(fields["data"].Raw, fields["result"].Raw); strings.HasPrefix(inner, "{") {
			return envelope(gjson.Parse(inner), question)
		}
		return nil, nil
	}
	maps.DeleteFunc(fields, func(key string, _ gjson.Result) bool { return !isAnswerKey(key) })
	if len(fields) != 1 {
		return nil, ErrEchoed
	}
	said := slices.Collect(maps.Values(fields))[0]
	a, err := Result(said, "")
	if a == nil && err == nil {
		a = &eval.Answer{Text: Text(said)}
	}
	if err != nil {
		return a, err
	}
	return a, cmp.Or(addDetails(a, v), addExtras(a, v))
}

// printedEnvelope reads an envelope that was turned into text. Any other text is the answer as it is.
func printedEnvelope(v gjson.Result, question string) (*eval.Answer, error) {
	a, err := envelope(v, question)
	if errors.Is(err, ErrEchoed) {
		return nil, nil
	}
	return a, err
}

// echoes reports whether a value holds the question, although the app may have tidied its case and spacing.
func echoes(v gjson.Result, question string) bool {
	const shortest = 9 // a shorter question may be within another text by chance
	if IsMessages(v) {
		return true
	}
	if v.IsObject() {
		return slices.ContainsFunc(v.Get("@values").Array(), func(inner gjson.Result) bool { return echoes(inner, question) })
	}
	if v.Type != gjson.String {
		return false
	}
	said, asked := strings.Join(text.Words(v.Str), " "), strings.Join(text.Words(question), " ")
	return v.Str == question || asked != "" && said == asked || len(asked) >= shortest && strings.Contains(said, asked)
}

// addExtras adds the documents, tool calls and state that stand beside an answer.
func addExtras(a *eval.Answer, v gjson.Result) error {
	for _, step := range first(v, "intermediate_steps", "intermediateSteps").Array() {
		call, err := toolCall(first(step, "0", "action"))
		if err != nil {
			return fmt.Errorf("a step %w", err)
		}
		call.Result = Text(first(step, "1", "observation"))
		a.SetToolCalls(append(a.ToolCalls, call))
	}
	for name, value := range map[string]gjson.Result{
		"documents": first(v, documentKeys...), "tool_calls": first(v, "tool_calls", "toolCalls"), "state": v.Get("state"),
	} {
		if err := SetField(a, name, value); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// ChainInput reads what a chain or a graph was given: a text, messages, or an object with one of those under a usual name.
// It returns nil for anything else.
func ChainInput(v gjson.Result) []eval.Message {
	if v.IsObject() && !IsMessage(v) {
		v = soleValue(v, append([]string{"messages"}, questionKeys...))
	}
	if v.Type != gjson.JSON && v.Str == "" {
		return nil
	}
	messages, err := Messages(v)
	if err != nil {
		return nil
	}
	return messages
}

// ChainOutput returns the text that an object has as its only value, or under the only usual name for an answer.
func ChainOutput(v gjson.Result) string { return soleValue(v, answerKeys).Str }

func soleValue(v gjson.Result, usual []string) (value gjson.Result) {
	fields := v.Map()
	if len(fields) > 1 {
		maps.DeleteFunc(fields, func(key string, _ gjson.Result) bool { return !slices.Contains(usual, key) })
	}
	if len(fields) != 1 {
		return value
	}
	return slices.Collect(maps.Values(fields))[0]
}
