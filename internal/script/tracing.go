package script

import (
	"context"
	_ "embed"
	"slices"

	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/config"
)

var (
	//go:embed tracing.py
	pythonTracing string
	//go:embed tracing.cjs
	nodeTracing string
)

// traceparentKey is where a traced call has its parent, among its arguments. No parameter can have that name.
const traceparentKey = "$traceparent"

// An Exporter says where a function or command sends its OpenTelemetry spans.
type Exporter struct {
	Endpoint string
	// Token may be "".
	Token string
}

// traceparent returns the value for a call that is about to be made, or "".
func (e *Exporter) traceparent(ctx context.Context) string {
	if e == nil {
		return ""
	}
	return call.Traceparent(ctx)
}

const (
	endpointVariable       = "OTEL_EXPORTER_OTLP_ENDPOINT"
	tracesEndpointVariable = "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"
)

// ExportsElsewhere reports whether the environment or the source's env names an endpoint for spans.
func (s Source) ExportsElsewhere(env config.Env) bool {
	return slices.ContainsFunc([]string{endpointVariable, tracesEndpointVariable}, func(name string) bool {
		return env.Get(name) != "" || s.Env[name] != ""
	})
}

// variables returns what a traced program's environment gains. The source's own env comes after it, and so wins.
func (e *Exporter) variables(s Source, env config.Env) (variables []string) {
	if e == nil {
		return nil
	}
	for name, value := range map[string]string{
		"OTEL_BSP_SCHEDULE_DELAY":                            "50",
		"OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "span_only",
		"OTEL_SEMCONV_STABILITY_OPT_IN":                      "gen_ai_latest_experimental",
	} {
		if env.Get(name) == "" {
			variables = append(variables, name+"="+value)
		}
	}
	variables = append(variables, "TRACEPARENT=", "TRACESTATE=", "OTEL_TRACES_SAMPLER=parentbased_always_on")
	// A worker adds an exporter of its own, so the app's can go on sending where it did.
	if s.Kind() != Command && s.ExportsElsewhere(env) {
		return variables
	}
	variables = append(
		variables,
		tracesEndpointVariable+"="+e.Endpoint,
		"OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf",
	)
	if e.Token != "" {
		variables = append(variables, "OTEL_EXPORTER_OTLP_TRACES_HEADERS=Authorization=Bearer%20"+e.Token)
	}
	return variables
}

// settings returns what a worker needs to trace its calls. It is empty without an exporter.
func (e *Exporter) settings(kind string) map[string]string {
	switch {
	case e == nil:
		return map[string]string{}
	case kind == Node:
		return map[string]string{"source": nodeTracing, "endpoint": e.Endpoint, "token": e.Token}
	}
	return map[string]string{"source": pythonTracing, "endpoint": e.Endpoint, "token": e.Token}
}
