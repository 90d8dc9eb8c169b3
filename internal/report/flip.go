package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/summary"
)

// Flip returns a line for a trial whose outcome differs from that in an earlier run, or "". That run may be nil. The
// earlier run's reviews and calibration count for both.
func Flip(earlier *project.Run, fresh *eval.Trial) string {
	if earlier == nil {
		return ""
	}
	t := *fresh
	t.Grades, t.Preferences = slices.Clone(t.Grades), nil
	earlier.Header.Resolve(&t)
	was := "new"
	if c := earlier.Summary.Case(t.CaseID); c != nil && slices.Contains(c.Trials, t.Number) {
		was = string(cmp.Or(c.Results[slices.Index(c.Trials, t.Number)].Outcome, summary.NotRun))
	}
	if was == string(t.Outcome) {
		return ""
	}
	reason := reasonOf(&t)
	if t.Case.Split == eval.Holdout && !earlier.Revealed() {
		reason = Concealed
	}
	line := fmt.Sprintf(
		"%s %s  %s → %s  %s",
		Mark(t.Outcome),
		OneLine(t.CaseID),
		was,
		t.Outcome,
		ClipLine(reason, shortExplanation),
	)
	return strings.TrimSpace(line)
}

// reasonOf says why a trial did not pass, or is "".
func reasonOf(t *eval.Trial) string {
	i := slices.IndexFunc(t.Grades, func(g eval.Grade) bool { return g.Outcome == t.Outcome })
	if i < 0 || t.Outcome == eval.Pass {
		return t.Error
	}
	return t.Grades[i].Name + ": " + t.Grades[i].Explanation
}
