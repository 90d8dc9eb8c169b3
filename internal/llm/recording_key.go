package llm

import (
	"context"
	"errors"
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
		for _, f := range m.Attachments {
			parts = append(parts, "file", f.SHA256, fmt.Sprint(f.LinesAfter))
		}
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
	if req.Variant.Name != "" {
		parts = append(parts, "variant", req.Variant.Name)
	}
	request := eval.Fingerprint(parts...)
	return entry{Model: c.config.Model, Key: req.Key, Variant: req.Variant.Name, Code: c.code, Request: request}
}

// A Variant is the version of the target that a request comes from.
type Variant struct {
	Name string
	// SharesRequests says that the suite has another target that sends the same requests elsewhere.
	SharesRequests bool
}

// replay returns a request's recorded reply. One that was recorded for no variant will do, unless another target sends
// the same requests.
func (c *Client) replay(req *Request) (*Reply, error) {
	reply, err := c.session.recording.find(c.entryFor(req))
	if !errors.As(err, new(NotRecorded)) || req.Variant.Name == "" || req.Variant.SharesRequests {
		return reply, err
	}
	unnamed := *req
	unnamed.Variant = Variant{}
	return c.session.recording.find(c.entryFor(&unnamed))
}

type unrecordedKey struct{}

// Unrecorded returns a context whose replies are kept out of a recording.
func Unrecorded(ctx context.Context) context.Context {
	return context.WithValue(ctx, unrecordedKey{}, true)
}

// record adds a reply to the recording, and returns the one to use.
func (c *Client) record(ctx context.Context, req *Request, reply *Reply) (*Reply, error) {
	if ctx.Value(unrecordedKey{}) != nil {
		return reply, nil
	}
	return c.session.recording.add(c.entryFor(req), reply)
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
