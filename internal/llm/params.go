package llm

import (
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

// A choice is a parameter that Gavel adds to requests by itself, and so may take back.
type choice struct {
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

// adopt works out what the user's parameters leave for Gavel to choose.
func (c *Client) adopt(p *Provider) {
	c.flat = p.flatten(c.config.Params)
	text, _ := json.Marshal(c.flat) // Validate reports what cannot be encoded
	for _, name := range p.MaxTokensParams {
		c.maxTokens = max(c.maxTokens, int(gjson.GetBytes(text, name).Int()))
	}
	choose := func(name string, f Feature, remove func(*Request) bool) {
		ch := &choice{name: name, words: slices.Concat(f.Params, f.Words), remove: remove}
		ch.dropped.Store(slices.ContainsFunc(f.Params, func(path string) bool { return gjson.GetBytes(text, path).Exists() }))
		c.choices = append(c.choices, ch)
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
	if _, model := c.config.Split(); p.ChargesForCaching != nil && p.ChargesForCaching(model) {
		c.prefixes = new(prefixes)
		choose("prompt caching", p.Cache, func(r *Request) (had bool) {
			had, r.Cache = r.Cache != CacheAsUsual, CacheAsUsual
			return had
		})
	}
}

// negotiate sends req, and again without each of Gavel's choices that the model rejects. A choice is
// dropped for the run only once that has helped, since a complaint may merely quote a case's text.
func (c *Client) negotiate(ctx context.Context, req Request) (_ *Reply, err error) {
	if c.prefixes != nil {
		done := c.prefixes.plan(&req)
		defer func() { done(err == nil) }()
	}
	for _, ch := range c.choices {
		if ch.dropped.Load() {
			ch.remove(&req)
		}
	}
	var removed []*choice
	for {
		start := time.Now()
		reply, err := c.backend.Send(ctx, &req)
		if reply != nil {
			c.charge(reply)
		}
		if err == nil {
			reply.LatencyMS = float64(time.Since(start).Microseconds()) / 1000
			c.answered.Store(true)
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
			c.choices,
			func(ch *choice) bool { return slices.ContainsFunc(ch.words, bad.blames) && ch.remove(&req) },
		)
		if i < 0 {
			return nil, c.blameUser(bad)
		}
		removed = append(removed, c.choices[i])
	}
}

// blameUser stops the run if the model rejects one of the user's parameters. Once it has answered
// with them, the fault lies in the one request.
func (c *Client) blameUser(bad *BadRequest) error {
	if !c.answered.Load() {
		for _, name := range slices.Sorted(maps.Keys(c.flat)) {
			if c.flat[name] != nil && bad.blames(name) {
				return eval.Stop(fmt.Errorf("%w; change or remove %s under params", bad, name))
			}
		}
	}
	return bad
}

func (e *BadRequest) blames(param string) bool {
	text := e.Message
	if e.Param != "" {
		text = e.Param
	}
	return param != "" && regexp.MustCompile(`(?i)\b`+regexp.QuoteMeta(param)+`\b`).MatchString(text)
}
