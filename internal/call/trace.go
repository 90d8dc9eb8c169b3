package call

import "context"

type traceKey struct{}

// WithTrace returns a context whose calls are traced. traceparent gives the W3C value for each of them.
func WithTrace(ctx context.Context, traceparent func() string) context.Context {
	return context.WithValue(ctx, traceKey{}, traceparent)
}

// Traceparent returns the value to send with a call that is about to be made, or "" if it is not traced.
func Traceparent(ctx context.Context) string {
	if next, ok := ctx.Value(traceKey{}).(func() string); ok {
		return next()
	}
	return ""
}

// A SpanRelay carries the spans of a trial from the process that received them to the one that waits for them.
type SpanRelay interface {
	// PutSpans keeps encoded spans, by the inbox that they are for.
	PutSpans(ctx context.Context, spans map[string][]string) error
	// TakeSpans removes and returns those of one inbox.
	TakeSpans(ctx context.Context, inbox string) ([]string, error)
	// IsShared reports whether workers use it too.
	IsShared() bool
}
