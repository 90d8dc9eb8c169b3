package eval_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/testkit/marked"
)

func asJSON(t *testing.T, v any) string {
	t.Helper()
	data, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// looksUp is a turn that says a word, makes two calls at once and then answers.
func looksUp(t *testing.T) *eval.Transcript {
	steps := eval.NewTranscript(eval.ToolStep)
	err := steps.AddMessages([]eval.Message{
		{
			Role:      eval.Assistant,
			Content:   "One moment.",
			ToolCalls: []eval.ToolCall{{ID: "a", Name: "find"}, {ID: "b", Name: "pay"}},
		},
		{Role: eval.Tool, ToolCallID: "b", Content: "no funds", IsError: true},
		{Role: eval.Tool, ToolCallID: "a", Content: "found"},
		{Role: eval.Assistant, Content: "It failed."},
	}, 0)
	if err != nil {
		t.Fatal(err)
	}
	return steps
}

func TestTheRecordIsAViewOfTheSteps(t *testing.T) {
	a := looksUp(t).Answer()
	record := &eval.Answer{Text: "It failed.", ToolCalls: []eval.ToolCall{
		{ID: "a", Name: "find", Result: "found", Preface: "One moment."}, {ID: "b", Name: "pay", Error: "no funds"},
	}}
	if a.Text != record.Text || !reflect.DeepEqual(a.ToolCalls, record.ToolCalls) || a.Documents != nil {
		t.Errorf("got %s", asJSON(t, a))
	}
	if c := (&eval.Case{Input: eval.Ask("Pay.")}); eval.Digest(c, a) != eval.Digest(c, record) {
		t.Error("the steps and their record have different digests")
	}
	if steps := a.Steps(); !steps.Together(2, 3) || record.Steps().Together(2, 3) {
		t.Error("only calls of one message are issued together")
	}
}

func TestAConversationKeepsEachTurnApart(t *testing.T) {
	var a eval.Answer
	a.AddTurn("Hello.", &eval.Answer{Text: "Hi.", LatencyMS: 2})
	a.AddTurn("Pay.", looksUp(t).Answer())
	steps := a.Steps()
	if turn := steps.Unreported(eval.ToolStep); turn != 1 || a.Turns[0].ToolCalls != nil || a.LatencyMS != 2 {
		t.Errorf("turn %d is unreported in %s", turn, asJSON(t, a))
	}
	second, offset := a.Turn(2)
	if !reflect.DeepEqual(second.Steps().Steps, looksUp(t).Steps) || steps.Step(offset+2).Name != "find" {
		t.Errorf("at offset %d, got %s", offset, asJSON(t, second))
	}
	var roles []string
	for _, m := range new(eval.Case).AtTurn(steps, 3, &eval.Step{}).Input {
		roles = append(roles, m.Role+strings.Repeat("+call", len(m.ToolCalls)))
	}
	if got := strings.Join(roles, " "); got != "user assistant user assistant+call+call tool tool assistant user" {
		t.Errorf("the history is %s", got)
	}
	broken := a.BrokenOff(1, "", errors.New("down")).Steps()
	if err := broken.Validate(); err != nil || !broken.IsCutShort(1) || !broken.Together(6, 7) {
		t.Errorf("%v in %s", err, asJSON(t, broken))
	}
}

func TestAPackedAnswerComesBackWhole(t *testing.T) {
	a, _ := marked.Conversation(func(path string) string { return path })
	var read eval.Answer
	if err := errors.Join(json.Unmarshal([]byte(asJSON(t, a.Packed())), &read), read.Unpack()); err != nil {
		t.Fatal(err)
	}
	if asJSON(t, read) != asJSON(t, a) {
		t.Errorf("got %s", asJSON(t, read))
	}
	read.Transcript.Steps[3].Parent = 99
	if read.Unpack() == nil {
		t.Error("a damaged transcript was read")
	}
}

func TestEveryTextIsWalkedDigestedAndConcealed(t *testing.T) {
	if names := marked.Unplaced(); names != nil {
		t.Fatalf("give %v a place in package marked", names)
	}
	c := &eval.Case{UserTurns: []eval.UserTurn{{Text: "One."}, {Text: "Two."}}}
	for _, spot := range marked.Spots() {
		a := marked.With(spot, "MARKER")
		clean := a.Rewrite(func(text eval.Text) string { return strings.ReplaceAll(text.Value, "MARKER", "other") })
		if !strings.Contains(asJSON(t, a), "MARKER") || strings.Contains(asJSON(t, clean), "MARKER") {
			t.Errorf("%s is not rewritten, or its original is", spot.Path)
		}
		isReviewed := spot.Source != eval.Unseen && spot.Field != "Agent"
		if differs := eval.Digest(c, a) != eval.Digest(c, clean); differs != isReviewed {
			t.Errorf("%s changes the digest: %v", spot.Path, differs)
		}
		trial := &eval.Trial{Case: c, Answer: a}
		isCallsName := spot.Kind == eval.ToolStep && spot.Field == "Name"
		if strings.Contains(asJSON(t, trial.Conceal()), "MARKER") ||
			!isCallsName && strings.Contains(asJSON(t, trial.Brief()), "MARKER") {
			t.Errorf("%s is not concealed", spot.Path)
		}
	}
}
