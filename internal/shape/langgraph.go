package shape

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
)

// GraphValue returns the state within what LangGraph returns with version="v2", unless that is paused. Any other
// value is returned as it is.
func GraphValue(v gjson.Result) gjson.Result {
	if isGraphOutput(v) && len(interruptsOf(v)) == 0 {
		return v.Get("value")
	}
	return v
}

func isGraphOutput(v gjson.Result) bool {
	return v.IsObject() && v.Get("interrupts").IsArray() && v.Get("value").Exists() && len(v.Map()) == 2
}

func interruptsOf(v gjson.Result) []gjson.Result {
	if isGraphOutput(v) {
		return v.Get("interrupts").Array()
	}
	return v.Get("__interrupt__").Array()
}

// interruptPauses reads the value of an interrupt: a request of the human-in-the-loop middleware, or the app's own.
func interruptPauses(value gjson.Result) (pauses []pause) {
	requests := first(value, "action_requests", "actionRequests").Array()
	if value.Get("type").Str == "tool_approval" {
		requests = value.Array()
	}
	for _, request := range requests {
		call, _ := toolCall(request) // one that names no tool is a pause all the same
		pauses = append(pauses, pause{call: call, prompt: request.Get("description").Str})
	}
	if pauses != nil {
		return pauses
	}
	call, err := toolCall(first(value, "tool_call", "action_request", "@this"))
	if err != nil || !value.IsObject() {
		call = eval.ToolCall{Name: value.Get("action").Str}
	}
	if value.IsObject() {
		call.Arguments = cmp.Or(call.Arguments, value.Raw)
	}
	shows := cmp.Or(first(value, "question", "message", "prompt", "description", "text").Str, Text(value))
	return []pause{{call: call, prompt: shows, isCustom: true}}
}

// isLangChains reports whether a message is in LangChain's form.
func isLangChains(message gjson.Result) bool {
	return message.Get("lc").Exists() || !message.Get("role").Exists() && Role(message.Get("type").Str) != ""
}

// callsNotReached returns a pause for each call of a graph's last message. A graph that stops by interrupt_before
// leaves no other sign in its state.
func (r *agentRun) callsNotReached() (pauses []pause) {
	if len(r.messages) == 0 || r.output.Type != gjson.Null {
		return nil
	}
	last := r.messages[len(r.messages)-1]
	for _, call := range last.ToolCalls {
		isInvalid := call.Arguments != "" && !IsJSON(call.Arguments) // a graph ends at such a call
		if call.Output() == "" && !isInvalid && !last.hosted {
			pauses = append(pauses, pause{call: call, isCustom: true})
		}
	}
	return pauses
}

// A graphChunk is what LangGraph streams, less the wrapping that depends on its options.
type graphChunk struct {
	data gjson.Result
	// mode is "" unless the chunk names it.
	mode string
	// namespace is that of the outermost subgraph that the chunk comes from, if any.
	namespace  string
	interrupts []gjson.Result
	// isFromNode marks a piece of a message that a graph's node wrote.
	isFromNode bool
}

var streamModes = []string{"values", "updates", "messages", "custom", "debug", "tasks", "checkpoints", "tools"}

func unwrapChunk(v gjson.Result) graphChunk {
	c := graphChunk{data: v}
	if v.IsObject() && v.Get("ns").IsArray() && slices.Contains(streamModes, v.Get("type").Str) { // version="v2"
		c = graphChunk{
			data: v.Get("data"), mode: v.Get("type").Str, namespace: v.Get("ns.0").Str,
			interrupts: v.Get("interrupts").Array(),
		}
	} else if v.IsArray() {
		parts := v.Array()
		if len(parts) > 1 && parts[0].IsArray() && parts[len(parts)-1].Type == gjson.JSON {
			c.namespace, parts = parts[0].Get("0").Str, parts[1:]
		}
		if len(parts) == 2 && slices.Contains(streamModes, parts[0].Str) {
			c.mode, parts = parts[0].Str, parts[1:]
		}
		if len(parts) == 1 && len(v.Array()) > 1 {
			c.data = parts[0]
		}
	}
	if c.data.IsArray() && IsMessage(c.data.Get("0")) { // a message comes paired with its origin
		c.data, c.isFromNode = c.data.Get("0"), c.data.Get("1.langgraph_node").Exists()
	}
	c.interrupts = append(c.interrupts, c.data.Get("__interrupt__").Array()...)
	return c
}

