package setup

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/text"
)

// Document shows the result.
func (r *LintResult) Document() *document.Document {
	cases := text.Count(r.Cases, "case")
	if r.Holdout > 0 {
		cases += fmt.Sprintf(" and %d held out", r.Holdout)
	}
	if r.OnlyTraffic {
		cases = "no cases, so it only watches traffic"
	}
	d := &document.Document{Banner: document.Banner{
		Status: string(
			eval.Pass,
		),
		Title:    r.Suite + " is valid",
		Headline: cases + " · " + text.Count(len(r.Findings), "warning"),
	}}
	for _, f := range r.Findings {
		d.Add(document.List{{
			Status: string(document.Warning), Name: problem.Place{File: f.File, Line: f.Line}.String(), Labels: []string{f.Code},
			Blocks: document.Blocks(document.Sayf("%s", f.Message), document.Sayf("%s", f.Fix)),
		}})
	}
	for _, note := range r.Notes {
		d.Add(document.Sayf("%s", note))
	}
	if !r.OnlyTraffic {
		d.Add(r.Estimate.block())
	}
	return d
}

func (e *Estimate) block() document.Block {
	if e.Calls == 0 {
		return document.Sayf("A run makes no call to an app or a judge.")
	}
	t := text.Table{
		Align: "llrrrr",
		Head:  []string{"a run", "", "calls", "tokens in", "tokens out", "cost"},
		Note:  strings.Join(e.Notes, "\n"),
	}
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
		t.Add(
			p.Role,
			report.ClipLine(p.Name, 48),
			strconv.Itoa(p.Calls),
			count(p.InputTokens),
			count(p.OutputTokens),
			cost(p.Cost),
		)
	}
	if len(e.Parts) > 1 {
		t.Add("total", "", strconv.Itoa(e.Calls), "", "", cost(e.Cost))
	}
	return t
}
