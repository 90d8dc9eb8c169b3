package eval

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
)

// A UserTurn is one scripted message of the user, with what is expected of the reply to it.
type UserTurn struct {
	Text        string `json:"text"`
	Attachments []File `json:"attachments,omitempty"`
	// Approve answers the pause in which the turn before ended. Such a turn needs no text.
	Approve  *bool     `json:"approve,omitempty"`
	Expected *Expected `json:"expected,omitempty" digest:"-"`
	// Checks is a JSON list, like [Case.Checks].
	Checks json.RawMessage `json:"checks,omitempty" digest:"-"`
}

// Step returns the message as it opens a turn.
func (u *UserTurn) Step() Step {
	return Step{Kind: UserStep, Parts: PartsOf(u.Text, u.Attachments), Approve: u.Approve}
}

// A Simulation describes the user whom the suite's simulator plays.
type Simulation struct {
	Goal    string `json:"goal"`
	Persona string `json:"persona,omitempty"`
	// Facts are what the user knows, and tells when asked.
	Facts string `json:"facts,omitempty"`
	// Attachments are the files that the user sends with its first message.
	Attachments []File `json:"attachments,omitempty"`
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
	named := func(f *File) { f.Data = nil } // only one of the two may hold the bytes
	c, other = c.EditFiles(named), other.EditFiles(named)
	sameMessage := func(a, b UserTurn) bool { return reflect.DeepEqual(a.Step(), b.Step()) }
	return slices.EqualFunc(c.Input, other.Input, func(a, b Message) bool { return reflect.DeepEqual(a, b) }) &&
		slices.EqualFunc(c.UserTurns, other.UserTurns, sameMessage) && reflect.DeepEqual(c.Simulate, other.Simulate)
}

// A Turn is the record of one message of the user, and of what the app did in reply.
type Turn struct {
	User      string          `json:"user"`
	Text      string          `json:"text"`
	Documents []Document      `json:"documents"`
	ToolCalls []ToolCall      `json:"tool_calls"`
	State     json.RawMessage `json:"state,omitempty"`
	Thinking  string          `json:"thinking,omitempty" digest:"-"`
	Usage     *Usage          `json:"usage,omitempty"`
	LatencyMS float64         `json:"latency_ms,omitempty"`
	// UserAttachments are the files of the user's message, and Attachments those of the reply.
	UserAttachments []File `json:"user_attachments,omitempty"`
	Attachments     []File `json:"attachments,omitempty"`
}

// AddTurn adds a message of the user, and the app's reply, to a conversation.
func (a *Answer) AddTurn(user string, reply *Answer) {
	a.AddTurnFrom(Step{Parts: TextParts(user)}, reply)
}

// AddTurnFrom is [Answer.AddTurn] for a message that may be more than a text.
func (a *Answer) AddTurnFrom(user Step, reply *Answer) {
	t := new(Transcript)
	if len(a.Turns) > 0 {
		t = a.Steps().Clone()
	}
	t.AddTurn(user, reply)
	a.useTranscript(t)
	a.addMeasures(reply.Usage, reply.LatencyMS)
	a.Model = cmp.Or(reply.Model, a.Model)
}

// Reply returns the record as an answer of its own. [Answer.Turn] also keeps what only the steps say.
func (t *Turn) Reply() *Answer {
	return &Answer{
		Text: t.Text, Attachments: t.Attachments, Documents: t.Documents, ToolCalls: t.ToolCalls, State: t.State,
		Thinking: t.Thinking, Usage: t.Usage, LatencyMS: t.LatencyMS,
	}
}

// AtTurn returns the case as it stands when the user opens a turn of a conversation with this message: a plain
// case, whose input is the conversation so far.
func (c *Case) AtTurn(conversation *Transcript, turn int, user *Step) *Case {
	at := *c
	at.UserTurns, at.Simulate = nil, nil
	at.Input = slices.Clone(c.Input)
	for earlier := 1; earlier < turn; earlier++ {
		at.Input = append(at.Input, conversation.Messages(earlier)...)
	}
	at.Input = append(
		at.Input,
		Message{Role: User, Content: user.Text(), Attachments: user.Files(), Approve: user.Approve},
	)
	return &at
}

// Freeze returns the case with the user's messages of a conversation as its script.
func (c *Case) Freeze(a *Answer) *Case {
	frozen := *c
	frozen.Simulate, frozen.UserTurns = nil, nil
	for _, s := range a.Steps().All(UserStep) {
		frozen.UserTurns = append(frozen.UserTurns, UserTurn{Text: s.Text(), Attachments: s.Files(), Approve: s.Approve})
	}
	return &frozen
}

// Simulator is the [Trial.Fault] of a trial whose simulated user failed.
const Simulator = "simulator"

// A SimulatorError is a fault of the simulated user, which says nothing of the app.
type SimulatorError struct{ Err error }

func (e SimulatorError) Error() string { return "the simulated user: " + e.Err.Error() }
func (e SimulatorError) Unwrap() error { return e.Err }
