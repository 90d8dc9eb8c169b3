package call

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/media"
	"github.com/gavel-eval/gavel/internal/problem"
)

// Options say how a command makes its calls. They come from the command rather than the suite.
type Options struct {
	Env config.Env
	// Concurrency, if set, overrides every endpoint's.
	Concurrency int
	// NoCache asks the judge afresh.
	NoCache bool
	// Record and Replay are paths of a recording. At most one may be set.
	Record, Replay string
	// Batch sends the judge's calls through its provider's batch API. With NoWait, work stops once they are sent.
	Batch, NoWait bool
	// Budget, if set, bounds what the session's models cost. A model with no price cannot be opened.
	Budget *Budget
	// Pacer, if set, keeps an endpoint's rpm in place of this process's own clock, so that several
	// processes can share it. The endpoint's name is the same in each, and holds no secret.
	Pacer func(endpoint string, rpm int) Pacer
	// Spans, if set, brings the spans of trials that another process has received.
	Spans SpanRelay
	// Suite tells this suite's own app and functions from another's, for the Pacer.
	Suite string
	// Files finds the bytes of the files that calls send.
	Files media.Library
	// Progress may be nil. In a [Session] it never is.
	Progress Progress
}

// A Session holds what one command's calls share: the endpoints' limiters, the budget, the secrets and
// the warnings. It is safe for concurrent use.
type Session struct {
	Options
	secrets   Secrets
	transport *Transport

	mu       sync.Mutex
	limiters map[string]*Limiter
	warnings []string
	hooks    []Hooks
}

// NewSession checks the options. The caller must call [Session.Close].
func NewSession(o Options) (*Session, error) {
	if o.Concurrency < 0 || o.Concurrency > MaxConcurrency {
		return nil, problem.Errorf("--concurrency is %d; use a number from 1 to %d", o.Concurrency, MaxConcurrency)
	}
	if o.Record != "" && o.Replay != "" {
		return nil, problem.Errorf("--record and --replay cannot be used together; choose one")
	}
	if o.NoWait && !o.Batch {
		return nil, problem.Errorf("--no-wait is about batches; add --batch")
	}
	if o.Progress == nil {
		o.Progress = Silent
	}
	return &Session{Options: o, transport: NewTransport(), limiters: map[string]*Limiter{}}, nil
}

// Replaying reports whether replies come from a recording.
func (s *Session) Replaying() bool { return s.Replay != "" }

// Secrets returns the credentials that the session keeps out of what is stored or shown.
func (s *Session) Secrets() *Secrets { return &s.secrets }

// Redact removes the session's credentials from text, and leaves short and harmless values alone.
func (s *Session) Redact(text string) string { return s.secrets.Redact(text) }

// Transport returns the session's HTTP connections.
func (s *Session) Transport() *Transport { return s.transport }

// Warnf adds a warning, unless the session has it already.
func (s *Session) Warnf(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if text := fmt.Sprintf(format, args...); !slices.Contains(s.warnings, text) {
		s.warnings = append(s.warnings, text)
	}
}

// Warnings returns what the user should know of the calls so far.
func (s *Session) Warnings() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(slices.Values(s.warnings))
}

// Limiter returns the limiter of the endpoint with this name, restricted to limits.
func (s *Session) Limiter(name string, limits Limits) *Limiter {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := s.limiters[name]
	if l == nil {
		l = NewLimiter()
		if shared := s.Pacer; shared != nil {
			l.NewPacer = func(rpm int) Pacer { return shared(eval.Fingerprint(name), rpm) }
		}
		s.limiters[name] = l
	}
	limits.Concurrency = cmp.Or(s.Concurrency, limits.Concurrency)
	l.Restrict(limits)
	return l
}

// OwnLimiter is [Session.Limiter] for the user's own app or function, which no other suite shares.
func (s *Session) OwnLimiter(name string, limits Limits) *Limiter {
	return s.Limiter(s.Suite+" "+name, limits)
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

// Busy reports whether any call is under way.
func (s *Session) Busy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.limiters {
		if l.busy() {
			return true
		}
	}
	return false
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

// OpenScoped calls open, and returns a function that closes whatever open attached, without waiting for the session to
// end. Nothing else may attach while open runs.
func (s *Session) OpenScoped(open func() error) (closeOpened func() error, err error) {
	s.mu.Lock()
	first := len(s.hooks)
	s.mu.Unlock()
	err = open()
	s.mu.Lock()
	end := len(s.hooks)
	s.mu.Unlock()
	return func() error {
		s.mu.Lock()
		opened := slices.Clone(s.hooks[first:end])
		clear(s.hooks[first:end])
		s.mu.Unlock()
		return closeAll(opened)
	}, err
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

// Close ends the connections and processes. It may be called twice.
func (s *Session) Close() error {
	s.transport.Close()
	s.mu.Lock()
	hooks := s.hooks
	s.hooks = nil
	s.mu.Unlock()
	return closeAll(hooks)
}

func closeAll(hooks []Hooks) (err error) {
	for _, h := range hooks {
		if h.Close != nil {
			err = errors.Join(err, h.Close())
		}
	}
	return err
}
