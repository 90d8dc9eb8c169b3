package trace

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/segmentio/encoding/json"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/gavel-eval/gavel/internal/call"
)

// RelayHeader is in the replies of a receiver that passes the spans of trials on through its store.
const RelayHeader = "Gavel-Relay"

// A delivery is a span of a trial, as its inbox takes it.
type delivery struct {
	Trace  string  `json:"trace"`
	Record *Record `json:"record"`
	// CallsOut marks a request to another service, which may send spans of its own.
	CallsOut bool `json:"calls_out,omitempty"`
}

func (s *Span) delivery() delivery {
	kind := s.span.Kind
	d := delivery{Trace: s.Trace, CallsOut: kind == otlp.Span_SPAN_KIND_CLIENT || kind == otlp.Span_SPAN_KIND_PRODUCER}
	if s.Kind != OtherSpan {
		d.Record = s.Read(Exchange{})
		d.Record.Case.Metadata = nil
	} else { // it only shows how the others lie within each other
		d.Record = &Record{
			ID: s.ID, Parent: s.Parent,
			Start: time.Unix(0, int64(s.span.StartTimeUnixNano)), End: time.Unix(0, int64(s.span.EndTimeUnixNano)),
		}
	}
	return d
}

// Relay passes the spans of trials on to the runs that wait for them, and returns the others.
func Relay(ctx context.Context, relay call.SpanRelay, spans []Span) (production []Span, err error) {
	byInbox := map[string][]string{}
	for _, s := range spans {
		inbox := inboxOf(s.Trace)
		if inbox == "" {
			production = append(production, s)
			continue
		}
		encoded, err := json.Marshal(s.delivery())
		if err != nil {
			return nil, err
		}
		byInbox[inbox] = append(byInbox[inbox], string(encoded))
	}
	if len(byInbox) == 0 {
		return production, nil
	}
	return production, relay.PutSpans(ctx, byInbox)
}

// isRelay reports whether what listens at a receiver's address passes spans on.
func isRelay(o Options) bool {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, urlOf(o.Address), strings.NewReader("{}"))
	if err != nil {
		return false
	}
	req.Header.Set("Content-Type", "application/json") // without the token, since this may be any program
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	return resp.Header.Get(RelayHeader) != ""
}

// collect takes the inbox's spans from the relay until ctx ends.
func (in *Inbox) collect(ctx context.Context) {
	const every = 100 * time.Millisecond
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(every):
		}
		in.receiver.takeOver()
		encoded, _ := in.options.Relay.TakeSpans(ctx, in.id) // a store that stays away stops the run by itself
		var deliveries []delivery
		for _, text := range encoded {
			var d delivery
			if json.Unmarshal([]byte(text), &d) == nil && d.Record != nil {
				deliveries = append(deliveries, d)
			}
		}
		in.deliver(deliveries)
	}
}
