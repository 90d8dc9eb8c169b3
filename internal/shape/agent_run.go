package shape

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
)

// An agentMessage is a message, with what a framework says about it.
type agentMessage struct {
	eval.Message
	// id is the framework's own name for the message.
	id string
	// replyID is shared by the pieces of one model reply, if the framework sends them as separate messages.
	replyID string
	// parentCall is the id of the call that ran this sub-agent, or [inOpenCall].
	parentCall string
	// toolName is that of the call which a result answers.
	toolName string
	// cancelsCall marks a result which shows that no tool ran: the call was refused, or it only carried the final answer.
	cancelsCall bool
	// hosted marks calls that the provider has carried out, and whose results may never be shown.
	hosted bool
	usage  *eval.Usage
	model  string
	// cutOff is set if the message says that it is not whole.
	cutOff error
}

// inOpenCall stands for the latest call that has no result, where a framework does not name it.
const inOpenCall = "?"

// An agentRun is the common form that every framework's result is read into.
type agentRun struct {
	messages []agentMessage
	// output is the answer, where the framework gives that apart from its messages.
	output gjson.Result
	pauses []pause
	// documents is nil unless the framework reports what it retrieved.
	documents []eval.Document
	// usage is the total, which replaces that of the messages.
	usage *eval.Usage
	model string
	// lacksCalls says that there may have been more tool calls than the messages hold.
	lacksCalls bool
	// isGraph marks a run of LangGraph, which gives each call that it makes a result.
	isGraph bool
	// extras is the framework's result, which may hold documents, tool calls or a state beside the messages.
	extras gjson.Result
	// failure says why the run is not whole.
	failure error
}

// addMessages adds messages, and lets note say more about the messages of each.
func (r *agentRun) addMessages(items []gjson.Result, note func(*agentMessage)) error {
	for i, item := range items {
		entries, err := agentMessagesOf(item)
		if err != nil {
			return fmt.Errorf("message %d %w", i+1, err)
		}
		for _, e := range entries {
			if note != nil {
				note(&e)
			}
			r.messages = append(r.messages, e)
		}
	}
	return nil
}

// agentMessagesOf reads one message, with its author, usage and ending.
func agentMessagesOf(item gjson.Result) ([]agentMessage, error) {
	entries, err := readMessage(item)
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 { // it has only thought, but that has a cost and an ending too
		entries = []agentMessage{{Message: eval.Message{Role: eval.Assistant}}}
	}
	inner, _ := unwrap(item)
	for i := range entries {
		e := &entries[i]
		e.id = inner.Get("id").Str
		if e.Role == eval.Assistant && IsMessage(item) {
			e.Agent, e.Phase = inner.Get("name").Str, inner.Get("phase").Str
		}
		e.Agent = cmp.Or(inner.Get("agent").Str, e.Agent)
	}
	last := &entries[len(entries)-1]
	last.cutOff = CheckEnding(inner)
	last.model, last.usage, err = detailsOf(inner)
	return entries, err
}

// addDetails takes the total usage, the model and the ending that stand beside the messages.
func (r *agentRun) addDetails(v gjson.Result) (err error) {
	r.failure = cmp.Or(r.failure, CheckReplyEnding(v))
	r.model, r.usage, err = detailsOf(v)
	return err
}

// addReply adds a message of the app.
func (r *agentRun) addReply(m eval.Message) {
	m.Role = eval.Assistant
	r.messages = append(r.messages, agentMessage{Message: m})
}

// addResult adds what a tool gave back.
func (r *agentRun) addResult(callID, content string, isError bool) {
	m := eval.Message{Role: eval.Tool, ToolCallID: callID, Content: content, IsError: isError}
	r.messages = append(r.messages, agentMessage{Message: m})
}

