package report

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// How much the short text shows.
const (
	shortFailed      = 8
	shortUnresolved  = 3
	shortUnstable    = 5
	shortSlices      = 3
	shortExplanation = 240
)

func (r *Report) writeText(ctx context.Context, out io.Writer) error {
	w, banner := NewBuffer(out), r.Banner()
	fmt.Fprintf(w, "%s  %s · %s\n", Headline(banner.Decision), OneLine(banner.Title), banner.Headline)
	for _, note := range banner.Notes {
		fmt.Fprintln(w, OneLine(note))
	}
	r.writeTables(w)
	for _, list := range r.findingLists() {
		if err := r.writeFindings(ctx, w, list); err != nil {
			return err
		}
	}
	fmt.Fprintf(w, "\n%s\n", Faint(OneLine(strings.Join(r.Facts(), " · "))))
	if r.Full {
		r.writeRecord(w)
	}
	for _, warning := range banner.Warnings {
		fmt.Fprint(w, WarningLine(warning))
	}
	for _, step := range banner.Steps {
		fmt.Fprintln(w, Yellow("→"), OneLine(step.String()))
	}
	return w.Flush()
}

func (r *Report) writeTables(w io.Writer) {
	rates := r.Rates()
	if r.Full {
		rates = append(rates, r.Slices()...)
	} else {
		rates = append(rates, filled(r.weakest())...)
	}
	aligned := TermTable{Align: "lrrrrr"}
	note := ""
	for _, table := range rates {
		aligned.Add(table)
		note = cmp.Or(note, table.Note)
	}
	fmt.Fprintf(w, "\n%s", aligned.String())
	writeNote(w, note)
	for _, table := range filled(slices.Concat([]text.Table{r.Rules()}, r.Measures(r.Full), r.Judges(), []text.Table{statsTable(r.Stats(r.Full))})...) {
		one := TermTable{Align: table.Align}
		one.Add(table)
		fmt.Fprintf(w, "\n%s", one.String())
		writeNote(w, table.Note)
	}
}

func writeNote(w io.Writer, note string) {
	if note != "" {
		fmt.Fprintln(w, " ", Faint(OneLine(note)))
	}
}

// A findingList is one kind of case to look at. A short report shows the first few.
type findingList struct {
	title string
	cases []*summary.Case
	of    func(*eval.Trial) []Finding
	few   int
}

func (r *Report) findingLists() []findingList {
	failed, unresolved := r.Troubled()
	return slices.DeleteFunc([]findingList{
		{"Failed", failed, r.FindingsOf, shortFailed},
		{"Unresolved", unresolved, r.FindingsOf, shortUnresolved},
		{"Flagged", r.Flagged(), r.FlagsOf, shortUnresolved},
	}, func(l findingList) bool { return len(l.cases) == 0 })
}

func (r *Report) writeFindings(ctx context.Context, w io.Writer, list findingList) error {
	shown := list.cases
	if !r.Full {
		shown = first(shown, list.few)
	}
	findings, err := r.gather(ctx, shown, list.of)
	if err != nil {
		return err
	}
	if !r.Full {
		findings = distinct(findings)
	}
	var table TermTable
	for _, f := range findings {
		explanation := OneLine(f.Explanation)
		if !r.Full {
			explanation = ClipLine(explanation, shortExplanation)
		}
		table.Row(Mark(f.Outcome)+" "+OneLine(r.trialName(f)), OneLine(f.grader()), explanation)
	}
	fmt.Fprintf(w, "\n%s\n", Faint(strings.ToUpper(list.title)))
	table.Print(w)
	if more := len(list.cases) - len(shown); more > 0 {
		fmt.Fprintf(w, "  … %d more: %s\n", more, OneLine(r.Command("show "+r.Ref)))
	}
	return nil
}
