package llm

import (
	"context"
	"errors"
)

// errNotBatched answers a request whose batch turned out never to have been made.
var errNotBatched = errors.New("the request is in no batch")

// A collector is the backend of a session that sends no batches, where earlier ones may hold some of its requests.
type collector struct {
	*batcher
	// held has the keys of the items that were in a batch, or had a result, when the session began.
	held map[string]bool
	live Backend
}

// Send implements [Backend].
func (c *collector) Send(ctx context.Context, req *Request) (*Reply, error) {
	request, _, err := c.encode(req)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	isHeld := c.held[c.keyOf(request)]
	c.mu.Unlock()
	switch {
	case !isHeld:
	case c.session.NoCache:
		c.session.Warnf("--no-cache paid again for calls that an earlier batch holds.")
	default:
		reply, err := c.await(ctx, request, req)
		if err == nil {
			c.session.Warnf("Some verdicts were collected from an earlier batch, and not paid for again.")
		}
		if !errors.Is(err, errNotBatched) {
			return reply, err
		}
	}
	return c.live.Send(ctx, req)
}

// heldKeys returns the keys of the items that are in a batch, or have a result.
func (b *batcher) heldKeys(ctx context.Context) (map[string]bool, error) {
	batches, err := b.pendingBatches(ctx)
	if err != nil {
		return nil, err
	}
	keys, err := b.session.Journal.Keys(ctx, b.endpoint)
	for _, batch := range batches {
		keys = append(keys, batch.Keys...)
	}
	held := make(map[string]bool, len(keys))
	for _, key := range keys {
		held[key] = true
	}
	return held, err
}
