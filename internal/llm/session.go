package llm

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm/catalog"
	"github.com/gavel-eval/gavel/internal/problem"
)

// Options are the settings that come from the command rather than the suite.
type Options struct {
	// Getenv reads the environment. The default is [os.Getenv].
	Getenv func(string) string
	// Concurrency, if set, overrides every endpoint's.
	Concurrency int
	// Record and Replay are paths of a recording. At most one may be set.
	Record, Replay string
	// Budget, if set, bounds what the session's models cost. A model with no price cannot be opened.
	Budget *call.Budget
	// Pacer, if set, keeps an endpoint's rpm in place of this process's own clock, so that several
	// processes can share it. The endpoint's name is the same in each, and holds no secret.
	Pacer func(endpoint string, rpm int) call.Pacer
	// Suite tells this suite's own app and functions from another's, for the Pacer.
	Suite string
}

// A Session holds what one command's calls share: the endpoints' limiters, the recording, the
// secrets and the warnings. It is safe for concurrent use.
type Session struct {
	options   Options
	secrets   call.Secrets
	transport *call.Transport
	recording *recording // nil unless recording or replaying

	mu       sync.Mutex
	limiters map[string]*call.Limiter
	warnings []string
	hooks    []Hooks
}

// NewSession opens the recording, if there is one. The caller must call [Session.Close].
func NewSession(o Options) (*Session, error) {
	if o.Getenv == nil {
		o.Getenv = os.Getenv
	}
	s := &Session{options: o, transport: call.NewTransport(), limiters: map[string]*call.Limiter{}}
	var err error
	switch {
	case o.Concurrency < 0 || o.Concurrency > call.MaxConcurrency:
		err = problem.Errorf("--concurrency is %d; use a number from 1 to %d", o.Concurrency, call.MaxConcurrency)
	case o.Record != "" && o.Replay != "":
		err = problem.Errorf("--record and --replay cannot be used together; choose one")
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
	s.transport.Close()
	if s.recording == nil {
		return s.detach()
	}
	return errors.Join(s.detach(), s.recording.close())
}

// Replaying reports whether replies come from a recording.
func (s *Session) Replaying() bool { return s.options.Replay != "" }

// Redact removes the session's credentials from text, and leaves short and harmless values alone.
func (s *Session) Redact(text string) string { return s.secrets.Redact(text) }

// Warnings returns what the user should know of the calls so far.
func (s *Session) Warnings() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(slices.Values(s.warnings))
}

func (s *Session) warnf(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if text := fmt.Sprintf(format, args...); !slices.Contains(s.warnings, text) {
		s.warnings = append(s.warnings, text)
	}
}

// Limiter returns the limiter of the endpoint with this name, restricted to limits.
func (s *Session) Limiter(name string, limits call.Limits) *call.Limiter {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := s.limiters[name]
	if l == nil {
		l = call.NewLimiter()
		if shared := s.options.Pacer; shared != nil {
			l.NewPacer = func(rpm int) call.Pacer { return shared(eval.Fingerprint(name), rpm) }
		}
		s.limiters[name] = l
	}
	limits.Concurrency = cmp.Or(s.options.Concurrency, limits.Concurrency)
	l.Restrict(limits)
	return l
}

// Slots returns the sum of the concurrency of the endpoints opened, which is 0 if there are none.
func (s *Session) Slots() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	slots := 0
	for _, l := range s.limiters {
		slots += l.Concurrency()
	}
	return slots
}

// Open returns a client for one of p's models. It reads the environment, unless the session is a
// replay, and makes no call.
func (s *Session) Open(p *Provider, cfg Config) (*Client, error) {
	if err := cfg.Validate(p); err != nil {
		return nil, err
	}
	c := &Client{session: s, config: cfg, params: cfg.paramsText(), price: cfg.price()}
	c.adopt(p)
	limits := call.Limits{Concurrency: cmp.Or(cfg.Concurrency, p.Concurrency), RPM: cfg.RPM}
	if s.Replaying() {
		s.Limiter("replay", limits)
		// Replayed verdicts must never be taken for a live judge's.
		c.identity = eval.Fingerprint("replay", s.options.Replay, cfg.Model, c.params)
		return c, nil
	}
	if b := s.options.Budget; b != nil && c.price == nil {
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
	c.keyEnv, c.identity = keyEnv, eval.Fingerprint(u.String(), cfg.Model, c.params)
	c.caller.Limiter = s.Limiter(u.Scheme+"://"+strings.ToLower(u.Host)+strings.TrimRight(u.Path, "/"), limits)
	c.caller.Timeout = cmp.Or(cfg.Timeout, p.Timeout)
	return c, nil
}

// connection applies the environment to cfg, and also returns the name of the key's variable.
func (s *Session) connection(p *Provider, cfg Config) (conn Connection, keyEnv string, err error) {
	conn = Connection{Transport: s.transport}
	_, conn.Model = cfg.Split()
	conn.Params, conn.Grouped = p.place(p.flatten(cfg.Params))
	address, err := s.secrets.Expand(cmp.Or(cfg.BaseURL, p.BaseURL), s.options.Getenv)
	if err != nil {
		return conn, "", fmt.Errorf("base_url: %w", err)
	}
	conn.BaseURL, err = parseBaseURL(address)
	if err != nil {
		return conn, "", err
	}
	s.secrets.AddURL(conn.BaseURL)

	keyEnv = cfg.APIKeyEnv
	if cfg.BaseURL == "" {
		keyEnv = cmp.Or(keyEnv, p.KeyEnv)
	}
	if keyEnv == "" {
		return conn, "", nil
	}
	conn.Key = strings.TrimSpace(s.options.Getenv(keyEnv))
	s.secrets.Add(conn.Key)
	if conn.Key == "" {
		err = fmt.Errorf("%s needs a key, and %s is not set; set it, or use --replay with a recording", cfg.Model, keyEnv)
	} else if strings.ContainsFunc(conn.Key, func(r rune) bool { return r < ' ' || r >= unicode.MaxASCII }) {
		err = fmt.Errorf("%s holds a line break or another character that no key has; set it again", keyEnv)
	}
	return conn, keyEnv, err
}
