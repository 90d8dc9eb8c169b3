// Package traced makes and exports the spans of an imagined app, for tests that choose when and how they come.
package traced

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"strings"
	"time"

	common "go.opentelemetry.io/proto/otlp/common/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// A Span is one span in OpenInference's conventions.
type Span struct{ *otlp.Span }

// Root returns the span of a request that came with this traceparent. Without one, it begins a trace of its own.
func Root(traceparent string) Span {
	root := &otlp.Span{TraceId: randomID(16), SpanId: randomID(8), Name: "POST /chat", Kind: otlp.Span_SPAN_KIND_SERVER}
	if parts := strings.Split(traceparent, "-"); len(parts) == 4 {
		root.TraceId, _ = hex.DecodeString(parts[1]) // a wrong one shows as a missing trace
		root.ParentSpanId, _ = hex.DecodeString(parts[2])
	}
	now := time.Now()
	root.StartTimeUnixNano, root.EndTimeUnixNano = uint64(now.UnixNano()), uint64(now.Add(time.Second).UnixNano())
	return Span{root}
}

func randomID(length int) []byte {
	id := make([]byte, length)
	_, _ = rand.Read(id) // it never fails
	return id
}

// Child returns a span within s that lasts from one millisecond after s began to another. attributes are keys
// and values in turn.
func (s Span) Child(from, to int, attributes ...string) Span {
	child := &otlp.Span{
		TraceId: s.TraceId, SpanId: randomID(8), ParentSpanId: s.SpanId,
		StartTimeUnixNano: s.StartTimeUnixNano + uint64(from)*1e6, EndTimeUnixNano: s.StartTimeUnixNano + uint64(to)*1e6,
	}
	for i := 0; i < len(attributes); i += 2 {
		value := &common.AnyValue{Value: &common.AnyValue_StringValue{StringValue: attributes[i+1]}}
		child.Attributes = append(child.Attributes, &common.KeyValue{Key: attributes[i], Value: value})
	}
	return Span{child}
}

// Tool returns a call of a tool within s, which takes 40 ms.
func (s Span) Tool(name, arguments, result string) Span {
	return s.Child(
		10, 50, "openinference.span.kind", "TOOL", "tool.name", name, "input.value", arguments, "output.value", result,
	)
}

// Model returns a call of gpt-4o-mini within s, after any tool, with 1,000 tokens in and 100 out.
func (s Span) Model(question, reply string) Span {
	return s.Child(
		100, 300, "openinference.span.kind", "LLM", "llm.model_name", "gpt-4o-mini",
		"llm.input_messages.0.message.role", "user", "llm.input_messages.0.message.content", question,
		"llm.output_messages.0.message.role", "assistant", "llm.output_messages.0.message.content", reply,
		"llm.token_count.prompt", "1000", "llm.token_count.completion", "100",
	)
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}

// Export sends spans as protobuf to a receiver at HOST:PORT. token may be "".
func Export(address, token string, spans ...Span) error {
	scope := new(otlp.ScopeSpans)
	for _, s := range spans {
		scope.Spans = append(scope.Spans, s.Span)
	}
	body, err := proto.Marshal(
		&otlp.TracesData{ResourceSpans: []*otlp.ResourceSpans{{ScopeSpans: []*otlp.ScopeSpans{scope}}}},
	)
	if err != nil {
		return err
	}
	req, err := http.NewRequest(http.MethodPost, "http://"+address+"/v1/traces", bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/x-protobuf")
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if said, _ := io.ReadAll(resp.Body); resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", resp.Status, said)
	}
	return nil
}

// FreeAddress returns a HOST:PORT on loopback at which nothing listens.
func FreeAddress() (string, error) {
	host := net.IPv4(127, 0, 0, 1)
	if runtime.GOOS == "linux" { // all of 127/8 is loopback there, so no other test can be given the port meanwhile
		id := randomID(2)
		host = net.IPv4(127, id[0], id[1], 2)
	}
	listener, err := net.Listen("tcp", host.String()+":0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}
