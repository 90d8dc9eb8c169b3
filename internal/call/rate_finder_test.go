package call

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/time/rate"
)

// A server decides whether to take a call, and if not, what wait to ask for.
type server func(now time.Time) (ok bool, after time.Duration)

// windows takes n calls in each period. Its wait is the period, or with exact what is left of it.
func windows(n int, period time.Duration, exact bool) server {
	var began time.Time
	var count int
	return func(now time.Time) (bool, time.Duration) {
		if now.Sub(began) >= period {
			began, count = now, 0
		}
		count++
		if exact {
			return count <= n, period - now.Sub(began)
		}
		return count <= n, period
	}
}

func sliding(n int, period, after time.Duration) server {
	var taken []time.Time
	return func(now time.Time) (bool, time.Duration) {
		if len(taken) >= n && now.Sub(taken[len(taken)-n]) < period {
			return false, after
		}
		taken = append(taken, now)
		return true, 0
	}
}

func bucket(perSecond rate.Limit, burst int, after time.Duration) server {
	limiter := rate.NewLimiter(perSecond, burst)
	return func(now time.Time) (bool, time.Duration) { return limiter.AllowN(now, 1), after }
}

// changing is one server for the first seconds, and then another.
func changing(first server, seconds time.Duration, then server) server {
	var began time.Time
	return func(now time.Time) (bool, time.Duration) {
		if began.IsZero() {
			began = now
		}
		if now.Sub(began) < seconds*time.Second {
			return first(now)
		}
		return then(now)
	}
}

func TestPaceIsFound(t *testing.T) {
	const second = time.Second
	random := rand.New(rand.NewPCG(1, 2))
	for name, test := range map[string]struct {
		server  server
		latency time.Duration
		calls   int64
		// ideal is the seconds that the server's limit, or else the latency, allows.
		ideal, slack, refused float64
	}{
		"window":           {windows(20, second, false), time.Millisecond, 400, 20, 0.1, 0.1},
		"window, slow":     {windows(20, second, false), 800 * time.Millisecond, 400, 20, 0.15, 0.1},
		"window, long run": {windows(20, second, false), time.Millisecond, 4000, 200, 0.05, 0.02},
		"minute":           {windows(300, time.Minute, true), 200 * time.Millisecond, 3000, 540, 0.1, 0.05},
		// The first burst, then about three a minute.
		"three a minute":    {windows(3, time.Minute, true), 200 * time.Millisecond, 60, 1140, 0.1, 1.5},
		"sliding":           {sliding(20, second, second), time.Millisecond, 400, 20, 0.1, 0.1},
		"sliding, no hint":  {sliding(20, second, 0), time.Millisecond, 400, 20, 0.1, 0.25},
		"bucket":            {bucket(20, 20, second), time.Millisecond, 400, 19, 0.1, 0.15},
		"bucket of minutes": {bucket(8, 480, second/8), 200 * time.Millisecond, 2000, 190, 0.1, 0.1},
		"no burst":          {bucket(20, 1, second), time.Millisecond, 2000, 100, 0.25, 0.15},
		"limit rises":       {changing(bucket(10, 10, second), 20, bucket(50, 50, second)), time.Millisecond, 5200, 120, 0.2, 0.05},
		"limit falls":       {changing(bucket(50, 50, second), 20, bucket(10, 10, second)), time.Millisecond, 2000, 120, 0.1, 0.15},
		"one refusal":       {changing(sliding(31, second, second), 1, bucket(1e6, 1e6, 0)), 100 * time.Millisecond, 9600, 30, 0.2, 0.01},
		"refusals by chance": {func(time.Time) (bool, time.Duration) { return random.IntN(10) > 0, 0 },
			time.Second, 3200, 100, 0.5, 0.15},
	} {
		var mu sync.Mutex
		got := drive(t, Limits{Concurrency: 32}, test.calls, func(context.Context, int64) error {
			time.Sleep(time.Millisecond)
			mu.Lock()
			ok, after := test.server(time.Now())
			mu.Unlock()
			if !ok {
				return Throttle(errBusy, after)
			}
			time.Sleep(test.latency)
			return nil
		})
		slack, refused := got.took.Seconds()/test.ideal-1, float64(got.attempts.Load())/float64(test.calls)-1
		t.Logf("%-20s %+5.1f%% time, %4.1f%% refused", name, 100*slack, 100*refused)
		if got.failed.Load()+got.stopped.Load() > 0 || slack > test.slack || refused > test.refused {
			t.Errorf("%s: %d errors, %d stops", name, got.failed.Load(), got.stopped.Load())
		}
	}
}

func TestRPMThatIsALittleHighLosesNothing(t *testing.T) {
	var mu sync.Mutex
	s := windows(20, time.Second, false)
	got := drive(t, Limits{RPM: 1320}, 1000, func(context.Context, int64) error {
		mu.Lock()
		defer mu.Unlock()
		if ok, after := s(time.Now()); !ok {
			return Throttle(errBusy, after)
		}
		return nil
	})
	if got.failed.Load() > 0 || got.took > 55*time.Second {
		t.Errorf("%d errors in %v", got.failed.Load(), got.took)
	}
}

func TestEndpointThatStartsRefusingEverythingStopsTheRun(t *testing.T) {
	var mu sync.Mutex
	s := changing(bucket(20, 20, 0), 10, bucket(0, 0, 0))
	got := drive(t, Limits{}, 1000, func(context.Context, int64) error {
		mu.Lock()
		defer mu.Unlock()
		if ok, _ := s(time.Now()); !ok {
			return Throttle(errBusy, 0)
		}
		return nil
	})
	if got.stopped.Load() < 700 || got.took > 5*time.Minute {
		t.Errorf("%d calls stopped after %v", got.stopped.Load(), got.took)
	}
}

type brokenPacer struct{ asked atomic.Int64 }

func (p *brokenPacer) Reserve(context.Context) (time.Duration, error) {
	if p.asked.Add(1) > 1 {
		return 0, errBusy
	}
	return 0, nil
}

func TestBrokenPacerLetsNoCallThrough(t *testing.T) {
	c := &Caller{Limiter: NewLimiter()}
	c.Limiter.NewPacer = func(int) Pacer { return new(brokenPacer) }
	c.Limiter.Restrict(Limits{RPM: 1})
	calls := 0
	attempt := func(context.Context) error { calls++; return nil }
	first, second := c.Do(t.Context(), attempt), c.Do(t.Context(), attempt)
	if first != nil || second == nil || calls != 1 {
		t.Errorf("got %v and %v after %d calls", first, second, calls)
	}
}
