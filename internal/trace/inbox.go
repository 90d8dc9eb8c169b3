package trace

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"
)

// An Inbox takes the traces of one target's turns. It is safe for concurrent use.
type Inbox struct {
	id       string
	options  Options
	receiver *receiver
	stop     func()

	mu      sync.Mutex
	watched map[string]*Watch
	// ended holds the traces of the turns that are over, and late counts the spans of those that have grown since.
	ended  *archive
	late   map[string]int
	timing spanTiming
	// hasSpans is set once any turn has had one.
	hasSpans bool
	// fault is the first error of the archive. After it, a late span may have been lost.
	fault error
}

// Open starts to take spans. The caller must close the inbox.
func Open(o Options) (*Inbox, error) {
	ended, err := newArchive()
	if err != nil {
		return nil, err
	}
	in := &Inbox{
		id: randomHex(inboxBytes), options: o, watched: map[string]*Watch{}, ended: ended, late: map[string]int{},
	}
	if err := join(in); err != nil {
		return nil, errors.Join(err, ended.close())
	}
	ctx, cancel := context.WithCancel(context.Background())
	var collecting sync.WaitGroup
	if o.Relay != nil {
		collecting.Go(func() { in.collect(ctx) })
	}
	in.stop = func() {
		cancel()
		collecting.Wait()
	}
	return in, nil
}

// Close stops taking spans.
func (in *Inbox) Close() error {
	in.stop()
	in.receiver.leave(in)
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.ended.close()
}

// Endpoint returns the URL to which a process on this machine exports.
func (in *Inbox) Endpoint() string {
	url, _ := in.receiver.endpoint()
	return url
}

func (in *Inbox) deliver(deliveries []delivery) {
	in.mu.Lock()
	defer in.mu.Unlock()
	late := map[string][]delivery{}
	for _, d := range deliveries {
		in.hasSpans = true
		if w := in.watched[d.Trace]; w != nil {
			w.add(d)
		} else {
			late[d.Trace] = append(late[d.Trace], d)
		}
	}
	for id, more := range late {
		in.recordError(in.addLate(id, more))
	}
}

func (in *Inbox) recordError(err error) {
	if in.fault == nil {
		in.fault = err
	}
}

// addLate adds spans to a trace whose turn is over, unless it has had them before.
func (in *Inbox) addLate(id string, deliveries []delivery) error {
	t, err := in.ended.load(id)
	if t == nil {
		return err
	}
	isNew := false
	for _, d := range deliveries {
		isNew = t.add(d) || isNew
	}
	if !isNew {
		return nil
	}
	in.late[id] = len(t.Records)
	in.timing.latest = max(in.timing.latest, time.Since(t.Ended))
	return in.ended.save(id, t)
}

// WaitForLateSpans waits for as long as a late span is likely. share is the part of the run's time that it may add to be sure.
func (in *Inbox) WaitForLateSpans(ctx context.Context, share float64) {
	since := time.Now()
	for {
		in.mu.Lock()
		left := time.Until(in.timing.lingerUntil(since, share, in.options.Wait))
		in.mu.Unlock()
		if left <= 0 {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(left):
		}
	}
}

// Late returns the ids of the traces that have grown since their turns ended, or since they were last settled.
func (in *Inbox) Late() ([]string, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Sorted(maps.Keys(in.late)), in.fault
}

// Reopen returns a trace that [Inbox.Late] named, as it is now.
func (in *Inbox) Reopen(id string) (*Trace, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.ended.load(id)
}

// Settle takes a trace off the late ones, unless it has grown again since it was reopened.
func (in *Inbox) Settle(id string, reopened *Trace) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.late[id] == len(reopened.Records) {
		delete(in.late, id)
	}
}

// spanTiming is what an inbox has learnt of when spans come. A trace can look whole while another service, or a task in
// the background, has yet to send its part, and only time tells.
type spanTiming struct {
	// first and last are when the first and the last turn ended.
	first, last time.Time
	// latest is the longest that a span has come after the end of its turn.
	latest time.Duration
	// callsOut is set once a trace has shown a request to a service that had sent no span by then.
	callsOut bool
}

// lingerUntil returns when to stop waiting for late spans. The first traces get long enough to show whether the app
// sends any, and the last ones twice the longest delay so far. It is at most limit after since.
func (p *spanTiming) lingerUntil(since time.Time, share float64, limit time.Duration) time.Time {
	const (
		usual = 2 * time.Second
		// OpenTelemetry's exporters send a batch every five seconds, unless they are told otherwise.
		oneBatch = 6 * time.Second
	)
	if p.first.IsZero() {
		return since
	}
	watch := usual
	if p.callsOut {
		watch = oneBatch
	}
	last := p.last
	if last.After(since) { // later turns are not this caller's
		last = since
	}
	spare := min(watch, time.Duration(share*float64(last.Sub(p.first))))
	return last.Add(min(limit, max(watch-last.Sub(p.first), spare, 2*p.latest)))
}
