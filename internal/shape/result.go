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

// Result is [Turn.Result] for a single question.
func Result(v gjson.Result, question string) (*eval.Answer, error) {
	return Turn{Question: question}.Result(v)
}

// Result reads what a provider's client, a framework or a chain returned. It returns nil for any other value.
// Only what is new in this turn is the answer. If that is not whole, its steps stand beside the error.
func (turn Turn) Result(v gjson.Result) (*eval.Answer, error) {
	v = GraphValue(v)
	if strings.HasPrefix(v.Str, "{") && IsJSON(v.Str) {
		return printedEnvelope(gjson.Parse(v.Str), turn.Question)
	}
	if v.Type != gjson.JSON {
		return nil, nil
	}
	r, err := runOf(v)
	switch {
	case err != nil:
		return nil, err
	case r != nil:
		return r.answer(turn)
	case v.IsObject():
		return turn.envelope(v)
	}
	return nil, nil
}

// runOf reads a result of a known shape. It returns nil for any other value.
func runOf(v gjson.Result) (*agentRun, error) {
	if read := frameworkReader(v); read != nil {
		return read(v)
	}
	switch {
	case v.IsArray() && IsMessages(v) && (IsMessage(v.Get("0")) || isItem(v.Get("0"))), IsMessage(v):
		r := &agentRun{lacksCalls: v.Get("tracking_id").Exists()} // as the last message of a Strands agent has
		return r, r.addMessages(v.Array(), nil)
	case !v.IsObject():
		return nil, nil
	case v.Get("choices.0.message").IsObject():
		return completion(v, v.Get("choices.0.message"))
	case v.Get("candidates").IsArray() && first(v, "candidates.0.content", "candidates.0.finishReason").Exists():
		return completion(v, v.Get("candidates.0.content"))
	case v.Get("object").Str == "response" && v.Get("output").IsArray():
		return completion(v, v.Get("output"))
	case IsMessage(v.Get("message")):
		return completion(v, v.Get("message"))
	case holdsMessages(v), len(interruptsOf(v)) > 0:
		return messagesRun(v)
	}
	return nil, nil
}

func holdsMessages(v gjson.Result) bool {
	messages := v.Get("messages")
	return messages.IsArray() && (IsMessages(messages) || messages.Get("#").Int() == 0)
}

// completion reads one reply of a model, which holds the messages.
func completion(reply, messages gjson.Result) (*agentRun, error) {
	r := new(agentRun)
	return r, cmp.Or(r.addMessages(messages.Array(), nil), r.addDetails(reply))
}

// messagesRun reads a list of messages with what a framework puts beside it.
func messagesRun(v gjson.Result) (*agentRun, error) {
	pauses, err := pausesOf(v)
	if err != nil {
		return nil, fmt.Errorf("paused_on %w", err)
	}
	if isGraphOutput(v) {
		v = v.Get("value")
	}
	r := &agentRun{pauses: pauses, output: outputOf(v), extras: v}
	if holdsMessages(v) {
		err = r.addMessages(v.Get("messages").Array(), nil)
	}
	// Messages of which none is the app's are only its input, and say nothing of its calls.
	isApps := func(e agentMessage) bool { return e.Role == eval.Assistant || e.Role == eval.Tool }
	r.lacksCalls = v.Get("lacks_calls").Bool() || !slices.ContainsFunc(r.messages, isApps)
	return r, cmp.Or(err, r.addDetails(v))
}

// outputOf returns the answer that stands beside a list of messages, if there is one.
func outputOf(v gjson.Result) gjson.Result {
	output := first(v, "structured_response", "structuredResponse", "output")
	if output.Type != gjson.Null && output.Type != gjson.String { // false and 0 are answers too
		return output
	}
	if said := first(v, answerKeys...); isSet(said) {
		return said
	}
	return gjson.Result{}
}

func usageOf(v gjson.Result) gjson.Result {
	if v.Get("eval_count").Exists() { // Ollama's counts stand at the top
		return v
	}
	return first(v, "usage_metadata", "usage", "usageMetadata", "totalUsage", "raw.usage")
}

// detailsOf returns the model's name and the usage that a reply or a message carries.
func detailsOf(v gjson.Result) (model string, usage *eval.Usage, err error) {
	name := first(
		v, "model", "model_name", "modelVersion", "model_version", "response_metadata.model_name",
		"response_metadata.model",
	)
	usage, err = countedUsage(usageOf(v))
	return name.Str, usage, err
}

// countedUsage is [Usage], but nil where nothing was counted.
func countedUsage(counts gjson.Result) (*eval.Usage, error) {
	if !counts.IsObject() {
		return nil, nil
	}
	usage, err := Usage(counts)
	if err != nil {
		return nil, fmt.Errorf("usage: %w", err)
	}
	if usage.InputTokens+usage.OutputTokens == 0 && usage.Cost == 0 {
		return nil, nil
	}
	return usage, nil
}

// addDetails adds the usage and the model's name that a reply carries.
func addDetails(a *eval.Answer, v gjson.Result) error {
	model, usage, err := detailsOf(v)
	a.Model = cmp.Or(model, a.Model)
	if usage != nil {
		a.Usage = cmp.Or(a.Usage, new(eval.Usage))
		a.Usage.Add(usage)
	}
	return err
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
