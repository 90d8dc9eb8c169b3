package script

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"
)

// maxWaitForWorker is how long a call waits for a busy worker before another is started. A quick function
// is best served by few processes.
const maxWaitForWorker = 10 * time.Millisecond

// A pool holds a function's workers, and starts them on demand.
type pool struct {
	start func(context.Context) (*worker, error)
	size  int

	mu   sync.Mutex
	idle []*worker
	// waiting holds the calls in line. Each is handed a worker, or nil to look again.
	waiting        []chan *worker
	live, starting int
	// failure is why the last worker did not start. If others are alive, the pool only stops growing: an app may hold a
	// lock or a port that only one process can have.
	failure error

	life   context.Context // ends the starts under way
	cancel func()
	starts sync.WaitGroup
}

// get returns a worker, which the caller must put back.
func (p *pool) get(ctx context.Context) (*worker, error) {
	for overdue := false; ; {
		w, turn, err := p.take(overdue)
		if turn == nil {
			return w, err
		}
		var late <-chan time.Time
		if !overdue {
			late = time.After(maxWaitForWorker)
		}
		select {
		case w = <-turn:
		case <-late:
			w, overdue = p.leave(turn), true
		case <-ctx.Done():
			w = p.leave(turn)
			if w != nil {
				p.put(w)
			}
			return nil, ctx.Err()
		}
		if w != nil {
			return w, nil
		}
	}
}

// take returns an idle worker, or else a place in line.
func (p *pool) take(overdue bool) (*worker, chan *worker, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) > 0 {
		w := p.idle[len(p.idle)-1]
		p.idle = p.idle[:len(p.idle)-1]
		if w.alive() {
			return w, nil, nil
		}
		p.discard(w)
	}
	none := p.live+p.starting == 0
	if none && p.failure != nil {
		return nil, nil, p.failure
	}
	turn := make(chan *worker, 1)
	p.waiting = append(p.waiting, turn)
	// The first starts alone, so that a broken import is met once. Imports keep a core busy each.
	room := p.failure == nil && p.live > 0 && p.live+p.starting < p.size &&
		p.starting < min(len(p.waiting), 2*runtime.NumCPU())
	if none || overdue && room {
		p.grow()
	}
	return nil, turn, nil
}

func (p *pool) grow() {
	if p.life == nil {
		p.life, p.cancel = context.WithCancel(context.Background())
	}
	life := p.life
	p.starting++
	p.starts.Go(func() {
		w, err := p.start(life)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.starting--
		if err != nil {
			p.failure = err
		} else {
			p.live++
			p.handOver(w)
		}
		p.wake()
	})
}

// leave gives up a place in line, and returns the worker that came meanwhile, if one did.
func (p *pool) leave(turn chan *worker) *worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.Index(p.waiting, turn); i >= 0 {
		p.waiting = slices.Delete(p.waiting, i, i+1)
		return nil
	}
	return <-turn
}

func (p *pool) put(w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if w.alive() {
		p.handOver(w)
	} else {
		p.discard(w)
	}
}

func (p *pool) handOver(w *worker) {
	if len(p.waiting) == 0 {
		p.idle = append(p.idle, w)
		return
	}
	p.waiting[0] <- w
	p.waiting = slices.Delete(p.waiting, 0, 1)
}

// discard forgets a dead worker. What it held is free now, so a new one may start.
func (p *pool) discard(w *worker) {
	w.close()
	p.live--
	p.failure = nil
	p.wake()
}

func (p *pool) wake() {
	for _, turn := range p.waiting {
		turn <- nil
	}
	p.waiting = nil
}

func (p *pool) close() {
	p.mu.Lock()
	if p.life != nil {
		p.cancel()
	}
	p.mu.Unlock()
	p.starts.Wait()

	p.mu.Lock()
	defer p.mu.Unlock()
	var group sync.WaitGroup
	for _, w := range p.idle {
		group.Go(w.close)
	}
	group.Wait()
	p.live, p.idle, p.life, p.failure = p.live-len(p.idle), nil, nil, nil
}
