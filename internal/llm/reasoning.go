package llm

import (
	"encoding/json"
	"slices"

	"github.com/gavel-eval/gavel/eval"
)

// withOwnReasoning returns the request without the reasoning of other models, which this one could not read.
func (c *Client) withOwnReasoning(req *Request) *Request {
	isForeign := func(m eval.Message) bool {
		return slices.ContainsFunc(m.Reasoning, func(r eval.Reasoning) bool { return r.From != c.config.Model })
	}
	if !slices.ContainsFunc(req.Messages, isForeign) {
		return req
	}
	own := *req
	own.Messages = slices.Clone(req.Messages)
	for i, m := range own.Messages {
		if isForeign(m) {
			own.Messages[i].Reasoning = nil
		}
	}
	return &own
}

// claimReasoning marks a reply's reasoning as this model's, and takes any secret out of it.
func (c *Client) claimReasoning(reply *Reply) {
	for i, r := range reply.Reasoning {
		item := c.session.Redact(string(r.Item))
		reply.Reasoning[i] = eval.Reasoning{From: c.config.Model, Item: json.RawMessage(item)}
	}
}
