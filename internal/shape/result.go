package shape

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
)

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
	case v.IsArray() && IsMessages(v) && (IsMessage(v.Get("0")) || isItem(v.Get("0"))):
		r := new(agentRun)
		return r, r.addMessages(v.Array(), nil)
	case IsMessage(v):
		return loneMessage(v)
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

// loneMessage reads one message. If it calls no tool it may be an agent's last, and says nothing of the calls before it.
func loneMessage(v gjson.Result) (*agentRun, error) {
	r := new(agentRun)
	err := r.addMessages(v.Array(), nil)
	hasCalls := slices.ContainsFunc(r.messages, func(m agentMessage) bool { return len(m.ToolCalls) > 0 })
	isClientsReply := v.Get("stop_reason").Exists()
	saysNone := v.Get("role").Exists() && v.Get("tool_calls").IsArray() // LangChain's have no role, and always a list
	r.lacksCalls = !hasCalls && !isClientsReply && !saysNone
	return r, err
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
	r := &agentRun{pauses: pauses, output: outputOf(v), extras: v, isGraph: isLangChains(v.Get("messages.0"))}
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
