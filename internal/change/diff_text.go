package change

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/text"
)

// WriteText writes the diff for a terminal, with the texts of up to limit broken cases and as many fixed ones.
func (d *Diff) WriteText(ctx context.Context, out io.Writer, limit int) error {
	w := bufio.NewWriter(out)
	fmt.Fprintf(
		w,
		"%s  %s · run %s → %s · %d broken, %d fixed in %s\n",
		report.Headline(d.Decision),
		report.OneLine(d.New.Suite),
		report.OneLine(d.refs.Old),
		report.OneLine(d.refs.New),
		len(d.Broken),
		len(d.Fixed),
		text.Count(d.Total.Pairs, "pair"),
	)
	for _, rule := range d.Rules {
		if rule.Status == eval.Failed || rule.Status == eval.Undecided {
			fmt.Fprintf(w, "%s %s: %s\n", report.Mark(rule.Status), report.OneLine(rule.Name), rule.Detail)
		}
	}
	for _, note := range d.Notes() {
		fmt.Fprintln(w, report.OneLine(note))
	}
	d.writeRows(w)
	for _, list := range []struct {
		title string
		ids   []string
	}{{"BROKEN", d.Broken}, {"FIXED", d.Fixed}} {
		cases, err := d.Cases(ctx, list.ids, limit)
		if err != nil {
			return err
		}
		if len(list.ids) > 0 {
			fmt.Fprintf(w, "\n%s\n", report.Faint(list.title))
		}
		for _, c := range cases {
			c.writeShort(w)
		}
		if rest := list.ids[len(cases):]; len(rest) > 0 {
			fmt.Fprintf(w, "… %d more: %s\n", len(rest), report.OneLine(text.Names(rest, 8)))
		}
	}
	d.writeRecords(w)
	if len(d.Broken)+len(d.Fixed) > 0 {
		fmt.Fprintf(
			w,
			"\n%s Read a case in full: %s\n",
			report.Yellow("→"),
			report.OneLine(d.command("diff "+d.refs.Old+" "+d.refs.New+" CASE")),
		)
	}
	return w.Flush()
}

// Notes returns what a reader of the decision should know besides its rules.
func (d *Diff) Notes() (notes []string) {
	if d.Reason != "" {
		notes = append(notes, "Undecided, because "+d.Reason+".")
	}
	if d.Decision == eval.Passed && d.Total.Significant && *d.Total.ChangeMax < 0 {
		notes = append(notes, "No blocking bucket or locale dropped significantly by itself, but all cases together did.")
	}
	if end := d.New.End; d.Decision == eval.Passed && end != nil && end.Decision != eval.Passed {
		notes = append(
			notes,
			"This says only that no drop is significant. The new run did not pass its own gate: "+d.command("gate "+d.refs.New),
		)
	}
	for _, list := range []struct {
		title string
		ids   []string
	}{
		{"Removed", d.Removed}, {"Added", d.Added}, {"Edited, so not compared", d.Edited},
		{"Outside one run's filters", d.Unselected}, {"Unresolved in the new run", d.Unresolved},
	} {
		if len(list.ids) > 0 {
			notes = append(
				notes,
				fmt.Sprintf("%s: %s (%s).", list.title, text.Count(len(list.ids), "case"), text.Names(list.ids, 10)),
			)
		}
	}
	if n := d.Total.LeftOut; n > 0 {
		notes = append(notes, fmt.Sprintf("Unresolved in the old run, so left out: %s.", text.Count(n, "case")))
	}
	return notes
}

func (d *Diff) writeRows(w io.Writer) {
	var table report.TermTable
	for _, rates := range d.Rates() {
		table.Head(strings.Split(strings.ToUpper(strings.Join(rates.Head, "\t")), "\t")...)
		for _, row := range rates.Rows {
			row.Cells[0] = report.Mark(eval.Decision(row.Status)) + " " + report.ClipLine(row.Cells[0], 40)
			if test := &row.Cells[testColumn]; strings.HasPrefix(*test, "better") {
				*test = report.Green(*test)
			} else if strings.HasPrefix(*test, "worse") {
				*test = report.Red(*test)
			}
			table.Row(row.Cells...)
		}
		table.Align = rates.Align
	}
	fmt.Fprintf(w, "\n%s%s\n%s\n", table.String(), report.Faint(Footnotes[0]), report.Faint(Footnotes[1]))
}

func (d *Diff) writeRecords(w io.Writer) {
	for _, records := range d.Records() {
		table := report.TermTable{Align: records.Align}
		for _, row := range records.Rows {
			for i, cell := range row.Cells {
				row.Cells[i] = report.ClipLine(cell, 60)
			}
		}
		table.Add(records)
		fmt.Fprintf(w, "\n%s", table.String())
	}
}

