package call

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
)

// A task is the context of one task of [Each]. The calls made with it note here what the loop must know.
type task struct {
	context.Context
	pool interface{ replaceWorker() bool }

	mu               sync.Mutex
	replaced, hidden bool
	unanswered       error
}

type taskKey struct{}

func (t *task) Value(key any) any {
	if key == (taskKey{}) {
		return t
	}
	return t.Context.Value(key)
}

// withTask calls use with the task that ctx belongs to, if there is one.
func withTask(ctx context.Context, use func(*task)) {
	if t, ok := ctx.Value(taskKey{}).(*task); ok {
		t.mu.Lock()
		defer t.mu.Unlock()
		use(t)
	}
}

// AwaitBatch says that the task is about to wait for a batch, which can be sent only when the other tasks have joined it.
func AwaitBatch(ctx context.Context) {
	withTask(ctx, func(t *task) { t.replaced = t.replaced || t.pool.replaceWorker() })
}

// HideCause keeps the task's errors out of an [Outage], since a server's message may quote a case of the holdout.
func HideCause(ctx context.Context) { withTask(ctx, func(t *task) { t.hidden = true }) }

// NoteUnanswered tells the task of a call that got no reply. The error must hold no secret.
func NoteUnanswered(ctx context.Context, err error) {
	withTask(ctx, func(t *task) {
		if !IsServerFault(t.unanswered) {
			t.unanswered = err
		}
	})
}

// Unanswered returns the error of a call of this task that got no reply, or nil. Such a task is worth another try.
func Unanswered(ctx context.Context) (err error) {
	withTask(ctx, func(t *task) { err = t.unanswered })
	return err
}

type serverFault struct{ error }

func (f serverFault) Unwrap() error { return f.error }

// ServerFault marks the error of a call that failed in every attempt for a reason of the server's, such as HTTP 500.
func ServerFault(err error) error { return serverFault{err} }

// IsServerFault reports whether err is marked by [ServerFault].
func IsServerFault(err error) bool { return errors.As(err, new(serverFault)) }

// An Outage is the error of work that reached its end without some of its replies.
type Outage struct {
	// Unanswered counts the tasks, of all Tasks, that lack a reply.
	Unanswered, Tasks int
	// Cause is nil if every error is hidden.
	Cause error
}

func (o *Outage) Error() string {
	message := fmt.Sprintf("%d of %d requests got no reply", o.Unanswered, o.Tasks)
	if o.Cause == nil {
		return message
	}
	return message + ": " + o.Cause.Error()
}

// IsWide reports whether so many tasks failed that their own inputs are an unlikely cause.
func (o *Outage) IsWide() bool { return o.Unanswered >= outageAfter && 10*o.Unanswered > o.Tasks }

// A taskCount counts the tasks that are done.
type taskCount struct {
	tasks atomic.Int64

	mu           sync.Mutex
	unanswered   int
	cause        error
	serverFailed bool
}

func (c *taskCount) add(t *task) {
	c.tasks.Add(1)
	if t.unanswered == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unanswered++
	c.serverFailed = c.serverFailed || IsServerFault(t.unanswered)
	if c.cause == nil && !t.hidden {
		c.cause = t.unanswered
	}
}

// outage returns an [*Outage] if any server failed, or if many tasks did. An error from the user's own function may be
// about one input, so a few of those stay the errors of their tasks.
func (c *taskCount) outage() error {
	o := &Outage{Unanswered: c.unanswered, Tasks: int(c.tasks.Load()), Cause: c.cause}
	if c.serverFailed || o.IsWide() {
		return o
	}
	return nil
}
