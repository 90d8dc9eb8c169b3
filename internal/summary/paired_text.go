package summary

import (
	"fmt"

	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/text"
)

// Points writes the change in percentage points, such as "-18.0" or "-18.0 to -12.0".
func (c *Change) Points() string {
	switch {
	case c.Pairs == 0:
		return text.None
	case c.Unresolved == 0:
		return text.Points(*c.Change)
	}
	return text.Points(*c.Change) + " to " + text.Points(*c.ChangeMax)
}

// String describes a change that has pairs, such as "96.0% → 78.0% in 50 pairs, 10 broken, 1 fixed".
func (c *Change) String() string {
	text := fmt.Sprintf("%s → %s in %s, %d broken, %d fixed",
		text.Percent(*c.OldRate), text.Range(c.NewRate, c.NewRateMax), text.Count(c.Pairs, "pair"), c.Broken, c.Fixed)
	if c.Unresolved > 0 {
		text += fmt.Sprintf(", %d unresolved", c.Unresolved)
	}
	if c.LeftOut > 0 {
		text += fmt.Sprintf(", %d left out", c.LeftOut)
	}
	return text
}

// Finished returns a problem unless every planned trial of the run was made. The trials that a run
// stopped before are no sample of the others, and leaving them out would let any drop there pass.
// ref names the run, and resume is the command that continues one.
func Finished(s *Summary, ref string, resume hint.Command) error {
	if s.Total.NotRun == 0 {
		return nil
	}
	kind := "unfinished"
	if s.Header.Quick != nil {
		kind = "a quick run"
	}
	return problem.Errorf(
		"run %s is %s, with %d of %d trials not run, so it is no baseline; complete it with %s, or take another",
		ref,
		kind,
		s.Total.NotRun,
		s.Total.Trials,
		resume,
	)
}
