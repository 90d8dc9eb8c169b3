package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm/catalog"
)

// A Session is a [call.Session] that can open models, and record or replay their replies.
type Session struct {
	*call.Session
	recording *recording // nil unless recording or replaying

	// Journal, if it is set before the judge is opened, lets the judge collect batches and make new ones.
	Journal  Journal
	batchers map[string]*batcher
	// background is the batchers' work, which lasts while the session is alive.
	background sync.WaitGroup
	alive      context.Context
	end        context.CancelFunc
}

// NewSession opens the recording, if there is one. The caller must call [Session.Close].
func NewSession(o call.Options) (*Session, error) {
	calls, err := call.NewSession(o)
	if err != nil {
		return nil, err
	}
	s := &Session{Session: calls, batchers: map[string]*batcher{}}
	s.alive, s.end = context.WithCancel(context.Background())
	switch {
	case o.Record != "":
		s.recording, err = openToRecord(o.Record)
	case o.Replay != "":
		s.recording, err = openToReplay(o.Replay)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Close ends the connections and processes, and puts the recording in order. It may be called twice.
func (s *Session) Close() error {
	s.end()
	s.background.Wait()
	err := s.Session.Close()
	if s.recording != nil {
		err = errors.Join(err, s.recording.close())
	}
	return err
}

// Open returns a client for one of p's models. It reads the environment, unless the session is a
// replay, and makes no call.
func (s *Session) Open(p *Provider, cfg Config) (*Client, error) {
	if err := cfg.Validate(p); err != nil {
		return nil, err
	}
	c := &Client{session: s, config: cfg, params: cfg.paramsText(), price: cfg.priceIn(s.Env.Get)}
	c.initAutoParams(p)
	c.media = p.MediaOf(cfg)
	s.Secrets().MaskSettings(cfg.Params)
	limits := call.Limits{Concurrency: cmp.Or(cfg.Concurrency, p.Concurrency), RPM: cfg.RPM}
	if s.Replaying() {
		s.Limiter("replay", limits)
		// Replayed verdicts must never be taken for a live judge's.
		c.identity = eval.Fingerprint("replay", s.Replay, cfg.Model, c.params)
		return c, nil
	}
	if b := s.Budget; b != nil && c.price == nil {
		return nil, cfg.At.Errorf(
			"%s needs the price of %s, which is not in the table of %s; add price: {input: N, output: N}, in dollars per million tokens",
			b.Name,
			cfg.Model,
			catalog.Date,
		)
	}
	conn, keyEnv, err := s.connection(p, cfg)
	if err != nil {
		return nil, cfg.At.Wrap(err)
	}
	c.backend, err = p.Connect(conn)
	if err != nil {
		return nil, cfg.At.Wrap(err)
	}
	u := conn.BaseURL
	c.endpoint = eval.Fingerprint(u.String(), cfg.Model)
	address := u.String()
	if cfg.BaseURL != "" {
		address = cmp.Or(call.Address(cfg.BaseURL, s.Env.Get), address)
	}
	identity := []string{address, cfg.Model, c.params}
	for _, name := range slices.Sorted(maps.Keys(conn.Header)) {
		if !call.IsCredentialName(name) {
			identity = append(identity, name, conn.Header.Get(name))
		}
	}
	c.keyEnv, c.signsIn, c.identity = keyEnv, conn.Signer != nil, eval.Fingerprint(identity...)
	c.caller.Limiter = s.Limiter(u.Scheme+"://"+strings.ToLower(u.Host)+strings.TrimRight(u.Path, "/"), limits)
	c.caller.Timeout, c.caller.IsModel = cmp.Or(cfg.Timeout, p.Timeout), true
	return c, nil
}

// connection applies the environment to cfg, and also returns the name of the key's variable.
func (s *Session) connection(p *Provider, cfg Config) (conn Connection, keyEnv string, err error) {
	conn.Transport, err = s.TransportFor(cfg.TLS)
	if err != nil {
		return conn, "", err
	}
	_, conn.Model = cfg.Split()
	conn.Params, conn.Grouped = p.place(p.flatten(cfg.Params))
	address, err := s.Secrets().Expand(cmp.Or(cfg.BaseURL, p.BaseURL), s.Env.Get)
	if err != nil {
		return conn, "", fmt.Errorf("base_url: %w", err)
	}
	conn.BaseURL, err = parseBaseURL(address)
	if err != nil {
		return conn, "", err
	}
	s.Secrets().AddURL(conn.BaseURL)

	conn.Header, err = s.Secrets().ExpandHeaders(cfg.Headers, s.Env.Get)
	if err != nil {
		return conn, "", err
	}
	keyEnv = cfg.APIKeyEnv
	if isOptional := p.SignIn != nil; cfg.BaseURL == "" && (!isOptional || s.Env.Get(p.KeyEnv) != "") {
		keyEnv = cmp.Or(keyEnv, p.KeyEnv)
	}
	if keyEnv != "" {
		conn.Key, err = s.key(keyEnv, cfg.Model)
	}
	if err == nil && p.SignIn != nil {
		err = p.SignIn(&conn, cfg, s.Session)
	}
	return conn, keyEnv, err
}

func (s *Session) key(variable, model string) (string, error) {
	key := strings.TrimSpace(s.Env.Get(variable))
	s.Secrets().Add(key)
	switch {
	case key == "":
		return "", fmt.Errorf("%s needs a key, and %s is not set; set it, or use --replay with a recording", model, variable)
	case strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r >= unicode.MaxASCII }):
		return "", fmt.Errorf("%s holds a line break or another character that no key has; set it again", variable)
	}
	return key, nil
}
