package report

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/gavel-eval/gavel/eval"
)

// talk returns a conversation with these replies.
func talk(replies ...string) *eval.Answer {
	a := new(eval.Answer)
	for i, reply := range replies {
		a.AddTurn(fmt.Sprint("question ", i+1), &eval.Answer{Text: reply})
	}
	return a
}

func failedAt(outcome eval.Outcome, places ...eval.Place) []eval.Grade {
	return []eval.Grade{{Name: "tools", Outcome: outcome, At: places}}
}

func TestTranscriptAsText(t *testing.T) {
	turn := eval.NewTranscript(eval.ToolStep)
	message := turn.Add(eval.Step{Kind: eval.ReplyStep})
	turn.Add(eval.Step{Kind: eval.ToolStep, Parent: message, Name: "find", Arguments: "{}", Error: "down"})
	within := turn.Add(eval.Step{Kind: eval.ToolStep, Parent: message, Name: "ask", Result: eval.TextParts("a\nb")})
	turn.Add(eval.Step{Kind: eval.ToolStep, Parent: within, Agent: "clerk", Name: "pay"})
	turn.Add(eval.Step{Kind: eval.PauseStep, Name: "refund", Arguments: "{}"})
	a := new(eval.Answer)
	a.AddTurn("Refund\x1b[2J it.", turn.Answer())
	a.AddTurnFrom(eval.Step{Approve: new(false)}, new(eval.Answer))
	a = a.BrokenOff(2, "", errors.New("it raised"))

	const want = `TURN 1  ✗ at fault: tools
  user  Refund�[2J it.
  issued together, in no order
    failed tool call find  {}
      error  down
    tool call ask
      tool call pay  by clerk  ✗ at fault: tools
      result
        a
        b
  waits for approval of refund  {}
TURN 2
  user declines
  broke off  it raised
  Tool calls: not reported.`
	view := View{Grades: failedAt(eval.Fail, eval.Place{Turn: 1, Step: 5}, eval.Place{Turn: 9, Step: 99})}
	if got := CellText(view.Of(a), ""); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	view.Turn = 1
	const said = "→ pay\n→ find {} failed: down\n→ ask\n→ waits for approval of refund: {}"
	if got := SummarizeTurn(nil, a, view).Said; got != said {
		t.Errorf("at a glance:\n%s\nwant:\n%s", got, said)
	}
}

func TestKeyTurn(t *testing.T) {
	same, other := talk("a", "b", "c"), talk("a", "B", "C")
	for name, test := range map[string]struct {
		trials []*eval.Trial
		want   int
	}{
		"the last":         {[]*eval.Trial{{Answer: same}, {Answer: same}}, 3},
		"the first change": {[]*eval.Trial{{Answer: same}, {Answer: other}}, 2},
		"a shorter one":    {[]*eval.Trial{{Answer: talk("a")}, {Answer: same}}, 2},
		"a fault":          {[]*eval.Trial{{Answer: same}, {Answer: other, Grades: failedAt(eval.Fail, eval.Place{Turn: 3})}}, 3},
		"a fault undone":   {[]*eval.Trial{{Answer: same, Grades: failedAt(eval.Pass, eval.Place{Turn: 1})}}, 3},
		"a failure":        {[]*eval.Trial{{Answer: same.BrokenOff(1, "", errors.New("x"))}}, 1},
		"no answer":        {[]*eval.Trial{{}}, 1},
	} {
		if got := KeyTurn(test.trials...); got != test.want {
			t.Errorf("%s: turn %d, want %d", name, got, test.want)
		}
	}
}

func TestALongConversationKeepsWhatMatters(t *testing.T) {
	replies := make([]string, 100)
	for i := range replies {
		replies[i] = fmt.Sprintf("reply %d. %s", i+1, strings.Repeat("long ", 200))
	}
	shown := View{Grades: failedAt(eval.Fail, eval.Place{Turn: 50})}.Of(talk(replies...))
	cell := CellText(shown, "")
	if n := strings.Count(cell, ". long"); n != len(replies) || utf8.RuneCountInString(cell) > CellRunes {
		t.Errorf("a cell of %d bytes has %d replies", len(cell), n)
	}
	short := CellText(shown.Shortened(20, 10), "")
	for _, want := range []string{"reply 1.", "44 more not shown", "reply 50.", "45 more not shown", "reply 100."} {
		if !strings.Contains(short, want) {
			t.Errorf("want %q in:\n%s", want, short)
		}
	}
}
