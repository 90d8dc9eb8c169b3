package shape

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
)

// A pause is something that the app waits to have approved.
type pause struct {
	// call may lack its id, or even its name, until it is matched to a call that has no result.
	call eval.ToolCall
	// prompt is what the app tells the user while it waits.
	prompt string
	// isCustom marks a pause that the app raised itself, so no framework reports whether a refusal stopped the call.
	isCustom bool
}

// A pendingCall was issued before a pause, and is not yet made.
type pendingCall struct {
	eval.ToolCall
	agent    string
	isCustom bool
}

func pauseStep(call eval.ToolCall) eval.Step {
	return eval.Step{Kind: eval.PauseStep, Name: call.Name, Arguments: call.Arguments, CallID: call.ID}
}

// IsPaused reports whether a result says that the app waits for approval.
func IsPaused(v gjson.Result) bool {
	pauses, err := pausesOf(v)
	return err == nil && len(pauses) > 0
}

// pausesOf reads what a result waits for: the record's paused_on, LangGraph's interrupts, or Pydantic AI's
// deferred requests.
func pausesOf(v gjson.Result) (pauses []pause, err error) {
	waiting := v.Get("paused_on").Array()
	if output := v.Get("output"); output.Get("approvals").IsArray() && output.Get("calls").IsArray() {
		waiting = slices.Concat(waiting, output.Get("approvals").Array(), output.Get("calls").Array())
	}
	for _, item := range waiting {
		call, err := toolCall(item)
		if err != nil {
			return nil, err
		}
		pauses = append(pauses, pause{call: call})
	}
	for _, interrupt := range interruptsOf(v) {
		pauses = append(pauses, interruptPauses(interrupt.Get("value"))...)
	}
	return pauses, nil
}

// setPauses adds the record's paused_on to an answer. A call that is listed under the same id is not yet made.
func setPauses(a *eval.Answer, v gjson.Result) error {
	if !isSet(v) {
		return nil
	}
	calls, err := ToolCalls(v)
	if err != nil {
		return err
	}
	waits := func(made eval.ToolCall) bool {
		return made.ID != "" && slices.ContainsFunc(calls, func(call eval.ToolCall) bool { return call.ID == made.ID })
	}
	if slices.ContainsFunc(a.ToolCalls, waits) {
		a.SetToolCalls(slices.DeleteFunc(slices.Clone(a.ToolCalls), waits))
	}
	*a = *a.Edit(func(t *eval.Transcript) {
		for _, call := range calls {
			t.Add(pauseStep(call))
		}
	})
	return nil
}

// takePendingCalls takes the calls that have no result out of a paused run, and matches each pause to its call.
func (r *agentRun) takePendingCalls() []pendingCall {
	if len(r.pauses) == 0 {
		return nil
	}
	held := r.takeOpenCalls()
	matched := make([]bool, len(held))
	var pauses, nameless []pause
	for _, p := range r.pauses {
		at := -1
		for i, h := range held {
			isSame := p.call.ID == h.ID && h.ID != "" || p.call.ID == "" && p.call.Name == h.Name
			if isSame && !matched[i] && (at < 0 || h.Arguments == p.call.Arguments) {
				at = i
			}
		}
		switch {
		case at >= 0:
			matched[at], held[at].isCustom, p.call = true, p.isCustom, held[at].ToolCall
		case p.isCustom && len(held) > 0:
			nameless = append(nameless, p)
			continue
		}
		p.call.Name = cmp.Or(p.call.Name, "interrupt")
		pauses = append(pauses, p)
	}
	// An interrupt that names no call is raised in one of those that have no result, or stands before them all.
	others := 0
	for i := range held {
		if len(nameless) > 0 && !matched[i] {
			held[i].isCustom = true
			pauses = append(pauses, pause{call: held[i].ToolCall, prompt: nameless[min(others, len(nameless)-1)].prompt})
			others++
		}
	}
	for _, p := range nameless[min(others, len(nameless)):] {
		p.call.Name = cmp.Or(p.call.Name, "interrupt")
		pauses = append(pauses, p)
	}
	// Where several are open, one may have run beside the one that stopped, and have lost its result.
	r.lacksCalls = r.lacksCalls || others > len(nameless)
	r.pauses = pauses
	return held
}

// takeOpenCalls removes the calls that have no result, and returns them.
func (r *agentRun) takeOpenCalls() (open []pendingCall) {
	results := map[string]int{}
	for i := range slices.Backward(r.messages) {
		e := &r.messages[i]
		if e.Role == eval.Tool {
			results[e.ToolCallID]++
		}
		var own []pendingCall
		e.ToolCalls = slices.DeleteFunc(e.ToolCalls, func(call eval.ToolCall) bool {
			if e.hosted || call.Output() != "" {
				return false
			}
			if results[call.ID] > 0 {
				results[call.ID]--
				return false
			}
			own = append(own, pendingCall{ToolCall: call, agent: e.Agent})
			return true
		})
		open = append(own, open...)
	}
	return open
}

// resume puts the calls that were pending before a pause at the start of the run, if this run has their results or is
// still paused.
func (r *agentRun) resume(held []pendingCall, turn Turn) {
	issuer := agentMessage{Message: eval.Message{Role: eval.Assistant}}
	for _, call := range held {
		isSame := func(other eval.ToolCall) bool { return other.ID == call.ID }
		at := slices.IndexFunc(r.messages, func(e agentMessage) bool {
			return e.Role == eval.Tool && e.ToolCallID == call.ID || slices.ContainsFunc(e.ToolCalls, isSame)
		})
		stillWaits := at < 0 && len(r.pauses) > 0 && turn.Question == ""
		if !stillWaits && (at < 0 || r.messages[at].Role != eval.Tool) {
			continue
		}
		issuer.ToolCalls, issuer.Agent = append(issuer.ToolCalls, call.ToolCall), call.agent
		if stillWaits || !turn.Refused || !call.isCustom || r.messages[at].cancelsCall {
			continue
		}
		r.messages[at].cancelsCall = true
		if !r.messages[at].IsError {
			r.lacksCalls, turn.Memory.UnclearTool = true, call.Name
		}
	}
	if issuer.ToolCalls != nil {
		r.messages = slices.Insert(r.messages, 0, issuer)
	}
}
