package trace

import (
	"cmp"
	"slices"
	"strings"

	common "go.opentelemetry.io/proto/otlp/common/v1"
)

// infrastructureNamespaces holds the namespaces of OpenTelemetry's conventions for servers, databases and the like.
var infrastructureNamespaces = []string{
	"asgi",
	"aws",
	"client",
	"cloud",
	"code",
	"db",
	"enduser",
	"error",
	"exception",
	"express",
	"faas",
	"graphql",
	"http",
	"messaging",
	"net",
	"network",
	"next",
	"otel",
	"peer",
	"rpc",
	"server",
	"session",
	"thread",
	"url",
	"user",
	"user_agent",
}

// conventions holds the attributes by which a span says what it is, in a convention that Gavel reads.
var conventions = []string{
	"openinference.span.kind", "gen_ai.operation.name", "ai.operationId", "traceloop.span.kind", requestType,
}

// Unread holds, by attribute, the texts of a span that follows no convention which Gavel knows. A question and its
// answer may be among them.
type Unread map[string]string

// Unread returns nil for a span that Gavel can read, and for one of the infrastructure, such as a health check's.
func (s *Span) Unread() (texts Unread) {
	if s.Has(func(key string) bool { return slices.Contains(conventions, key) }) {
		return nil
	}
	for _, a := range s.span.Attributes {
		namespace, _, isDotted := strings.Cut(a.Key, ".")
		if strings.HasPrefix(a.Key, ownPrefix) || metadataAttributes[a.Key] != "" ||
			isDotted && slices.Contains(infrastructureNamespaces, namespace) {
			continue
		}
		if value := a.Value.GetStringValue(); value != "" {
			if texts == nil {
				texts = Unread{}
			}
			texts[a.Key] = value
		}
	}
	return texts
}

// At returns what the texts hold at a suite's paths.
func (u Unread) At(paths Exchange) Exchange {
	at := func(path string) string {
		key, _, _ := strings.Cut(path, "#")
		return attributes{key: {Value: &common.AnyValue_StringValue{StringValue: u[key]}}}.at(path)
	}
	return Exchange{Question: at(paths.Question), Answer: at(paths.Answer)}
}

// Or fills in what the exchange lacks from another, which may be nil.
func (e Exchange) Or(other *Exchange) Exchange {
	if other == nil {
		return e
	}
	return Exchange{cmp.Or(e.Question, other.Question), cmp.Or(e.Answer, other.Answer)}
}
