package monitor

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/gavel-eval/gavel/internal/store"
)

const (
	watchEvery = 500 * time.Millisecond
	// retryAfter is how long a sample with an error is left alone.
	retryAfter = 10 * time.Minute
	// A step that fails is tried again after a pause that doubles, up to longestPause.
	longestPause = 30 * time.Second
	// The decision is looked at after new grades, and otherwise every quietLook, as traffic may have stopped.
	quietLook = 10 * time.Minute
)

// Watch assembles traces, grades samples as they come and announces what changes, until ctx ends. It logs what keeps it
// from doing so, and tries again.
func (m *Monitor) Watch(ctx context.Context, log *slog.Logger) {
	var assembling sync.WaitGroup
	assembling.Go(func() {
		repeat(ctx.Done(), watchEvery, log, "traffic waits to be assembled", func() error { return m.assemble(ctx) })
	})
	m.keepGrading(ctx, ctx.Done(), watchEvery, log)
	assembling.Wait()
}

func (m *Monitor) keepGrading(ctx context.Context, stop <-chan struct{}, every time.Duration, log *slog.Logger) {
	var announcing sync.WaitGroup
	announcing.Go(func() {
		repeat(stop, max(every, 2*time.Second), log, "a change waits to be announced", m.lookout(ctx, log))
	})
	repeat(stop, every, log, "traffic waits to be graded", func() error { return m.gradeLive(ctx) })
	announcing.Wait()
}

func (m *Monitor) gradeLive(ctx context.Context) error {
	m.isLive.Store(true)
	err := m.grade(ctx, m.now().Add(-retryAfter), liveShare(m.now()))
	if errors.Is(err, errPaced) {
		return nil
	}
	return err
}

// lookout returns a step that announces the decision if it may have changed. It takes at most a twentieth of the time.
func (m *Monitor) lookout(ctx context.Context, log *slog.Logger) func() error {
	var seen [4]float64
	var last, next time.Time
	return func() error {
		if time.Now().Before(next) {
			return nil
		}
		counts, err := m.traffic.Counts(ctx, "")
		if err != nil {
			return err
		}
		var now [4]float64
		for i, stage := range []string{graded, faulted, received, turned} {
			now[i] = counts[store.Stage{Name: stage}]
		}
		if now == seen && time.Since(last) < quietLook {
			return nil
		}
		began := time.Now()
		r, err := m.status(ctx, nil)
		if err != nil {
			return err
		}
		next = time.Now().Add(20 * time.Since(began))
		if err := m.announce(ctx, r, log); err != nil {
			return err
		}
		seen, last = now, began
		return nil
	}
}

// repeat takes a step after each pause, and after ever longer ones while it fails. It logs a cause once.
func repeat(stop <-chan struct{}, every time.Duration, log *slog.Logger, trouble string, step func() error) {
	for pause, said := every, ""; ; {
		select {
		case <-stop:
			return
		case <-time.After(pause):
		}
		err := step()
		if err == nil {
			pause, said = every, ""
			continue
		}
		pause = min(2*pause, longestPause)
		if err.Error() != said && !errors.Is(err, context.Canceled) {
			said = err.Error()
			log.Warn(trouble, "cause", said)
		}
	}
}
