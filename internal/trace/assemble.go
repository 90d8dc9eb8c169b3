package trace

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
)

// The reasons why a trace gives no answer. None quotes the trace, so they can be counted.
var (
	// ErrNoModel is for a trace that has nothing to do with a model.
	ErrNoModel = errors.New("no model was called")
	errFailed  = errors.New("the app failed before it answered")
	errNoInput = errors.New(
		"the spans hold no user message; have the instrumentation record content on spans, as with OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only",
	)
	errNoOutput = errors.New("no answer")
)

// Assemble returns one record that stands for a whole trace. With an error, it has only the times.
//
// Its answer has a step for each model call, tool call, retrieval and handoff.
func Assemble(records []*Record) (*Record, error) {
	spans := newTree(records)
	whole := &Record{
		Case:  eval.Case{Metadata: map[string]any{}},
		Start: records[0].Start,
		End:   records[len(records)-1].End,
	}
	for _, s := range records {
		whole.Problem = cmp.Or(whole.Problem, s.Problem)
		if s.Start.Before(whole.Start) {
			whole.Start = s.Start
		}
		maps.Copy(whole.Case.Metadata, s.Case.Metadata)
		whole.Case.Tags = append(whole.Case.Tags, s.Case.Tags...)
	}
	main, err := spans.exchange()
	switch {
	case whole.Problem != "":
		return whole, errors.New(whole.Problem)
	case err != nil:
		return whole, err
	case strings.TrimSpace(main.Case.QuestionWithFiles()) == "":
		return whole, errNoInput
	case main.Answer.Text == "" && main.Failed:
		return whole, errFailed
	case main.Answer.Text == "" && len(main.Answer.ToolCalls)+len(main.Answer.Attachments) == 0:
		return whole, errNoOutput
	}
	whole.Case.Tags = slices.Compact(slices.Sorted(slices.Values(whole.Case.Tags)))
	whole.Case.Input, _ = Split(main.Case.Input)
	author := authorOf(main, slices.Concat(spans.outsideTools(), records))
	if len(whole.Case.Input) == 1 && author.Case.Question() == main.Case.Question() {
		whole.Case.Input, _ = Split(author.Case.Input) // it has the earlier turns too
	}
	addShownFiles(&whole.Case, spans.outsideTools())
	whole.Answer = *answerOf(spans, whole, main, author)
	return whole, nil
}

// authorOf returns the first model call that wrote the answer, or else the record that has it.
func authorOf(main *Record, records []*Record) *Record {
	answer := strings.TrimSpace(main.Answer.Text)
	for _, s := range records {
		said := strings.TrimSpace(s.Answer.Text)
		isPart := strings.Contains(answer, said) && !isLabel(said) && len(s.Answer.ToolCalls) == 0
		if s.Kind == ModelSpan && said != "" && (said == answer || isPart) {
			return s
		}
	}
	return main
}

// Split returns the conversation up to the user's last message, without the app's own system
// prompt, and the app's work since.
func Split(messages []eval.Message) (conversation, work []eval.Message) {
	end := len(messages)
	for end > 0 && messages[end-1].Role != eval.User {
		end--
	}
	isSystem := func(m eval.Message) bool { return m.Role == eval.System }
	return slices.DeleteFunc(slices.Clone(messages[:end]), isSystem), messages[end:]
}
