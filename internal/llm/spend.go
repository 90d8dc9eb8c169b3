package llm

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm/catalog"
)

const (
	// DefaultMaxTokens bounds a reply where a bound is needed and the user set none.
	DefaultMaxTokens = 8192
	// batchMaxTokens is the first bound in a batch, where the budget must cover every call at once.
	batchMaxTokens = 1024
	// lowestMaxTokens is the lowest bound with which a call is still worth making.
	lowestMaxTokens = 256
	// highestMaxTokens is the bound at which a reply counts as cut off by the model.
	highestMaxTokens = 4 * DefaultMaxTokens
)

// callWithinBudget makes a call that cannot overspend b. Unless the user has bounded the reply, it sends a
// bound that b covers. A reply that meets this bound is asked for again with a higher one, so that a
// budget may stop a run but changes no grade.
func (c *Client) callWithinBudget(ctx context.Context, b *call.Budget, req Request) (*Reply, error) {
	input := maxInputTokens(&req) + c.media.TokensIn(req.Messages)
	rates := c.price.For(input)
	rates.Input = max(rates.Input, rates.CacheWrite, rates.CachedInput)
	if strings.Contains(c.params, `"1h"`) {
		rates.Input = c.price.For(input).HourWrite()
	}
	rates.Input, rates.Output = discount(c.IsBatched())*rates.Input, discount(c.IsBatched())*rates.Output
	cost := func(output int) float64 { return rates.Cost(catalog.Tokens{Input: input, Output: output}) }
	least, most := lowestMaxTokens, DefaultMaxTokens
	if c.IsBatched() {
		most = batchMaxTokens
	}
	bound := cmp.Or(c.maxTokens, req.MaxTokens)
	if bound > 0 {
		least, most = bound, bound
	}
	var wasted Reply
	for {
		hold, err := b.Reserve(ctx, cost(least), cost(most))
		if err != nil {
			return nil, err
		}
		if bound == 0 {
			req.MaxTokens = most
			if hold.Amount < cost(most) {
				req.MaxTokens = int((hold.Amount - cost(0)) * 1e6 / rates.Output)
			}
		}
		reply, err := c.callReserved(ctx, hold, req)
		switch {
		case errors.Is(err, call.ErrBudgetSpent):
			continue // Reserve waits for the money, or says why the run stops
		case err != nil:
			return nil, err
		}
		metBound := bound == 0 && req.MaxTokens < highestMaxTokens && reply.Finish == CutOff &&
			reply.Usage.OutputTokens >= req.MaxTokens*9/10
		reply.Usage.Add(&wasted.Usage)
		if !metBound {
			return reply, nil
		}
		wasted, least, most = *reply, min(2*req.MaxTokens, highestMaxTokens), highestMaxTokens
	}
}

// callReserved makes a call and settles its reservation. An attempt that timed out or broke off may have been charged
// for, so it counts at its highest possible cost.
func (c *Client) callReserved(ctx context.Context, hold *call.Reservation, req Request) (*Reply, error) {
	cost, lost := 0.0, false
	defer func() { hold.Charge(cost) }()
	return c.call(ctx, func(ctx context.Context) (*Reply, error) {
		if lost && !hold.Renew() {
			return nil, call.ErrBudgetSpent
		}
		reply, err := c.negotiate(ctx, req)
		lost = reply == nil && (ctx.Err() != nil || errors.Is(err, call.ErrBrokeOff))
		switch {
		case lost:
			cost = hold.Amount
		case reply == nil:
			cost = 0
		case reply.Usage.Unpriced > 0:
			cost = hold.Amount
			c.session.Warnf(
				"%s reported no token counts, so %s counts such a call at the most that it can cost",
				c.config.Model,
				c.session.Budget.Name,
			)
		default:
			cost = reply.Usage.Cost
		}
		return reply, err
	})
}

// maxInputTokens is an upper bound: no tokenizer makes more than a token of a byte, and the rest
// allows for what servers add around messages, schemas and tools.
func maxInputTokens(req *Request) int {
	n := 64 + req.prefixSize()
	if len(req.Schema)+len(req.Tools) > 0 {
		n += 512 + len(req.Schema)
	}
	for _, s := range req.Embed {
		n += len(s)
	}
	for _, m := range req.Messages {
		n += 16 + len(m.Content)
		for _, r := range m.Reasoning {
			n += len(r.Item)
		}
		for _, call := range m.ToolCalls {
			n += 32 + len(call.Name) + len(call.Arguments)
		}
	}
	return n
}
