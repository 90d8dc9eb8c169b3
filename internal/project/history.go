package project

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/store"
)

// A History is a store, opened when it is first needed, and the run files opened beside it.
// It is safe for concurrent use.
type History struct {
	// Location is the store's path or URL.
	Location string
	// SuiteName, unless it is empty, names the suite whose runs "latest" and lists are about.
	SuiteName string
	// Unnamed is set where SuiteName is only the name of the suite's folder.
	Unnamed bool

	mu    sync.Mutex
	store *store.Store
	open  []io.Closer
}

// Store returns the store, and creates it if there is none.
func (h *History) Store(ctx context.Context) (*store.Store, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	// Two repositories with a folder "evals" would resume and prune each other's runs.
	if h.Unnamed && store.IsAddress(h.Location) {
		return nil, problem.Errorf(
			"the suite has no name, and a shared store tells suites apart by it; add one of its own to the suite file, such as `name: %s` if no other is called that",
			h.SuiteName,
		)
	}
	if h.store == nil {
		opened, err := store.Open(ctx, h.Location)
		if err != nil {
			return nil, err
		}
		h.store, h.open = opened, append(h.open, opened)
	}
	return h.store, nil
}

// StoreIfAny returns the store, or nil if there is none, so that reading creates nothing.
func (h *History) StoreIfAny(ctx context.Context) (*store.Store, error) {
	if store.Missing(h.Location) {
		return nil, nil
	}
	return h.Store(ctx)
}

// existing returns the store that ref is to be found in, and creates none.
func (h *History) existing(ctx context.Context, ref string) (*store.Store, error) {
	if store.Missing(h.Location) {
		return nil, problem.Errorf(
			"%w as %s: there is no store at %s; start with %s, or name the suite with --suite",
			store.ErrNoRun,
			ref,
			h.Location,
			hint.Gavel("run"),
		)
	}
	return h.Store(ctx)
}

// openFile opens a run file until the history is closed.
func (h *History) openFile(path string) (eval.Run, error) {
	file, err := store.OpenRunFile(path)
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.open = append(h.open, file)
	return file, nil
}

// Close closes the store and the run files.
func (h *History) Close() (err error) {
	for _, c := range h.open {
		err = errors.Join(err, c.Close())
	}
	h.open = nil
	return err
}
