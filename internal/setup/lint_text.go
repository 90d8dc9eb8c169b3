package setup

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/text"
)

// WriteText writes the result for a terminal.
func (r *LintResult) WriteText(w io.Writer) error {
	var b strings.Builder
	cases := text.Count(r.Cases, "case")
	if r.Holdout > 0 {
		cases += fmt.Sprintf(" and %d held out", r.Holdout)
	}
	fmt.Fprintf(
		&b,
		"%s %s is valid · %s · %s\n",
		report.Mark(eval.Pass),
		report.Bold(report.OneLine(r.Suite)),
		cases,
		text.Count(len(r.Findings), "warning"),
	)
	for _, f := range r.Findings {
		fmt.Fprintf(
			&b,
			"\n%s %s  %s\n",
			report.Yellow("!"),
			report.OneLine(problem.Place{File: f.File, Line: f.Line}.String()),
			report.Faint(f.Code),
		)
		for _, line := range []string{f.Message, f.Fix} {
			if line != "" {
				b.WriteString("  " + report.OneLine(line) + "\n")
			}
		}
	}
	b.WriteString("\n" + r.Estimate.text())
	_, err := io.WriteString(w, b.String())
	return err
}

func (e *Estimate) text() string {
	if e.Calls == 0 {
		return "A run makes no call to an app or a judge.\n"
	}
	t := report.TermTable{Align: "llrrrr"}
	t.Head("A RUN", "", "CALLS", "TOKENS IN", "TOKENS OUT", "COST")
	count := func(n *int) string {
		if n == nil {
			return text.None
		}
		return "~" + strconv.Itoa(*n)
	}
	cost := func(dollars *float64) string {
		if dollars == nil {
			return text.Cost(nil)
		}
		return "~" + text.Cost(dollars)
	}
	for _, p := range e.Parts {
		t.Row(
			p.Role,
			report.ClipLine(p.Name, 48),
			strconv.Itoa(p.Calls),
			count(p.InputTokens),
			count(p.OutputTokens),
			cost(p.Cost),
		)
	}
	if len(e.Parts) > 1 {
		t.Row("total", "", strconv.Itoa(e.Calls), "", "", cost(e.Cost))
	}
	out := t.String()
	for _, note := range e.Notes {
		out += report.Faint(report.OneLine(note)) + "\n"
	}
	return out
}
