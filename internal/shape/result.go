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

// Result reads what a provider's client, a framework or a chain returned for a question. It returns nil for
// any other value. Only what follows the question is the answer.
func Result(v gjson.Result, question string) (*eval.Answer, error) {
	switch {
	case v.IsArray() && IsMessages(v) && (IsMessage(v.Get("0")) || isItem(v.Get("0"))):
		return newMessages(v.Array(), question)
	case strings.HasPrefix(v.Str, "{") && IsJSON(v.Str):
		return printedEnvelope(gjson.Parse(v.Str), question)
	case !v.IsObject():
		return nil, nil
	case v.Get("choices.0.message").IsObject():
		return completion(v, v.Get("choices.0.message").Array())
	case v.Get("candidates").IsArray() && first(v, "candidates.0.content", "candidates.0.finishReason").Exists():
		return completion(v, v.Get("candidates.0.content").Array())
	case v.Get("object").Str == "response" && v.Get("output").IsArray():
		return completion(v, v.Get("output").Array())
	case IsMessage(v.Get("message")):
		return completion(v, v.Get("message").Array())
	case IsMessage(v):
		return newMessages([]gjson.Result{v}, question)
	case v.Get("messages").IsArray() && (IsMessages(v.Get("messages")) || v.Get("messages.#").Int() == 0):
		return agentRun(v, question)
	}
	return envelope(v, question)
}

// completion reads one reply of a model, which holds the messages.
func completion(reply gjson.Result, messages []gjson.Result) (*eval.Answer, error) {
	a, err := newMessages(messages, "")
	if err != nil {
		return nil, err
	}
	a.Usage = nil
	return a, cmp.Or(WholeEnding(reply), addDetails(a, reply))
}

// agentRun reads a list of messages with what a framework puts beside it.
func agentRun(run gjson.Result, question string) (*eval.Answer, error) {
	a, err := newMessages(run.Get("messages").Array(), question)
	if err != nil {
		return nil, err
	}
	if output := first(run, "structured_response", "structuredResponse", "output"); output.Type == gjson.JSON {
		a.SetText(output.Raw)
	} else if said := first(run, answerKeys...); isSet(said) {
		a.SetText(Text(said))
	}
	if usageOf(run).IsObject() { // it is the total
		a.Usage = nil
	}
	return a, cmp.Or(Ending(run), addDetails(a, run), addWorkings(a, run))
}

// newMessages reads the messages after the user's question. An agent may add user messages of its own, so
// the last one counts only if none is the question.
func newMessages(items []gjson.Result, question string) (*eval.Answer, error) {
	lists := make([][]eval.Message, len(items))
	lastUser, asked := -1, -1
	for i, item := range items {
		var err error
		lists[i], err = message(item)
		if err != nil {
			return nil, fmt.Errorf("message %d %w", i+1, err)
		}
		for _, m := range lists[i] {
			if m.Role == eval.User {
				lastUser = i
			}
			if m.Role == eval.User && m.Content == question {
				asked = i
			}
		}
	}
	if asked < 0 {
		asked = lastUser
	}
	a, err := Steps(slices.Concat(lists[asked+1:]...))
	if err != nil {
		return nil, err
	}
	for i, item := range items[asked+1:] {
		item, _ = unwrap(item)
		if err := addDetails(a, item); err != nil {
			return nil, err
		}
		if isLast := asked+1+i == len(items)-1; isLast {
			return a, Ending(item)
		}
	}
	return a, nil
}

func usageOf(v gjson.Result) gjson.Result {
	if v.Get("eval_count").Exists() { // Ollama's counts stand at the top
		return v
	}
	return first(v, "usage_metadata", "usage", "usageMetadata", "totalUsage")
}

// addDetails adds the usage and the model's name that a reply or a message carries.
func addDetails(a *eval.Answer, v gjson.Result) error {
	model := first(v, "model", "model_name", "modelVersion", "response_metadata.model_name", "response_metadata.model")
	a.Model = cmp.Or(model.Str, a.Model)
	counts := usageOf(v)
	if !counts.IsObject() {
		return nil
	}
	usage, err := Usage(counts)
	if err != nil {
		return fmt.Errorf("usage: %w", err)
	}
	if usage.InputTokens+usage.OutputTokens > 0 || usage.Cost > 0 {
		a.Usage = cmp.Or(a.Usage, new(eval.Usage))
		a.Usage.Add(usage)
	}
	return nil
}

var (
	questionKeys = []string{"question", "input", "query", "prompt", "message", "user_input", "user_message", "request"}
	answerKeys   = []string{
		"answer", "output", "result", "response", "reply", "text", "completion", "generation", "output_text", "content",
	}
	documentKeys = []string{
		"documents", "retrieved_documents", "source_documents", "sourceDocuments", "context", "sources",
	}
)

// envelope reads an object that holds the question beside the answer, as chains return it. If all of it were
// the answer, a check would find in the question what the app never said.
func envelope(v gjson.Result, question string) (*eval.Answer, error) {
	if question == "" {
		return nil, nil
	}
	fields := looseFields(v)
	if !slices.ContainsFunc(questionKeys, func(key string) bool { return echoes(fields[loosely(key)], question) }) {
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
		return nil, err
	}
	return a, cmp.Or(addDetails(a, v), addWorkings(a, v))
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

// addWorkings adds the documents, tool calls and state that stand beside an answer.
func addWorkings(a *eval.Answer, v gjson.Result) error {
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

// Asked reads what a chain or a graph was given: a text, messages, or an object with one of those under a usual name.
// It returns nil for anything else.
func Asked(v gjson.Result) []eval.Message {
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

// Answered returns the text that an object has as its only value, or under the only usual name for an answer.
func Answered(v gjson.Result) string { return soleValue(v, answerKeys).Str }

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
