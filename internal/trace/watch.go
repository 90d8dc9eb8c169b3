package trace

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// quietPeriod is how long no span must come before a trace that looks whole is taken to be.
const quietPeriod = 100 * time.Millisecond

// maxSpans bounds what an app in an endless loop can make Gavel hold.
const maxSpans = 20_000

// A Trace is what has come of one turn's spans.
type Trace struct {
	// Parents are the span ids that Gavel sent: one for each attempt or call of the turn.
	Parents []string           `json:"parents"`
	Records map[string]*Record `json:"records"`
	Ended   time.Time          `json:"ended"`
	// Calls are those of a model's MCP servers, if it has any.
	Calls      []ServerCall `json:"calls,omitempty"`
	HasServers bool         `json:"has_servers,omitempty"`
	// Note is what the caller wants back with a trace that has grown.
	Note json.RawMessage `json:"note"`
	// Missing says why no span came, if none did.
	Missing string `json:"missing,omitempty"`
}

// add reports whether the span is new.
func (t *Trace) add(d delivery) bool {
	if t.Records[d.Record.ID] != nil || len(t.Records) >= maxSpans {
		return false
	}
	t.Records[d.Record.ID] = d.Record
	return true
}

// isWhole reports whether the root of the last attempt has come, and every span has its parent. For a model with no
// gateway, the roots of its servers' calls take the place of the attempt's.
func (t *Trace) isWhole() bool {
	roots, hasAttempt := map[string]bool{}, false
	for _, s := range t.Records {
		switch {
		case t.Records[s.Parent] != nil:
			continue
		case s.Parent == "" || slices.Contains(t.Parents, s.Parent):
			hasAttempt = true
		case !slices.ContainsFunc(t.Calls, func(c ServerCall) bool { return c.Parent == s.Parent }):
			return false
		}
		roots[s.Parent] = true
	}
	switch {
	case len(t.Records) >= maxSpans || t.lacksCall(roots):
		return false
	case hasAttempt:
		return roots[""] || roots[t.Parents[len(t.Parents)-1]]
	}
	return t.HasServers && (len(roots) > 0 || len(t.Calls) == 0)
}

// A Watch gathers the trace of one turn.
type Watch struct {
	inbox *Inbox
	id    string
	news  chan struct{}
	// The rest is guarded by the inbox.
	trace    Trace
	callsOut []string
}

// Watch begins a turn's trace. The caller must call [Watch.End].
func (in *Inbox) Watch() *Watch {
	w := &Watch{
		inbox: in, id: testMark + in.id + randomHex(randomBytes), news: make(chan struct{}, 1),
		trace: Trace{Records: map[string]*Record{}},
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.watched[w.id] = w
	return w
}

// Traceparent returns the W3C value for one call of the app. Each has a parent of its own, so that the spans of an
// attempt that was refused cannot stand for those of the next.
func (w *Watch) Traceparent() string {
	parent := randomHex(spanBytes)
	w.inbox.mu.Lock()
	defer w.inbox.mu.Unlock()
	w.trace.Parents = append(w.trace.Parents, parent)
	return w.traceparent(parent)
}

func (w *Watch) traceparent(parent string) string { return "00-" + w.id + "-" + parent + "-01" }

func (w *Watch) add(d delivery) {
	if !w.trace.add(d) {
		return
	}
	if d.CallsOut {
		w.callsOut = append(w.callsOut, d.Record.ID)
	}
	select {
	case w.news <- struct{}{}:
	default:
	}
}

// Wait returns once the trace is whole, or the limit has passed. isFlushed says that the app has sent all that it had,
// straight to this process, so there is no need to wait for a first span or for the [quietPeriod].
func (w *Watch) Wait(ctx context.Context, isFlushed bool) {
	limit := time.NewTimer(w.inbox.options.Wait)
	defer limit.Stop()
	if _, isOwn := w.inbox.receiver.endpoint(); !isOwn {
		isFlushed = false
	}
	for {
		w.inbox.mu.Lock()
		isWhole, isEmpty, wasSent := w.trace.isWhole(), len(w.trace.Records) == 0, len(w.trace.Parents) > 0
		wasSent = wasSent || len(w.trace.Calls) > 0
		w.inbox.mu.Unlock()
		if !wasSent || isFlushed && (isWhole || isEmpty) {
			return
		}
		var isQuiet <-chan time.Time
		if isWhole {
			isQuiet = time.After(quietPeriod)
		}
		select {
		case <-w.news:
			continue
		case <-isQuiet:
		case <-limit.C:
		case <-ctx.Done():
		}
		return
	}
}

// End returns the trace as it stands. Spans that come later are added to a copy, which keeps the note: see
// [Inbox.Late].
func (w *Watch) End(note json.RawMessage) *Trace {
	in, t := w.inbox, &w.trace
	in.mu.Lock()
	defer in.mu.Unlock()
	delete(in.watched, w.id)
	t.Ended, t.Note = time.Now(), note
	if len(t.Records) == 0 {
		t.Missing = in.whyMissing()
	}
	if in.timing.first.IsZero() {
		in.timing.first = t.Ended
	}
	in.timing.last = t.Ended
	in.timing.callsOut = in.timing.callsOut || slices.ContainsFunc(w.callsOut, t.maySendMoreSpans)
	in.recordError(in.ended.save(w.id, t))
	return t
}

// maySendMoreSpans reports whether a request may have reached a part of the app that has yet to send its spans. One to a
// model or an index has not.
func (t *Trace) maySendMoreSpans(request string) bool {
	s := t.Records[request]
	if parent := t.Records[s.Parent]; parent != nil && (parent.Kind == ModelSpan || parent.Kind == RetrievalSpan) {
		return false
	}
	for _, other := range t.Records {
		if other.Parent == request {
			return false
		}
	}
	return s.Kind != ModelSpan && s.Kind != RetrievalSpan
}

func (in *Inbox) whyMissing() string {
	if !in.hasSpans {
		return in.receiver.whyMissing()
	}
	return fmt.Sprintf(
		"Other turns had theirs, so the app may be sampling, or its exporter took more than %v: "+
			"set OTEL_TRACES_SAMPLER=parentbased_always_on, or raise wait.",
		in.options.Wait,
	)
}
