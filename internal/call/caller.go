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

// maxRetryAfter is the longest Retry-After that a run sits out.
const maxRetryAfter = 2 * time.Minute

type failureKind int

const (
	transient failureKind = iota
	throttled
	timedOut
	failureKinds
)

var retryPolicies = [failureKinds]struct {
	attempts      int
	first, longer time.Duration // the first backoff, which doubles up to the second
	// downAfter is the number of calls that must give up in a row for the endpoint to count as down.
	downAfter int32
}{
	// With one call in five failing, ten attempts lose one call in ten million.
	transient: {10, 10 * time.Millisecond, 3 * time.Second, 3},
	// The waits outlast a limit that is counted by the minute.
	throttled: {12, 100 * time.Millisecond, 30 * time.Second, 3},
	// A time-out is dear, and a few slow cases must not end a run.
	timedOut: {2, 10 * time.Millisecond, time.Second, 32},
}

type retryable struct {
	error
	kind  failureKind
	after time.Duration
}

func (r *retryable) Unwrap() error { return r.error }

// Retry marks a passing fault. after is the wait that the server asked for, or 0.
func Retry(err error, after time.Duration) error { return &retryable{err, transient, after} }

// Throttle marks a refusal for calling too fast, which slows the whole endpoint.
func Throttle(err error, after time.Duration) error { return &retryable{err, throttled, after} }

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

// Do calls attempt within the limits, and again while it times out or fails with an error from
// [Retry] or [Throttle]. After an error from [eval.Stop] every call returns that error at once.
func (c *Caller) Do(ctx context.Context, attempt func(context.Context) error) error {
	var failures [failureKinds]int
	var refusedSince time.Time
	var id callID
	successes := c.Limiter.successes.Load()
	for total := 1; ; total++ {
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
		err = c.try(ctx, attempt)
		fault, again := errors.AsType[*retryable](err)
		var wait time.Duration
		if again && fault.kind == transient && c.outage.noteFailure(&id, fault) {
			wait, err = fault.after, c.outage.checkDuration(fault)
			again = err == nil
		} else if again && c.IsModel && c.outage.noteCrash(&id, fault) {
			wait = max(fault.after, c.outage.probeGap())
		} else if again {
			// A refusal says nothing against this call while others get through.
			if now := c.Limiter.successes.Load(); now != successes {
				successes, failures[throttled] = now, 0
			}
			failures[fault.kind]++
			if fault.kind == throttled && failures[throttled] == 1 {
				refusedSince = time.Now()
			} else if fault.kind == throttled && time.Since(refusedSince) > maxRetryAfter+time.Minute {
				// Other calls' pauses can spread this one's attempts over an hour.
				failures[throttled] = retryPolicies[throttled].attempts
			}
			wait, err = c.backoff(fault, failures[fault.kind], total)
			again = err == nil
			if !again {
				err = ServerFault(err)
			}
			if again && fault.kind == throttled {
				c.Limiter.refused(number, cmp.Or(fault.after, wait))
			}
		}
		// The next in line must see a stop or a pause, so the slot is freed last.
		if eval.IsStop(err) {
			c.stopped.CompareAndSwap(nil, new(err))
		}
		<-slot
		if !again {
			return err
		}
		if err := Sleep(ctx, wait); err != nil {
			return err
		}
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
		backoff := min(policy.first<<(failures-1), policy.longer)
		return max(fault.after, backoff/2) + rand.N(backoff/2), nil
	}
	// Faults are quick, so each further call still gets one attempt, which finds a recovery.
	// Refusals and time-outs are slow, so the run stops.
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

// IsRetryable reports whether err is marked by [Retry] or [Throttle].
func IsRetryable(err error) bool { return errors.As(err, new(*retryable)) }
