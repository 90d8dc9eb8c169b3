package call

import (
	"context"
	"iter"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// A Loop says how [Each] works through tasks that call a model. The parts of a project give one that suits them.
type Loop struct {
	// Workers is the number of tasks that work at once. Endpoints keep to their own limits, so it only has to be
	// enough to keep them all busy.
	Workers int
	// Waiting is the number of further tasks that may wait for a batch.
	Waiting int
	// Progress, if set, gets a step for each task that is done.
	Progress Progress
	// KeepsErrors is for work that stores each task's error and retries the task later. [Each] then returns no [*Outage].
	KeepsErrors bool

	title string
	steps int
}

// Showing returns the loop that also starts and ends its progress. The title is a sentence, or "".
func (l Loop) Showing(title string, steps int) Loop {
	l.title, l.steps = title, steps
	return l
}

// Tasks returns the items as the tasks of [Each].
func Tasks[T any](items []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}
}

// Indexes returns the numbers below n as the tasks of [Each], for tasks that fill in a slice.
func Indexes(n int) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		for i := range n {
			if !yield(i, nil) {
				return
			}
		}
	}
}

// Each is the loop of all work that calls a model. It does the tasks concurrently, and returns nil only if the work is
// whole, so that its result may replace an earlier one.
//
//   - A task returns an error only if the work cannot go on, as when the budget is spent or a key is refused. That, or
//     the end of ctx, cancels the tasks under way and starts no other.
//   - A task whose call went unanswered goes on with that error, and so do the others. Each then returns an [*Outage].
//   - A task that waits for a batch leaves its worker to the next one.
//
// A task must make its calls with the context that it is given.
func Each[T any](ctx context.Context, l Loop, tasks iter.Seq2[T, error], do func(context.Context, T) error) error {
	if l.Progress != nil && l.steps > 0 {
		l.Progress.Start(l.title, l.steps)
		defer l.Progress.End()
	}
	group, working := errgroup.WithContext(ctx)
	p := &pool[T]{Loop: l, group: group, ctx: working, queue: make(chan T), do: do}
	group.Go(func() error { return p.feed(tasks) })
	if err := group.Wait(); err != nil || l.KeepsErrors {
		return err
	}
	if ctx.Err() != nil { // a task may have taken the interruption for an error of its own
		return context.Cause(ctx)
	}
	return p.count.outage()
}

// A pool is the workers of one call of [Each].
type pool[T any] struct {
	Loop
	group   *errgroup.Group
	ctx     context.Context
	queue   chan T
	do      func(context.Context, T) error
	waiting atomic.Int64
	count   taskCount
}

// feed hands out the tasks, and starts workers as they are needed.
func (p *pool[T]) feed(tasks iter.Seq2[T, error]) error {
	defer close(p.queue)
	started := 0
	for item, err := range tasks {
		if err != nil {
			return err
		}
		if started < max(1, p.Workers) {
			started++
			p.group.Go(p.work)
		}
		select {
		case p.queue <- item:
		case <-p.ctx.Done():
			return context.Cause(p.ctx)
		}
	}
	return nil
}

func (p *pool[T]) work() error {
	for item := range p.queue {
		if p.ctx.Err() != nil {
			return context.Cause(p.ctx)
		}
		t := &task{Context: p.ctx, pool: p}
		if err := p.do(t, item); err != nil {
			return err
		}
		p.count.add(t)
		if p.Progress != nil {
			p.Progress.Step("")
		}
		if t.replaced {
			p.waiting.Add(-1)
			return nil
		}
	}
	return nil
}

// replaceWorker starts a worker in place of one whose task waits, unless too many wait already.
func (p *pool[T]) replaceWorker() bool {
	if p.waiting.Add(1) > int64(p.Waiting) {
		p.waiting.Add(-1)
		return false
	}
	p.group.Go(p.work)
	return true
}
