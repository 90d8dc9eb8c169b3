package redact_test

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/redact"
)

// ownWords are the fields that hold only words of Gavel's or of the suite's. Any other text is the user's or the
// app's, whatever its tags say.
var ownWords = []string{
	"Case.Bucket", "Case.Split", "Case.Graders", "Message.Role", "Message.Phase", "Reasoning.From",
	"Step.Kind", "Step.Phase", "Part.Type", "TurnInfo.Reports", "File.MediaType", "File.Path", "File.SHA256",
	"KnownFailure.Until",
}

// plant puts an address, which names its field, in every text that v can hold.
func plant(v reflect.Value, field string) {
	marker := field + "@planted.example.org"
	switch {
	case slices.Contains(ownWords, field):
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		v.SetBytes(fmt.Appendf(nil, `{%q: [%[1]q]}`, marker))
	case v.Kind() == reflect.String:
		v.SetString(marker)
	case v.Kind() == reflect.Interface:
		v.Set(reflect.ValueOf(marker))
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		plant(v.Elem(), field)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		plant(v.Index(0), field)
		plant(v.Index(1), field)
	case v.Kind() == reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		plant(key, field)
		plant(value, field)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			plant(v.Field(i), v.Type().Name()+"."+v.Type().Field(i).Name)
		}
	}
}

func planted[T any]() *T {
	value := new(T)
	plant(reflect.ValueOf(value).Elem(), "")
	return value
}

// plantedConversation has two turns, each with a step of every kind, and the same again from a sub-agent.
func plantedConversation() *eval.Answer {
	t := planted[eval.Transcript]()
	t.Steps, t.Turns = nil, nil
	for range 2 {
		t.Turns = append(t.Turns, *planted[eval.TurnInfo]())
		add := func(kind eval.StepKind, parent int) int {
			step := planted[eval.Step]()
			step.Kind, step.Parent = kind, parent
			return t.Add(*step)
		}
		for _, kind := range eval.StepKinds() {
			add(kind, 0)
		}
		call := add(eval.ToolStep, 0)
		for _, kind := range eval.StepKinds() {
			add(kind, call)
		}
	}
	a := planted[eval.Answer]()
	a.Transcript = t
	return a.Edit(func(*eval.Transcript) {})
}

func encoded(t *testing.T, v any) string {
	t.Helper()
	data, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func leaks(written string) (fields []string) {
	for piece := range strings.SplitSeq(written, `"`) {
		if field, _, found := strings.Cut(piece, "@planted"); found {
			fields = append(fields, field)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(fields)))
}

func TestNoFieldOfACaseOrAnAnswerIsLeftOut(t *testing.T) {
	r := redactor(t, redact.Config{}, "k")
	reply, conversation := planted[eval.Answer](), planted[eval.Answer]()
	reply.Transcript, reply.Turns, conversation.Transcript = nil, nil, nil
	for name, tt := range map[string]struct {
		answer *eval.Answer
		// whole is set where each planted text is in a step, so that as many stand-ins must come out.
		whole bool
	}{
		"steps":                     {plantedConversation(), true},
		"the record of a reply":     {reply, true},
		"the record of two turns":   {conversation, false},
		"a text that is in no turn": {&eval.Answer{Text: "a@planted.example.org", Turns: []eval.Turn{{User: "Hi"}}}, false},
	} {
		c := planted[eval.Case]()
		before := encoded(t, []any{c, tt.answer})
		cleanCase, cleanAnswer := r.Exchange(c, tt.answer)
		after := encoded(t, []any{cleanCase, cleanAnswer})
		if left := leaks(after); left != nil {
			t.Errorf("%s: left in %v", name, left)
		}
		want, got := strings.Count(before, "@planted"), strings.Count(after, "@redacted")
		if tt.whole && got < want {
			t.Errorf("%s: %d addresses became %d stand-ins, so some text was lost", name, want, got)
		}
		if encoded(t, []any{c, tt.answer}) != before {
			t.Errorf("%s: the original was changed", name)
		}
	}
}

func TestDataThatCannotBeReadIsNotKept(t *testing.T) {
	c, a := redactor(t, redact.Config{}, "k").Exchange(
		&eval.Case{Metadata: map[string]any{"score": math.NaN(), "user": "a@planted.example.org"}},
		&eval.Answer{Text: "Done.", State: json.RawMessage(`{"user": "a@planted.example.org`)},
	)
	if c.Metadata != nil || a.State != nil || a.Text != "Done." {
		t.Errorf("got %v and %+v", c.Metadata, a)
	}
}
