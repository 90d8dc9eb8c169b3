package eval

import (
	"encoding/json"
	"strings"
)

// A StepKind says what a [Step] is.
type StepKind string

// The kinds of step.
const (
	// UserStep opens a turn of a conversation. It has Parts, and Approve if it answers a pause.
	UserStep StepKind = "user"
	// ReplyStep is a message of the app. It has no Parts where a model only called tools.
	ReplyStep StepKind = "reply"
	// ToolStep is a tool call: Name and Arguments, with its Result or Error.
	ToolStep StepKind = "tool_call"
	// RetrievalStep has the Query, if that is known, and the Documents.
	RetrievalStep StepKind = "retrieval"
	// HandoffStep has the Name of the agent that takes over.
	HandoffStep StepKind = "handoff"
	// PauseStep has the Name and Arguments of what waits for approval. It is not yet a call.
	PauseStep StepKind = "pause"
	// FailureStep has the Error with which the trial broke off.
	FailureStep StepKind = "failure"
)

// StepKinds returns every kind of step.
func StepKinds() []StepKind {
	return []StepKind{UserStep, ReplyStep, ToolStep, RetrievalStep, HandoffStep, PauseStep, FailureStep}
}

// Commentary is the phase of a message that its model marked as not being the answer.
const Commentary = "commentary"

// A Step is one thing that happened. Its kind says which fields it uses. The tag "text" gives a field's [Source].
type Step struct {
	Kind StepKind `json:"kind" text:"-" digest:"-"`
	// Turn counts from 1.
	Turn  int    `json:"turn" digest:"-"`
	Agent string `json:"agent,omitempty" text:"name" digest:"-"`
	// Parent is the number of an earlier step of the same turn, or 0. A call's parent is the message that
	// issued it, and the parent of a sub-agent's message is the call that ran the sub-agent.
	Parent int `json:"parent,omitempty" digest:"-"`

	Parts   []Part `json:"parts,omitempty" text:"said"`
	Approve *bool  `json:"approve,omitempty"`

	Name   string `json:"name,omitempty" text:"sent,name"`
	CallID string `json:"call_id,omitempty" text:"unseen,name" digest:"-"`
	// Arguments is JSON text as the model wrote it, so it may be invalid.
	Arguments string `json:"arguments,omitempty" text:"sent" digest:"json"`
	Result    []Part `json:"result,omitempty"`
	Error     string `json:"error,omitempty"`

	Query     string     `json:"query,omitempty" text:"sent"`
	Documents []Document `json:"documents,omitempty"`

	// Phase is a model's own word for a message, such as [Commentary].
	Phase string `json:"phase,omitempty" text:"-" digest:"-"`
	// Thinking is what the app thought aloud. It is kept for display, and graded by nothing.
	Thinking  string      `json:"thinking,omitempty" text:"unseen" digest:"-"`
	Reasoning []Reasoning `json:"reasoning,omitempty" text:"unseen" digest:"-"`

	Model string `json:"model,omitempty" text:"unseen,name"`
	// StartMS is the time since the turn began. It and LatencyMS are 0 when unknown.
	StartMS   float64 `json:"start_ms,omitempty" digest:"-"`
	LatencyMS float64 `json:"latency_ms,omitempty"`
	Usage     *Usage  `json:"usage,omitempty"`
}

// Text returns the words of a message.
func (s *Step) Text() string { return TextOf(s.Parts) }

// SetText replaces the words of a message. One that is left empty is still a message, so that no earlier one
// becomes the turn's reply.
func (s *Step) SetText(text string) {
	s.Parts = withText(s.Parts, text)
	if len(s.Parts) == 0 {
		s.Parts = []Part{{Type: TextPart}}
	}
}

// Call returns a tool call, or the one that a pause holds back, as the answer record lists it.
func (s *Step) Call() ToolCall {
	return ToolCall{
		ID: s.CallID, Name: s.Name, Arguments: s.Arguments,
		Result: TextOf(s.Result), Attachments: FilesOf(s.Result), Error: s.Error,
	}
}

// CallStep returns a call of the answer record as a step, without its preface.
func CallStep(call ToolCall) Step {
	return Step{
		Kind: ToolStep, CallID: call.ID, Name: call.Name, Arguments: call.Arguments,
		Result: PartsOf(call.Result, call.Attachments), Error: call.Error,
	}
}

// A Reasoning is an item that a model wants back in later requests, such as a signed thinking block.
// Only that model can read it, and nothing grades it.
type Reasoning struct {
	// From names the model that made it.
	From string          `json:"from,omitempty" text:"-"`
	Item json.RawMessage `json:"item"`
}

// A PartType says what a [Part] holds.
type PartType string

// TextPart is the type of a part that holds words.
const TextPart PartType = "text"

// A Part is one piece of a message or of a tool's result.
type Part struct {
	Type PartType `json:"type" text:"-" digest:"-"`
	Text string   `json:"text,omitempty"`
	File *File    `json:"file,omitempty"`
}

// TextParts returns a text as parts, of which an empty text has none.
func TextParts(text string) []Part {
	if text == "" {
		return nil
	}
	return []Part{{Type: TextPart, Text: text}}
}

// TextOf returns the texts of parts, a line each.
func TextOf(parts []Part) string {
	if len(parts) == 1 {
		return parts[0].Text
	}
	var texts []string
	for _, p := range parts {
		if p.Text != "" {
			texts = append(texts, p.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// withText returns parts with one text in place of all that they had.
func withText(parts []Part, text string) []Part {
	changed := TextParts(text)
	for _, p := range parts {
		if p.Type != TextPart {
			changed = append(changed, p)
		}
	}
	return changed
}
