package llm

import (
	"fmt"
	"slices"

	"github.com/gavel-eval/gavel/eval"
)

// entryFor returns what a recording keeps a request's reply under. Users' recordings depend on it, so it must
// not change. It leaves out reasoning, which follows from the replies that were recorded before.
func (c *Client) entryFor(req *Request) entry {
	parts := []string{c.config.Model, c.params, req.Key, req.System, string(req.Schema), fmt.Sprint(req.Steady)}
	for _, m := range recordedMessages(req) {
		parts = append(parts, m.Role, m.Content, m.ToolCallID, fmt.Sprint(len(m.ToolCalls)))
		for _, call := range m.ToolCalls {
			parts = append(parts, call.ID, call.Name, call.Arguments)
		}
	}
	for _, tool := range req.Tools {
		parts = append(parts, "tool definition", tool.Name, tool.Description, string(tool.Parameters))
	}
	if req.Chances {
		parts = append(parts, "chances")
	}
	return entry{Model: c.config.Model, Key: req.Key, Request: eval.Fingerprint(parts...)}
}

// recordedMessages returns the messages as a recording's key has them: in a conversation's earlier turns,
// each call has a message of its own, which its result follows.
func recordedMessages(req *Request) []eval.Message {
	first, end := req.EarlierTurns()
	if first == end {
		return req.Messages
	}
	return slices.Concat(req.Messages[:first], callByCall(req.Messages[first:end]), req.Messages[end:])
}

func callByCall(messages []eval.Message) (split []eval.Message) {
	for len(messages) > 0 {
		m, rest := messages[0], messages[1:]
		if len(m.ToolCalls) == 0 || len(m.ToolCalls) > len(rest) {
			split, messages = append(split, m), rest
			continue
		}
		for i := range m.ToolCalls {
			split = append(split, eval.Message{Role: m.Role, Content: m.Content, ToolCalls: m.ToolCalls[i : i+1]}, rest[i])
			m.Content = ""
		}
		messages = rest[len(m.ToolCalls):]
	}
	return split
}
