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
	causes, others := r.textTables()
	writeTables(w, causes)
	for _, list := range r.findingLists() {
		if err := r.writeFindings(ctx, w, list); err != nil {
			return err
		}
	}
	writeInBrief(w, others)
	writeTables(w, r.figureTables())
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

// textTables returns the tables of rates and rules that explain the decision, and those that take one line each.
func (r *Report) textTables() (causes, others []text.Table) {
	if r.Full {
		return slices.Concat(r.Rates(), r.Slices(), filled(r.Rules())), nil
	}
	isTrouble := func(row text.Row) bool { return row.Status != "" && row.Status != string(eval.Passed) }
	for i, table := range slices.Concat(r.Rates(), filled(r.weakest())) {
		if i == 0 || slices.ContainsFunc(table.Rows, isTrouble) {
			causes = append(causes, table)
		} else {
			others = append(others, table)
		}
	}
	// A quick run says of each rule why its draw was enough.
	isRoutine := func(row text.Row) bool { return !isTrouble(row) && !r.PartlyDrawn() }
	broken, kept := r.Rules(), text.Table{Head: []string{"rules that pass"}}
	for _, row := range broken.Rows {
		if isRoutine(row) {
			kept.Add(row.Cells[0])
		}
	}
	broken.Rows = slices.DeleteFunc(broken.Rows, isRoutine)
	return append(causes, filled(broken)...), append(others, filled(kept)...)
}

func (r *Report) figureTables() []text.Table {
	return slices.Concat(r.Measures(r.Full), r.Judges(), filled(statsTable(r.Stats(r.Full))))
}

// writeTables aligns neighbouring tables that have the same columns.
func writeTables(w io.Writer, tables []text.Table) {
	for len(tables) > 0 {
		aligned, note := TermTable{Align: tables[0].Align}, ""
		for head := tables[0].Head; len(tables) > 0 && startsAlike(tables[0].Head, head); tables = tables[1:] {
			aligned.Add(tables[0])
			note = cmp.Or(note, tables[0].Note)
		}
		fmt.Fprintf(w, "\n%s", aligned.String())
		writeNote(w, note)
	}
}

// writeInBrief gives each table a line, with the name and the count of each row.
func writeInBrief(w io.Writer, tables []text.Table) {
	if len(tables) == 0 {
		return
	}
	var lines TermTable
	for _, table := range tables {
		var rows []string
		for _, row := range table.Rows {
			rows = append(rows, strings.Join(first(row.Cells, 2), " "))
		}
		lines.Row(Faint(strings.ToUpper(table.Head[0])), ClipLine(strings.Join(rows, " · "), shortExplanation))
	}
	fmt.Fprintf(w, "\n%s", lines.String())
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
