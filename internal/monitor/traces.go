package monitor

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/segmentio/encoding/json"
	"golang.org/x/sync/semaphore"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/gavel-eval/gavel/internal/redact"
	"github.com/gavel-eval/gavel/internal/store"
)

// MaxRequest bounds an export request in bytes, after it is unzipped.
const MaxRequest = 32 << 20

const (
	// maxWaiting requests may wait for one of the maxReading places; the next is told to come back.
	maxReading, maxWaiting = 4, 64
	readTimeout            = 30 * time.Second
	// A trace is over this long after its root span, or after its last span if the root never comes.
	afterRoot, afterSilence = time.Second, 5 * time.Minute
)

// Handler takes OTLP/HTTP trace exports, as protobuf or JSON. It answers 200 only once what is sampled
// is in the store. [Monitor.Watch] grades it.
func (m *Monitor) Handler() http.Handler {
	return &intake{
		Monitor:  m,
		admitted: semaphore.NewWeighted(maxReading + maxWaiting),
		reading:  semaphore.NewWeighted(maxReading),
	}
}

type intake struct {
	*Monitor
	admitted, reading *semaphore.Weighted
	unsampled         recent
	hasSessions       atomic.Bool
}

func (in *intake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	asJSON := kind == "application/json"
	if !asJSON && kind != "application/x-protobuf" {
		reply(w, true, http.StatusUnsupportedMediaType, errors.New("send application/x-protobuf or application/json"))
		return
	}
	if !in.admitted.TryAcquire(1) {
		reply(w, asJSON, http.StatusTooManyRequests, errors.New("too many exports at once; send it again"))
		return
	}
	defer in.admitted.Release(1)
	if err := in.reading.Acquire(r.Context(), 1); err != nil {
		reply(w, asJSON, http.StatusServiceUnavailable, err)
		return
	}
	defer in.reading.Release(1)
	// A sender that drips must not keep its place.
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(readTimeout))
	status, err := in.export(r, asJSON)
	reply(w, asJSON, status, err)
}

func (in *intake) export(r *http.Request, asJSON bool) (status int, err error) {
	var reader io.Reader = r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		reader, err = gzip.NewReader(reader)
		if err != nil {
			return http.StatusBadRequest, err
		}
	}
	body, err := io.ReadAll(io.LimitReader(reader, MaxRequest+1))
	if len(body) > MaxRequest {
		return http.StatusRequestEntityTooLarge, fmt.Errorf(
			"the export is larger than the limit of %d MB; lower OTEL_BSP_MAX_EXPORT_BATCH_SIZE",
			MaxRequest>>20,
		)
	}
	var spans []Span
	if err == nil {
		spans, err = DecodeSpans(body, asJSON)
	}
	if err != nil {
		return http.StatusBadRequest, fmt.Errorf("this is no OTLP trace export: %w", err)
	}
	if err := in.keep(r.Context(), spans); err != nil {
		return http.StatusServiceUnavailable, err
	}
	return http.StatusOK, nil
}

// keep stores the spans of sampled traces. The others never reach the store, unless a rule must see
// the whole trace to tell whether it is high-stakes, or of which session it is.
func (in *intake) keep(ctx context.Context, spans []Span) error {
	var stored []store.Span
	byTrace := map[string][]*Span{}
	counts := store.Counts{{Name: spansSeen}: float64(len(spans))}
	isSession := func(key string) bool { return kept[key] == "session" || key == ownPrefix+"session" }
	if in.screen.Sample != nil && slices.ContainsFunc(spans, func(s Span) bool { return s.has(isSession) }) {
		in.hasSessions.Store(true)
	}
	for i := range spans {
		switch s := &spans[i]; {
		case s.Kind == OtherSpan && !s.Root && !s.has(in.isNamed):
		case in.screen.seesAll() || in.hasSessions.Load() || in.screen.samples(s.Trace):
			byTrace[s.Trace] = append(byTrace[s.Trace], s)
		case s.Kind == ModelSpan && in.unsampled.add(s.Trace):
			counts[store.Stage{Name: received}]++
			counts[store.Stage{Name: unsampled}]++
		}
	}
	for _, trace := range byTrace {
		for i, step := range in.cleanSteps(trace) {
			text, err := json.Marshal(&step)
			if err != nil {
				return err
			}
			stored = append(stored, store.Span{Trace: trace[i].Trace, ID: trace[i].ID, Root: trace[i].Root, Step: text})
		}
	}
	return in.add(ctx, store.Intake{Spans: stored}, counts)
}

