package monitor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/redact"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/text"
	"github.com/gavel-eval/gavel/internal/trace"
	"github.com/segmentio/encoding/json"
)

var errUnknownForm = errors.New(
	"the trace is in a form that Gavel does not know; name its question and answer under monitor.paths",
)

// A storedSpan is a span as it waits in the store. It keeps the texts that Gavel could not place, so that the trace can
// be read once the suite says what they are.
type storedSpan struct {
	trace.Record
	Unread trace.Unread `json:"unread,omitempty"`
}

// cleanUnread replaces personal data in one JSON text, since an attribute's name may say what its value is.
func cleanUnread(r *redact.Redactor, texts trace.Unread) (clean trace.Unread) {
	if texts == nil {
		return nil
	}
	written, _ := shape.Marshal(texts) // texts always encode
	edited := r.Edit(eval.Text{Value: string(written), IsJSON: true})
	_ = json.Unmarshal([]byte(edited), &clean) // what the edit left unreadable is not kept
	return clean
}

func spansOf(stored store.Trace) ([]*storedSpan, error) {
	spans := make([]*storedSpan, len(stored.Steps))
	for i, step := range stored.Steps {
		if json.Unmarshal(step, &spans[i]) != nil || spans[i] == nil {
			return nil, errors.New("a stored span is damaged")
		}
	}
	return spans, nil
}

// recordsOf reads the spans by today's paths, which may have been mended since they came.
func recordsOf(spans []*storedSpan, paths trace.Exchange) (records []*trace.Record) {
	for _, s := range spans {
		if named := s.Unread.At(paths).Or(s.Named); named != (trace.Exchange{}) {
			s.Named = &named
		}
		records = append(records, &s.Record)
	}
	return records
}

// mayHoldAnswer reports whether a trace has room for a question and an answer: two texts, or one JSON object.
func mayHoldAnswer(spans []*storedSpan) bool {
	n := 0
	for _, s := range spans {
		for _, value := range s.Unread {
			n++
			if strings.HasPrefix(value, "{") {
				n++
			}
		}
	}
	return n >= 2
}

// countUnknownForm counts a trace, or with -1 takes that back.
func countUnknownForm(counts store.Counts, at time.Time, n float64) {
	counts.Add(store.Counts{
		{Name: received}: n,
		{Name: unusable, Reason: errUnknownForm.Error()}: n,
		{Name: unknownOn, Reason: dayOf(at)}:             n,
	})
}

// pathsKey changes with the settings that decide what becomes of a trace in an unknown form.
func (m *Monitor) pathsKey() string {
	return eval.Fingerprint(m.paths().Question, m.paths().Answer, m.screen.Filter)
}

// reread takes up the traces that were kept because other settings could not read them.
func (m *Monitor) reread(ctx context.Context) error {
	for !m.hasReread {
		traces, err := m.traffic.Unread(ctx, m.pathsKey(), atOnce)
		if err != nil {
			return err
		}
		counts := store.Counts{}
		for _, stored := range traces {
			it, _ := m.itemOf(stored) // only its time is needed
			countUnknownForm(counts, it.time, -1)
		}
		if len(traces) > 0 {
			if err := m.takeTraces(ctx, traces, store.Intake{Reread: traces}, counts); err != nil {
				return err
			}
		}
		m.hasReread = len(traces) < atOnce
	}
	return nil
}

// addUnknown says what came in an unknown form from a day on, and returns a cause if that leaves the monitor blind.
func (r *Report) addUnknown(
	ctx context.Context,
	traffic *store.Traffic,
	counts store.Counts,
	from string,
) ([]cause, error) {
	n, isBlind := countUnknown(counts, from)
	if n == 0 {
		return nil, nil
	}
	newest, err := traffic.Unread(ctx, "", 1)
	if err != nil {
		return nil, err
	}
	names := map[string]string{}
	for _, stored := range newest {
		spans, _ := spansOf(stored) // a damaged one gives no example
		for _, s := range spans {
			maps.Copy(names, s.Unread)
		}
	}
	found := fmt.Sprintf("%s came in a form that Gavel does not know", text.Count(n, "trace"))
	example := ""
	if len(names) > 0 {
		example = ", with the attributes " + text.Names(slices.Sorted(maps.Keys(names)), 8)
	}
	r.Warnings.Addf("%s%s. Name the question and the answer under monitor.paths, and those that were kept are graded. "+
		"If they hold no answers, leave their service out with monitor.filter.", found, example)
	if !isBlind {
		return nil, nil
	}
	return []cause{{"unknown form", found + "; set monitor.paths"}}, nil
}
