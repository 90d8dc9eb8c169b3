package monitor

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

// Assemble returns one step that stands for a whole trace.
//
// The question and the answer are those of the outermost span of the app that has both, or else
// those of the last model call. What was retrieved, what tools returned and the system prompt are the
// answer's documents.
func Assemble(steps []*Step) (*Step, error) {
	slices.SortStableFunc(steps, func(a, b *Step) int { return cmp.Or(a.End.Compare(b.End), b.Start.Compare(a.Start)) })
	whole := &Step{Case: eval.Case{Metadata: map[string]any{}}, Start: steps[0].Start, End: steps[len(steps)-1].End}
	var app, model *Step
	for _, s := range steps {
		whole.Problem = cmp.Or(whole.Problem, s.Problem)
		if s.Start.Before(whole.Start) {
			whole.Start = s.Start
		}
		maps.Copy(whole.Case.Metadata, s.Case.Metadata)
		whole.Case.Tags = append(whole.Case.Tags, s.Case.Tags...)
		if s.Kind == ModelSpan {
			model = s
		} else if s.Kind == AppSpan && s.Case.Question() != "" && s.Answer.Text != "" {
			app = s
		}
	}
	main := cmp.Or(app, model)
	switch {
	case whole.Problem != "":
		return nil, errors.New(whole.Problem)
	case main == nil:
		return nil, ErrNoModel
	case strings.TrimSpace(main.Case.Question()) == "":
		return nil, errNoInput
	case main.Answer.Text == "" && main.Failed:
		return nil, errFailed
	case main.Answer.Text == "" && len(main.Answer.ToolCalls) == 0:
		return nil, errNoOutput
	}
	whole.Case.Tags = slices.Compact(slices.Sorted(slices.Values(whole.Case.Tags)))
	whole.Answer.Text, whole.Answer.LatencyMS = main.Answer.Text, float64(whole.End.Sub(whole.Start).Microseconds())/1000
	whole.Case.Input, _ = split(main.Case.Input)
	if app != nil && model != nil && len(whole.Case.Input) == 1 && model.Case.Question() == app.Case.Question() {
		whole.Case.Input, _ = split(model.Case.Input) // it has the earlier turns too
	}
	whole.gather(steps)
	whole.addPrompt(cmp.Or(model, main))
	return whole, nil
}

// split returns the conversation up to the user's last message, without the app's own system
// prompt, and the app's work since.
func split(messages []eval.Message) (conversation, work []eval.Message) {
	end := len(messages)
	for end > 0 && messages[end-1].Role != eval.User {
		end--
	}
	return slices.DeleteFunc(
		slices.Clone(messages[:end]),
		func(m eval.Message) bool { return m.Role == eval.System },
	), messages[end:]
}

// gather collects usage, documents and tool calls. A tool's own span counts as a call only in a trace
// where no model shows one, since the two would be the same call twice.
func (s *Step) gather(steps []*Step) {
	a := &s.Answer
	var executed []eval.ToolCall
	for _, step := range steps {
		switch step.Kind {
		case ModelSpan:
			a.Usage, a.Model = cmp.Or(a.Usage, new(eval.Usage)), step.Answer.Model
			a.Usage.Add(step.Answer.Usage)
			a.ToolCalls = append(a.ToolCalls, step.Answer.ToolCalls...)
		case ToolSpan:
			executed = append(executed, step.Answer.ToolCalls...)
		}
		for _, d := range step.Answer.Documents {
			s.addDocument(d, step.Kind == RetrievalSpan)
		}
	}
	if len(a.ToolCalls) == 0 {
		a.ToolCalls = append([]eval.ToolCall{}, executed...)
	}
}

// addPrompt adds what the last model call saw besides the conversation.
func (s *Step) addPrompt(last *Step) {
	names := map[string]string{}
	_, work := split(last.Case.Input)
	for _, m := range work {
		for _, call := range m.ToolCalls {
			names[call.ID] = call.Name
		}
		if m.Role == eval.Tool {
			s.addDocument(resultOf(names[m.ToolCallID], m.Content), false)
		}
	}
	for _, m := range last.Case.Input {
		if m.Role == eval.System {
			s.addDocument(eval.Document{ID: "system prompt", Text: m.Content}, false)
		}
	}
	if prompt := last.Case.Question(); prompt != s.Case.Question() {
		s.addDocument(eval.Document{ID: "prompt", Text: prompt}, false)
	}
}

func (s *Step) addDocument(d eval.Document, retrieved bool) {
	if (retrieved || d.Text != "") && !slices.Contains(s.Answer.Documents, d) {
		s.Answer.Documents = append(s.Answer.Documents, d)
	}
}
