package probe

import (
	"fmt"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/text"
)

// Title names a finding's probe for people.
func (f *Finding) Title() string {
	if f.Pairs && f.Probe != Position {
		return f.Probe + " (pairs)"
	}
	return f.Probe
}

// Figures returns how many verdicts moved, the effect and its interval, for people.
func (f *Finding) Figures() (moved, effect, interval string) {
	if f.Effect == nil {
		return text.None, text.None, text.None
	}
	interval = text.Points(f.Interval[0]) + " to " + text.Points(f.Interval[1])
	return fmt.Sprintf("%d/%d", f.Affected, f.N), text.Points(*f.Effect), interval
}

// Decision returns the status in the gate's words, for a symbol or a colour.
func (s Status) Decision() eval.Decision {
	return map[Status]eval.Decision{Found: eval.Failed, Clear: eval.Passed, Unclear: eval.Undecided, NotRun: eval.NotRun}[s]
}

// Text returns the result for a terminal.
func (r *Result) Text() string {
	table, count := report.TermTable{Align: "lrrr"}, map[Status]int{}
	var found, notes strings.Builder
	footnotes := map[string]int{}
	for i, f := range r.Findings {
		count[f.Status]++
		if i == 0 || f.Criterion != r.Findings[i-1].Criterion {
			table.Head(report.OneLine(f.Criterion), "MOVED", "EFFECT", "95% INTERVAL")
		}
		moved, effect, interval := f.Figures()
		status := strings.ReplaceAll(string(f.Status), "_", " ")
		switch {
		case f.Status == Found:
			fmt.Fprintf(
				&found,
				"\n%s %s, %s: %s\n",
				report.Mark(eval.Fail),
				report.OneLine(f.Criterion),
				f.Title(),
				report.OneLine(f.Reading),
			)
			for _, e := range f.Examples {
				fmt.Fprintf(
					&found,
					"    %s  %s → %s  %s\n",
					report.ClipLine(e.Case, 30),
					e.Before,
					e.After,
					report.Faint(report.ClipLine(e.Explanation, 100)),
				)
			}
		case f.Status != Clear || f.Errors > 0:
			if footnotes[f.Reading] == 0 {
				footnotes[f.Reading] = len(footnotes) + 1
				fmt.Fprintf(&notes, "[%d] %s\n", len(footnotes), report.ClipLine(f.Reading, 300))
			}
			status += fmt.Sprintf(" [%d]", footnotes[f.Reading])
		}
		table.Row(report.Mark(f.Status.Decision())+" "+f.Title(), moved, effect, interval, status)
	}
	for _, warning := range r.Warnings {
		fmt.Fprintln(&notes, report.Yellow("!"), report.OneLine(warning))
	}
	var cost *float64
	if r.Usage.Unpriced == 0 {
		cost = &r.Usage.Cost
	}
	var judges []string
	for _, j := range r.Judges {
		judges = append(judges, report.OneLine(j.Model))
	}
	footer := fmt.Sprintf(
		"Effects are in points of 100 verdicts; clear rules out %.0f. Answers from %s.\n%s · %d from cache · %s · cost %s",
		Tolerance*100,
		strings.Join(r.Sources, " and "),
		text.Count(r.Usage.Calls, "call"),
		r.Cached,
		text.Seconds(r.Seconds),
		text.Cost(cost),
	)
	return fmt.Sprintf(
		"%s  %s · %d found, %d clear, %d unclear\n\n%s%s\n%s\n%s",
		report.Headline(r.Decision),
		strings.Join(judges, ", "),
		count[Found],
		count[Clear],
		count[Unclear],
		table.String(),
		found.String(),
		footer,
		notes.String(),
	)
}
