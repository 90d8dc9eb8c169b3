package store

import (
	"errors"
	"runtime"
	"sync"
)

type statement struct {
	query string
	args  []any
}

func stmt(query string, args ...any) statement {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			if clean := storable(text); clean != text {
				args[i] = clean
			}
		}
	}
	return statement{query, args}
}

// A request is statements to commit together, or a verdict to look up.
type request struct {
	statements []statement
	wanted     *verdict
	// done is nil if nobody waits.
	done chan error
}

const maxBatch = 256

// A writer commits the writes of many goroutines together, in the order in which they came. A caller waits for its
// commit, so nothing is reported as saved that a kill could lose, yet one commit serves all who are waiting.
//
// It also looks up verdicts, after each commit. So a look-up sees every verdict that was sent before it, many share one
// query, and SQLite finds its pages in the cache of the connection that wrote them.
type writer struct {
	commit   func([]statement) error
	find     func([]*verdict) error
	requests chan request
	stopped  chan struct{}

	// closing keeps requests open while one is sent.
	closing  sync.RWMutex
	isClosed bool
}

func newWriter(commit func([]statement) error, find func([]*verdict) error) *writer {
	w := &writer{commit: commit, find: find, requests: make(chan request, maxBatch), stopped: make(chan struct{})}
	go w.loop()
	return w
}

// send hands over a request, and does not wait for it.
func (w *writer) send(r request) error {
	w.closing.RLock()
	defer w.closing.RUnlock()
	if w.isClosed {
		return errors.New("the store is closed")
	}
	w.requests <- r
	return nil
}

// await takes no context: what was paid for is saved even while a run is being interrupted.
func (w *writer) await(r request) error {
	r.done = make(chan error, 1)
	if err := w.send(r); err != nil {
		return err
	}
	return <-r.done
}

func (w *writer) close() {
	w.closing.Lock()
	defer w.closing.Unlock()
	w.isClosed = true
	close(w.requests)
	<-w.stopped
}

func (w *writer) loop() {
	defer close(w.stopped)
	var b pending
	for first := range w.requests {
		runtime.Gosched() // the sender woke this goroutine ahead of others that are about to write
		b.add(first)
		for range len(w.requests) {
			b.add(<-w.requests)
		}
		if len(b.statements) > 0 {
			tell(b.writers, w.commit(b.statements))
		}
		if len(b.wanted) > 0 {
			tell(b.readers, w.find(b.wanted))
		}
		b.empty()
	}
}

// pending holds the requests that are served together.
type pending struct {
	statements       []statement
	wanted           []*verdict
	writers, readers []chan error
}

func (b *pending) add(r request) {
	if r.wanted != nil {
		b.wanted, b.readers = append(b.wanted, r.wanted), append(b.readers, r.done)
		return
	}
	b.statements = append(b.statements, r.statements...)
	if r.done != nil {
		b.writers = append(b.writers, r.done)
	}
}

// empty keeps the lists' memory, and lets go of the texts in them.
func (b *pending) empty() {
	clear(b.statements)
	clear(b.wanted)
	*b = pending{b.statements[:0], b.wanted[:0], b.writers[:0], b.readers[:0]}
}

func tell(waiting []chan error, err error) {
	for _, done := range waiting {
		done <- err
	}
}
