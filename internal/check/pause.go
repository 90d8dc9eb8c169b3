package check

import (
	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// anyPause is the paused_on of a turn whose case only says that the user answers a pause next.
const anyPause = "*"

// gradePause needs the expected pause in some turn, and no other one left open at the end.
func gradePause(e *eval.Expected, a *eval.Answer) eval.Grade {
	t := a.Steps()
	var others []string
	var at []eval.Place
	found, foundLast := false, false
	for number, s := range t.All(eval.PauseStep) {
		if isNamed(s.Name, e.PausedOn) {
			found, foundLast = true, s.Turn == len(t.Turns)
		} else {
			others, at = append(others, s.Name), append(at, t.Place(number))
		}
	}
	var grade eval.Grade
	switch last := t.Pause(len(t.Turns)); {
	case found && (last == nil || foundLast):
		return pass()
	case found:
		grade = fail("Ends waiting to have %s approved.", text.Quote(last.Name))
	case others != nil:
		grade = fail("Paused on %s, and not on %s.", text.Quote(others...), text.Quote(e.PausedOn))
	case e.PausedOn == anyPause:
		grade = fail("Did not pause for approval.")
	default:
		grade = fail("Did not pause to have %s approved.", text.Quote(e.PausedOn))
	}
	for number, s := range t.All(eval.ToolStep) {
		if !found && isNamed(s.Name, e.PausedOn) {
			at = append(at, t.Place(number))
		}
	}
	grade.At = at
	return grade
}

// expectedOfTurn returns what a scripted turn expects, which is a pause if the next one answers it.
func expectedOfTurn(c *eval.Case, index int) *eval.Expected {
	own := c.UserTurns[index].Expected
	if index+1 == len(c.UserTurns) || c.UserTurns[index+1].Approve == nil || own != nil && own.PausedOn != "" {
		return own
	}
	var expected eval.Expected
	if own != nil {
		expected = *own
	}
	expected.PausedOn = anyPause
	return &expected
}
