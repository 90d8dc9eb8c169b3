package llm

import (
	"context"
	"errors"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
)

// This file lets what is no provider's model, such as the user's app or function, share a session.

// Getenv reads the session's environment.
func (s *Session) Getenv(name string) string { return s.options.Getenv(name) }

// Secrets returns the credentials that the session keeps out of what is stored or shown.
func (s *Session) Secrets() *call.Secrets { return &s.secrets }

// Transport returns the session's HTTP connections.
func (s *Session) Transport() *call.Transport { return s.transport }

// Warnf adds a warning, unless the session has it already.
func (s *Session) Warnf(format string, args ...any) { s.warnf(format, args...) }

// OwnLimiter is [Session.Limiter] for the user's own app or function, whose spending no budget can hold back.
func (s *Session) OwnLimiter(name string, limits call.Limits) *call.Limiter {
	if b := s.options.Budget; b != nil {
		s.warnf("%s covers only the models that Gavel calls itself, and not what your app or function spends.", b.Name)
	}
	return s.Limiter(s.options.Suite+" "+name, limits)
}

// Hooks tie something to the life of a session. Either may be nil.
type Hooks struct {
	Start func(context.Context) error
	Close func() error
}

// Attach has [Session.Start] and [Session.Close] call h.
func (s *Session) Attach(h Hooks) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hooks = append(s.hooks, h)
}

// Start loads the user's functions now, so that a mistake in one is found before any call is paid
// for. Without it, each is loaded by its first call.
func (s *Session) Start(ctx context.Context) error {
	s.mu.Lock()
	hooks := s.hooks
	s.mu.Unlock()
	for _, h := range hooks {
		if h.Start != nil {
			if err := h.Start(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Session) detach() (err error) {
	s.mu.Lock()
	hooks := s.hooks
	s.hooks = nil
	s.mu.Unlock()
	for _, h := range hooks {
		if h.Close != nil {
			err = errors.Join(err, h.Close())
		}
	}
	return err
}

// Recorded puts m behind the session's recording, if it has one. cfg names m there. A replay never
// calls m.
func (s *Session) Recorded(cfg Config, m Model) Model {
	if s.recording == nil {
		return m
	}
	return recorded{&Client{session: s, config: cfg, params: cfg.paramsText()}, m}
}

type recorded struct {
	client *Client
	live   Model
}

func (r recorded) Complete(ctx context.Context, req *Request) (*Reply, error) {
	s := r.client.session
	if s.Replaying() {
		return s.recording.find(r.client.entryFor(req))
	}
	reply, err := r.live.Complete(ctx, req)
	if err != nil {
		return nil, err
	}
	return s.recording.add(r.client.entryFor(req), reply)
}

// ValidateDeclared checks the settings of an app or function that reaches its model by itself, so
// that the model and its parameters are only declared.
func (c Config) ValidateDeclared() error {
	if c.BaseURL != "" || c.APIKeyEnv != "" {
		return c.At.Errorf(
			"base_url and api_key_env are for a model that Gavel calls itself; remove them, and use env or headers",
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
	if cost, known := c.Cost(*u); known && counted(c.price(), u) {
		u.Cost, u.Unpriced = cost, 0
	} else if known {
		u.Unpriced = u.Calls
	}
}
