// Package trace reads OpenTelemetry traces of LLM applications.
//
// [NewHandler] takes exports over HTTP, and [Decode] finds their spans. [Span.Read] makes a [Record] of what one
// span says, whichever convention it follows, and [Assemble] makes one answer of the records of a whole trace.
package trace

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	common "go.opentelemetry.io/proto/otlp/common/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/gavel-eval/gavel/internal/shape"
)

// A Span is one span of a request, not yet read.
type Span struct {
	Trace, ID, Parent string
	// Root is set for the outermost span in the app's process, which ends last.
	Root bool
	Kind Kind

	span     *otlp.Span
	resource []*common.KeyValue
}

// A Kind is the part that a span plays in an answer.
type Kind string

// The kinds. Other is any span that is not about the answer.
const (
	OtherSpan     Kind = ""
	ModelSpan     Kind = "model"
	RetrievalSpan Kind = "retrieval"
	ToolSpan      Kind = "tool"
	HandoffSpan   Kind = "handoff"
	AppSpan       Kind = "app"
	// MarkedSpan is any other span that has attributes named gavel.*.
	MarkedSpan Kind = "marked"
)

var kinds = map[string]Kind{
	"chat":             ModelSpan,
	"text_completion":  ModelSpan,
	"generate_content": ModelSpan,
	"retrieval":        RetrievalSpan,
	"execute_tool":     ToolSpan,
	"invoke_agent":     AppSpan,
	"invoke_workflow":  AppSpan,
	"LLM":              ModelSpan,
	"RETRIEVER":        RetrievalSpan,
	"TOOL":             ToolSpan,
	"CHAIN":            AppSpan,
	"AGENT":            AppSpan,
	// These are OpenLLMetry's.
	"vector_db_retrieve": RetrievalSpan,
	"handoff":            HandoffSpan,
	"tool":               ToolSpan,
	"workflow":           AppSpan,
	"agent":              AppSpan,
	"task":               AppSpan,
}

// Decode reads the body of an OTLP export request, as protobuf or as JSON.
func Decode(body []byte, asJSON bool) (spans []Span, err error) {
	// TracesData has the request's form, and does not bring gRPC with it.
	var data otlp.TracesData
	id := hex.EncodeToString
	if asJSON {
		// OTLP writes ids in hex where protobuf's JSON has base64, so encoding them gives back the hex.
		id = func(b []byte) string { return strings.ToLower(base64.StdEncoding.EncodeToString(b)) }
		err = protojson.UnmarshalOptions{DiscardUnknown: true, RecursionLimit: shape.MaxDepth}.Unmarshal(body, &data)
	} else {
		err = proto.UnmarshalOptions{DiscardUnknown: true, RecursionLimit: shape.MaxDepth}.Unmarshal(body, &data)
	}
	if err != nil {
		return nil, err
	}
	const remote = uint32(otlp.SpanFlags_SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK)
	for _, resource := range data.ResourceSpans {
		for _, scope := range resource.ScopeSpans {
			for _, s := range scope.Spans {
				if len(s.TraceId) == 0 || len(s.SpanId) == 0 {
					return nil, errors.New("a span has no trace id or no span id")
				}
				spans = append(spans, Span{
					Trace: id(s.TraceId), ID: id(s.SpanId), Parent: id(s.ParentSpanId),
					Root: len(s.ParentSpanId) == 0 || s.Flags&remote != 0,
					Kind: kindOf(s), span: s, resource: resource.GetResource().GetAttributes(),
				})
			}
		}
	}
	return spans, nil
}

// handoffName starts the name of a handoff's span in OpenInference, which has no kind for it.
const handoffName = "handoff to "

// kindOf goes by the most telling attribute: OpenLLMetry calls a retriever's span a task too.
func kindOf(s *otlp.Span) (kind Kind) {
	for _, a := range s.Attributes {
		switch known := kinds[a.Value.GetStringValue()]; {
		case a.Key == "ai.operationId":
			return vercelKind(a.Value.GetStringValue())
		case known == ToolSpan && a.Key == "openinference.span.kind" && strings.HasPrefix(s.Name, handoffName):
			return HandoffSpan
		case known != OtherSpan && (a.Key == "gen_ai.operation.name" || a.Key == "openinference.span.kind"):
			return known
		case a.Key == requestType && (known == ModelSpan || a.Value.GetStringValue() == "completion"):
			return ModelSpan
		case known != OtherSpan && a.Key == "traceloop.span.kind":
			kind = known
		case kind == OtherSpan && strings.HasPrefix(a.Key, ownPrefix):
			kind = MarkedSpan
		}
	}
	return kind
}

func vercelKind(operation string) Kind {
	switch {
	case operation == "ai.toolCall":
		return ToolSpan
	case !strings.HasPrefix(operation, "ai.generate") && !strings.HasPrefix(operation, "ai.stream"):
		return OtherSpan
	case strings.Contains(operation, ".do"):
		return ModelSpan
	}
	return AppSpan
}

// Has reports whether the span has an attribute for whose key wanted holds.
func (s *Span) Has(wanted func(key string) bool) bool {
	return slices.ContainsFunc(s.span.Attributes, func(a *common.KeyValue) bool { return wanted(a.Key) })
}

// NamesSession reports whether the span says to which session it belongs.
func (s *Span) NamesSession() bool {
	return s.Has(func(key string) bool { return metadataAttributes[key] == "session" || key == ownPrefix+"session" })
}

// attributes are a span's, by key.
type attributes map[string]*common.AnyValue

func (a attributes) add(list []*common.KeyValue) {
	for _, kv := range list {
		a[kv.Key] = kv.Value
	}
}

// text returns the first of the keys that has a value. Anything but a string is given as JSON.
func (a attributes) text(keys ...string) string {
	for _, key := range keys {
		switch v := plain(a[key]).(type) {
		case nil:
		case string:
			return strings.TrimPrefix(v, "__REDACTED__") // what OpenInference puts for a hidden value
		default:
			text, _ := json.Marshal(v) // plain values always encode
			return string(text)
		}
	}
	return ""
}

// json returns a value that the conventions allow both as a structure and as JSON text.
func (a attributes) json(key string) (gjson.Result, error) {
	text := a.text(key)
	if text != "" && shape.Validate(text) != nil {
		return gjson.Result{}, errors.New(
			key + " is not valid JSON; if it was cut, raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT in the app",
		)
	}
	return gjson.Parse(text), nil
}

func plain(v *common.AnyValue) any {
	switch v := v.GetValue().(type) {
	case *common.AnyValue_StringValue:
		return v.StringValue
	case *common.AnyValue_BoolValue:
		return v.BoolValue
	case *common.AnyValue_IntValue:
		return v.IntValue
	case *common.AnyValue_DoubleValue:
		if !math.IsNaN(v.DoubleValue) && !math.IsInf(v.DoubleValue, 0) { // JSON has neither
			return v.DoubleValue
		}
	case *common.AnyValue_ArrayValue:
		list := []any{}
		for _, item := range v.ArrayValue.GetValues() {
			list = append(list, plain(item))
		}
		return list
	case *common.AnyValue_KvlistValue:
		object := map[string]any{}
		for _, kv := range v.KvlistValue.GetValues() {
			object[kv.Key] = plain(kv.Value)
		}
		return object
	}
	return nil
}
