package shape

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
)

// A stepBuilder turns the messages of one turn into steps.
type stepBuilder struct {
	*eval.Transcript
	// issuers maps a reply's id, or a sub-agent's parent call, to the message that further tool calls belong to. A
	// sub-agent's entry is removed when a result comes.
	issuers map[string]int
	// agent is the one that has the conversation.
	agent      string
	lacksCalls bool
}

func (b *stepBuilder) add(e agentMessage) error {
	switch {
	case e.Role == eval.Tool:
		delete(b.issuers, "within "+e.parentCall)
		return b.addResult(e)
	case e.Role == eval.Assistant && (e.Content != "" || len(e.ToolCalls)+len(e.Attachments) > 0):
		b.addMessage(e)
	}
	return nil
}

func (b *stepBuilder) addMessage(e agentMessage) {
	if e.parentCall == "" && e.Agent != "" {
		if b.agent != "" && b.agent != e.Agent {
			b.Add(eval.Step{Kind: eval.HandoffStep, Agent: b.agent, Name: e.Agent})
			clear(b.issuers)
		}
		b.agent = e.Agent
	}
	// Some APIs make an item of each call. Calls with no result between them were issued together.
	issuer := cmp.Or(b.issuers["batch "+e.replyID], b.issuers["within "+e.parentCall])
	if issuer == 0 || e.Content != "" || e.Attachments != nil {
		issuer = b.AddMessage(e.Message, b.callOf(e.parentCall))
		b.Step(issuer).Model, b.Step(issuer).Usage = e.model, e.usage
	} else {
		for _, call := range e.ToolCalls {
			step := eval.CallStep(call)
			step.Agent, step.Parent = e.Agent, issuer
			b.Add(step)
		}
	}
	b.issuers["within "+e.parentCall] = issuer
	if e.replyID != "" {
		b.issuers["batch "+e.replyID] = issuer
	}
}

// callOf returns the number of the call that a message is within, or 0.
func (b *stepBuilder) callOf(within string) (number int) {
	if within == "" {
		return 0
	}
	for n, s := range b.All(eval.ToolStep) {
		isOpen := s.Result == nil && s.Error == "" && b.Depth(n) == 0
		if s.CallID == within || within == inOpenCall && isOpen {
			number = n
		}
	}
	return number
}

// addResult gives a result to its call. A result that names its tool proves a call, even where that is not shown.
func (b *stepBuilder) addResult(e agentMessage) error {
	if b.AddResult(e.Message) {
		return nil
	}
	if e.toolName == "" {
		return fmt.Errorf("a tool's result (%.40q) answers no call before it", cmp.Or(e.ToolCallID, e.Content))
	}
	b.Add(eval.Step{Kind: eval.ToolStep, Name: e.toolName, CallID: e.ToolCallID, Parent: b.callOf(e.parentCall)})
	b.AddResult(e.Message)
	b.lacksCalls = true
	return nil
}

// addOutput makes a framework's final output the reply. The last message may be that output, or its unparsed form.
func (b *stepBuilder) addOutput(output string) {
	if last := len(b.Steps); last > 0 && b.Reply(1) == last {
		said := strings.TrimSpace(b.Step(last).Text())
		if said == strings.TrimSpace(output) || IsJSON(said) && IsJSON(output) {
			b.SetReply(1, output)
			return
		}
	}
	b.Add(eval.Step{Kind: eval.ReplyStep, Agent: b.agent, Parts: eval.TextParts(output)})
}

func (b *stepBuilder) addPauses(pauses []pause) {
	var shown []string
	for _, p := range pauses {
		if p.prompt != "" && !slices.Contains(shown, p.prompt) {
			shown = append(shown, p.prompt)
		}
	}
	if shown != nil {
		b.Add(eval.Step{Kind: eval.ReplyStep, Agent: b.agent, Parts: eval.TextParts(strings.Join(shown, "\n"))})
	}
	for _, p := range pauses {
		step := pauseStep(p.call)
		step.Agent = b.agent
		b.Add(step)
	}
}

// hidesSubAgent reports whether a call started a sub-agent, as those of Claude Code and Deep Agents do, of which
// no step is shown.
func (b *stepBuilder) hidesSubAgent() bool {
	for number, s := range b.All(eval.ToolStep) {
		isChild := func(other eval.Step) bool { return other.Parent == number }
		if gjson.Get(s.Arguments, "subagent_type").Exists() && !slices.ContainsFunc(b.Steps, isChild) {
			return true
		}
	}
	return false
}
