package call

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/gavel-eval/gavel/eval"
)

// DefaultTimeout bounds one attempt where nobody set a time-out.
const DefaultTimeout = 2 * time.Minute

// A Caller makes one target's or judge's calls. Its health is its own, since one model may be down
// while another on the same endpoint works. It is safe for concurrent use.
type Caller struct {
	Limiter *Limiter
	// Timeout bounds one attempt, without its queueing.
	Timeout time.Duration
	// IsModel says that HTTP 500 may be an outage. From the app under test it is only a crash.
	IsModel bool

	gaveUp  [failureKinds]atomic.Int32 // calls since the last success
	stopped atomic.Pointer[error]
	outage  outage
}

// A retryState is what one call remembers from one attempt to the next.
type retryState struct {
	id       callID
	attempts int
	failures [failureKinds]int
	// successes is the endpoint's count of successful calls, as this call last saw it.
	successes      int64
	throttledSince time.Time
}

// Do calls attempt within the limits, and again while it times out or fails with an error from
// [Retry] or [Throttle]. After an error from [eval.Stop] every call returns that error at once.
func (c *Caller) Do(ctx context.Context, attempt func(context.Context) error) error {
	state := retryState{successes: c.Limiter.successes.Load()}
	for {
		if err := c.stopped.Load(); err != nil {
			return *err
		}
		if err := c.outage.waitForTurn(ctx); err != nil {
			return err
		}
		slot, number, err := c.Limiter.acquire(ctx)
		if err != nil {
			return err
		}

		state.attempts++
		err = c.try(ctx, attempt)
		fault, retry := errors.AsType[*retryable](err)
		var wait time.Duration
		if retry {
			wait, err = c.planRetry(&state, fault, number)
			retry = err == nil
		}

		// The next in line must see a stop or a pause, so the slot is freed last.
		if eval.IsStop(err) {
			c.stopped.CompareAndSwap(nil, new(err))
		}
		<-slot
		if !retry {
			return err
		}
		if err := Sleep(ctx, wait); err != nil {
			return err
		}
	}
}

// planRetry returns the wait before a failed call's next attempt, or the error that ends the call. number is the one
// that the limiter gave to the failed attempt.
func (c *Caller) planRetry(state *retryState, fault *retryable, number int64) (time.Duration, error) {
	// Attempts that fail because the whole endpoint is down do not count against the call.
	if fault.kind == transient && c.outage.noteFailure(&state.id, fault) {
		return fault.after, c.outage.checkDuration(fault)
	}
	if c.IsModel && c.outage.noteCrash(&state.id, fault) {
		return max(fault.after, c.outage.probeGap()), nil
	}

	state.countFailure(fault.kind, c.Limiter.successes.Load())
	wait, err := c.backoff(fault, state.failures[fault.kind], state.attempts)
	if err != nil {
		return 0, ServerFault(err)
	}
	if fault.kind == throttled {
		c.Limiter.refused(number, cmp.Or(fault.after, wait))
	}
	return wait, nil
}

func (s *retryState) countFailure(kind failureKind, successes int64) {
	// While other calls get through, being throttled is only bad luck, so that count starts again.
	if successes != s.successes {
		s.successes, s.failures[throttled] = successes, 0
	}
	s.failures[kind]++
	if kind != throttled {
		return
	}
	if s.failures[throttled] == 1 {
		s.throttledSince = time.Now()
	} else if time.Since(s.throttledSince) > maxRetryAfter+time.Minute {
		// Other calls' pauses can spread this one's attempts over an hour, so it gives up by the clock too.
		s.failures[throttled] = retryPolicies[throttled].attempts
	}
}

func (c *Caller) try(ctx context.Context, attempt func(context.Context) error) error {
	if err := c.stopped.Load(); err != nil {
		return *err
	}
	timeout := cmp.Or(c.Timeout, DefaultTimeout)
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := attempt(limited)
	switch {
	case err == nil:
		c.Limiter.successes.Add(1)
		c.outage.end()
		for k := range c.gaveUp {
			c.gaveUp[k].Store(0)
		}
	case ctx.Err() != nil:
		return ctx.Err()
	case limited.Err() != nil:
		return &retryable{fmt.Errorf("timed out after %v", timeout), timedOut, 0}
	}
	return err
}

// backoff returns the wait before the next attempt, or the error that ends the call.
func (c *Caller) backoff(fault *retryable, failures, total int) (time.Duration, error) {
	policy := retryPolicies[fault.kind]
	if fault.after > maxRetryAfter {
		err := fmt.Errorf("%w; the server asks for a wait of %v", fault.error, fault.after.Round(time.Second))
		if fault.kind == throttled {
			err = eval.Stop(err)
		}
		return 0, err
	}
	if failures < policy.attempts && c.gaveUp[fault.kind].Load() < policy.downAfter {
		backoff := min(policy.first<<(failures-1), policy.longest)
		return max(fault.after, backoff/2) + rand.N(backoff/2), nil
	}
	// Temporary errors come back quickly, so each later call still gets one attempt, which will notice a recovery.
	// Throttling and time-outs are slow, so they stop the run.
	down := c.gaveUp[fault.kind].Add(1) >= policy.downAfter
	switch {
	case down && fault.kind == throttled:
		return 0, eval.Stop(fmt.Errorf("%w; every call is refused, so check the account's limits or set rpm", fault.error))
	case down && fault.kind == timedOut:
		return 0, eval.Stop(
			fmt.Errorf("%w, like the calls before it; check the server, raise timeout or lower concurrency", fault.error),
		)
	case total > 1:
		return 0, fmt.Errorf("%w (%d attempts)", fault.error, total)
	}
	return 0, fault.error
}

// Untimed is the [Caller.Timeout] for attempts that keep their own time, so that one which takes too
// long is an error and is not made again.
const Untimed = 365 * 24 * time.Hour

// MillisecondsSince returns a call's latency. It is never 0, which stands for unknown.
func MillisecondsSince(t time.Time) float64 { return float64(time.Since(t).Microseconds()+1) / 1000 }
