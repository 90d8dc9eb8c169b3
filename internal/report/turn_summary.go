package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
)

// This file picks what to show of a conversation where there is room for only one turn.

// KeyTurn picks the turn to show of a case's trials: the first in which one went wrong, or else the first in which they
// differ, or else the last.
func KeyTurn(trials ...*eval.Trial) int {
	var answers []*eval.Answer
	wrong, last := []int{}, 1
	for _, t := range trials {
		if t.Answer == nil || t.Concealed {
			continue
		}
		steps := t.Answer.Steps()
		answers, last = append(answers, t.Answer), max(last, len(steps.Turns))
		wrong = append(wrong, wrongTurns(t, steps)...)
	}
	if len(wrong) > 0 {
		return slices.Min(wrong)
	}
	for turn := 1; turn < last && len(answers) > 1; turn++ {
		one := SummarizeTurn(nil, answers[0], View{Turn: turn}).Said
		differs := func(a *eval.Answer) bool { return SummarizeTurn(nil, a, View{Turn: turn}).Said != one }
		if slices.ContainsFunc(answers[1:], differs) {
			return turn
		}
	}
	return last
}

// wrongTurns returns the turns that failed or, if none did, those with an error.
func wrongTurns(t *eval.Trial, steps *eval.Transcript) []int {
	var failed, others []int
	for i := range t.Grades {
		for _, place := range placesAtFault(&t.Grades[i], steps) {
			if t.Grades[i].Outcome == eval.Fail {
				failed = append(failed, place.Turn)
			} else {
				others = append(others, place.Turn)
			}
		}
	}
	if len(failed) > 0 {
		return failed
	}
	if failure := t.Answer.Failure(); failure != nil {
		return append(others, failure.Turn)
	}
	return others
}

// A TurnSummary is one turn as two texts, for a row of a list.
type TurnSummary struct {
	Asked string
	// Said has a line for each step: first those that went wrong, then the reply, then the rest.
	Said string
}

// SummarizeTurn sums up the turn that a view shows. c and a may be nil.
func SummarizeTurn(c *eval.Case, a *eval.Answer, v View) (g TurnSummary) {
	if c != nil {
		g.Asked = withFileNames(c.Question(), AskedFiles(c))
	}
	var wrong, reply, rest []string
	var turn string
	for e := range v.Of(a).All() {
		switch {
		case e.Role == document.Turn:
			turn = "T" + strings.TrimPrefix(e.Title, "t")
		case e.Role == document.User:
			g.Asked = turn + ": " + cmp.Or(withFileNames(e.Text, e.Entries), e.Title)
		case e.Role == document.Failure && e.Title == callError: // it is on its call's line
		case e.Role == document.Failure, len(e.Faults) > 0:
			wrong = append(wrong, lineOf(e))
		case e.Role == document.Answer:
			reply = append(reply, withFileNames(e.Text, e.Entries))
		case e.Role == document.Call, e.Role == document.Pause, e.Role == document.Handoff, e.Role == document.Interim:
			rest = append(rest, lineOf(e))
		case e.Role == document.Remark && turn == "" && len(reply)+len(wrong)+len(rest) == 0: // there is no such turn
			rest = append(rest, e.Title)
		}
	}
	g.Said = strings.Join(slices.Concat(wrong, reply, rest), "\n")
	return g
}

// SummarizeTrialTurn is [SummarizeTurn] for a turn of a trial. One that has no step says its error.
func SummarizeTrialTurn(t *eval.Trial, turn int) TurnSummary {
	if t.Concealed {
		return TurnSummary{}
	}
	g := SummarizeTurn(t.Case, t.Answer, View{Grades: t.Grades, Turn: turn})
	g.Said = cmp.Or(g.Said, t.Error)
	return g
}

func lineOf(e *document.Entry) string {
	switch e.Role {
	case document.Answer:
		return withFileNames(e.Text, e.Entries)
	case document.Call:
		line := strings.Join(nonEmpty("→", e.Name, e.Text), " ")
		if e.Failed {
			line += " failed: " + e.Entries[len(e.Entries)-1].Text
		}
		return line
	}
	heading := strings.TrimSpace(e.Title + " " + e.Name)
	if e.Text == "" {
		return "→ " + heading
	}
	return fmt.Sprintf("→ %s: %s", heading, e.Text)
}

// Excerpt returns one turn of a trial, short enough to stand beside others.
func Excerpt(t *eval.Trial, turn, runes int) document.Transcript {
	const mostSteps = 12
	return View{Grades: t.Grades, Turn: turn}.OfTrial(t).Shortened(runes, mostSteps)
}

// OfTrial is [View.Of] with the trial's error, unless a step tells of it. It shows no step of a concealed trial.
func (v View) OfTrial(t *eval.Trial) (shown document.Transcript) {
	if !t.Concealed {
		shown = v.Of(t.Answer)
	}
	for e := range shown.All() {
		if e.Role == document.Failure && e.Title != callError && strings.Contains(t.Error, e.Text) {
			return shown
		}
	}
	shown.Add(document.Failure, "the trial's error", t.Error)
	return shown
}