func (m *Monitor) paths() Exchange {
	named := m.suite.Monitor.Paths
	return Exchange{cmp.Or(named.Question, ownPrefix+"question"), cmp.Or(named.Answer, ownPrefix+"answer")}
}

// isNamed reports whether the suite's paths lead into an attribute.
func (m *Monitor) isNamed(key string) bool {
	named := m.suite.Monitor.Paths
	question, _, _ := strings.Cut(named.Question, "#")
	answer, _, _ := strings.Cut(named.Answer, "#")
	return key == question || key == answer
}

// cleanSteps reads the spans of one trace. One of them may show that another's digits are a phone number.
func (in *intake) cleanSteps(spans []*Span) []Step {
	steps, clean := make([]*Step, len(spans)), make([]Step, len(spans))
	locale := ""
	for i, s := range spans {
		steps[i] = s.Step(in.paths())
		if named, ok := steps[i].Case.Metadata["locale"].(string); ok {
			locale = named
		}
	}
	in.redactor.In(locale).Together(func(r *redact.Redactor) {
		for i, step := range steps {
			clean[i] = *step
			clean[i].Case, clean[i].Answer = *r.Case(&step.Case), *r.Answer(&step.Answer)
			if named := step.Named; named != nil {
				clean[i].Named = &Exchange{r.Text(named.Question), r.Text(named.Answer)}
			}
		}
	})
	return clean
}

// reply writes an empty export response, or a google.rpc.Status with the cause.
func reply(w http.ResponseWriter, asJSON bool, status int, err error) {
	var body []byte
	fields := map[string]string{}
	if err != nil {
		const messageField = 2
		fields["message"] = err.Error()
		body = protowire.AppendString(protowire.AppendTag(nil, messageField, protowire.BytesType), err.Error())
	}
	w.Header().Set("Content-Type", "application/x-protobuf")
	if asJSON {
		w.Header().Set("Content-Type", "application/json")
		body, _ = json.Marshal(fields) // texts always encode
	}
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	w.WriteHeader(status)
	_, _ = w.Write(body) // a sender that has gone will send again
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
	const atOnce = 1000
	for now := time.Now(); ; {
		traces, err := m.traffic.Traces(ctx, now.Add(-afterRoot), now.Add(-afterSilence), atOnce)
		if err != nil || len(traces) == 0 {
			return err
		}
		if err := m.takeTraces(ctx, traces); err != nil || len(traces) < atOnce {
			return err
		}
	}
}

func (m *Monitor) takeTraces(ctx context.Context, traces []store.Trace) error {
	in, counts := store.Intake{Assembled: traces}, store.Counts{}
	for _, trace := range traces {
		if it, err := itemOf(trace); err == nil {
			if s := m.take(it, counts); s != nil {
				s.Session, s.IsLive = sessionOf(s.Trial.Case), true
				in.Samples = append(in.Samples, s)
			}
		} else if !errors.Is(err, ErrNoModel) {
			countUnusable(counts, cmp.Or(it.time, m.now()), err.Error())
		}
	}
	slices.SortFunc(in.Samples, func(a, b *store.Sample) int { return a.Entry.Time.Compare(b.Entry.Time) })
	for i, s := range in.Samples {
		if err := m.addHistory(ctx, s, in.Samples[:i]); err != nil {
			return err
		}
	}
	return m.add(ctx, in, counts)
}

func itemOf(trace store.Trace) (item, error) {
	steps := make([]*Step, len(trace.Steps))
	for i, text := range trace.Steps {
		if json.Unmarshal(text, &steps[i]) != nil || steps[i] == nil {
			return item{}, errors.New("a stored span is damaged")
		}
	}
	whole, err := Assemble(steps)
	if !errors.Is(err, ErrNoModel) && (inFuture(whole.Start) || whole.Start.Unix() <= 0) {
		return item{}, errors.New("the spans' time is missing or in the future; check the app's clock")
	}
	if err != nil {
		return item{time: whole.Start}, err
	}
	c := &whole.Case
	field := func(name string) string {
		if value := c.Metadata[name]; value != nil {
			return fmt.Sprint(value)
		}
		return ""
	}
	c.ID, c.Locale, c.HighStakes = trace.ID, field("locale"), field("high_stakes") == "true"
	return item{
		c:            c,
		answer:       &whole.Answer,
		time:         whole.Start,
		named:        true,
		clean:        true,
		satisfaction: field("satisfaction"),
		escalated:    field("escalated"),
	}, nil
}
