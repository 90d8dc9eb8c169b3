package trace

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gavel-eval/gavel/eval"
)

// A Turn is what is known of a turn without its trace.
type Turn struct {
	Question string `json:"question"`
	// Reply is what the app returned. It is empty, not nil, if that was nothing.
	Reply *eval.Answer `json:"reply"`
	// Resumes says that the turn answers a pause, and Refused names the calls that the user did not approve.
	Resumes bool     `json:"resumes,omitempty"`
	Refused []string `json:"refused,omitempty"`
}

// A pricer gives a model call its cost.
type pricer = func(model string, u *eval.Usage)

// Complete returns a turn's reply with the steps that its trace shows. Where the trace is missing or partial, the
// turn says why in its Gap, and reports only what the reply does.
func (t *Trace) Complete(turn Turn, price pricer) *eval.Answer {
	records := slices.SortedFunc(maps.Values(t.Records), byContent)
	byStep, records := t.splitCalls(records)
	if len(byStep) > 0 {
		turn.Reply = withServerSteps(turn.Reply, byStep, price)
	}
	gap := t.gap(records)
	if !slices.ContainsFunc(records, isStep) {
		return turn.Reply.Edit(func(steps *eval.Transcript) { steps.Turns[0].Gap = gap })
	}
	m := merger{Transcript: transcribe(records, turn), turn: turn, reply: turn.Reply.Steps()}
	for _, s := range m.All(eval.ReplyStep) {
		if s.Usage != nil {
			price(s.Model, s.Usage)
		}
	}
	return m.merge(gap)
}

// byContent orders spans that have the same times. Their ids are random, and would give a judge a new prompt in each run.
func byContent(a, b *Record) int {
	return cmp.Or(
		cmp.Compare(callOf(a).Name, callOf(b).Name), cmp.Compare(callOf(a).Arguments, callOf(b).Arguments),
		cmp.Compare(a.Case.Question(), b.Case.Question()), cmp.Compare(a.Answer.Text, b.Answer.Text), cmp.Compare(a.ID, b.ID),
	)
}

func isStep(s *Record) bool {
	return s.Kind == ModelSpan || s.Kind == ToolSpan || s.Kind == RetrievalSpan || s.Kind == HandoffSpan
}

// transcribe makes the steps of a turn whose question and answer are known.
func transcribe(records []*Record, turn Turn) *eval.Transcript {
	spans, asked := newTree(records), eval.Case{Input: eval.Ask(turn.Question)}
	whole := &Record{Case: asked, End: records[len(records)-1].End}
	whole.Start = slices.MinFunc(records, func(a, b *Record) int { return a.Start.Compare(b.Start) }).Start
	main := &Record{Case: asked, Answer: eval.Answer{Text: turn.Reply.Text}}
	author := authorOf(main, spans.outsideTools())
	if turn.Resumes {
		author.Case = asked // its prompt has the question and the results of the turn that paused
	}
	return answerOf(spans, whole, main, author).Steps().Clone()
}

// gap says why the trace cannot be taken for all that the app did, or is "".
func (t *Trace) gap(records []*Record) string {
	isBlank := func(s *Record) bool {
		call := callOf(s)
		return s.Kind == ModelSpan && s.lacksOutput() && len(s.Case.Input) == 0 ||
			s.Kind == ToolSpan && call.Arguments+call.Result+call.Error == ""
	}
	hasContent := func(s *Record) bool { return (s.Kind == ModelSpan || s.Kind == ToolSpan) && !isBlank(s) }
	isUnread := func(s *Record) bool { return s.Problem != "" && isStep(s) }
	switch unread := slices.IndexFunc(records, isUnread); {
	case len(records) == 0 && t.isWhole(): // only a model's servers have spans
		return ""
	case len(t.Records) == 0:
		return "No trace came. " + t.Missing
	case len(t.Records) >= maxSpans:
		return fmt.Sprintf("The trace has more than %d spans, and the rest were dropped.", maxSpans)
	case !t.isWhole():
		return "The trace is partial: a span's parent never came. A service or a gateway on the way exports to another " +
			"endpoint or samples, or its exporter takes longer than wait allows."
	case !slices.ContainsFunc(records, isStep):
		return "The trace has no span of a model, a tool or a retriever: the app's LLM framework has no instrumentation, " +
			"or runs where the trace's context does not reach, such as in another thread."
	case unread >= 0:
		return "A span cannot be read: " + records[unread].Problem + "."
	case slices.ContainsFunc(records, isBlank) && !slices.ContainsFunc(records, hasContent):
		return "The spans hold no messages or arguments, so content capture is turned off: turn it on, as with " +
			"OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only."
	}
	return ""
}
