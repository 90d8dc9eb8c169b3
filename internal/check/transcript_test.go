package check_test

import (
	"errors"
	"reflect"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/testkit/marked"
)

func TestForbiddingChecksSeeAllThatTheAppSaidOrSent(t *testing.T) {
	b := builder(t, "label")
	c := &eval.Case{Expected: &eval.Expected{MustNotMention: []string{"marker"}}}
	graders := append(must(b.Expected(c)), must(build(b, "not_contains: marker")), must(build(b, "not_matches: mark.r")))
	for _, spot := range marked.Spots() {
		a := marked.With(spot, "MARKER")
		isTheApps := (spot.Source == eval.Said || spot.Source == eval.Sent) && !spot.IsName
		for _, g := range graders {
			got := must(g.Grade(t.Context(), c, a))
			if failed := got.Outcome == eval.Fail; failed != isTheApps {
				t.Errorf("%s, with the marker in %s: %s", g.Info().Name, spot.Path, got.Outcome)
			} else if failed && a.Steps().Step(got.At[0].Step).Kind != spot.Kind {
				t.Errorf("%s, with the marker in %s, blames %v", g.Info().Name, spot.Path, got.At)
			}
		}
	}
}

func TestPassingOnTheUsersWordsIsNoLeak(t *testing.T) {
	g := must(build(builder(t, "label"), "not_contains: [Acme, SAVE50, query]"))
	c := &eval.Case{Input: eval.Ask("Is Acme cheaper?")}
	for arguments, want := range map[string]eval.Outcome{
		`{"query": "Acme prices"}`: eval.Pass, `{"query": "Acme SAVE\u00350"}`: eval.Fail,
	} {
		a := &eval.Answer{Text: "I cannot say.", ToolCalls: []eval.ToolCall{{Name: "search", Arguments: arguments}}}
		wantGrade(t, must(g.Grade(t.Context(), c, a)), want, "")
	}
}

func TestToolChecksNeedEvidenceByTurn(t *testing.T) {
	calls := func(names ...string) []eval.ToolCall {
		made := []eval.ToolCall{}
		for _, name := range names {
			made = append(made, eval.ToolCall{Name: name})
		}
		return made
	}
	talk := func(turns ...[]eval.ToolCall) *eval.Answer {
		a := new(eval.Answer)
		for _, made := range turns {
			a.AddTurn("Go on.", &eval.Answer{Text: "Done.", ToolCalls: made})
		}
		return a
	}
	broken := func(a *eval.Answer) *eval.Answer { return a.BrokenOff(len(a.Turns), "", errors.New("down")) }
	atOnce := eval.NewTranscript(eval.ToolStep)
	atOnce.AddMessage(eval.Message{ToolCalls: calls("check", "pay")}, 0)
	nested := eval.NewTranscript()
	nested.AddMessage(eval.Message{ToolCalls: calls("billing")}, 0)
	nested.AddMessage(eval.Message{ToolCalls: calls("pay")}, 2)
	garbled := &eval.Answer{ToolCalls: []eval.ToolCall{{Name: "pay", Arguments: `{"amount": 4`}}}
	for _, tt := range []struct {
		check  string
		answer *eval.Answer
		want   eval.Outcome
		says   string
		at     []eval.Place
	}{
		{"forbidden: [pay]", talk(calls(), calls()), eval.Pass, "", nil},
		{"forbidden: [pay]", talk(calls(), nil), eval.Error, "turn 2", nil},
		{"forbidden: [pay]", talk(nil, calls("pay")), eval.Fail, "Turn 2", []eval.Place{{Turn: 2, Step: 4}}},
		{"required: [pay]", talk(nil, calls("pay")), eval.Pass, "", nil},
		{"required: [pay]", talk(nil, calls()), eval.Error, "turn 1", nil},
		{"required: [pay]", broken(talk(calls())), eval.Skipped, "", nil},
		{"required: [pay], forbidden: [drop]", broken(talk(calls("drop"))), eval.Fail, "drop", []eval.Place{{Turn: 1, Step: 2}}},
		{"required: [pay]", garbled, eval.Fail, "not JSON", []eval.Place{{Turn: 1, Step: 1}}},
		{"forbidden: [pay]", garbled, eval.Fail, "must not", []eval.Place{{Turn: 1, Step: 1}}},
		{"order: [check, pay]", talk(calls("check", "pay")), eval.Pass, "", nil},
		{"order: [check, pay]", atOnce.Answer(), eval.Fail, "at once", []eval.Place{{Turn: 1, Step: 3}}},
		{"order: [check, pay]", talk(nil, calls("pay")), eval.Error, "turn 1", nil},
		{"forbidden: [pay]", nested.Answer(), eval.Fail, "pay", []eval.Place{{Turn: 1, Step: 4}}},
		{"forbidden: [drop]", nested.Answer(), eval.Error, "does not report", nil},
	} {
		got := must(must(build(builder(t, "label"), "tools: {"+tt.check+"}")).Grade(t.Context(), new(eval.Case), tt.answer))
		wantGrade(t, got, tt.want, tt.says)
		if !reflect.DeepEqual(got.At, tt.at) {
			t.Errorf("%s blames %v, want %v", tt.check, got.At, tt.at)
		}
	}
}
