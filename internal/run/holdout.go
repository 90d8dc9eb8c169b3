package run

import (
	"errors"
	"fmt"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/text"
)

var httpStatus = text.Pattern(`HTTP \d{3}`)

// concealStop hides why a holdout case stopped the run, since a server's message may quote the case.
func concealStop(c *eval.Case, err error) error {
	if c.Split != eval.Holdout || !eval.IsStop(err) || errors.Is(err, call.ErrBudgetSpent) {
		return err
	}
	cause := "a fault"
	if status := httpStatus().FindString(err.Error()); status != "" {
		cause = status
	}
	return eval.Stop(fmt.Errorf("the holdout case %s met %s, whose message may quote it and so is hidden; "+
		"run some other cases to read it", c.ID, cause))
}

// keepsOutOfRecording reports whether a case's replies must not be recorded, and warns of it. A recording is meant to
// be committed, where anyone who tunes the app could read the holdout's answers.
func (l *launch) keepsOutOfRecording(c *eval.Case, parts *project.Parts) bool {
	if c.Split != eval.Holdout || l.project.Calls.Record == "" || l.opt.Reveal {
		return false
	}
	parts.Warnf("The holdout's replies were left out of the recording, so a replay cannot grade its cases. " +
		"With --reveal they are recorded; keep that file out of the repository.")
	return true
}
