package monitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/segmentio/encoding/json"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/redact"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/trace"
)

// A trace is over this long after its root span, or after its last span if the root never comes.
const afterRoot, afterSilence = time.Second, 5 * time.Minute

// atOnce is how many traces are assembled together.
const atOnce = 1000

// Handler takes OTLP/HTTP trace exports, as protobuf or JSON. It answers 200 only once what is sampled
// is in the store. [Monitor.Watch] grades it.
func (m *Monitor) Handler() http.Handler {
	in := &intake{Monitor: m}
	return trace.NewHandler(in.keep)
}

type intake struct {
	*Monitor
	unsampled   recent
	hasSessions atomic.Bool
}

// keep stores the spans of sampled traces. The others never reach the store, unless a rule must see
// the whole trace to tell whether it is high-stakes, or of which session it is.
func (in *intake) keep(ctx context.Context, spans []trace.Span) error {
	spans, err := trace.Relay(ctx, in.project.SpanRelay(), spans) // a trial's trace is no traffic
	if err != nil {
		return err
	}
	var stored []store.Span
	byTrace := map[string][]*trace.Span{}
	counts := store.Counts{{Name: spansSeen}: float64(len(spans))}
	if in.screen.Sample != nil && slices.ContainsFunc(spans, func(s trace.Span) bool { return s.NamesSession() }) {
		in.hasSessions.Store(true)
	}
	for i := range spans {
		switch s := &spans[i]; {
		case s.Kind == trace.OtherSpan && !s.Root && !s.Has(in.isNamed) && s.Unread() == nil:
		case in.screen.seesAll() || in.hasSessions.Load() || in.screen.samples(s.Trace):
			byTrace[s.Trace] = append(byTrace[s.Trace], s)
		case s.Kind == trace.ModelSpan && in.unsampled.add(s.Trace):
			counts[store.Stage{Name: received}]++
			counts[store.Stage{Name: unsampled}]++
		}
	}
	for _, spans := range byTrace {
		for i, record := range in.cleanRecords(spans) {
			c, a := in.screenFiles(&record.Case, &record.Answer)
			record.Case, record.Answer = *c, *a
			if err := in.keepFiles(in.now(), c, a); err != nil {
				return err
			}
			text, err := json.Marshal(&record)
			if err != nil {
				return err
			}
			stored = append(stored, store.Span{Trace: spans[i].Trace, ID: spans[i].ID, Root: spans[i].Root, Step: text})
		}
	}
	return in.add(ctx, store.Intake{Spans: stored}, counts)
}

func (m *Monitor) paths() trace.Exchange {
	named := m.suite.Monitor.Paths
	return trace.Exchange{Question: named.Question, Answer: named.Answer}
}

// isNamed reports whether the suite's paths lead into an attribute.
func (m *Monitor) isNamed(key string) bool {
	named := m.suite.Monitor.Paths
	question, _, _ := strings.Cut(named.Question, "#")
	answer, _, _ := strings.Cut(named.Answer, "#")
	return key == question || key == answer
}

// cleanRecords reads the spans of one trace. One of them may show that another's digits are a phone number.
func (in *intake) cleanRecords(spans []*trace.Span) []storedSpan {
	records, clean := make([]*trace.Record, len(spans)), make([]storedSpan, len(spans))
	locale := ""
	for i, s := range spans {
		records[i] = s.Read(in.paths())
		if named, ok := records[i].Case.Metadata["locale"].(string); ok {
			locale = named
		}
	}
	in.redactor.In(locale).Together(func(r *redact.Redactor) {
		for i, record := range records {
			clean[i] = storedSpan{*record.Rewrite(r.Edit), cleanUnread(r, spans[i].Unread())}
		}
	})
	return clean
}

// recent remembers the last trace ids in bounded memory, so that a trace with several spans counts once.
type recent struct {
	mu       sync.Mutex
	now, old map[string]struct{}
}

func (r *recent) add(id string) (isNew bool) {
	const generation = 50_000
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.now == nil || len(r.now) >= generation {
		r.now, r.old = map[string]struct{}{}, r.now
	}
	_, inNow := r.now[id]
	_, inOld := r.old[id]
	r.now[id] = struct{}{}
	return !inNow && !inOld
}

// assemble turns the traces that are over into samples.
func (m *Monitor) assemble(ctx context.Context) error {
	if err := m.reread(ctx); err != nil {
		return err
	}
	for now := time.Now(); ; {
		traces, err := m.traffic.Traces(ctx, now.Add(-afterRoot), now.Add(-afterSilence), atOnce)
		if err != nil || len(traces) == 0 {
			return err
		}
		if err := m.takeTraces(
			ctx,
			traces,
			store.Intake{Assembled: traces},
			store.Counts{},
		); err != nil ||
			len(traces) < atOnce {
			return err
		}
	}
}

// takeTraces adds the traces to an intake and its counts, and stores it.
func (m *Monitor) takeTraces(
	ctx context.Context,
	traces []store.Trace,
	in store.Intake,
	counts store.Counts,
) (err error) {
	for _, stored := range traces {
		switch it, err := m.itemOf(stored); {
		case err == nil:
			if s := m.take(it, counts); s != nil {
				s.Session, s.IsLive = eval.SessionOf(s.Trial.Case), true
				in.Samples = append(in.Samples, s)
			}
		case errors.Is(err, errUnknownForm) && m.screen.excludes(it.c):
			counts.Add(store.Counts{{Name: received}: 1, {Name: filtered}: 1})
		case errors.Is(err, errUnknownForm):
			in.Unread, in.Paths = append(in.Unread, stored), m.pathsKey()
			countUnknownForm(counts, it.time, 1)
		case !errors.Is(err, trace.ErrNoModel):
			countUnusable(counts, cmp.Or(it.time, m.now()), err.Error())
		}
	}
	in.Revised, err = m.thread(ctx, in.Samples)
	if err != nil {
		return err
	}
	counts[store.Stage{Name: noted, Reason: "graded again, as an earlier turn came late"}] += float64(len(in.Revised))
	return m.add(ctx, in, counts)
}

func (m *Monitor) itemOf(stored store.Trace) (item, error) {
	spans, err := spansOf(stored)
	if err != nil {
		return item{}, err
	}
	whole, err := trace.Assemble(recordsOf(spans, m.paths()))
	if errors.Is(err, trace.ErrNoModel) && mayHoldAnswer(spans) {
		err = errUnknownForm
	}
	if !errors.Is(err, trace.ErrNoModel) && (inFuture(whole.Start) || whole.Start.Unix() <= 0) {
		return item{}, errors.New("the spans' time is missing or in the future; check the app's clock")
	}
	c := &whole.Case
	field := func(name string) string {
		if value := c.Metadata[name]; value != nil {
			return fmt.Sprint(value)
		}
		return ""
	}
	c.ID, c.Locale, c.HighStakes = stored.ID, field("locale"), field("high_stakes") == "true"
	return item{
		c:            c,
		answer:       &whole.Answer,
		time:         whole.Start,
		named:        true,
		clean:        true,
		satisfaction: field("satisfaction"),
		escalated:    field("escalated"),
	}, err
}
