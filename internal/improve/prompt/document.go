package prompt

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/text"
)

var calibrateCommand = hint.Gavel("calibrate")

// How much of a list the document shows. The JSON has it all.
const (
	movesShown = 5
	linesShown = 20
)

// Document shows the result.
func (r *Result) Document() *document.Document {
	d := &document.Document{Banner: document.Banner{Title: "Prompt left as it is", Headline: r.Reason}}
	if r.Adopted {
		d.Status, d.Title = string(eval.Pass), "Prompt improved"
	}
	if r.Winner != "" {
		d.Add(document.Sayf("The winner of the race has %s.", r.Winner), r.comparison())
	}
	for _, part := range []string{systemPart, templatePart, examplesPart} {
		d.Add(diffSection(part, r.Diff[part]))
	}
	d.Add(movesSection("Broken", eval.Fail, r.Broken), movesSection("Fixed", eval.Pass, r.Fixed))
	d.Add(document.Section{Title: "Race", Folded: true, Blocks: document.Blocks(r.race())})
	if r.Adopted {
		d.Add(r.nextSteps())
	}
	spent := fmt.Sprintf("%d of at most %s", r.Calls, text.Count(r.MaxCalls, "call"))
	if r.Resumed > 0 {
		spent += fmt.Sprintf(", %d of them from before it stopped", r.Resumed)
	}
	d.Add(document.Asidef("%s · cost %s", spent, text.Cost(r.Cost)))
	d.Remark(r.Warnings...)
	return d
}

func (r *Result) comparison() text.Table {
	t := text.Table{Align: "lrrrrr", Head: []string{
		"on " + text.Count(r.After.N, "unseen case"), "pass rate", "95% interval", "input tokens", "cost of 1,000", "latency",
	}}
	for i, f := range []Figures{r.Before, r.After} {
		latency := text.None
		if f.LatencyMS != nil {
			latency = text.Seconds(*f.LatencyMS / 1000)
		}
		t.Add([]string{"before", "after"}[i], text.Rate(f.PassRate), text.Interval(f.Interval),
			text.Decimal(f.InputTokens, 0), text.CostOfThousand(f.Cost), latency)
	}
	if r.Before.Unresolved+r.After.Unresolved > 0 {
		t.Note = fmt.Sprintf("Trials that met an error or got no verdict: %d before, and %d after. None counts as a gain.",
			r.Before.Unresolved, r.After.Unresolved)
	}
	return t
}

func diffSection(part string, lines []string) document.Section {
	s := document.Section{Title: "Changes to", Subject: part}
	shown := len(lines)
	if part == examplesPart {
		shown = min(shown, movesShown)
	} else if i := slices.Index(lines, "+ <examples>"); i >= 0 {
		shown = min(shown, i+linesShown)
	}
	s.Add(document.Patch(lines[:shown]))
	if shown < len(lines) {
		s.Add(document.Asidef("And %s.", text.Count(len(lines)-shown, "more line")))
	}
	return s
}

func movesSection(title string, status eval.Outcome, moves []Move) document.Section {
	s := document.Section{Title: title, Detail: text.Count(len(moves), "case")}
	var list document.List
	for _, m := range moves[:min(len(moves), movesShown)] {
		list = append(list, document.Item{
			Status: string(status), Name: m.ID, Text: text.Quote(m.Before) + " became " + text.Quote(m.After),
		})
	}
	s.Add(list)
	if len(moves) > movesShown {
		s.Add(document.Asidef("And %d more.", len(moves)-movesShown))
	}
	return s
}

func (r *Result) race() text.Table {
	t := text.Table{Align: "lrrr", Head: []string{"candidate", "round", "cases", "pass rate"}}
	t.Note = "A candidate with few cases was dropped early. The winner was chosen by these rates, so they flatter it."
	for _, c := range r.Tried {
		row := text.Row{Cells: []string{c.Candidate, strconv.Itoa(c.Round), strconv.Itoa(c.N), text.Percent(c.PassRate)}}
		if c.Won {
			row.Status = string(eval.Pass)
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func (r *Result) nextSteps() document.Section {
	variant := []string{"variants:", "  original: {}", "  improved:"}
	for _, key := range slices.Sorted(maps.Keys(r.Variant)) {
		variant = append(variant, fmt.Sprintf("    %s: %q", key, r.Variant[key]))
	}
	s := document.Section{Title: "Try it"}
	if len(r.Files) > 0 {
		s.Add(document.Sayf("Wrote %s.", strings.Join(r.Files, " and ")))
	}
	if len(r.Examples) > 0 {
		s.Add(document.Sayf("%s became examples. Runs of the new prompt leave them out, since it holds their answers.",
			text.Count(len(r.Examples), "case")))
	}
	s.Add(document.Quote{Title: "Add these variants to the suite", Text: strings.Join(variant, "\n")})
	s.Add(document.Stepf("To run both on the whole suite:").Then(hint.Gavel("run").With("variants", "original,improved")))
	return s
}
