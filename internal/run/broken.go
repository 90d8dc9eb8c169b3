package run

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
)

// A trial that breaks off keeps its steps, and they are graded. If they fail, the trial has failed, and a resume
// leaves it so. Only otherwise is it an error, which a resume plays again.

// markUnanswered marks the first turn of an answer that is no answer after all, such as an empty one.
func markUnanswered(c *eval.Case, a *eval.Answer) *eval.Answer {
	if a.Failure() != nil {
		return a
	}
	t := a.Steps()
	for turn := 1; turn <= len(t.Turns); turn++ {
		reply, inTurn := a, func(err error) error { return err }
		if t.IsConversation() {
			one, _ := t.Turn(turn)
			reply, inTurn = one.Answer(), func(err error) error { return fmt.Errorf("turn %d: %w", turn, err) }
		}
		if err := cmp.Or(shape.CheckAnswered(reply, c.AllowEmpty), c.UnexpectedPause(t, turn)); err != nil {
			return a.BrokenOff(turn, "", inTurn(err))
		}
	}
	return a
}

// showsNothing reports whether a trial broke off before the app had said or done anything.
func showsNothing(a *eval.Answer) bool {
	return a.Failure() != nil && !slices.ContainsFunc(a.Steps().Steps, func(s eval.Step) bool {
		isSilence := s.Kind == eval.ReplyStep && len(s.Parts) == 0
		return s.Kind != eval.UserStep && s.Kind != eval.FailureStep && !isSilence
	})
}

// mayPlayAgain reports whether a trial that broke off, or lacks its trace, can be replaced by a new attempt, with no
// failure lost.
func mayPlayAgain(h *eval.Header, t *eval.Trial) bool {
	isIncomplete := t.Answer.Failure() != nil || lacksTrace(t)
	return isIncomplete && !slices.ContainsFunc(reviewed(h, t).Grades, func(g eval.Grade) bool {
		awaitsJudge := g.Outcome == eval.Error && g.Prompt != ""
		return g.Outcome == eval.Fail || awaitsJudge
	})
}

// reviewed returns a copy of the trial with people's verdicts in place of the judge's. Unlike
// [eval.Header.Resolve], it leaves a failure that no person has yet confirmed.
func reviewed(h *eval.Header, t *eval.Trial) *eval.Trial {
	copied := *t
	copied.Grades = slices.Clone(t.Grades)
	for i, g := range t.Grades {
		review := h.Review(eval.LabelKey{Case: t.CaseID, Criterion: g.Name, Digest: t.Digest})
		if review != nil && review.Outcome.Resolved() && g.Outcome != eval.Skipped {
			copied.Grades[i].Outcome = review.Outcome
		}
	}
	copied.Decide()
	return &copied
}

// withholdVetoes is for a trial that failed an ordinary check and then broke off. Its vetoes become unknown, since they
// saw only a part: the trial is not played again, and the gate may tolerate its failure.
func withholdVetoes(job *Job, t *eval.Trial) {
	if t.Answer.Failure() == nil {
		return
	}
	var unbroken []*eval.Grade
	failed := false
	for i, grader := range slices.Concat(job.Checks, job.Criteria) {
		switch g := &t.Grades[i]; {
		case !grader.Info().Veto:
			failed = failed || g.Outcome == eval.Fail
		case g.Outcome == eval.Fail:
			return
		case g.Outcome == eval.Pass || g.Outcome == eval.Skipped:
			unbroken = append(unbroken, g)
		}
	}
	if !failed {
		return
	}
	for _, g := range unbroken {
		g.Outcome, g.Explanation = eval.Unknown, "The trial broke off, so the veto saw only a part of it. Start a new run."
	}
}