func passes(trials []DiffTrial) (n int) {
	for _, t := range trials {
		if t.Outcome == eval.Pass {
			n++
		}
	}
	return n
}

func (c *DiffCase) title() string {
	title := report.Bold(report.OneLine(c.ID)) + "  " + report.Faint(report.OneLine(c.Bucket+" "+c.Locale))
	if len(c.Old) > 1 || len(c.New) > 1 {
		title += fmt.Sprintf("  %d/%d → %d/%d", passes(c.Old), len(c.Old), passes(c.New), len(c.New))
	}
	if c.Concealed {
		title += report.Faint("  holdout: --reveal shows its texts")
	}
	return title
}

// Telling returns the trials that show best how a case moved: one that passed, and one that failed.
// Both runs must have a trial of it.
func (c *DiffCase) Telling() (was, now DiffTrial) {
	pick := func(trials []DiffTrial, outcome eval.Outcome) DiffTrial {
		return trials[max(0, slices.IndexFunc(trials, func(t DiffTrial) bool { return t.Outcome == outcome }))]
	}
	if passes(c.New) < passes(c.Old) {
		return pick(c.Old, eval.Pass), pick(c.New, eval.Fail)
	}
	return pick(c.Old, eval.Fail), pick(c.New, eval.Pass)
}

// writeShort writes a case that moved, with only the grades that made the difference.
func (c *DiffCase) writeShort(w io.Writer) {
	const width = 160
	fmt.Fprintln(w, strings.TrimSpace(c.title()+"  "+report.ClipLine(c.Question, width/2)))
	if c.Concealed || len(c.Old) == 0 || len(c.New) == 0 {
		return
	}
	was, now := c.Telling()
	failed := func(name string) bool {
		return slices.ContainsFunc(
			slices.Concat(was.Grades, now.Grades),
			func(g DiffGrade) bool { return g.Name == name && g.Outcome == eval.Fail },
		)
	}
	said := nearDifference(was.Error+was.Answer, now.Error+now.Answer, width/2)
	for i, t := range []DiffTrial{was, now} {
		side := report.Faint([]string{"old", "new"}[i])
		fmt.Fprintf(w, "  %s %s %s\n", side, report.Mark(t.Outcome), report.ClipLine(said[i], width))
		for _, g := range t.Grades {
			if failed(g.Name) && g.Explanation != "" {
				fmt.Fprintf(w, "        %s\n", report.Faint(report.ClipLine(g.Name+": "+g.Explanation, width)))
			}
		}
	}
}

// WriteText writes the case in full, for a terminal.
func (c *DiffCase) WriteText(out io.Writer) error {
	w := bufio.NewWriter(out)
	fmt.Fprintln(w, c.title())
	if c.Question != "" {
		fmt.Fprintln(w, report.Indent(c.Question, "  "))
	}
	for i, trials := range [][]DiffTrial{c.Old, c.New} {
		side := []string{"Old", "New"}[i]
		if len(trials) == 0 {
			fmt.Fprintf(w, "\n%s\n", report.Bold(side+": no trial"))
		}
		for _, t := range trials {
			fmt.Fprintf(w, "\n%s %s\n", report.Mark(t.Outcome), report.Bold(fmt.Sprintf("%s, trial %d", side, t.Number)))
			for _, call := range t.ToolCalls {
				fmt.Fprintf(w, "  %s %s\n", report.Faint("tool call"), report.OneLine(call.Name+" "+call.Arguments))
			}
			if text := t.Error + t.Answer; text != "" {
				fmt.Fprintln(w, report.Indent(text, "  "))
			}
			for _, g := range t.Grades {
				name := g.Name
				if g.Level != nil {
					name += fmt.Sprintf(", level %d", *g.Level)
				}
				fmt.Fprintf(
					w,
					"  %s %s\n",
					report.Mark(g.Outcome),
					strings.TrimSpace(report.Faint(report.OneLine(name))+"  "+report.OneLine(g.Explanation)),
				)
			}
		}
	}
	return w.Flush()
}

// nearDifference starts two texts at most so many characters before they differ, so that a cut leaves that in view.
func nearDifference(was, now string, lead int) [2]string {
	a, b := []rune(was), []rune(now)
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	if same <= lead || was == now {
		return [2]string{was, now}
	}
	return [2]string{"…" + string(a[same-lead:]), "…" + string(b[same-lead:])}
}
