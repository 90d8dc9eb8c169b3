package call

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/gavel-eval/gavel/eval"
)

// defaultConcurrency is the number of calls in flight where nobody set one.
const defaultConcurrency = 16

// Limits bound the calls to an endpoint. Zero means not set.
type Limits struct {
	Concurrency int
	// RPM is the number of calls a minute, which are evenly spaced.
	RPM int
}

// A Pacer hands out the turns of an endpoint that has an rpm. One that keeps its clock in a shared
// store holds several processes to the limit together.
type Pacer interface {
	// Reserve takes the next turn, and returns how far off it is. An error stops the run.
	Reserve(ctx context.Context) (time.Duration, error)
}

type localPacer struct{ limiter *rate.Limiter }

func (p localPacer) Reserve(context.Context) (time.Duration, error) {
	return p.limiter.Reserve().Delay(), nil
}

// A Limiter holds an endpoint to the limits that were set, and to the one that its refusals reveal.
type Limiter struct {
	// NewPacer may be replaced before the first call of Restrict.
	NewPacer func(rpm int) Pacer

	mu     sync.Mutex
	limits Limits
	slots  chan struct{}
	pacer  Pacer
	rate   rateFinder
	// turn is held by the call that is next to start, so that a new pace applies at once.
	turn chan struct{}

	successes atomic.Int64
}

// NewLimiter returns a limiter with the default limits.
func NewLimiter() *Limiter {
	return &Limiter{
		NewPacer: func(rpm int) Pacer { return localPacer{rate.NewLimiter(rate.Limit(rpm)/60, 1)} },
		slots:    make(chan struct{}, defaultConcurrency),
		turn:     make(chan struct{}, 1),
	}
}

// Restrict applies one caller's limits, before the first call. Where several set one, the lowest holds.
func (l *Limiter) Restrict(limits Limits) {
	lowest := func(a, b int) int { return min(cmp.Or(a, b), cmp.Or(b, a)) }
	l.mu.Lock()
	defer l.mu.Unlock()
	if n := lowest(l.limits.Concurrency, limits.Concurrency); n != l.limits.Concurrency {
		l.limits.Concurrency, l.slots = n, make(chan struct{}, n)
	}
	if n := lowest(l.limits.RPM, limits.RPM); n != l.limits.RPM {
		l.limits.RPM, l.pacer = n, l.NewPacer(n)
	}
}

// Concurrency returns the most calls that may be in flight.
func (l *Limiter) Concurrency() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return cap(l.slots)
}

func (l *Limiter) busy() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.slots) > 0
}

// acquire waits until a call may start, and returns its number. The caller frees its slot by
// receiving from the channel.
func (l *Limiter) acquire(ctx context.Context) (_ <-chan struct{}, number int64, err error) {
	l.mu.Lock()
	slots, pacer := l.slots, l.pacer
	l.mu.Unlock()
	select {
	case slots <- struct{}{}:
	case <-ctx.Done():
		return nil, 0, ctx.Err()
	}
	if pacer == nil {
		if number, wait := l.start(); wait <= 0 {
			return slots, number, nil
		}
	}
	number, err = l.queue(ctx, pacer)
	if err != nil {
		<-slots
	}
	return slots, number, err
}

func (l *Limiter) queue(ctx context.Context, pacer Pacer) (int64, error) {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	for {
		// The pacer comes last, so that its turn is not lost in another wait.
		if err := Sleep(ctx, l.wait()); err != nil {
			return 0, err
		}
		if pacer != nil {
			wait, err := pacer.Reserve(ctx)
			if err != nil && ctx.Err() == nil {
				return 0, eval.Stop(fmt.Errorf("keeping to rpm: %w", err))
			}
			if err := Sleep(ctx, wait); err != nil {
				return 0, err
			}
		}
		if number, wait := l.start(); wait <= 0 {
			return number, nil
		}
	}
}

func (l *Limiter) wait() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.rate.wait(time.Now())
}

func (l *Limiter) start() (number int64, wait time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.rate.start(time.Now())
}

func (l *Limiter) refused(number int64, wait time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.rate.refuse(number, time.Now().Add(wait))
}

// Sleep waits for a time, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
