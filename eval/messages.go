package eval

import (
	"cmp"
	"fmt"
	"slices"
)

// This file goes between a transcript and the messages that models and frameworks exchange.

// AddMessages adds to the last turn what the app did in these messages, and passes over the user's. Each
// result is given to its call. within is the call that ran them, if they are a sub-agent's, and else 0.
func (t *Transcript) AddMessages(messages []Message, within int) error {
	for _, m := range messages {
		switch m.Role {
		case Assistant:
			t.AddMessage(m, within)
		case Tool:
			if !t.AddResult(m) {
				return fmt.Errorf("a tool's result (%.40q) answers no call before it", cmp.Or(m.ToolCallID, m.Content))
			}
		}
	}
	return nil
}

// AddMessage adds a message of the app with the calls that it issues, and returns the message's number.
func (t *Transcript) AddMessage(m Message, within int) int {
	number := t.Add(Step{
		Kind: ReplyStep, Agent: m.Agent, Parent: within, Parts: m.Parts(), Phase: m.Phase, Reasoning: m.Reasoning,
	})
	for _, call := range m.ToolCalls {
		step := CallStep(call)
		step.Agent, step.Parent = m.Agent, number
		t.Add(step)
	}
	return number
}

// AddResult gives a tool's message to the call of the last turn that it answers: the latest open one with its
// id or, where either has no id, the earliest open one. It reports whether there was such a call.
func (t *Transcript) AddResult(m Message) bool {
	var answered *Step
	for _, s := range t.All(ToolStep) {
		switch {
		case s.Turn != len(t.Turns) || s.Result != nil || s.Error != "":
		case m.ToolCallID != "" && s.CallID == m.ToolCallID:
			answered = s
		case answered == nil && (m.ToolCallID == "" || s.CallID == ""):
			answered = s
		}
	}
	if answered != nil {
		answered.SetResult(m)
	}
	return answered != nil
}

// SetResult gives a call the result or the error that a tool's message holds.
func (s *Step) SetResult(m Message) {
	if m.IsError {
		s.Error = cmp.Or(m.Content, "the tool failed")
	} else {
		s.Result = []Part{{Type: TextPart, Text: m.Content}} // an empty result closes the call too
	}
	switch {
	case len(m.Attachments) == 0:
	case m.IsError: // such as a screenshot of what went wrong
		s.Result = PartsOf("", m.Attachments)
	default:
		s.Result = m.Parts()
	}
}

// Messages returns a turn as it stands in the history of later ones. It leaves out the steps of sub-agents.
func (t *Transcript) Messages(turn int) (messages []Message) {
	var results []Message
	issuer, calls := -1, 0
	begin := func(m Message, number int) {
		messages, results, issuer = slices.Concat(messages, results, []Message{m}), nil, number
	}
	first, end := t.turnBounds(turn)
	for number := first + 1; number <= end; number++ {
		switch s := t.Step(number); {
		case t.Depth(number) > 0:
		case s.Kind == UserStep && len(s.Parts) > 0:
			begin(Message{Role: User, Content: s.Text(), Attachments: s.Files(), Approve: s.Approve}, -1)
		case s.Kind == ReplyStep:
			said := Message{Role: Assistant, Content: s.Text(), Attachments: s.Files(), Phase: s.Phase, Reasoning: s.Reasoning}
			begin(said, number)
		case s.Kind == ToolStep:
			if s.Parent != issuer {
				begin(Message{Role: Assistant}, cmp.Or(s.Parent, -1))
			}
			calls++
			call := s.Call()
			id := cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", turn, calls))
			last := &messages[len(messages)-1]
			last.ToolCalls = append(last.ToolCalls, ToolCall{ID: id, Name: call.Name, Arguments: cmp.Or(call.Arguments, "{}")})
			results = append(results, Message{
				Role: Tool, Content: call.Output(), Attachments: call.Attachments, ToolCallID: id, IsError: call.Error != "",
			})
		}
	}
	messages = slices.DeleteFunc(append(messages, results...), func(m Message) bool {
		return m.Role == Assistant && m.Content == "" && m.ToolCalls == nil && m.Attachments == nil
	})
	if len(messages) == 1 && messages[0].Role == User { // the roles must alternate, also after silence
		messages = append(messages, Message{Role: Assistant})
	}
	return messages
}
