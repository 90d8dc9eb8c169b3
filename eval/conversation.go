package eval

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
)

// A UserTurn is one scripted message of the user, with what is expected of the reply to it.
type UserTurn struct {
	Text     string    `json:"text"`
	Expected *Expected `json:"expected,omitempty" digest:"-"`
	// Checks is a JSON list, like [Case.Checks].
	Checks json.RawMessage `json:"checks,omitempty" digest:"-"`
}

// A Simulation describes the user whom the suite's simulator plays.
type Simulation struct {
	Goal    string `json:"goal"`
	Persona string `json:"persona,omitempty"`
	// Facts are what the user knows, and tells when asked.
	Facts string `json:"facts,omitempty"`
	// MaxTurns is [DefaultMaxTurns] unless it is set.
	MaxTurns int `json:"max_turns,omitempty" digest:"-"`
}

// The default and the limit of a conversation's length, in turns.
const (
	DefaultMaxTurns = 10
	MostTurns       = 200
)

// IsConversation reports whether the case has the app reply to a scripted or a simulated user.
func (c *Case) IsConversation() bool { return len(c.UserTurns) > 0 || c.Simulate != nil }

// AsksTheSame reports whether two cases have the same input and the same user.
func (c *Case) AsksTheSame(other *Case) bool {
	sameText := func(a, b UserTurn) bool { return a.Text == b.Text }
	return slices.EqualFunc(c.Input, other.Input, func(a, b Message) bool { return reflect.DeepEqual(a, b) }) &&
		slices.EqualFunc(c.UserTurns, other.UserTurns, sameText) && reflect.DeepEqual(c.Simulate, other.Simulate)
}

// A Turn is one message of the user, and all that the app did in reply.
type Turn struct {
	User      string          `json:"user"`
	Text      string          `json:"text"`
	Documents []Document      `json:"documents"`
	ToolCalls []ToolCall      `json:"tool_calls"`
	State     json.RawMessage `json:"state,omitempty"`
	Thinking  string          `json:"thinking,omitempty" digest:"-"`
	Usage     *Usage          `json:"usage,omitempty"`
	LatencyMS float64         `json:"latency_ms,omitempty"`
}

// AddTurn adds a message of the user, and the app's reply, to a conversation.
func (a *Answer) AddTurn(user string, reply *Answer) {
	a.Turns = append(a.Turns, Turn{
		User: user, Text: reply.Text, Documents: reply.Documents, ToolCalls: reply.ToolCalls, State: reply.State,
		Thinking: reply.Thinking, Usage: reply.Usage, LatencyMS: reply.LatencyMS,
	})
	a.Text = reply.Text
	a.Documents = appendReported(a.Documents, reply.Documents)
	a.ToolCalls = appendReported(a.ToolCalls, reply.ToolCalls)
	a.Model = cmp.Or(reply.Model, a.Model)
	a.LatencyMS += reply.LatencyMS
	if reply.State != nil {
		a.State = reply.State
	}
	if reply.Usage != nil {
		a.Usage = cmp.Or(a.Usage, new(Usage))
		a.Usage.Add(reply.Usage)
	}
}

// appendReported keeps a list that reports none apart from one that is not reported.
func appendReported[T any](all, more []T) []T {
	if all == nil && more != nil {
		all = []T{}
	}
	return append(all, more...)
}

// Reply returns the turn as an answer of its own.
func (t *Turn) Reply() *Answer {
	return &Answer{
		Text: t.Text, Documents: t.Documents, ToolCalls: t.ToolCalls, State: t.State,
		Thinking: t.Thinking, Usage: t.Usage, LatencyMS: t.LatencyMS,
	}
}

// Messages returns the turn as it stands in the history of later ones. number counts from 1.
func (t *Turn) Messages(number int) []Message {
	messages := Ask(t.User)
	for i, call := range t.ToolCalls {
		asked := ToolCall{ID: call.ID, Name: call.Name, Arguments: cmp.Or(call.Arguments, "{}")}
		if asked.ID == "" {
			asked.ID = fmt.Sprintf("call_%d_%d", number, i+1)
		}
		messages = append(messages,
			Message{Role: Assistant, Content: call.Preface, ToolCalls: []ToolCall{asked}},
			Message{Role: Tool, Content: call.Output(), ToolCallID: asked.ID},
		)
	}
	if t.Text != "" || len(t.ToolCalls) == 0 {
		messages = append(messages, Message{Role: Assistant, Content: t.Text})
	}
	return messages
}

// AtTurn returns the case as it stands when the user sends a message after these turns: a plain case,
// whose input is the conversation so far.
func (c *Case) AtTurn(earlier []Turn, message string) *Case {
	at := *c
	at.UserTurns, at.Simulate = nil, nil
	at.Input = slices.Clone(c.Input)
	for i := range earlier {
		at.Input = append(at.Input, earlier[i].Messages(i+1)...)
	}
	at.Input = append(at.Input, Message{Role: User, Content: message})
	return &at
}

// Freeze returns the case with the user's messages of a conversation as its script.
func (c *Case) Freeze(a *Answer) *Case {
	frozen := *c
	frozen.Simulate, frozen.UserTurns = nil, nil
	for _, turn := range a.Turns {
		frozen.UserTurns = append(frozen.UserTurns, UserTurn{Text: turn.User})
	}
	return &frozen
}

// Simulator is the [Trial.Fault] of a trial whose simulated user failed.
const Simulator = "simulator"

// A SimulatorError is a fault of the simulated user, which says nothing of the app.
type SimulatorError struct{ Err error }

func (e SimulatorError) Error() string { return "the simulated user: " + e.Err.Error() }
func (e SimulatorError) Unwrap() error { return e.Err }
