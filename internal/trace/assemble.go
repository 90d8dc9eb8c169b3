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
// What was retrieved and the system prompt are the answer's documents.
func Assemble(records []*Record) (*Record, error) {
	slices.SortStableFunc(records, func(a, b *Record) int {
		// An app's span is around the others.
		return cmp.Or(a.End.Compare(b.End), b.Start.Compare(a.Start), cmp.Compare(b.Kind, a.Kind))
	})
	whole := &Record{Case: eval.Case{Metadata: map[string]any{}}, Start: records[0].Start, End: records[len(records)-1].End}
	for _, s := range records {
		whole.Problem = cmp.Or(whole.Problem, s.Problem)
		if s.Start.Before(whole.Start) {
			whole.Start = s.Start
		}
		maps.Copy(whole.Case.Metadata, s.Case.Metadata)
		whole.Case.Tags = append(whole.Case.Tags, s.Case.Tags...)
	}
	main, err := exchangeOf(records)
	switch {
	case whole.Problem != "":
		return whole, errors.New(whole.Problem)
	case err != nil:
		return whole, err
	case strings.TrimSpace(main.Case.Question()) == "":
		return whole, errNoInput
	case main.Answer.Text == "" && main.Failed:
		return whole, errFailed
	case main.Answer.Text == "" && len(main.Answer.ToolCalls) == 0:
		return whole, errNoOutput
	}
	whole.Case.Tags = slices.Compact(slices.Sorted(slices.Values(whole.Case.Tags)))
	whole.Answer.Text, whole.Answer.LatencyMS = main.Answer.Text, float64(whole.End.Sub(whole.Start).Microseconds())/1000
	whole.Case.Input, _ = Split(main.Case.Input)
	author := authorOf(main, records)
	if len(whole.Case.Input) == 1 && author.Case.Question() == main.Case.Question() {
		whole.Case.Input, _ = Split(author.Case.Input) // it has the earlier turns too
	}
	whole.gather(records)
	whole.addPrompt(author)
	return whole, nil
}

// authorOf returns the model's call that wrote the answer, or else the record that has it.
func authorOf(main *Record, records []*Record) *Record {
	for _, s := range records {
		said := strings.TrimSpace(s.Answer.Text)
		if s.Kind == ModelSpan && said != "" && strings.Contains(main.Answer.Text, said) {
			if !isLabel(said) || said == strings.TrimSpace(main.Answer.Text) {
				return s
			}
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

// gather collects usage, documents and tool calls. A tool's own span counts as a call only in a trace
// where no model shows one, since the two would be the same call twice.
func (s *Record) gather(records []*Record) {
	a := &s.Answer
	var executed []eval.ToolCall
	for _, record := range records {
		switch record.Kind {
		case ModelSpan:
			a.Usage, a.Model = cmp.Or(a.Usage, new(eval.Usage)), record.Answer.Model
			a.Usage.Add(record.Answer.Usage)
			a.ToolCalls = append(a.ToolCalls, record.Answer.ToolCalls...)
		case ToolSpan:
			executed = append(executed, record.Answer.ToolCalls...)
		}
		for _, d := range record.Answer.Documents {
			s.addDocument(d, record.Kind == RetrievalSpan)
		}
	}
	if len(a.ToolCalls) == 0 {
		a.ToolCalls = append([]eval.ToolCall{}, executed...)
		return
	}
	for _, done := range executed {
		isIt := func(call eval.ToolCall) bool {
			return call.Output() == "" && (call.ID == done.ID && done.ID != "" || done.ID == "" && call.Name == done.Name)
		}
		if i := slices.IndexFunc(a.ToolCalls, isIt); i >= 0 {
			a.ToolCalls[i].Result, a.ToolCalls[i].Error = done.Result, done.Error
		} else if done.Output() != "" {
			s.addDocument(resultOf(done.Name, done.Output()), false)
		}
	}
}

func resultOf(tool, result string) eval.Document {
	return eval.Document{ID: "result of " + cmp.Or(tool, "a tool"), Text: result}
}

// addPrompt adds what the model that wrote the answer saw besides the conversation.
func (s *Record) addPrompt(last *Record) {
	_, work := Split(last.Case.Input)
	for _, m := range work {
		i := slices.IndexFunc(
			s.Answer.ToolCalls,
			func(call eval.ToolCall) bool { return call.ID == m.ToolCallID && call.ID != "" },
		)
		switch {
		case m.Role != eval.Tool:
		case i < 0:
			s.addDocument(resultOf("", m.Content), false)
		case s.Answer.ToolCalls[i].Error == "":
			s.Answer.ToolCalls[i].Result = m.Content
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

func (s *Record) addDocument(d eval.Document, retrieved bool) {
	if (retrieved || d.Text != "") && !slices.Contains(s.Answer.Documents, d) {
		s.Answer.Documents = append(s.Answer.Documents, d)
	}
}
