package call

import (
	"context"
	"sync"

	"github.com/gavel-eval/gavel/eval"
)

// maxSerialCalls is how many calls of a [Meter] go one at a time while none has succeeded.
const maxSerialCalls = 3

// A Meter keeps the user's own app or function within the session's budget. Gavel cannot know in advance what such a
// call costs, so the first call runs alone, and each later one reserves the highest cost seen so far. It is safe for
// concurrent use.
type Meter struct {
	session *Session
	name    string
	// alone lets one call through until known is closed.
	alone, known chan struct{}

	mu          sync.Mutex
	highestCost float64
	failures    int
	open        func()
}

// Meter returns the meter of one part, such as "the app". With no budget it is nil, and lets every call through.
func (s *Session) Meter(name string) *Meter {
	if s.Budget == nil {
		return nil
	}
	m := &Meter{session: s, name: name, alone: make(chan struct{}, 1), known: make(chan struct{})}
	m.open = sync.OnceFunc(func() { close(m.known) })
	return m
}

// Do makes a call if the budget covers it, and counts the usage that the call reports, which may be nil.
func (m *Meter) Do(ctx context.Context, call func() (*eval.Usage, error)) error {
	if m == nil {
		_, err := call()
		return err
	}
	select {
	case <-m.known:
	case m.alone <- struct{}{}:
		defer func() { <-m.alone }()
	case <-ctx.Done():
		return ctx.Err()
	}
	m.mu.Lock()
	expected := m.highestCost
	m.mu.Unlock()
	budget := m.session.Budget
	reservation, err := budget.Reserve(ctx, expected, expected)
	if err != nil {
		return err
	}
	usage, err := call()
	cost := 0.0
	if usage != nil {
		cost = max(usage.Cost, 0)
	}
	m.note(cost, err)
	reservation.Charge(cost)
	if err == nil && !usage.Priced() {
		m.session.Warnf("%s leaves out what %s spends, since it reports no cost; return its usage with each reply.",
			budget.Name, m.name)
	}
	return err
}

func (m *Meter) note(cost float64, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.highestCost = max(m.highestCost, cost)
	if err != nil {
		m.failures++
	}
	if err == nil || m.failures >= maxSerialCalls {
		m.open()
	}
}
