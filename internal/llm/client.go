package llm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"unicode"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm/catalog"
)

// maxErrorLength bounds what is kept of a server's message, in characters.
const maxErrorLength = 500

// A Client is a [Model] behind a provider's API, or behind a recording.
type Client struct {
	session  *Session
	config   Config
	params   string
	identity string
	// code is the fingerprint of the function that stands in for a model, if that is known.
	code string
	// endpoint is a hash of the address and the model.
	endpoint string
	keyEnv   string
	signsIn  bool

	price *catalog.Price // nil if it is unknown
	// flat is the user's parameters, and maxTokens their bound on a reply or 0.
	flat              map[string]any
	maxTokens         int
	prefixes          atomic.Pointer[prefixCache] // nil where caching needs no say
	chargesForCaching func(model string) bool

	media      Media
	backend    Backend
	caller     call.Caller
	autoParams []*autoParam
	answered   atomic.Bool
	rejections rejections
}

// Identity returns a hash of the expanded endpoint, the model and its parameters.
func (c *Client) Identity() string { return c.identity }

// Complete implements [Model]. Neither its reply nor its error holds a secret.
func (c *Client) Complete(ctx context.Context, req *Request) (*Reply, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	recording := c.session.recording
	if req.Embed != nil { // they are recorded one by one
		return c.live(ctx, req)
	}
	if c.session.Replaying() {
		reply, err := c.replay(req)
		if err == nil {
			c.charge(reply)
		}
		return reply, err
	}
	reply, err := c.live(ctx, req)
	if err == nil && recording != nil {
		return c.record(ctx, req, reply)
	}
	return reply, err
}

func (c *Client) live(ctx context.Context, req *Request) (*Reply, error) {
	req = c.withOwnReasoning(req.WithAfterword())
	if c.maxTokens > 0 { // the user's own bound holds
		req = new(*req)
		req.MaxTokens = 0
	}
	if b := c.session.Budget; b != nil && !free(c.price) {
		return c.callWithinBudget(ctx, b, *req)
	}
	return c.call(ctx, func(ctx context.Context) (*Reply, error) { return c.negotiate(ctx, *req) })
}

// call makes attempts until one gives a reply.
func (c *Client) call(ctx context.Context, attempt func(context.Context) (*Reply, error)) (*Reply, error) {
	var reply *Reply
	do := c.caller.Do
	if c.IsBatched() {
		do = inBatches
	}
	err := do(ctx, func(ctx context.Context) (err error) {
		reply, err = attempt(ctx)
		return err
	})
	if err != nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if errors.Is(err, call.ErrBudgetSpent) {
			return nil, call.ErrBudgetSpent
		}
		err = c.safeError(err)
		if call.IsServerFault(err) {
			call.NoteUnanswered(ctx, err)
		}
		return nil, err
	}
	c.redact(reply)
	c.claimReasoning(reply)
	return reply, nil
}

// redact takes the credentials out of a reply, and notes whether there were any.
func (c *Client) redact(reply *Reply) {
	texts := []*string{&reply.Text, &reply.Commentary}
	for i := range reply.ToolCalls {
		texts = append(texts, &reply.ToolCalls[i].Arguments)
	}
	for _, text := range texts {
		if clean := c.session.Redact(*text); clean != *text {
			*text, reply.HeldSecret = clean, true
		}
	}
	reply.Model = c.session.Redact(reply.Model)
}

// safeError returns err as one line that is safe to store and show. It wraps nothing, so that no
// secret can be reached through it.
func (c *Client) safeError(err error) error {
	// Redaction comes first: a cut could leave half of a key.
	text := strings.Join(strings.FieldsFunc(c.session.Secrets().RedactError(err.Error()), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r)
	}), " ")
	if runes := []rune(text); len(runes) > maxErrorLength {
		const tail = 150 // the fix is at the end
		text = string(runes[:maxErrorLength-tail]) + " … " + string(runes[len(runes)-tail:])
	}
	if status, ok := errors.AsType[*call.StatusError](err); ok && status.Status == http.StatusUnauthorized {
		if c.keyEnv == "" && c.signsIn {
			text += "; check the cloud's credentials"
		} else if c.keyEnv == "" {
			text += "; no key was sent, so name its variable in api_key_env"
		} else {
			text += "; check the key in " + c.keyEnv
		}
	}
	safe := fmt.Errorf("%s: %s", c.config.Model, text)
	if eval.IsStop(err) {
		return eval.Stop(safe)
	}
	if call.IsServerFault(err) {
		return call.ServerFault(safe)
	}
	return safe
}
