package call

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gavel-eval/gavel/eval"
)

const (
	// outageAfter is the number of calls that must fail with no success between them. Fewer may fail for their own reasons.
	outageAfter = 3
	// maxProbeGap bounds the wait between two attempts during an outage.
	maxProbeGap = 2 * time.Second
	// statusOverloaded is Anthropic's, which gateways pass on.
	statusOverloaded = 529
)

// How long a run waits for an endpoint that is down before it stops. One that has never answered gets less time.
const (
	maxOutage      = 5 * time.Minute
	maxFirstOutage = 30 * time.Second
)

// maxCrashing is how long to wait for a model that answers only HTTP 500. The same status also comes from inputs that
// crash the server, so the wait is short, and the run goes on after it.
const maxCrashing = 15 * time.Second

// A callID tells one call from another across its attempts.
type callID struct{ streak, crashStreak int64 }

// An outage pauses a caller while its endpoint fails every call, and lets one attempt through now and then.
// Attempts in an outage do not count against their calls.
type outage struct {
	answered, hasFailures atomic.Bool

	mu sync.Mutex
	// streak goes up after each success, so that a call counts only once in each streak of failures.
	streak int64
	// failing counts the calls that have failed in this streak, and crashing those that met HTTP 500.
	failing, crashing          int
	began, firstCrash, nextTry time.Time
}

// noteFailure counts a failed attempt, and reports whether the endpoint is down. An endpoint that has never answered is
// more likely a wrong address, so it counts as down only if it says that it is overloaded.
func (o *outage) noteFailure(id *callID, fault error) bool {
	status, _ := errors.AsType[*StatusError](fault)
	if status != nil && status.Status == http.StatusInternalServerError { // see noteCrash
		return false
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.hasFailures.Store(true)
	if id.streak != o.streak+1 {
		id.streak = o.streak + 1
		o.failing++
	}
	saysSo := status != nil && (status.Status == statusOverloaded || status.Status == http.StatusServiceUnavailable)
	if o.began.IsZero() && o.failing >= outageAfter && (saysSo || o.answered.Load()) {
		o.began = time.Now()
	}
	return !o.began.IsZero()
}

// noteCrash counts an attempt that got HTTP 500. It reports whether this may be a short outage: the endpoint used to
// answer, and has only just begun to fail every call. Other calls are not paused, since a success among them would show
// that the inputs are at fault.
func (o *outage) noteCrash(id *callID, fault *retryable) bool {
	status, _ := errors.AsType[*StatusError](fault)
	if status == nil || status.Status != http.StatusInternalServerError || !o.answered.Load() {
		return false
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.hasFailures.Store(true)
	if o.crashing == 0 {
		o.firstCrash = time.Now()
	}
	if id.crashStreak != o.streak+1 {
		id.crashStreak = o.streak + 1
		o.crashing++
	}
	return o.crashing >= outageAfter && time.Since(o.firstCrash)+fault.after < maxCrashing
}

// probeGap returns the wait between two attempts of a call while the endpoint crashes.
func (o *outage) probeGap() time.Duration {
	const shortest = 20 * time.Millisecond
	o.mu.Lock()
	defer o.mu.Unlock()
	return min(shortest+time.Since(o.firstCrash)/4, maxProbeGap)
}

// checkDuration returns the error that stops the run, once the outage has gone on too long.
func (o *outage) checkDuration(fault *retryable) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.began.IsZero() || time.Since(o.began)+fault.after < o.maxDuration() {
		return nil
	}
	return eval.Stop(
		fmt.Errorf("%w; the endpoint has been down for %v", fault.error, time.Since(o.began).Round(time.Second)),
	)
}

func (o *outage) maxDuration() time.Duration {
	if o.answered.Load() {
		return maxOutage
	}
	return maxFirstOutage
}

func (o *outage) end() {
	o.answered.Store(true)
	if !o.hasFailures.Load() {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.hasFailures.Store(false)
	o.streak, o.failing, o.crashing, o.began = o.streak+1, 0, 0, time.Time{}
}

// waitForTurn blocks during an outage, until the outage ends or this call may probe the endpoint.
func (o *outage) waitForTurn(ctx context.Context) error {
	const poll = 10 * time.Millisecond
	for o.hasFailures.Load() && !o.mayTry() {
		if err := Sleep(ctx, poll); err != nil {
			return err
		}
	}
	return nil
}

func (o *outage) mayTry() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	now := time.Now()
	if o.began.IsZero() || now.Sub(o.began) >= o.maxDuration() {
		return true
	}
	if now.Before(o.nextTry) {
		return false
	}
	o.nextTry = now.Add(min(now.Sub(o.began)/4, maxProbeGap))
	return true
}
