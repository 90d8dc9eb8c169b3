package script

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
)

// Join is [Source.Open] for a target or judge. The function keeps to the limits of cfg, which it
// shares with those of the same role, and it starts and ends with the session.
func (s Source) Join(session *call.Session, role string, cfg llm.Config, dir string, o Options) (*Function, error) {
	limiter := session.OwnLimiter(
		role,
		call.Limits{Concurrency: cmp.Or(cfg.Concurrency, defaultConcurrency), RPM: cfg.RPM},
	)
	o.Timeout, o.Concurrency, o.Env = cfg.Timeout, limiter.Concurrency(), session.Env
	f, err := s.Open(dir, o)
	if err != nil {
		return nil, err
	}
	f.caller.Limiter = limiter
	f.secrets.MaskSettings(cfg.Params)
	session.Attach(call.Hooks{Close: f.Close, Start: func(ctx context.Context) error {
		asks, err := f.Start(ctx)
		if ctx.Err() != nil {
			return err
		}
		if err == nil && o.Accept != nil {
			err = o.Accept(asks)
		}
		return cfg.At.Wrap(err)
	}})
	return f, nil
}

// Go gives a Go function what [Source.Join] gives the others: the limits of cfg, and an error in
// place of a panic or a hang. A call returns its latency in milliseconds beside its result.
func Go[In, Out any](
	session *call.Session,
	role string,
	cfg llm.Config,
	f func(context.Context, In) (Out, error),
) func(context.Context, In) (Out, float64, error) {
	pace := &call.Caller{
		Limiter: session.OwnLimiter(role, call.Limits{Concurrency: cfg.Concurrency, RPM: cfg.RPM}),
		Timeout: call.Untimed,
	}
	timeout := cmp.Or(cfg.Timeout, call.DefaultTimeout)
	type result struct {
		out Out
		err error
	}
	return func(ctx context.Context, in In) (out Out, latency float64, err error) {
		err = pace.Do(ctx, func(ctx context.Context) error {
			ctx, cancel := context.WithTimeout(ctx, timeout)
			defer cancel()
			done, began := make(chan result, 1), time.Now()
			go func() { // Go cannot end a function that ignores its context, so it is left behind
				defer func() {
					if cause := recover(); cause != nil {
						done <- result{err: fmt.Errorf("the function panicked: %v\n%s", cause, debug.Stack())}
					}
				}()
				out, err := f(ctx, in)
				done <- result{out, err}
			}()
			select {
			case r := <-done:
				if ctx.Err() == nil {
					out, latency = r.out, call.MillisecondsSince(began)
					return r.err
				}
			case <-ctx.Done():
			}
			return fmt.Errorf("the function %w after %v", ErrTimeout, timeout)
		})
		return out, latency, err
	}
}

// JoinLocalModel is [Source.Join] for a function of Gavel's Python package that runs a model from Hugging Face.
func (s Source) JoinLocalModel(
	session *call.Session,
	role string,
	cfg llm.Config,
	dir string,
	args ...string,
) (*Function, error) {
	cfg.Concurrency = cmp.Or(cfg.Concurrency, 1)      // each worker holds the model, and uses every core
	cfg.Timeout = cmp.Or(cfg.Timeout, 15*time.Minute) // the first call downloads it
	const install = `install the libraries for local models with: pip install "pytest-gavel[classifier]"`
	return s.Join(session, role, cfg, dir, Options{Args: args, install: install})
}
