// Package llm calls language models: parameters, prices, recording and replay. Each provider's
// wire format is in a sub-package.
package llm

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
)

// A Model completes requests. It is safe for concurrent use, and keeps to its endpoint's limits.
// An error means that no reply came, retries included; one marked by [eval.Stop] ends the run.
type Model interface {
	Complete(ctx context.Context, req *Request) (*Reply, error)
}

// A ModelFunc is a function as a [Model].
type ModelFunc func(context.Context, *Request) (*Reply, error)

// Complete implements [Model].
func (f ModelFunc) Complete(ctx context.Context, req *Request) (*Reply, error) { return f(ctx, req) }

// A Request is one call to a model.
type Request struct {
	// System is the fixed part of the prompt, which providers may cache.
	System   string
	Messages []eval.Message
	// Embed holds the texts for an embedding model, which takes nothing else.
	Embed []string
	// Tools are those that the model may call. Its calls are reported in the reply, and not carried out.
	Tools []Tool
	// Schema, if set, asks for structured output.
	Schema json.RawMessage
	// Steady asks for temperature 0, where the user set none and the model accepts it.
	Steady bool
	// Key tells equal requests apart in a recording: a target's case and trial, a judge's retry.
	Key string
	// Variant tells the equal requests of two variants apart in a recording.
	Variant Variant
	// Afterword is added to the last message when the request is sent. A recording goes by the request without it.
	Afterword string
	// Turn is the turn of the conversation that a target is in, and else 0.
	Turn int

	// MaxTokens, unless 0, bounds the reply where the user has not. A budget may set it too.
	MaxTokens int
	// Chances asks how likely each first token was, where the model tells.
	Chances bool
	// Cache is set by a [Client] for its backend.
	Cache Caching
}

// WithAfterword returns the request as it is sent.
func (r *Request) WithAfterword() *Request {
	if r.Afterword == "" {
		return r
	}
	sent := *r
	sent.Afterword, sent.Messages = "", slices.Clone(r.Messages)
	sent.Messages[len(sent.Messages)-1].Content += "\n\n" + r.Afterword
	return &sent
}

// MayContinue reports whether the reply may go back to the model, which then wants its reasoning too.
func (r *Request) MayContinue() bool { return len(r.Tools) > 0 || r.Turn > 0 }

// EarlierTurns returns the range of Messages that holds the turns before this one, without the case's own input.
func (r *Request) EarlierTurns() (first, end int) {
	if r.Turn < 2 {
		return 0, 0
	}
	var questions []int
	for i, m := range r.Messages {
		if m.Role == eval.User {
			questions = append(questions, i)
		}
	}
	if len(questions) < r.Turn {
		return 0, 0
	}
	return questions[len(questions)-r.Turn], questions[len(questions)-1]
}

// A Tool is a function that a model may call.
type Tool struct {
	Name, Description string
	// Parameters is the JSON Schema of the arguments, which are an object. It is empty if there are none.
	Parameters json.RawMessage
}

// Schema returns the JSON Schema of the tool's arguments.
func (t Tool) Schema() json.RawMessage {
	if len(t.Parameters) == 0 {
		return json.RawMessage(`{"type":"object","properties":{}}`)
	}
	return t.Parameters
}

// A Finish says why a reply ended.
type Finish string

// The ways a reply ends. Only a Done reply is whole.
const (
	Done    Finish = "done"
	CutOff  Finish = "cut_off"
	Refused Finish = "refused"
)

// A Reply is what a model said.
type Reply struct {
	// Text is without the reasoning and the commentary that the provider sets apart.
	Text string `json:"text"`
	// Commentary is what the model told the user on its way to the answer.
	Commentary string `json:"commentary,omitempty"`
	// Reasoning is set if the request [Request.MayContinue], and the provider wants more back than the text and
	// the calls. It holds every item of the reply as it came, since signatures depend on their order.
	Reasoning []eval.Reasoning `json:"reasoning,omitempty"`
	ToolCalls []eval.ToolCall  `json:"tool_calls,omitempty"`
	Finish    Finish           `json:"finish"`
	// GaveNoReason says that the server did not say why the reply ended.
	GaveNoReason bool `json:"-"`
	// HeldSecret says that a credential was taken out of what the model said or sent.
	HeldSecret bool `json:"held_secret,omitempty"`
	// Files holds the bytes of the pictures and sounds that the model made.
	Files [][]byte `json:"files,omitempty"`
	// Vectors is parallel to [Request.Embed].
	Vectors [][]float32 `json:"-"`
	// Chances holds the probabilities of the likeliest first tokens, if they were asked for and given.
	Chances map[string]float64 `json:"chances,omitempty"`
	// Model is the model that replied, as the provider names it.
	Model string     `json:"model,omitempty"`
	Usage eval.Usage `json:"usage"`
	// CacheWrites counts the input tokens that were written to the provider's cache.
	CacheWrites int `json:"cache_write_tokens,omitempty"`
	// HourWrites are those of them that are kept for an hour.
	HourWrites int     `json:"hour_write_tokens,omitempty"`
	LatencyMS  float64 `json:"latency_ms,omitempty"`
	// inBatch is set in a reply that came at the price of a batch.
	inBatch bool
}

// Messages returns the reply as it stands in a history. The last message has the calls and the reasoning.
func (r *Reply) Messages() []eval.Message {
	last := eval.Message{Role: eval.Assistant, Content: r.Text, ToolCalls: r.ToolCalls, Reasoning: r.Reasoning}
	last.Attachments = r.attachments()
	switch {
	case r.Commentary == "":
		return []eval.Message{last}
	case r.Text == "":
		last.Content, last.Phase = r.Commentary, eval.Commentary
		return []eval.Message{last}
	}
	return []eval.Message{{Role: eval.Assistant, Content: r.Commentary, Phase: eval.Commentary}, last}
}

// noteLimit marks a reply as cut off if it has as many tokens as it may, and does not say why it ended. 0 is no limit.
func (r *Reply) noteLimit(limit int) {
	if r.GaveNoReason && r.Finish == Done && limit > 0 && r.Usage.OutputTokens >= limit {
		r.Finish = CutOff
	}
}

// Object returns the JSON object in a finished reply, which a model without structured output may wrap in words or
// a fence. The result is empty if there is none.
func (r *Reply) Object() gjson.Result {
	said := shape.WithoutThinking(&eval.Answer{Text: r.Text}).Text
	start, end := strings.IndexByte(said, '{'), strings.LastIndexByte(said, '}')
	if r.Finish != Done || start < 0 || end < start || !shape.IsJSON(said[start:end+1]) {
		return gjson.Result{}
	}
	return gjson.Parse(said[start : end+1])
}
