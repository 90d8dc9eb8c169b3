package shape

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
)

// Steps returns, as one answer, what the app did in messages that hold none of the user's. Each result is
// given to its call. The answer's text is what the app said after its last call.
func Steps(messages []eval.Message) (*eval.Answer, error) {
	a := &eval.Answer{ToolCalls: []eval.ToolCall{}}
	var open []int
	var said []string
	for _, m := range messages {
		if m.Role == eval.Tool {
			var found bool
			open, found = AttachResult(a.ToolCalls, open, m)
			if !found {
				return nil, fmt.Errorf("a tool's result (%.40q) answers no call before it", cmp.Or(m.ToolCallID, m.Content))
			}
		}
		if m.Role != eval.Assistant {
			continue
		}
		if m.Content != "" {
			said = append(said, m.Content)
		}
		for _, call := range m.ToolCalls {
			call.Preface, said = strings.Join(said, "\n"), nil
			open = append(open, len(a.ToolCalls))
			a.ToolCalls = append(a.ToolCalls, call)
		}
	}
	a.Text = strings.Join(said, "\n")
	if a.Text == "" {
		promoteLastPreface(a)
	}
	return a, nil
}

// promoteLastPreface makes the answer of what an app said with its last calls, where it said nothing after them.
func promoteLastPreface(a *eval.Answer) {
	for i := range slices.Backward(a.ToolCalls) {
		if call := &a.ToolCalls[i]; call.Preface != "" {
			a.Text, call.Preface = call.Preface, ""
			return
		}
	}
}

// Transcript splits a recorded conversation into what comes before the user's first message, and its turns.
// A last message of the user that got no reply is left out.
func Transcript(messages []eval.Message) (opening []eval.Message, conversation *eval.Answer, err error) {
	isUser := func(m eval.Message) bool { return m.Role == eval.User }
	start := slices.IndexFunc(messages, isUser)
	conversation = new(eval.Answer)
	if start < 0 {
		return messages, conversation, nil
	}
	var asked []string
	for rest := messages[start:]; len(rest) > 0; {
		end := 1 + slices.IndexFunc(rest[1:], isUser)
		if end == 0 {
			end = len(rest)
		}
		asked = append(asked, rest[0].Content)
		if end > 1 {
			reply, err := Steps(rest[1:end])
			if err != nil {
				return nil, nil, fmt.Errorf("turn %d: %w", len(conversation.Turns)+1, err)
			}
			conversation.AddTurn(strings.Join(asked, "\n"), reply)
			asked = nil
		}
		rest = rest[end:]
	}
	return slices.Clip(messages[:start]), conversation, nil
}
