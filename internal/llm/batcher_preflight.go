package llm

import (
	"context"
	"errors"
	"time"

	"github.com/gavel-eval/gavel/eval"
)

// A provider reports a refused parameter only in a batch's results, which may take a day. So a preflight request goes
// first: a plain call with the same parameters, and a few words in place of the prompt.

const (
	preflightPrompt  = "This call only tests the settings. Reply as briefly as you can."
	preflightTimeout = time.Minute
)

// settings are what Gavel itself chooses in a request. Those of the user are the same in all.
type settings struct{ isSteady, asksChances, hasSchema, isBounded, marksCache bool }

func settingsOf(r *Request) settings {
	return settings{r.Steady, r.Chances, len(r.Schema) > 0, r.MaxTokens > 0, r.Cache != CacheAsUsual}
}

// withoutRefused answers the items whose settings the provider refuses, so that their callers can try others, and
// returns the rest.
func (b *batcher) withoutRefused(ctx context.Context, items []BatchItem) (accepted []BatchItem, err error) {
	for _, item := range items {
		b.mu.Lock()
		req := b.waiting[item.Key].request
		b.mu.Unlock()
		refusal, isTried := b.preflighted[settingsOf(req)]
		if !isTried {
			refusal = b.preflight(ctx, *req)
			b.preflighted[settingsOf(req)] = refusal
		}
		if refusal != nil {
			b.answer(item.Key, BatchResult{}, refusal)
			continue
		}
		// The pilot may have taught the backend another name for a parameter.
		if _, item.Body, err = b.encode(req); err != nil {
			return nil, err
		}
		accepted = append(accepted, item)
	}
	return accepted, ctx.Err()
}

// preflight returns the provider's refusal of a request's settings, or nil. Any other failure says nothing of the batch.
func (b *batcher) preflight(ctx context.Context, req Request) *BadRequest {
	ctx, cancel := context.WithTimeout(ctx, preflightTimeout)
	defer cancel()
	req.System, req.Messages = "", eval.Ask(preflightPrompt)
	if req.Cache != CacheAsUsual {
		req.Cache = CacheNothing
	}
	_, err := b.api.Send(ctx, &req)
	refusal, _ := errors.AsType[*BadRequest](err)
	return refusal
}
