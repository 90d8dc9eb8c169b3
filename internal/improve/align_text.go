package improve

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/calibrate"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/text"
)

// Names returns the criteria in the order in which they are shown.
func (r *AlignResult) Names() []string { return slices.Sorted(maps.Keys(r.Criteria)) }

// Decision is undecided if no criterion had enough labels. Keeping a judge as it is is no failure.
func (r *AlignResult) Decision() eval.Decision {
	for _, a := range r.Criteria {
		if a.Before != nil {
			return eval.Passed
		}
	}
	return eval.Undecided
}

// Verdict says in a sentence what was done, and why.
func (a *Aligned) Verdict() string {
	switch {
	case a.Adopted:
		return "Adopted: " + a.Reason + "."
	case a.Wins:
		return "Ready to adopt: " + a.Reason + "."
	}
	return "Left as it is: " + a.Reason + "."
}

// Table has the errors before and after. It has no rows where there were too few labels.
func (a *Aligned) Table() text.Table {
	t := text.Table{Align: "lrrr", Head: []string{"on unseen labels", "misses", "false passes", "false fails"}}
	for i, e := range []*Errors{a.Before, a.After} {
		if e != nil {
			misses := fmt.Sprintf("%d/%d", e.Misses, e.N)
			t.Add([]string{"before", "after"}[i], misses, calibrate.ErrorRate(&e.FalsePassRate), calibrate.ErrorRate(&e.FalseFailRate))
		}
	}
	return t
}

// Reading says in a sentence what the bands save and risk.
func (c *CascadeFit) Reading() string {
	figures := fmt.Sprintf("the cheap judges decide %s of unseen answers, and change the misses by %s points (at most %s)",
		text.Percent(c.Spared), text.Points(c.AddedError), text.Points(c.Bound))
	if c.Wins {
		return "With these bands, " + figures + "."
	}
	return "Every answer still goes to the last judge, since the bands did not hold: " + figures + "."
}

// Text returns the result for a terminal.
func (r *AlignResult) Text() string {
	var b strings.Builder
	var notes []string
	for _, name := range r.Names() {
		a := r.Criteria[name]
		fmt.Fprintf(&b, "%s  %s\n", report.Bold(report.OneLine(name)), report.OneLine(a.Verdict()))
		if a.Before != nil {
			var table report.TermTable
			table.Add(a.Table())
			fmt.Fprintf(&b, "\n%s", table.String())
		}
		if a.Cascade != nil {
			fmt.Fprintf(&b, "  %s\n", a.Cascade.Reading())
		}
		for _, line := range a.Diff {
			fmt.Fprintf(&b, "  %s\n", report.OneLine(line))
		}
		b.WriteString("\n")
		if a.Adopted {
			notes = append(notes, fmt.Sprintf(
				"Wrote %s. Commit it and calibrate again; the %d labels that it learnt from no longer count there.",
				a.File,
				a.Fitted,
			))
		}
	}
	if r.Usage.Calls > 0 {
		fmt.Fprintln(
			&b,
			report.Faint(fmt.Sprintf("%s · cost %s", text.Count(r.Usage.Calls, "call"), text.Cost(r.Usage.Cost))),
		)
	}
	calibrate.WriteRemarks(&b, r.Warnings, notes)
	return b.String()
}
