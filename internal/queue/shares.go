package queue

import (
	"context"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"
)

// A share is a worker's connections for one run, or for traffic.
type share struct {
	io.Closer
	// do works on a task of one trial or one sample.
	do func(context.Context, task) error
}

// shares opens a share for the first task that needs it, and keeps it while more come.
type shares struct {
	open func(run int64) (share, error)
	log  *slog.Logger

	mu      sync.Mutex
	all     []*use
	closing sync.WaitGroup
}

type use struct {
	run   int64
	share func() (share, error)
	tasks int
	last  time.Time
	// spoilt is set once a task has failed, so that a resumed run starts with new connections.
	spoilt bool
}

func (s *shares) do(ctx context.Context, t task) (err error) {
	u := s.take(t.Run)
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		u.tasks, u.last, u.spoilt = u.tasks-1, time.Now(), u.spoilt || err != nil
	}()
	opened, err := u.share()
	if err != nil {
		return err
	}
	return opened.do(ctx, t)
}

func (s *shares) take(run int64) *use {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.all, func(u *use) bool { return u.run == run && !u.spoilt })
	if i < 0 {
		i = len(s.all)
		s.all = append(s.all, &use{run: run, share: sync.OnceValues(func() (share, error) { return s.open(run) })})
	}
	s.all[i].tasks++
	return s.all[i]
}

// closeIdle begins to close the shares that have had no task for a while. It does not wait, since a
// user's process may be slow to end.
func (s *shares) closeIdle(while time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.all = slices.DeleteFunc(s.all, func(u *use) bool {
		if u.tasks > 0 || time.Since(u.last) < while {
			return false
		}
		s.closing.Go(func() {
			if opened, err := u.share(); err == nil {
				if err := opened.Close(); err != nil {
					s.log.Warn("could not close a run's connections", "run", u.run, "cause", err)
				}
			}
		})
		return true
	})
}

// close closes them all. No task may be under way.
func (s *shares) close() {
	s.closeIdle(0)
	s.closing.Wait()
}
