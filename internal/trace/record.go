package trace

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
)

// ownPrefix starts the attributes by which an app tells Gavel more, such as gavel.locale.
const ownPrefix = "gavel."

// A Record is what one span says of an answer. The monitor stores it as JSON until its trace is whole.
type Record struct {
	// ID and Parent are those of the span. The parent's span may be of no interest, and so have no record.
	ID     string    `json:"id,omitempty"`
	Parent string    `json:"parent,omitempty"`
	Kind   Kind      `json:"kind"`
	Start  time.Time `json:"start"`
	End    time.Time `json:"end"`
	// Agent is the agent that the span names. In a handoff, it is the one that takes over.
	Agent string `json:"agent,omitempty"`
	// Case has what the span was asked, which for a retrieval is its query, and Answer what it gave back.
	Case   eval.Case   `json:"case"`
	Answer eval.Answer `json:"answer"`
	// Failed is set if the span's status is an error, and Problem if it could not be read.
	Failed  bool   `json:"failed,omitempty"`
	Problem string `json:"problem,omitempty"`
	// Named is what the span has at the suite's paths.
	Named *Exchange `json:"named,omitempty"`
}

// Rewrite returns the record with each of the app's texts replaced by what edit makes of it.
func (s *Record) Rewrite(edit func(eval.Text) string) *Record {
	rewritten := *s
	rewritten.Case, rewritten.Answer = *s.Case.Rewrite(edit), *s.Answer.Rewrite(edit)
	rewritten.Agent = edit(eval.Text{Value: s.Agent, IsName: true})
	if s.Named != nil {
		rewritten.Named = &Exchange{edit(eval.Text{Value: s.Named.Question}), edit(eval.Text{Value: s.Named.Answer})}
	}
	return &rewritten
}

// An Exchange is a question and its answer. Either may be empty.
type Exchange struct {
	Question string `json:"question"`
	Answer   string `json:"answer"`
}

// metadataAttributes are the attributes, besides Gavel's own, that become metadata. The others may hold anything.
var metadataAttributes = map[string]string{
	"service.name": "service", "service.version": "service_version",
	"deployment.environment": "environment", "deployment.environment.name": "environment",
	"session.id": "session", "gen_ai.conversation.id": "session", "ai.telemetry.metadata.sessionId": "session",
	"traceloop.association.properties.session_id": "session", "traceloop.association.properties.thread_id": "session",
}

// Read reads the span. paths says where an app has put the question and the answer, if not in gavel.question
// and gavel.answer.
func (s *Span) Read(paths Exchange) *Record {
	a := make(attributes, len(s.resource)+len(s.span.Attributes))
	a.add(s.resource)
	for _, event := range s.span.Events {
		if event.Name == "gen_ai.client.inference.operation.details" {
			a.add(event.Attributes)
		}
	}
	a.add(s.span.Attributes)
	record := &Record{
		ID:     s.ID,
		Parent: s.Parent,
		Kind:   s.Kind,
		Agent:  s.agent(a),
		Start:  time.Unix(0, int64(s.span.StartTimeUnixNano)).UTC(),
		End:    time.Unix(0, int64(s.span.EndTimeUnixNano)).UTC(),
		Failed: s.span.Status.GetCode() == otlp.Status_STATUS_CODE_ERROR,
		Case:   eval.Case{Metadata: map[string]any{}},
	}
	defer record.extractFiles()
	for key, value := range a {
		if name, own := strings.CutPrefix(key, ownPrefix); own || metadataAttributes[key] != "" {
			if v := plain(value); v != nil {
				record.Case.Metadata[cmp.Or(metadataAttributes[key], name)] = v
			}
		}
	}
	for _, tag := range gjson.Parse(a.text(ownPrefix+"tags", "tag.tags")).Array() {
		record.Case.Tags = append(record.Case.Tags, shape.Text(tag))
	}
	if tags := a[ownPrefix+"tags"].GetStringValue(); tags != "" && !shape.IsJSON(tags) {
		record.Case.Tags = strings.FieldsFunc(tags, func(r rune) bool { return r == ',' || r == ' ' })
	}
	for _, read := range []string{"tags", "question", "answer"} {
		delete(record.Case.Metadata, read)
	}
	named := Exchange{
		Question: a.at(cmp.Or(paths.Question, ownPrefix+"question")),
		Answer:   a.at(cmp.Or(paths.Answer, ownPrefix+"answer")),
	}
	if named != (Exchange{}) {
		record.Named = &named
	}
	var err error
	switch {
	case a["openinference.span.kind"] != nil:
		record.readOpenInference(a)
	case a["ai.operationId"] != nil:
		err = record.readVercel(a)
	case s.Kind == ModelSpan && a.list("gen_ai.prompt.", ".", "role", "content") != nil:
		record.readNumbered(a)
	default:
		err = record.readGenAI(a)
		record.readEvents(s.span.Events)
	}
	if err != nil {
		record.Problem = err.Error()
	}
	if s.Kind == ToolSpan && record.Failed {
		call := &record.Answer.ToolCalls[0]
		call.Result, call.Error = "", cmp.Or(call.Result, s.failure())
	}
	if s.Kind == ModelSpan {
		count := func(keys ...string) int {
			n, _ := strconv.Atoi(a.text(keys...)) // 0 if it is not reported
			return n
		}
		record.Answer.Model = a.text("gen_ai.response.model", "gen_ai.request.model", "llm.model_name")
		record.Answer.Usage = &eval.Usage{
			Calls: 1, Unpriced: 1,
			InputTokens:  count("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"),
			CachedTokens: count("gen_ai.usage.cache_read.input_tokens", "llm.token_count.prompt_details.cache_read"),
			OutputTokens: count("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"),
		}
	}
	return record
}

// agent returns the name for [Record.Agent], or "".
func (s *Span) agent(a attributes) string {
	if s.Kind != HandoffSpan {
		named := a.text(
			"gen_ai.agent.name", "agent.name", "ai.telemetry.functionId", "traceloop.association.properties.lc_agent_name",
		)
		return cmp.Or(named, a.at("metadata#lc_agent_name"))
	}
	if successor, ok := strings.CutPrefix(s.span.Name, handoffName); ok {
		return successor
	}
	return a.text("gen_ai.handoff.to_agent")
}

// failure says why a tool's span failed.
func (s *Span) failure() string {
	exception := attributes{}
	for _, event := range s.span.Events {
		if event.Name == "exception" {
			exception.add(event.Attributes)
		}
	}
	return cmp.Or(exception.text("exception.message"), s.span.Status.GetMessage(), toolFailed)
}

// toolFailed is the error of a tool whose span gives no cause.
const toolFailed = "the tool failed"

// setTool takes a result out of the message in which LangChain wraps it.
func (s *Record) setTool(call eval.ToolCall) {
	messages, err := shape.Messages(valueOf("[" + valueOf(call.Result, "output").Raw + "]"))
	if err == nil && len(messages) == 1 {
		call.ID, call.Result = cmp.Or(call.ID, messages[0].ToolCallID), messages[0].Content
		call.Attachments = messages[0].Attachments
		s.Failed = s.Failed || messages[0].IsError
	}
	if arguments := valueOf(call.Arguments); arguments.Get("input_str").Exists() && arguments.Get("inputs").IsObject() {
		call.Arguments = arguments.Get("inputs").Raw // OpenLLMetry puts LangChain's bookkeeping around them
	}
	s.Answer.ToolCalls = []eval.ToolCall{call}
}
