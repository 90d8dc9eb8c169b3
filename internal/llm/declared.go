package llm

import (
	"context"

	"github.com/gavel-eval/gavel/eval"
)

// This file is for the user's own app or function, whose model is only declared.

// Recorded puts m behind the session's recording, if it has one. cfg and the fingerprint of its code name m
// there. A replay never calls m.
func (s *Session) Recorded(cfg Config, code string, m Model) Model {
	if s.recording == nil {
		return m
	}
	return recorded{&Client{session: s, config: cfg, params: cfg.paramsText(), code: code}, m}
}

type recorded struct {
	client *Client
	live   Model
}

func (r recorded) Complete(ctx context.Context, req *Request) (*Reply, error) {
	if r.client.session.Replaying() {
		return r.client.replay(req)
	}
	reply, err := r.live.Complete(ctx, req)
	if err != nil {
		return nil, err
	}
	return r.client.record(ctx, req, reply)
}

// ValidateDeclared checks the settings of an app or function that reaches its model by itself, so
// that the model and its parameters are only declared.
func (c Config) ValidateDeclared() error {
	if c.BaseURL != "" || c.APIKeyEnv != "" || c.Headers != nil {
		return c.At.Errorf(
			"base_url, api_key_env and headers are for a model that Gavel calls itself; remove them, and use env or http.headers",
		)
	}
	c.Model = "declared:model" // any name may be declared
	return c.Validate(&Provider{BaseURL: "none"})
}

// ChargeDeclared applies the declared price, or the declared model's, to usage that was reported with
// no cost. u may be nil.
func (c Config) ChargeDeclared(u *eval.Usage) {
	if u == nil || u.Cost != 0 {
		return
	}
	if cost, known := c.Cost(*u); known && hasTokenCounts(c.price(), u) {
		u.Cost, u.Unpriced = cost, 0
	} else if known {
		u.Unpriced = u.Calls
	}
}
