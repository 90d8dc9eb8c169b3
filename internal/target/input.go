package target

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/script"
	"github.com/gavel-eval/gavel/internal/text"
)

// inputNames are what an app may ask for. None of them tells what the case expects.
var inputNames = []string{
	"question",
	"history",
	"messages",
	"context",
	"documents",
	"metadata",
	"locale",
	"case_id",
	"trial",
	"session_id",
	"tool_results",
	"approve",
	"attachments",
	"system",
	"examples",
}

// emptyInputs let a function use its system and examples before the suite has any.
var emptyInputs = script.Args{"system": "", "examples": []Exchange{}}

// inputsOf returns a trial's inputs by name. Only approve may be null.
func inputsOf(c *eval.Case, at *attempt) map[string]any {
	messages := make([]message, len(c.Input))
	for i, m := range c.Input {
		messages[i] = messageOf(m)
	}
	history := messages
	if i := lastQuestion(c.Input); i >= 0 {
		history = messages[:i]
	}
	metadata := c.Metadata
	if metadata == nil {
		metadata = map[string]any{}
	}
	toolResults := c.ToolResults
	if toolResults == nil {
		toolResults = map[string]json.RawMessage{}
	}
	return map[string]any{
		"question": c.Question(), "history": history, "messages": messages,
		"context": contextText(c), "documents": append([]eval.Document{}, c.Context...),
		"metadata": metadata, "locale": c.Locale, "case_id": c.ID, "trial": at.number, "session_id": at.sessionID,
		"tool_results": toolResults, "approve": c.Approval(), "attachments": uploadsOf(c),
		"system": at.prompt.System, "examples": append([]Exchange{}, at.prompt.exchanges...),
	}
}

// functionInputs is [inputsOf] with null for what the case lacks, so that a function's own defaults stand.
func functionInputs(c *eval.Case, at *attempt) map[string]any {
	args := inputsOf(c, at)
	if len(c.Context) == 0 {
		args["context"], args["documents"] = nil, nil
	}
	if c.Locale == "" {
		args["locale"] = nil
	}
	if at.prompt.System == "" {
		args["system"] = nil
	}
	if len(at.prompt.exchanges) == 0 && at.workspace.config.ExamplesFile == "" {
		args["examples"] = nil
	}
	return args
}

// fillIn returns a template's text for a trial's inputs.
func fillIn(t *text.Template, inputs map[string]any) string {
	return t.Render(func(name string) string { return asText(valueOf(name, inputs)) })
}

// valueOf returns what a variable stands for. [Spec.Admit] has made sure that the case has it.
func valueOf(variable string, inputs map[string]any) any {
	if value, ok := inputs[variable]; ok {
		return value
	}
	value, _ := text.MetadataField(inputs[text.Metadata].(map[string]any), variable)
	return value
}

// lastQuestion returns the position of the last user message, or -1.
func lastQuestion(messages []eval.Message) int {
	for i, m := range slices.Backward(messages) {
		if m.Role == eval.User {
			return i
		}
	}
	return -1
}

func contextText(c *eval.Case) string {
	texts := make([]string, len(c.Context))
	for i, d := range c.Context {
		texts[i] = d.Text
	}
	return strings.Join(texts, "\n\n")
}

// newSessionID is random, so that an app which keeps conversations starts each trial afresh.
func newSessionID() string { return uuid.NewString() }

// A message has the form of OpenAI's chat API, which most apps can pass on as it is.
type message struct {
	Role       string           `json:"role"`
	Content    any              `json:"content"`
	ToolCalls  []map[string]any `json:"tool_calls,omitempty"`
	ToolCallID string           `json:"tool_call_id,omitempty"`
}

func messageOf(m eval.Message) message {
	out := message{Role: m.Role, Content: contentOf(m), ToolCallID: m.ToolCallID}
	for _, call := range m.ToolCalls {
		out.ToolCalls = append(out.ToolCalls, map[string]any{
			"id": call.ID, "type": "function", "function": map[string]string{"name": call.Name, "arguments": call.Arguments},
		})
	}
	return out
}

// checkGetsMessages refuses a trial whose app, which asks for these inputs, would never see some of the case's messages.
// It only warns where the app may do without them: it has its own system prompt, and may remember the turns it was sent.
func checkGetsMessages(s *llm.Session, c *eval.Case, at *attempt, asks []string, fix string) error {
	whole := slices.Contains(asks, "messages") ||
		slices.Contains(asks, "history") && lastQuestion(c.Input) == len(c.Input)-1
	remembers := slices.Contains(asks, "session_id") && at.turns > 1
	if len(c.Input) <= 1 || whole || remembers {
		return nil
	}
	isSystem := func(m eval.Message) bool { return m.Role == eval.System }
	if said := slices.DeleteFunc(slices.Clone(c.Input), isSystem); len(said) > 1 && at.turns <= 1 {
		return fmt.Errorf("the app gets only a part of the case's messages; %s, or write the case as user_turns", fix)
	}
	s.Warnf("Some cases are conversations, and the target did not get all their messages; %s.", fix)
	return nil
}
