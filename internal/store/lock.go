package store

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/atomicfile"
	"github.com/gavel-eval/gavel/internal/problem"
)

// Lock waits until no other process or goroutine holds the named lock on this store.
func (s *Store) Lock(ctx context.Context, name string) (unlock func(), err error) {
	if s.pool != nil {
		err = s.Persist(ctx, func() error {
			unlock, err = s.advisoryLock(ctx, name)
			return err
		})
		return unlock, s.fault(err)
	}
	unlock, err = atomicfile.Lock(ctx, s.lockFile(name))
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return unlock, s.fault(err)
}

// Claim marks a run as being made by this process, until it is released or the process ends in any way.
// It returns a problem if another process has claimed it.
func (s *Store) Claim(ctx context.Context, h *eval.Header) (release func(), err error) {
	name, timeout := "run-"+h.UID, time.Second/2
	if s.pool != nil {
		timeout = 3 * time.Second // it takes a new connection, and the server a moment to notice a dead one
	}
	if h.ID != 0 { // nobody else knows of a run that is not stored yet
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	unlock, err := s.Lock(ctx, name)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil, problem.Errorf(
			"run %d is still going on in another process; wait for it, or stop it before you resume",
			h.ID,
		)
	}
	if err != nil || s.pool != nil {
		return unlock, err
	}
	return func() {
		unlock()
		_ = os.Remove(s.lockFile(name)) // one that is left does no harm
	}, nil
}

// lockFile is the same under every link to the store.
func (s *Store) lockFile(name string) string {
	path, err := filepath.EvalSymlinks(s.name)
	if err != nil {
		path = s.name
	}
	return path + "." + name + ".lock"
}
