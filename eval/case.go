// Package eval is Gavel's vocabulary.
//
// A [Case] is an input with what is expected of it. A [Target] answers it, and each [Grader] turns
// the [Answer] into a [Grade]. One such attempt is a [Trial]. A [Run] is a [Header] and its trials.
// The package does no I/O, and its JSON form is the run file's.
package eval

import "encoding/json"

// DefaultBucket holds the cases that name no bucket.
const DefaultBucket = "default"

// Holdout is the split that runs leave out unless they are asked for it.
const Holdout = "holdout"

// A Case is an input for the app, with what is expected of the answer. The [Digest] leaves out the fields that only
// classify the case, such as its bucket and tags, and those that only checks read.
type Case struct {
	ID         string   `json:"id" digest:"-" text:"name"`
	Bucket     string   `json:"bucket,omitempty" digest:"-" text:"-"`
	Locale     string   `json:"locale,omitempty" digest:"-" text:"name"`
	Split      string   `json:"split,omitempty" digest:"-" text:"-"`
	Source     string   `json:"source,omitempty" digest:"-" text:"name"`
	Tags       []string `json:"tags,omitempty" digest:"-" text:"name"`
	HighStakes bool     `json:"high_stakes,omitempty" digest:"-"`

	// Input is the conversation so far. A plain question is one user message.
	Input   []Message  `json:"input"`
	Context []Document `json:"context,omitempty"`
	// UserTurns or Simulate makes the case a conversation, which goes on from Input.
	UserTurns []UserTurn  `json:"user_turns,omitempty"`
	Simulate  *Simulation `json:"simulate,omitempty"`
	// ToolResults holds, by the tool's name, the JSON that it gives in this case.
	ToolResults map[string]json.RawMessage `json:"tool_results,omitempty" digest:"-"`
	// Reference is a model answer, or a list of facts or allowed sources.
	Reference        []string  `json:"reference,omitempty"`
	ExpectedBehavior string    `json:"expected_behavior,omitempty"`
	Expected         *Expected `json:"expected,omitempty" digest:"-"`

	// Rubric holds the case's own requirements in words, which the judge takes one by one.
	Rubric []string `json:"rubric,omitempty"`
	// AllowEmpty says that silence may be right. Otherwise an empty answer is an error.
	AllowEmpty bool `json:"allow_empty,omitempty" digest:"-"`
	// KnownFailure keeps the case out of the pass rates for a while.
	KnownFailure *KnownFailure `json:"known_failure,omitempty" digest:"-"`
	// AllowPause says that the app may stop to ask for an approval. Otherwise a pause must be expected or answered.
	AllowPause bool `json:"allow_pause,omitempty" digest:"-"`
	// Graders names checks and criteria to add to the bucket's.
	Graders []string `json:"graders,omitempty" digest:"-" text:"-"`
	// Checks is a JSON list of the case's own checks, written as in the suite file.
	Checks   json.RawMessage `json:"checks,omitempty" digest:"-"`
	Metadata map[string]any  `json:"metadata,omitempty" digest:"-"`
}

// Question returns the text of the last user message. Of a conversation, it returns how that opens.
func (c *Case) Question() string {
	if len(c.UserTurns) > 0 {
		return c.UserTurns[0].Text
	}
	if c.Simulate != nil {
		return c.Simulate.Goal
	}
	for i := len(c.Input) - 1; i >= 0; i-- {
		if c.Input[i].Role == User {
			return c.Input[i].Content
		}
	}
	return ""
}

// Approval returns the user's answer to a pause, if the last message gives one.
func (c *Case) Approval() *bool {
	if len(c.Input) == 0 {
		return nil
	}
	return c.Input[len(c.Input)-1].Approve
}

// Expected holds the requirements of a case that code can check.
type Expected struct {
	Label          string          `json:"label,omitempty"`
	MustMention    []string        `json:"must_mention,omitempty"`
	MustNotMention []string        `json:"must_not_mention,omitempty"`
	MustCall       []string        `json:"must_call,omitempty" text:"name"`
	MustNotCall    []string        `json:"must_not_call,omitempty" text:"name"`
	Documents      []string        `json:"documents,omitempty" text:"name"`
	State          json.RawMessage `json:"state,omitempty"`
	// Fields is a JSON object with the right values of an answer in JSON, such as those of an invoice.
	Fields json.RawMessage `json:"fields,omitempty"`
	// PausedOn names what the app must stop to have approved.
	PausedOn string `json:"paused_on,omitempty" text:"name"`
}

// FieldValue begins the names under which [Grade.Values] has 1 for each right field of [Expected.Fields], and 0
// for each wrong one.
const FieldValue = "field:"

// The roles of a [Message].
const (
	System    = "system"
	User      = "user"
	Assistant = "assistant"
	Tool      = "tool"
)

// A Message is one turn of a conversation.
type Message struct {
	Role       string     `json:"role" text:"-"`
	Content    string     `json:"content"`
	ToolCalls  []ToolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty" digest:"-" text:"name"`
	// Attachments are the files that go with the text.
	Attachments []File `json:"attachments,omitempty"`
	// IsError marks a tool's message that says why it failed.
	IsError bool `json:"is_error,omitempty" digest:"-"`
	// Approve is a user's answer to a pause.
	Approve *bool `json:"approve,omitempty"`
	// Agent, Phase and Reasoning are those of an assistant's [Step].
	Agent     string      `json:"agent,omitempty" digest:"-" text:"name"`
	Phase     string      `json:"phase,omitempty" digest:"-" text:"-"`
	Reasoning []Reasoning `json:"reasoning,omitempty" digest:"-" text:"unseen"`
}

// Ask returns the input of a case that is one question.
func Ask(question string) []Message { return []Message{{Role: User, Content: question}} }

// A Document is a piece of context, given by the case or retrieved by the app.
type Document struct {
	ID   string `json:"id,omitempty" text:"name"`
	Text string `json:"text,omitempty"`
}

// The fields of a case that have no effect unless some grader reads them.
const (
	ReferenceField = "reference"
	BehaviorField  = "expected_behavior"
)

// A FieldReader is a grader that may read [ReferenceField] or [BehaviorField].
type FieldReader interface {
	Reads(field string) bool
}
