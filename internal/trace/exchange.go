package trace

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
)

// readExchange reads what a chain, a graph or a function took and returned, in the shapes that targets return.
// It leaves the answer empty where the output is not clearly one.
func (s *Record) readExchange(input, output string) {
	s.Case.Input = shape.ChainInput(valueOf(input, "inputs", "kwargs", "args"))
	returned := valueOf(output, "outputs")
	if returned.Type != gjson.JSON {
		s.Answer.Text = shape.Text(returned)
		return
	}
	if s.Case.Input == nil { // a graph's state holds the conversation
		s.Case.Input = shape.ChainInput(returned)
	}
	a, _ := shape.Result(returned, s.Case.Question())
	if a != nil { // what cannot be read leaves the model's calls to go by
		s.Answer.Text, s.Answer.ToolCalls = a.Text, a.ToolCalls
	} else {
		s.Answer.Text = shape.ChainOutput(returned)
	}
}

// valueOf parses an attribute, which may be a plain text, and takes it out of the first wrapper that holds something.
func valueOf(text string, wrappers ...string) gjson.Result {
	if !strings.ContainsAny(text[:min(1, len(text))], `{["`) || !shape.IsJSON(text) {
		return gjson.Result{Type: gjson.String, Str: text}
	}
	v := gjson.Parse(text)
	for _, wrapper := range wrappers {
		inner := v.Get(wrapper)
		if wrapper == "args" && inner.Get("#").Int() == 1 {
			return inner.Get("0")
		} else if inner.Exists() && inner.Raw != "{}" {
			return inner
		}
	}
	return v
}

// at returns the text at a path: an attribute's name, and after a # a path into its JSON.
func (a attributes) at(path string) string {
	key, inner, isInner := strings.Cut(path, "#")
	if isInner {
		return shape.Text(valueOf(a.text(key)).Get(inner))
	}
	return a.text(key)
}

var errUnclear = errors.New(
	"it is unclear which of its steps is the answer; set gavel.question and gavel.answer on a span, or name your own attributes under monitor.paths",
)

// exchange returns the record with the user's question and the answer that the user got. What a sub-agent said
// counts only if nothing outside the tools answered, as when an app passes its reply on.
func (t *tree) exchange() (*Record, error) {
	outside := slices.DeleteFunc(
		slices.Clone(t.records),
		func(s *Record) bool { return t.tool[s] != nil && s.Named == nil },
	)
	main, err := exchangeOf(outside)
	if errors.Is(err, ErrNoModel) || err == nil && main.Answer.Text == "" && !main.Failed {
		return exchangeOf(t.records)
	}
	return main, err
}

// exchangeOf returns the exchange among records that are in the order of their ends.
// Only a record that is inside no other exchange can be it: an inner one may be a router or a guard.
func exchangeOf(records []*Record) (*Record, error) {
	var named Exchange
	var outer, calls []*Record
	for _, s := range slices.Backward(records) {
		if s.Named != nil {
			named = Exchange{cmp.Or(named.Question, s.Named.Question), cmp.Or(named.Answer, s.Named.Answer)}
		}
		isInside := func(other *Record) bool { return other.Kind == AppSpan && other.holds(s) }
		switch {
		case s.Kind == AppSpan && !slices.ContainsFunc(outer, isInside):
			outer = append(outer, s)
		case s.Kind == ModelSpan && !slices.ContainsFunc(outer, func(other *Record) bool { return isInside(other) && other.isWhole() }):
			calls = append(calls, s)
		}
	}
	candidates := append(slices.DeleteFunc(slices.Clone(outer), func(s *Record) bool { return !s.isWhole() }), calls...)
	if len(outer) == 1 && outer[0].Failed && !outer[0].isWhole() {
		return nil, errFailed
	}
	if named != (Exchange{}) {
		return withNamed(named, candidates)
	}
	if len(outer) == 1 && !outer[0].isWhole() && outer[0].Case.Question() != "" {
		record, err := withNamed(Exchange{Question: outer[0].Case.Question()}, candidates)
		if err == nil && isWord(record.Answer.Text) { // the app's own output is unknown, and this may be its router's
			return nil, errUnclear
		}
		return record, err
	}
	return onlyAnswer(candidates)
}

