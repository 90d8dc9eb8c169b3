package project

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/store"
)

// A History is a store, opened when it is first needed, and the run files opened beside it.
// It is safe for concurrent use.
type History struct {
	// Location is the store's path or URL.
	Location string
	// Suite, unless it is empty, is the one whose runs "latest" and lists are about.
	Suite string
	// Unnamed is set where Suite is only the name of the suite's folder.
	Unnamed bool

	mu    sync.Mutex
	store *store.Store
	open  []io.Closer
}

// Store returns the store, and creates it if there is none.
func (h *History) Store(ctx context.Context) (*store.Store, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.Unnamed &&
		store.IsAddress(h.Location) { // two repositories with a folder "evals" would resume and prune each other's runs
		return nil, problem.Errorf(
			"the suite has no name, and a shared store tells suites apart by it; add one of its own to the suite file, such as `name: %s` if no other is called that",
			h.Suite,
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

// Find returns a stored run or a run file. It stays open until the history is closed.
func (h *History) Find(ctx context.Context, ref string) (eval.Run, error) {
	if store.IsRef(ref) {
		return h.Stored(ctx, ref)
	}
	if store.IsTraffic(ref) {
		s, err := h.existing(ctx, ref)
		if err != nil {
			return nil, err
		}
		return s.FindTraffic(ctx, h.Suite, ref)
	}
	file, err := store.OpenRunFile(ref)
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.open = append(h.open, file)
	return file, nil
}

// SuiteRun is [History.Find] for a use that needs the suite's cases or rules.
func (h *History) SuiteRun(ctx context.Context, ref string) (eval.Run, error) {
	run, err := h.Find(ctx, ref)
	if err != nil {
		return nil, err
	}
	return run, RefuseTraffic(ref, run.Header())
}

// RefuseTraffic returns a problem if ref, which has this header, is production traffic.
func RefuseTraffic(ref string, h *eval.Header) error {
	if !h.IsTraffic() {
		return nil
	}
	return problem.Errorf("%s is production traffic, which has no rules and none of the suite's cases; name a run. "+
		"`gavel monitor` tests traffic for a rise in failures, and `gavel promote` makes a case of one", ref)
}

// Stored returns a run from the store.
func (h *History) Stored(ctx context.Context, ref string) (*store.Run, error) {
	s, err := h.existing(ctx, ref)
	if err != nil {
		return nil, err
	}
	return s.Find(ctx, h.Suite, ref)
}

// existing returns the store that ref is to be found in, and creates none.
func (h *History) existing(ctx context.Context, ref string) (*store.Store, error) {
	if store.Missing(h.Location) {
		return nil, problem.Errorf(
			"%w as %s: there is no store at %s; start with `gavel run`, or name the suite with --suite",
			store.ErrNoRun,
			ref,
			h.Location,
		)
	}
	return h.Store(ctx)
}

// List returns the headers, without plans, of the newest runs, newest first.
func (h *History) List(ctx context.Context, limit, offset int) ([]*eval.Header, error) {
	s, err := h.StoreIfAny(ctx)
	if s == nil {
		return nil, err
	}
	return s.Runs(ctx, h.Suite, limit, offset)
}

// Close closes the store and the run files.
func (h *History) Close() (err error) {
	for _, c := range h.open {
		err = errors.Join(err, c.Close())
	}
	h.open = nil
	return err
}
