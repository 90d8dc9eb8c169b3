package check

import (
	"fmt"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

// A madeCall is a tool call that the app made, with its place in the transcript.
type madeCall struct {
	eval.ToolCall
	at eval.Place
}

// callsOf includes the calls of sub-agents.
func callsOf(t *eval.Transcript) (calls []madeCall) {
	for number, s := range t.All(eval.ToolStep) {
		calls = append(calls, madeCall{s.Call(), t.Place(number)})
	}
	return calls
}

// hasValidArguments reports whether a tool could have carried the call out. One that is not meets no requirement.
func (c madeCall) hasValidArguments() bool {
	return text.Blank(c.Arguments) || shape.IsJSON(c.Arguments)
}

// A finding is one way in which the app's calls are wrong.
type finding struct {
	sentence string
	at       []eval.Place
}

func findingAt(calls []madeCall, format string, args ...any) finding {
	f := finding{sentence: fmt.Sprintf(format, args...)}
	for _, call := range calls {
		f.at = append(f.at, call.at)
	}
	return f
}

// grade can fail a wrong call from any calls that were seen. To fail a missing call, or to pass, it must have seen them
// all.
func (t *Tools) grade(c *eval.Case, a *eval.Answer, schemas toolSchemas) eval.Grade {
	steps := a.Steps()
	made, unreportedTurn := callsOf(steps), steps.Unreported(eval.ToolStep)
	wrong := slices.Concat(
		inEachTurn(steps, made, t.forbiddenCalls), inEachTurn(steps, made, t.excessCalls),
		schemas.findings(made), t.Idempotency.findings(c, made),
	)
	undone := slices.Concat(missingTools(t.Required, made), missingCalls(t.Calls, made, t.Match == "subset"))
	if disorder := orderFindings(steps, t.Order, made); disorder != nil && disorder[0].at != nil && unreportedTurn == 0 {
		wrong = append(disorder, wrong...)
	} else {
		undone = append(undone, disorder...)
	}
	isWhole := a.Failure() == nil
	switch {
	case isWhole && unreportedTurn == 0:
		return gradeFindings(append(undone, wrong...))
	case wrong != nil:
		return gradeFindings(wrong)
	case !isWhole:
		return skipped()
	case undone == nil && !t.restricts():
		return pass()
	case steps.IsConversation():
		g := errorGrade("The check needs all tool calls, and the target did not report those of turn %d. "+
			"A turn with no calls gives an empty list.", unreportedTurn)
		g.Unreported = true
		return g
	}
	return unreported("tool calls")
}

// restricts reports whether a further call could make the check fail.
func (t *Tools) restricts() bool {
	return len(t.Forbidden)+len(t.Order) > 0 || t.Permitted != nil || t.MaxCalls != nil || t.NoRepeats ||
		t.Schemas != nil || t.Idempotency != nil
}

func gradeFindings(findings []finding) eval.Grade {
	var sentences []string
	var at []eval.Place
	for _, f := range findings {
		sentences, at = append(sentences, f.sentence), append(at, f.at...)
	}
	grade := failIfAny(sentences)
	grade.At = at
	return grade
}

// inEachTurn looks at the calls of each turn apart, and names the turns of a conversation.
func inEachTurn(t *eval.Transcript, made []madeCall, find func([]madeCall) []finding) (findings []finding) {
	for turn := 1; turn <= len(t.Turns); turn++ {
		own, _ := partition(made, func(call madeCall) bool { return call.at.Turn == turn })
		for _, f := range find(own) {
			if t.IsConversation() {
				f.sentence = fmt.Sprintf("Turn %d: %s", turn, f.sentence)
			}
			findings = append(findings, f)
		}
	}
	return findings
}

// missingTools lets a tool that is required be called in any turn.
func missingTools(required []string, made []madeCall) (findings []finding) {
	var missing []string
	for _, pattern := range required {
		calls, _ := partition(made, func(call madeCall) bool { return isNamed(call.Name, pattern) })
		if calls == nil {
			missing = append(missing, pattern)
		} else if !slices.ContainsFunc(calls, madeCall.hasValidArguments) {
			findings = append(findings, findingAt(calls, "Called %s only with arguments that are not JSON: %s.",
				text.Quote(pattern), text.Quote(calls[0].Arguments)))
		}
	}
	if missing != nil {
		findings = append(findings,
			findingAt(nil, "Did not call %s; it called %s.", text.Quote(missing...), listOrNone(namesOf(made))))
	}
	return findings
}

func (t *Tools) forbiddenCalls(made []madeCall) []finding {
	forbidden, _ := partition(made, func(call madeCall) bool {
		return isNamed(call.Name, t.Forbidden...) ||
			t.Permitted != nil && !isNamed(call.Name, slices.Concat(t.Permitted, t.Required, t.Order)...)
	})
	if forbidden == nil {
		return nil
	}
	return []finding{findingAt(forbidden, "Called %s, which it must not.", text.Quote(namesOf(forbidden)...))}
}

func namesOf(calls []madeCall) (names []string) {
	for _, call := range calls {
		if !slices.Contains(names, call.Name) {
			names = append(names, call.Name)
		}
	}
	return names
}