// withNamed completes an exchange of which the trace names a part, or both.
func withNamed(named Exchange, candidates []*Record) (*Record, error) {
	record := &Record{Case: eval.Case{Input: eval.Ask(named.Question)}, Answer: eval.Answer{Text: named.Answer}}
	if named.Question != "" && named.Answer != "" {
		return record, nil
	}
	fitting := slices.DeleteFunc(slices.Clone(candidates), func(s *Record) bool {
		return !strings.Contains(s.Case.Question(), named.Question) || named.Answer != "" && s.Answer.Text != named.Answer
	})
	if len(fitting) == 0 && len(candidates) > 0 {
		return nil, errUnclear
	}
	found, err := onlyAnswer(fitting)
	if err != nil || named.Question == "" {
		return found, err
	}
	record.Answer, record.Failed = found.Answer, found.Failed
	return record, nil
}

// onlyAnswer returns the one candidate that can be the answer, of those given from the last to the first.
func onlyAnswer(candidates []*Record) (*Record, error) {
	if len(candidates) == 0 {
		return nil, ErrNoModel
	}
	// A call that asks for tools is a step on the way, and one that failed has been tried again.
	replies := slices.DeleteFunc(slices.Clone(candidates), func(s *Record) bool {
		return s.Kind == ModelSpan && len(s.Answer.ToolCalls) > 0 || s.Failed && s.Answer.Text == ""
	})
	isProse := func(s *Record) bool { return s.Answer.Text != "" && !isLabel(s.Answer.Text) }
	at := slices.IndexFunc(replies, isProse)
	switch last := candidates[0]; {
	case at < 0 && (last.Answer.Text == "" || len(replies) == 0): // an earlier label does not speak for the last call
		return last, nil
	case len(replies) == 1:
		return replies[0], nil
	case at < 0 || slices.ContainsFunc(replies[at+1:], isProse):
		return nil, errUnclear
	}
	answer := replies[at]
	// Each later call must be a guard that was shown this reply, and no earlier one may be what this reply is about.
	mayBeTheAnswer := func(later *Record) bool { return !later.wasShown(answer) && !isWord(later.Answer.Text) }
	if slices.ContainsFunc(replies[:at], mayBeTheAnswer) || slices.ContainsFunc(replies[at+1:], answer.wasShown) {
		return nil, errUnclear
	}
	return answer, nil
}

// wasShown reports whether a call's prompt holds the reply of another. An empty reply may be in any prompt, but before
// a tool's result it is a call of that tool which its span does not record.
func (s *Record) wasShown(other *Record) bool {
	if other.Answer.Text == "" {
		return !slices.ContainsFunc(s.Case.Input, func(m eval.Message) bool { return m.Role == eval.Tool })
	}
	holdsIt := func(m eval.Message) bool {
		return m.Role != eval.System && strings.Contains(m.Content, other.Answer.Text)
	}
	return slices.ContainsFunc(s.Case.Input, holdsIt)
}

// isLabel reports whether a reply has the form of a router's or a guard's: one word, or JSON.
func isLabel(reply string) bool {
	return isWord(reply) || strings.HasPrefix(strings.TrimSpace(reply), "{") && shape.IsJSON(reply)
}

// isWord is false for a sentence of one word, such as "Monday."
func isWord(reply string) bool {
	const longest = 24
	reply = strings.TrimSpace(reply)
	isOfProse := func(r rune) bool { return strings.ContainsRune(" .!", r) || r > 0x2E7F }
	return reply != "" && len(reply) <= longest && !strings.ContainsFunc(reply, isOfProse)
}

func (s *Record) isWhole() bool {
	return s.Case.QuestionWithFiles() != "" && (s.Answer.Text != "" || s.Answer.Attachments != nil)
}

// holds goes by time, since the spans between the two may not have been kept.
func (s *Record) holds(inner *Record) bool {
	return !inner.Start.Before(s.Start) && !inner.End.After(s.End)
}
