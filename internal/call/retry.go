package call

import (
	"errors"
	"time"
)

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
	attempts       int
	first, longest time.Duration // the first backoff, which doubles up to the second
	// downAfter is the number of calls that must give up in a row for the endpoint to count as down.
	downAfter int32
}{
	// With one call in five failing, ten attempts lose one call in ten million.
	transient: {10, 10 * time.Millisecond, 3 * time.Second, 3},
	// The waits outlast a limit that is counted by the minute.
	throttled: {12, 100 * time.Millisecond, 30 * time.Second, 3},
	// Time-outs are slow, so there is one retry. A few slow cases must not stop a run.
	timedOut: {2, 10 * time.Millisecond, time.Second, 32},
}

type retryable struct {
	error
	kind  failureKind
	after time.Duration
}

func (r *retryable) Unwrap() error { return r.error }

// Retry marks an error as temporary. after is the wait that the server asked for, or 0.
func Retry(err error, after time.Duration) error { return &retryable{err, transient, after} }

// Throttle marks a refusal for calling too fast, which slows the whole endpoint.
func Throttle(err error, after time.Duration) error { return &retryable{err, throttled, after} }

// IsRetryable reports whether err is marked by [Retry] or [Throttle].
func IsRetryable(err error) bool { return errors.As(err, new(*retryable)) }
