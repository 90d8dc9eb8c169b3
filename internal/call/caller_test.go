package call

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gavel-eval/gavel/eval"
)

var errBusy = errors.New("busy")

type tally struct {
	attempts, failed, stopped atomic.Int64
	took                      time.Duration
}

// drive makes calls from 32 workers on a simulated clock. attempt gets the attempt's number.
func drive(t *testing.T, limits Limits, calls int64, attempt func(ctx context.Context, n int64) error) *tally {
	t.Helper()
	var got tally
	synctest.Test(t, func(t *testing.T) {
		c := &Caller{Limiter: NewLimiter()}
		c.Limiter.Restrict(limits)
		start := time.Now()
		var next atomic.Int64
		var wg sync.WaitGroup
		for range 32 {
			wg.Go(func() {
				for next.Add(1) <= calls {
					err := c.Do(t.Context(), func(ctx context.Context) error { return attempt(ctx, got.attempts.Add(1)) })
					if eval.IsStop(err) {
						got.stopped.Add(1)
					} else if err != nil {
						got.failed.Add(1)
					}
				}
			})
		}
		wg.Wait()
		got.took = time.Since(start)
	})
	return &got
}

func TestPassingFaultsSpoilNothing(t *testing.T) {
	got := drive(t, Limits{}, 2000, func(_ context.Context, n int64) error {
		if rand.New(rand.NewPCG(1, uint64(n))).IntN(5) == 0 {
			return Retry(errBusy, 0)
		}
		return nil
	})
	if got.failed.Load()+got.stopped.Load() != 0 || got.attempts.Load() < 2300 {
		t.Errorf("got %+v", got)
	}
}

func TestDownEndpointFailsFastAndRecovers(t *testing.T) {
	got := drive(t, Limits{}, 1000, func(context.Context, int64) error { return Retry(errBusy, 0) })
	if got.failed.Load() != 1000 || got.attempts.Load() > 1300 || got.took > 6*time.Second {
		t.Errorf("always down: %+v", got)
	}
	got = drive(t, Limits{}, 1000, func(_ context.Context, n int64) error {
		if n <= 400 || n > 600 && n%5 == 0 {
			return Retry(errBusy, 0)
		}
		return nil
	})
	if got.failed.Load() > 150 {
		t.Errorf("down for a while: %+v", got)
	}
}

func TestRefusalHoldsBackTheEndpoint(t *testing.T) {
	var refused time.Time
	got := drive(t, Limits{Concurrency: 1}, 50, func(_ context.Context, n int64) error {
		if n == 1 {
			refused = time.Now()
			return Throttle(errBusy, time.Second)
		}
		if time.Since(refused) < time.Second {
			return errBusy
		}
		return nil
	})
	if got.failed.Load() != 0 || got.attempts.Load() != 51 {
		t.Errorf("got %+v", got)
	}
}

func TestRefusalsCostNoAttemptsWhileOthersSucceed(t *testing.T) {
	var last atomic.Int64
	got := drive(t, Limits{}, 200, func(context.Context, int64) error {
		time.Sleep(time.Millisecond)
		if now := time.Now().Unix(); last.Swap(now) == now {
			return Throttle(errBusy, time.Second)
		}
		return nil
	})
	if got.failed.Load()+got.stopped.Load() != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestHopelessEndpointStopsTheRun(t *testing.T) {
	for name, test := range map[string]struct {
		attempt func(context.Context, int64) error
		most    int64
	}{
		"bad key":        {func(context.Context, int64) error { return eval.Stop(errBusy) }, 16},
		"long wait":      {func(context.Context, int64) error { return Throttle(errBusy, time.Hour) }, 16},
		"always refused": {func(context.Context, int64) error { return Throttle(errBusy, 0) }, 500},
		"always silent":  {func(ctx context.Context, _ int64) error { <-ctx.Done(); return ctx.Err() }, 130},
	} {
		if got := drive(t, Limits{}, 1000, test.attempt); got.stopped.Load() < 950 || got.attempts.Load() > test.most {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestLimits(t *testing.T) {
	second := func(context.Context, int64) error { time.Sleep(time.Second); return nil }
	for limits, want := range map[Limits]time.Duration{{}: 4 * time.Second, {Concurrency: 4}: 16 * time.Second, {RPM: 60}: 64 * time.Second} {
		if got := drive(t, limits, 64, second); got.took.Round(time.Millisecond) != want {
			t.Errorf("%+v took %v of simulated time, want %v", limits, got.took, want)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for value, want := range map[string]time.Duration{
			"": 0, "soon": 0, "-1": 0, "NaN": 0, "1.5": 1500 * time.Millisecond, "1e30": 365 * 24 * time.Hour,
			time.Now().Add(time.Minute).UTC().Format(http.TimeFormat): time.Minute,
		} {
			if got := (&StatusError{Header: http.Header{"Retry-After": {value}}}).RetryAfter(); got != want {
				t.Errorf("%q gives %v, want %v", value, got, want)
			}
		}
	})
}
