package llm

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
)

// idleBeforeSend is how long a session must be idle before the waiting requests are sent as a batch.
const idleBeforeSend = 400 * time.Millisecond

// A batcher is a backend whose requests wait for each other, and then for their batch.
//
// A batch is in the journal before it is created, and stays there until its results are. So a process that is killed
// at any step leaves what the next one needs, and no request is paid for twice.
type batcher struct {
	api     BatchAPI
	session *Session
	// endpoint names the batches in the journal. It leaves out the headers, so that a changed one loses no batch.
	endpoint string
	control  call.Caller
	// isNeeded is false in a session that neither sends batches nor has any to collect.
	isNeeded bool
	// preflighted holds the provider's refusal, or nil, of each kind of request that has been tried.
	preflighted map[settings]*BadRequest
	// maxQueued, unless 0, is how many items are sent at a time, since the account's queue has no room for more.
	maxQueued int

	mu      sync.Mutex
	waiting map[string]*waiter
	// attempts counts, by key, the results that this process has had. Another try must not be given the same one.
	attempts map[string]int
	arrived  time.Time
	working  bool
	// stopped is the error of every request, once one has had to stop.
	stopped error
	// abandoned is set once a caller has left without its result.
	abandoned atomic.Bool
	// taken holds the keys whose callers have their results.
	taken []string
}

// A waiter is a request. Once done is closed, it has the result or the error.
type waiter struct {
	key     string
	request *Request
	done    chan struct{}
	result  BatchResult
	err     error
}

func (s *Session) batcherFor(c *Client, api BatchAPI) *batcher {
	identity := c.identity
	if s.batchers[identity] == nil {
		b := &batcher{
			api:         api,
			session:     s,
			endpoint:    c.endpoint,
			waiting:     map[string]*waiter{},
			attempts:    map[string]int{},
			preflighted: map[settings]*BadRequest{},
		}
		b.control.Limiter, b.control.Timeout = call.NewLimiter(), 30*time.Minute
		s.batchers[identity] = b
		s.Attach(call.Hooks{Close: b.close})
	}
	return s.batchers[identity]
}

// Send implements [Backend].
func (b *batcher) Send(ctx context.Context, req *Request) (*Reply, error) {
	request, _, err := b.encode(req)
	if err != nil {
		return nil, err
	}
	return b.await(ctx, request, req)
}

// encode returns the fingerprint of a request, and its body.
func (b *batcher) encode(req *Request) (request string, body []byte, err error) {
	marked := *req
	if marked.Cache != CacheAsUsual { // which request would write the prefix is a matter of timing, and keys must not be
		marked.Cache = CacheNothing
	}
	body, err = b.api.Body(&marked)
	if err != nil {
		return "", nil, err
	}
	marked.MaxTokens = 0 // a budget sets it, and a resumed run may have another
	unbounded, err := b.api.Body(&marked)
	return eval.Fingerprint(req.Key, string(unbounded)), body, err
}

func (b *batcher) await(ctx context.Context, request string, req *Request) (*Reply, error) {
	w, err := b.join(ctx, request, req)
	if err != nil {
		return nil, err
	}
	select {
	case <-w.done:
	case <-ctx.Done():
		b.abandoned.Store(true)
		return nil, ctx.Err()
	}
	if w.err != nil {
		return nil, w.err
	}
	if err := b.take(w.key); err != nil {
		return nil, eval.Stop(err)
	}
	if w.result.Status == 0 {
		return nil, call.Retry(errors.New("its batch ended without it"), 0)
	}
	reply, err := b.api.Read(w.result)
	if reply != nil {
		reply.inBatch = true
	}
	return reply, err
}

func (b *batcher) take(key string) error {
	b.mu.Lock()
	b.taken = append(b.taken, key)
	b.mu.Unlock()
	return b.session.Journal.Use(b.endpoint, key)
}

// keyOf returns the key of a request's next try. The caller holds the lock.
func (b *batcher) keyOf(request string) string {
	return request + "-" + strconv.Itoa(b.attempts[request])
}

func (b *batcher) join(ctx context.Context, request string, req *Request) (*waiter, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	key := b.keyOf(request)
	if b.waiting[key] == nil {
		b.waiting[key] = &waiter{key: key, request: new(*req), done: make(chan struct{})}
	}
	b.arrived = time.Now()
	if !b.working && b.stopped == nil {
		b.working = true
		b.session.background.Go(func() { b.work(b.session.alive) })
	}
	return b.waiting[key], cmp.Or(b.stopped, ctx.Err())
}

// work serves the waiting requests, round by round, until there are none.
func (b *batcher) work(ctx context.Context) {
	for {
		items, err := b.gather(ctx)
		if len(items) == 0 || err != nil { // an error is the end of the session
			return
		}
		if err := b.serve(ctx, items); err != nil {
			b.stop(err)
			return
		}
	}
}

// gather waits until no request has come, and no other call has been under way, for a while. A session that sends no
// batch has nothing to wait for.
func (b *batcher) gather(ctx context.Context) (items []BatchItem, err error) {
	for quiet := time.Now(); b.session.Batch && time.Since(quiet) < idleBeforeSend; {
		if err := call.Sleep(ctx, idleBeforeSend/20); err != nil {
			return nil, err
		}
		b.mu.Lock()
		if b.session.Busy() || b.arrived.After(quiet) {
			quiet = time.Now()
		}
		b.mu.Unlock()
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(b.waiting)) {
		items = append(items, BatchItem{Key: key})
	}
	b.working = len(items) > 0
	return items, nil
}

// answer hands a result, or an error, to the request with a key, if one waits.
func (b *batcher) answer(key string, result BatchResult, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	w := b.waiting[key]
	if w == nil {
		return
	}
	request, _, _ := strings.Cut(key, "-")
	b.attempts[request]++
	delete(b.waiting, key)
	w.result, w.err = result, err
	close(w.done)
}

func (b *batcher) stop(err error) {
	b.mu.Lock()
	b.stopped = eval.Stop(err)
	keys := slices.Collect(maps.Keys(b.waiting))
	b.mu.Unlock()
	for _, key := range keys {
		b.answer(key, BatchResult{}, b.stopped)
	}
}

// close calls [Journal.Spend] on the results that were used. After a stop it keeps them: the next command may need them
// again before it reaches the unfinished batch, and the cache does not keep every reply.
func (b *batcher) close() error {
	for _, other := range b.session.batchers {
		if other.stopped != nil || len(other.waiting) > 0 || other.abandoned.Load() {
			return nil
		}
	}
	if !b.isNeeded {
		return nil
	}
	return b.session.Journal.Spend(b.endpoint, b.taken)
}
