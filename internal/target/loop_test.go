package target

import (
	"errors"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

const twoTools = "max_steps: 2\ntools: [{name: find, result: paid}, {name: refund, result: {error: too late}}]"

var callsBoth = fake.Rule{Reply: new("One moment."), ToolCalls: []fake.ToolCall{{Name: "find"}, {Name: "refund"}}}

func TestEachCallOfTheModelIsAStep(t *testing.T) {
	target, _ := open(t, twoTools, call.Options{}, fake.Rule{Result: new(""), Reply: new("Sorry.")}, callsBoth)
	answer, err := target.Answer(t.Context(), &eval.Case{Input: eval.Ask("Refund it.")}, 1)
	if err != nil {
		t.Fatal(err)
	}
	steps := answer.Steps()
	if len(steps.Steps) != 4 || !steps.Together(2, 3) || steps.Step(3).Error != "too late" || answer.Text != "Sorry." {
		t.Fatalf("got %+v", steps)
	}
	first, last := steps.Step(1), steps.Step(4)
	if first.Usage.OutputTokens != 3 || last.Usage.OutputTokens != 2 || answer.Usage.OutputTokens != 5 {
		t.Errorf("the usage is %+v and %+v, of %+v", first.Usage, last.Usage, answer.Usage)
	}
	if first.LatencyMS <= 0 || last.StartMS < first.LatencyMS || answer.LatencyMS != first.LatencyMS+last.LatencyMS {
		t.Errorf("the times are %+v and %+v, of %v", first, last, answer.LatencyMS)
	}
}

func TestALoopThatBreaksOffKeepsItsSteps(t *testing.T) {
	for name, test := range map[string]struct {
		second     fake.Rule
		text       string
		calls, ask int
	}{
		"rejected":  {fake.Rule{Status: 400}, "One moment.", 2, 1},
		"cut off":   {fake.Rule{Reply: new("We guaran"), Finish: "length"}, "We guaran", 2, 2},
		"max_steps": {callsBoth, "One moment.", 4, 2},
	} {
		test.second.Result = new("")
		target, _ := open(t, twoTools, call.Options{}, test.second, callsBoth)
		_, err := target.Answer(t.Context(), &eval.Case{Input: eval.Ask("Refund it.")}, 1)
		unfinished, ok := errors.AsType[eval.Unfinished](err)
		if !ok {
			t.Fatalf("%s: got %v", name, err)
		}
		a := unfinished.SoFar
		if a.Text != test.text || len(a.ToolCalls) != test.calls || a.ToolCalls[0].Result != "paid" ||
			a.Usage.Calls != test.ask {
			t.Errorf("%s: got %+v", name, a)
		}
	}
}

// Anthropic refuses a thinking block once the messages before it have changed.
func TestEachRequestOfAConversationExtendsTheLast(t *testing.T) {
	c := &eval.Case{
		Input:     []eval.Message{{Role: eval.User, Content: "Hi"}, {Role: eval.Assistant, Content: "Hello"}},
		UserTurns: []eval.UserTurn{{Text: "One"}, {Text: "Two"}, {Text: "Three"}},
	}
	rules := []fake.Rule{{Result: new(""), Reply: new("Sorry.")}, callsBoth}
	target, model := open(t, "model: anthropic:app\nprompt: 'Answer: {question}'\n"+twoTools, call.Options{}, rules...)
	if _, err := target.Answer(t.Context(), c, 1); err != nil {
		t.Fatal(err)
	}
	var before string
	for _, request := range model.Requests() {
		sent := request.Get("messages").Raw
		if !strings.HasPrefix(sent, before) {
			t.Fatalf("%s follows %s", sent, before)
		}
		before = strings.TrimSuffix(sent, "]")
	}
	if strings.Count(before, `"signature"`) != 5 || strings.Count(before, "Answer: ") != 3 {
		t.Errorf("the last request has %s", before)
	}

	target, model = open(t, "model: anthropic:app\nsystem: 'Answer: {question}'\n"+twoTools, call.Options{}, rules...)
	if _, err := target.Answer(t.Context(), c, 1); err != nil {
		t.Fatal(err)
	}
	if last := model.Requests()[5].Body; strings.Count(last, `"signature"`) != 1 {
		t.Errorf("under a new system prompt, the last request is %s", last)
	}
}
