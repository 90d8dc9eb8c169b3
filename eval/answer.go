package eval

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
)

// A Target is the app under test. It is called concurrently, and keeps to its own limits.
// An error is that trial's error, unless it comes from [Stop].
type Target interface {
	Answer(ctx context.Context, c *Case, trial int) (*Answer, error)
}

// An Answer is what the app did for one case. Read it through [Answer.Steps].
//
// A target may fill in Text and the other plain fields, which together are called the record, or it may build a
// [Transcript]. If there is a transcript, the record is derived from it, and only [Answer.Edit] keeps the two in step.
// Documents, ToolCalls and State are nil when the app does not report them, and empty when it reports that there were
// none.
type Answer struct {
	Text      string          `json:"text"`
	Documents []Document      `json:"documents"`
	ToolCalls []ToolCall      `json:"tool_calls"`
	State     json.RawMessage `json:"state,omitempty"`
	// Attachments are the files that the app gave with its reply.
	Attachments []File `json:"attachments,omitempty"`
	// Turns is set in a conversation. Text is then the last reply, and the other fields cover all of them.
	Turns []Turn `json:"turns,omitempty"`
	// Transcript is nil if the plain fields already hold everything.
	Transcript *Transcript `json:"transcript,omitempty" digest:"-"`
	// MetMaxTurns marks a simulated conversation that ended before its user was done.
	MetMaxTurns bool `json:"met_max_turns,omitempty"`
	// Thinking is what the app thought aloud. It is kept for display, and graded by nothing.
	Thinking string `json:"thinking,omitempty" digest:"-"`
	// Simulator is what the simulated user consumed.
	Simulator *Usage `json:"simulator_usage,omitempty" digest:"-"`
	// Model is the model that replied, which may not be the one asked for.
	Model string `json:"model,omitempty"`
	Usage *Usage `json:"usage,omitempty"`
	// LatencyMS leaves out queueing and retries. It is 0 when unknown.
	LatencyMS float64 `json:"latency_ms,omitempty"`
}

// Context returns all that an answer may rest on: its [Documents], and the results of its tool calls.
func Context(c *Case, a *Answer) []Document {
	all := slices.Clip(Documents(c, a))
	for _, s := range a.Steps().All(ToolStep) {
		call := s.Call()
		if output := call.Output(); output != "" {
			all = append(all, Document{ID: "result of " + call.Name, Text: output})
		}
	}
	return all
}

// Documents returns the case's context and what the app retrieved.
func Documents(c *Case, a *Answer) []Document {
	all := slices.Clip(c.Context)
	for _, s := range a.Steps().All(RetrievalStep) {
		for _, d := range s.Documents {
			if d.Text != "" && !slices.Contains(all, d) {
				all = append(all, d)
			}
		}
	}
	return all
}

// A ToolCall is one use of a tool by the app.
type ToolCall struct {
	ID   string `json:"id,omitempty" digest:"-" text:"name"`
	Name string `json:"name" text:"name"`
	// Arguments is JSON text as the model wrote it, so it may be invalid.
	Arguments string `json:"arguments,omitempty" digest:"json"`
	// Result is what the tool gave back, and Error why it failed. Both are empty if the app does not say.
	Result string `json:"result,omitempty" digest:"json"`
	Error  string `json:"error,omitempty"`
	// Attachments are the files of the result.
	Attachments []File `json:"attachments,omitempty"`
	// Preface is what the app said just before the call, such as "Let me look that up."
	Preface string `json:"preface,omitempty"`
}

// Output returns the call's result or its error, as a model is told of it.
func (c *ToolCall) Output() string {
	if c.Error != "" {
		return "Error: " + strings.TrimPrefix(c.Error, "Error: ")
	}
	return c.Result
}
