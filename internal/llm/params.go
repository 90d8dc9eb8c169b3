package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
)

// An autoParam is a parameter that Gavel adds to requests by itself, and so may take back.
type autoParam struct {
	name string
	// words are what servers call it in their complaints.
	words []string
	// remove takes it out of a request, and reports whether it was there.
	remove  func(*Request) bool
	dropped atomic.Bool
}

// flatten lifts the members of the provider's group to stand beside the other parameters.
func (p *Provider) flatten(params map[string]any) map[string]any {
	flat := map[string]any{}
	maps.Copy(flat, params)
	for _, name := range p.Groups {
		if group, ok := flat[name].(map[string]any); ok {
			delete(flat, name)
			maps.Copy(flat, group)
		}
	}
	return flat
}

// place sorts flat parameters into those of the request and those of its group, without the nulls.
func (p *Provider) place(flat map[string]any) (params, grouped map[string]any) {
	params, grouped = map[string]any{}, map[string]any{}
	for name, value := range flat {
		switch {
		case value == nil:
		case len(p.Groups) == 0 || slices.Contains(p.Ungrouped, name):
			params[name] = value
		default:
			grouped[name] = value
		}
	}
	return params, grouped
}

// initAutoParams works out what the user's parameters leave for Gavel to choose.
func (c *Client) initAutoParams(p *Provider) {
	c.flat = p.flatten(c.config.Params)
	encoded, _ := json.Marshal(c.flat) // Validate reports what cannot be encoded
	for _, name := range p.MaxTokensParams {
		c.maxTokens = max(c.maxTokens, int(gjson.GetBytes(encoded, name).Int()))
	}
	choose := func(name string, f Feature, remove func(*Request) bool) {
		ch := &autoParam{name: name, words: slices.Concat(f.Params, f.Words), remove: remove}
		ch.dropped.Store(
			slices.ContainsFunc(f.Params, func(path string) bool { return gjson.GetBytes(encoded, path).Exists() }),
		)
		c.autoParams = append(c.autoParams, ch)
	}
	choose("temperature", Feature{Params: []string{"temperature"}}, func(r *Request) (had bool) {
		had, r.Steady = r.Steady, false
		return had
	})
	chances := Feature{Params: []string{"logprobs", "top_logprobs"}, Words: []string{"logprob", "log probabilities"}}
	choose("logprobs", chances, func(r *Request) (had bool) {
		had, r.Chances = r.Chances, false
		return had
	})
	schema := Feature{
		p.Schema.Params,
		slices.Concat(p.Schema.Words, []string{"json_schema", "structured output", "structured outputs"}),
	}
	choose("structured output", schema, func(r *Request) (had bool) {
		had, r.Schema = len(r.Schema) > 0, nil
		return had
	})
	if p.ChargesForCaching != nil {
		c.chargesForCaching = p.ChargesForCaching
		_, model := c.config.Split()
		c.noteModel(model)
		choose("prompt caching", p.Cache, func(r *Request) (had bool) {
			had, r.Cache = r.Cache != CacheAsUsual, CacheAsUsual
			return had
		})
	}
}

// noteModel has requests say what to cache, once the model is known to charge for that. A deployment's own name may not tell.
func (c *Client) noteModel(model string) {
	if c.chargesForCaching != nil && c.prefixes.Load() == nil && c.chargesForCaching(model) {
		c.prefixes.CompareAndSwap(nil, new(prefixCache))
	}
}

// negotiate sends req, and again without each [autoParam] that the model rejects. A parameter is dropped for the run
// only once that has helped, since a complaint may merely quote a case's text.
func (c *Client) negotiate(ctx context.Context, req Request) (_ *Reply, err error) {
	if prefixes := c.prefixes.Load(); prefixes != nil {
		done := prefixes.plan(&req)
		defer func() { done(err == nil) }()
	}
	for _, ch := range c.autoParams {
		if ch.dropped.Load() {
			ch.remove(&req)
		}
	}
	var removed []*autoParam
	for {
		start := time.Now()
		reply, err := c.send(ctx, &req)
		if reply != nil {
			c.charge(reply)
		}
		if err == nil {
			if !reply.inBatch {
				reply.LatencyMS = float64(time.Since(start).Microseconds()) / 1000
			}
			reply.noteLimit(cmp.Or(c.maxTokens, req.MaxTokens))
			c.answered.Store(true)
			c.noteModel(reply.Model)
			c.rejections.reset()
			for _, ch := range removed {
				ch.dropped.Store(true)
				c.session.Warnf("%s was dropped for %s, which rejects it", ch.name, c.config.Model)
			}
			return reply, nil
		}
		bad, ok := errors.AsType[*BadRequest](err)
		if !ok {
			return reply, err
		}
		i := slices.IndexFunc(
			c.autoParams,
			func(ch *autoParam) bool { return slices.ContainsFunc(ch.words, bad.mentions) && ch.remove(&req) },
		)
		if i < 0 {
			return nil, c.checkUserParams(bad)
		}
		removed = append(removed, c.autoParams[i])
	}
}

// checkUserParams stops the run if the model rejects one of the user's parameters. Once it has answered
// with them, the fault lies in the one request.
func (c *Client) checkUserParams(bad *BadRequest) error {
	if !c.answered.Load() {
		for _, name := range slices.Sorted(maps.Keys(c.flat)) {
			if c.flat[name] != nil && bad.mentions(name) {
				return eval.Stop(fmt.Errorf("%w; change or remove %s under params", bad, name))
			}
		}
	}
	if c.rejections.add(bad.Message) {
		return eval.Stop(fmt.Errorf("%w; every call is rejected so, so check the model and its settings", bad))
	}
	return bad
}

func (e *BadRequest) mentions(param string) bool {
	return param != "" && regexp.MustCompile(`(?i)\b`+regexp.QuoteMeta(param)+`\b`).MatchString(cmp.Or(e.Param, e.Message))
}