// A graphStream gathers the states, updates and interrupts that LangGraph streams.
type graphStream struct {
	// state is the last that the outermost graph had.
	state gjson.Result
	// lists are the messages of each state or update.
	lists       []graphChunk
	hasSubgraph bool
	interrupts  []gjson.Result
	// hasNodes is set once a piece of a message has named its node.
	hasNodes bool
	// hasStopped is set by an interrupt with no value, as interrupt_before and interrupt_after give.
	hasStopped bool
}

// add takes a chunk, and reports whether it is one of a graph. It leaves pieces of messages to the caller.
func (g *graphStream) add(c graphChunk) (known bool) {
	if c.data.IsObject() && c.data.Get("__interrupt__").IsArray() && len(c.interrupts) == 0 {
		g.hasStopped = true
		if len(c.data.Map()) == 1 {
			return true
		}
	}
	for _, interrupt := range c.interrupts { // a subgraph's interrupt comes again from its parent
		if !slices.ContainsFunc(g.interrupts, func(other gjson.Result) bool { return other.Raw == interrupt.Raw }) {
			g.interrupts = append(g.interrupts, interrupt)
		}
	}
	if c.mode != "" && c.mode != "values" && c.mode != "updates" {
		return c.mode != "messages"
	}
	if !c.data.IsObject() {
		return false
	}
	note := func(messages gjson.Result) {
		g.lists = append(g.lists, graphChunk{data: messages, namespace: c.namespace})
		g.hasSubgraph = g.hasSubgraph || c.namespace != ""
	}
	if messages := c.data.Get("messages"); messages.IsArray() || c.mode == "values" {
		note(messages)
		if c.namespace == "" {
			g.state = c.data
		}
		return true
	}
	onlyNodes := c.data.Raw != "{}"
	for _, update := range c.data.ForEach {
		if messages := update.Get("messages"); messages.Exists() {
			note(messages)
			known = true
		}
		// A node may return nothing. Before the first message, other data may be a chunk of the app's own.
		onlyNodes = onlyNodes && (update.Type == gjson.Null || update.IsObject() && g.lists != nil)
	}
	return known || onlyNodes || c.mode != "" || len(c.interrupts) > 0
}

// run returns what the graph did, or nil if its chunks held no state and no update.
func (g *graphStream) run() (*agentRun, error) {
	if g.lists == nil {
		return nil, nil
	}
	if g.state.Exists() && !g.hasSubgraph {
		return messagesRun(g.state)
	}
	r := &agentRun{extras: g.state, output: outputOf(g.state), isGraph: true}
	for _, list := range g.lists {
		err := r.addMessages(list.data.Array(), func(e *agentMessage) {
			if strings.HasPrefix(list.namespace, "tools:") {
				e.parentCall = inOpenCall
			}
		})
		if err != nil {
			return nil, err
		}
	}
	// States, and the updates of subgraphs and middleware, repeat messages.
	seen := map[fingerprint]bool{}
	r.messages = slices.DeleteFunc(r.messages, func(e agentMessage) bool {
		key := e.fingerprint()
		repeated := seen[key] && (e.id != "" || e.ToolCallID != "")
		seen[key] = true
		return repeated
	})
	return r, nil
}

// pauses returns what the run that was streamed waits for.
func (g *graphStream) pauses(r *agentRun) (pauses []pause) {
	for _, interrupt := range g.interrupts {
		pauses = append(pauses, interruptPauses(interrupt.Get("value"))...)
	}
	if pauses == nil && g.hasStopped && r.callsNotReached() == nil {
		return []pause{{isCustom: true}}
	}
	return pauses
}
