package web

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"
)

// A memo keeps the values that are slow to make, while what they were made from stays the same.
// The zero value keeps one.
type memo[T any] struct {
	most int

	mu      sync.Mutex
	entries map[string]*entry[T]
}

// A revision identifies the inputs of a cached value. When Content changes, the value is stale at once. When only
// Progress changes, as in a run that is going on, the value is kept for a multiple of the time that it took to compute,
// so that watching a large run does not slow it.
type revision struct{ Content, Progress string }

type entry[T any] struct {
	revision revision
	used     time.Time

	done    chan struct{}
	value   T
	err     error
	keepFor time.Time
}

// start returns the entry for key, which is being made in the background unless a current one exists.
func (m *memo[T]) start(s *Server, key string, now revision, build func(context.Context) (T, error)) *entry[T] {
	const restFactor, cheap = 5, 100 * time.Millisecond
	m.mu.Lock()
	defer m.mu.Unlock()
	e := m.entries[key]
	if e == nil || !e.serves(now) {
		e = &entry[T]{revision: now, done: make(chan struct{})}
		m.put(key, e)
		s.jobs.Go(func() {
			defer close(e.done)
			began := time.Now()
			e.value, e.err = build(s.life)
			if took := time.Since(began); took > cheap {
				e.keepFor = time.Now().Add(restFactor * took)
			}
		})
	}
	e.used = time.Now()
	return e
}

func (m *memo[T]) put(key string, e *entry[T]) {
	if m.entries == nil {
		m.entries = map[string]*entry[T]{}
	}
	delete(m.entries, key)
	m.dropAllBut(max(m.most, 1) - 1)
	m.entries[key] = e
}

// dropAllBut keeps the n entries that were used last. The caller holds the lock.
func (m *memo[T]) dropAllBut(n int) {
	byUse := func(a, b string) int { return m.entries[b].used.Compare(m.entries[a].used) }
	keys := slices.SortedFunc(maps.Keys(m.entries), byUse)
	for _, key := range keys[min(n, len(keys)):] {
		delete(m.entries, key)
	}
}

// keepOnly lets go of all but the n entries that were used last.
func (m *memo[T]) keepOnly(n int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.dropAllBut(n)
}

func (e *entry[T]) serves(now revision) bool {
	if e.revision.Content != now.Content {
		return false
	}
	return !e.finished() || e.err == nil && (e.revision == now || time.Now().Before(e.keepFor))
}

func (e *entry[T]) finished() bool {
	select {
	case <-e.done:
		return true
	default:
		return false
	}
}

// peek returns the entry for key if it is current, and starts nothing.
func (m *memo[T]) peek(key string, now revision) *entry[T] {
	m.mu.Lock()
	defer m.mu.Unlock()
	if e := m.entries[key]; e != nil && e.serves(now) {
		return e
	}
	return nil
}

// errBusy becomes a page that says so, and asks again.
var errBusy = errors.New("still being read")

// large is the number of trials from which reading them may keep a page waiting.
const large = 5000

// limitWait returns a context for waiting on that many trials. If they are many, it soon ends with [errBusy].
func limitWait(ctx context.Context, trials int) (context.Context, context.CancelFunc) {
	if trials < large {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, 100*time.Millisecond, errBusy)
}

// waitBriefly is [entry.wait] with [limitWait].
func (e *entry[T]) waitBriefly(ctx context.Context, trials int) (T, error) {
	ctx, cancel := limitWait(ctx, trials)
	defer cancel()
	return e.wait(ctx)
}

// wait returns the value. If ctx ends first, the work goes on for the next request.
func (e *entry[T]) wait(ctx context.Context) (value T, err error) {
	select {
	case <-e.done:
	case <-ctx.Done():
		if !e.finished() {
			return value, context.Cause(ctx)
		}
	}
	return e.value, e.err
}

// kept returns the last value that was made for key, current or not.
func (m *memo[T]) kept(key string) (value T) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if e := m.entries[key]; e != nil && e.finished() && e.err == nil {
		return e.value
	}
	return value
}
