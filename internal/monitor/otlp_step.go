package monitor

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
)

// ownPrefix starts the attributes by which an app tells Gavel more, such as gavel.locale.
const ownPrefix = "gavel."

// A Step is what one span says of an answer. All its texts are in Case, Answer and Named.
type Step struct {
	Kind   SpanKind    `json:"kind"`
	Start  time.Time   `json:"start"`
	End    time.Time   `json:"end"`
	Case   eval.Case   `json:"case"`
	Answer eval.Answer `json:"answer"`
	// Failed is set if the span's status is an error, and Problem if it could not be read.
	Failed  bool   `json:"failed,omitempty"`
	Problem string `json:"problem,omitempty"`
	// Named is what the span has at the suite's paths.
	Named *Exchange `json:"named,omitempty"`
}

// An Exchange is a question and its answer. Either may be empty.
type Exchange struct {
	Question string `json:"question"`
	Answer   string `json:"answer"`
}

// kept are the attributes, besides Gavel's own, that become metadata. The others may hold anything.
var kept = map[string]string{
	"service.name": "service", "service.version": "service_version",
	"deployment.environment": "environment", "deployment.environment.name": "environment",
	"session.id": "session", "gen_ai.conversation.id": "session", "ai.telemetry.metadata.sessionId": "session",
	"traceloop.association.properties.session_id": "session", "traceloop.association.properties.thread_id": "session",
}

// Step reads the span. paths says where an app has put the question and the answer.
func (s *Span) Step(paths Exchange) *Step {
	a := make(attributes, len(s.resource)+len(s.span.Attributes))
	a.add(s.resource)
	for _, event := range s.span.Events {
		if event.Name == "gen_ai.client.inference.operation.details" {
			a.add(event.Attributes)
		}
	}
	a.add(s.span.Attributes)
	step := &Step{
		Kind:   s.Kind,
		Start:  time.Unix(0, int64(s.span.StartTimeUnixNano)).UTC(),
		End:    time.Unix(0, int64(s.span.EndTimeUnixNano)).UTC(),
		Failed: s.span.Status.GetCode() == trace.Status_STATUS_CODE_ERROR,
		Case:   eval.Case{Metadata: map[string]any{}},
	}
	for key, value := range a {
		if name, own := strings.CutPrefix(key, ownPrefix); own || kept[key] != "" {
			if v := plain(value); v != nil {
				step.Case.Metadata[cmp.Or(kept[key], name)] = v
			}
		}
	}
	for _, tag := range gjson.Parse(a.text(ownPrefix+"tags", "tag.tags")).Array() {
		step.Case.Tags = append(step.Case.Tags, shape.Text(tag))
	}
	if tags := a[ownPrefix+"tags"].GetStringValue(); tags != "" && !shape.IsJSON(tags) {
		step.Case.Tags = strings.FieldsFunc(tags, func(r rune) bool { return r == ',' || r == ' ' })
	}
	for _, read := range []string{"tags", "question", "answer"} {
		delete(step.Case.Metadata, read)
	}
	if named := (Exchange{a.at(paths.Question), a.at(paths.Answer)}); named != (Exchange{}) {
		step.Named = &named
	}
	var err error
	switch {
	case a["openinference.span.kind"] != nil:
		step.readOpenInference(a)
	case a["ai.operationId"] != nil:
		err = step.readVercel(a)
	default:
		err = step.readGenAI(a)
	}
	if err != nil {
		step.Problem = err.Error()
	}
	if s.Kind == ModelSpan {
		count := func(keys ...string) int {
			n, _ := strconv.Atoi(a.text(keys...)) // 0 if it is not reported
			return n
		}
		step.Answer.Model = a.text("gen_ai.response.model", "gen_ai.request.model", "llm.model_name")
		step.Answer.Usage = &eval.Usage{
			Calls: 1, Unpriced: 1,
			InputTokens:  count("gen_ai.usage.input_tokens", "llm.token_count.prompt"),
			CachedTokens: count("gen_ai.usage.cache_read.input_tokens", "llm.token_count.prompt_details.cache_read"),
			OutputTokens: count("gen_ai.usage.output_tokens", "llm.token_count.completion"),
		}
	}
	return step
}

// setTool takes a result out of the message in which LangChain wraps it.
func (s *Step) setTool(call eval.ToolCall) {
	messages, err := shape.Messages(valueOf("[" + valueOf(call.Result, "output").Raw + "]"))
	if err == nil && len(messages) == 1 {
		call.ID, call.Result = cmp.Or(call.ID, messages[0].ToolCallID), messages[0].Content
	}
	if s.Failed {
		call.Result, call.Error = "", cmp.Or(call.Result, "the tool failed")
	}
	s.Answer.ToolCalls = []eval.ToolCall{call}
}
