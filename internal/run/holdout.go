package run

import (
	"errors"
	"fmt"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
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