// calls reports whether any message calls one of these tools.
func (r *agentRun) calls(names ...string) bool {
	named := func(call eval.ToolCall) bool { return slices.Contains(names, call.Name) }
	return slices.ContainsFunc(r.messages, func(e agentMessage) bool { return slices.ContainsFunc(e.ToolCalls, named) })
}

// callsWithOnly reports whether any call has this as its only argument. That is the one sign of an agent which
// Strands or ADK has wrapped as a tool, and whose own calls their results leave out.
func (r *agentRun) callsWithOnly(argument string) bool {
	matches := func(call eval.ToolCall) bool {
		arguments := gjson.Parse(call.Arguments).Map()
		return len(arguments) == 1 && arguments[argument].Type == gjson.String
	}
	return slices.ContainsFunc(r.messages, func(e agentMessage) bool { return slices.ContainsFunc(e.ToolCalls, matches) })
}

// answer returns what the run adds in this turn. If the run is not whole, an error stands beside the steps.
func (r *agentRun) answer(turn Turn) (*eval.Answer, error) {
	memory := cmp.Or(turn.Memory, new(Memory))
	if r.isGraph && len(r.pauses) == 0 && !turn.BrokeOff {
		r.pauses = r.callsNotReached()
	}
	repeated := r.keepNew(turn)
	r.resume(memory.pending, turn)
	r.dropCancelledCalls()
	memory.pending = r.takePendingCalls()
	if total := r.usage; total != nil {
		if repeated && memory.paused {
			r.usage = usageSince(memory.usage, total)
		}
		memory.usage = total
	}
	if !memory.paused {
		memory.question = turn.Question
	}
	memory.paused = len(r.pauses) > 0

	t, err := r.transcript()
	if err != nil {
		return nil, err
	}
	a := t.Answer()
	for _, e := range r.messages {
		addModelCall(a, e.model, e.usage)
	}
	a.Model, a.Usage = cmp.Or(r.model, a.Model), cmp.Or(r.usage, a.Usage)
	return a, cmp.Or(r.failure, r.lastCutOff(), addExtras(a, r.extras))
}

// lastCutOff returns an error if the app's last message is not whole. An agent may have recovered from an earlier one.
func (r *agentRun) lastCutOff() error {
	for _, e := range slices.Backward(r.messages) {
		if e.Role == eval.Assistant && e.parentCall == "" {
			return e.cutOff
		}
	}
	return nil
}

// dropCancelledCalls removes the calls that were never made, with the results that say so.
func (r *agentRun) dropCancelledCalls() {
	for i, result := range r.messages {
		if !result.cancelsCall {
			continue
		}
		isAnswered := func(call eval.ToolCall) bool { return call.ID == result.ToolCallID }
		for j := i - 1; j >= 0; j-- {
			if at := slices.IndexFunc(r.messages[j].ToolCalls, isAnswered); at >= 0 {
				r.messages[j].ToolCalls = slices.Delete(r.messages[j].ToolCalls, at, at+1)
				break
			}
		}
	}
	r.messages = slices.DeleteFunc(r.messages, func(e agentMessage) bool { return e.cancelsCall })
}

// transcript turns the run into steps.
func (r *agentRun) transcript() (*eval.Transcript, error) {
	b := stepBuilder{Transcript: eval.NewTranscript(), issuers: map[string]int{}, lacksCalls: r.lacksCalls}
	if r.documents != nil {
		b.SetReported(eval.RetrievalStep, true)
	}
	if len(r.documents) > 0 {
		b.Add(eval.Step{Kind: eval.RetrievalStep, Documents: r.documents})
	}
	for _, e := range r.messages {
		if err := b.add(e); err != nil {
			return nil, err
		}
	}
	if len(r.pauses) > 0 {
		b.addPauses(r.pauses)
	} else if r.output.Type != gjson.Null {
		b.addOutput(Text(r.output))
	}
	b.SetReported(eval.ToolStep, !b.lacksCalls && !b.hidesSubAgent())
	return b.Transcript, nil
}
