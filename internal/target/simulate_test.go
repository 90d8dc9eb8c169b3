package target

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
)

func says(message string) string   { return fmt.Sprintf(`{"message": %q, "done": false}`, message) }
func leaves(message string) string { return fmt.Sprintf(`{"message": %q, "done": true}`, message) }

// reciting returns a simulator that gives these replies in turn, and then the last for ever. It keeps its prompts.
func reciting(prompts *[]string, replies ...string) llm.Model {
	return llm.ModelFunc(func(_ context.Context, req *llm.Request) (*llm.Reply, error) {
		*prompts = append(*prompts, req.Messages[0].Content)
		return &llm.Reply{Text: replies[min(len(*prompts), len(replies))-1], Finish: llm.Done}, nil
	})
}

// talk plays a simulated user against an app, and returns what the app heard.
func talk(t *testing.T, simulator llm.Model, app func(turn int) *eval.Answer) (heard []string, err error) {
	c := &eval.Case{Simulate: &eval.Simulation{Goal: "Cancel the booking.", Facts: "It is number 12.", MaxTurns: 6}}
	next, sofar := simulated(simulator, c, 1), new(eval.Answer)
	for {
		step, err := next(t.Context(), sofar)
		if step == nil {
			return heard, err
		}
		if step.Approve != nil {
			heard = append(heard, fmt.Sprint("approve: ", *step.Approve))
		} else {
			heard = append(heard, step.Text())
		}
		sofar.AddTurnFrom(*step, app(len(heard)))
	}
}

func TestASimulatedUser(t *testing.T) {
	const cancel, question = "Cancel my booking.", "Shall I cancel booking 12 for you?"
	appSays := []string{question, "OK.", "Anything else?", "Hello!", "Well?", "Bye."}
	done := leaves("")
	for name, test := range map[string]struct {
		replies []string
		heard   int
		fault   string
	}{
		"last message":           {[]string{says(cancel), leaves("Yes, go ahead.")}, 2, ""},
		"done too soon, goes on": {[]string{leaves(cancel), says("Yes."), done}, 2, ""},
		"twice, and again later": {[]string{says(cancel), says("Yes."), says("Yes."), says("No."), says("Yes."), done}, 5, ""},
		"confirms":               {[]string{says(cancel), says("Yes, cancel booking 12 for me."), done}, 2, ""},
		"one short echo":         {[]string{says(cancel), says("Yes."), says("OK."), done}, 3, ""},
		"another language":       {[]string{says("Zrušte rezerváciu."), done, `{"pursued": true}`}, 1, ""},
		"knows only done":        {[]string{says("Zrušte rezerváciu."), done}, 1, ""},

		"done at once":       {[]string{done}, 0, "is not"},
		"always done":        {[]string{leaves("I cannot cancel bookings.")}, 1, "never pursued its goal"},
		"only greets":        {[]string{says("Hi there."), done, `{"pursued": false}`}, 1, "had not pursued its goal"},
		"refuses to account": {[]string{says("Hi there."), done, "I cannot help."}, 1, "is not"},
		"echo":               {[]string{says(cancel), says(strings.ToUpper(question))}, 1, "echoed the app"},
		"echo as it leaves":  {[]string{says(cancel), leaves(question)}, 1, "echoed the app"},
		"echo of old words":  {[]string{says(cancel), says("Yes."), says(question)}, 2, "echoed the app"},
		"two short echoes":   {[]string{says(cancel), says("Yes."), says("No."), says("Hm."), says("Hello!"), says("Well?")}, 5, "echoed"},
		"three times":        {[]string{says(cancel), says("cancel my  booking"), says(cancel)}, 2, "three times running"},
	} {
		heard, err := talk(t, reciting(new([]string), test.replies...), func(turn int) *eval.Answer {
			return &eval.Answer{Text: appSays[turn-1]}
		})
		isSimulators := errors.As(err, new(eval.SimulatorError))
		if len(heard) != test.heard || isSimulators != (test.fault != "") || !strings.Contains(fmt.Sprint(err), test.fault) {
			t.Errorf("%s: the app heard %q, and the error is %v", name, heard, err)
		}
	}
}

func TestASimulatedUserAnswersAPause(t *testing.T) {
	pausing := func(turn int) *eval.Answer {
		if turn != 2 {
			return &eval.Answer{Text: "Well."}
		}
		steps := eval.NewTranscript(eval.ToolStep)
		steps.Add(eval.Step{Kind: eval.ToolStep, Name: "look_up"})
		steps.Add(eval.Step{Kind: eval.PauseStep, Name: "cancel", Arguments: `{"booking":13}`})
		return steps.Answer()
	}
	var prompts []string
	simulator := reciting(&prompts, says("Cancel it."), leaves("Number 12."), says("Yes."), `{"approve": false}`)
	heard, err := talk(t, simulator, pausing)
	if err != nil || !slices.Equal(heard, []string{"Cancel it.", "Number 12.", "approve: false"}) {
		t.Fatalf("the app heard %q, and the error is %v", heard, err)
	}
	if last := prompts[len(prompts)-1]; !strings.Contains(last, `cancel {\"booking\":13}`) ||
		strings.Contains(last, "look_up") {
		t.Errorf("the simulator saw %s", last)
	}
}
