package calibrate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/stats"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// shortList is how many examples of a list the short text shows.
const shortList = 5

var apartNames = map[string]string{"model": "model labels", "review": "reviews", Given: "given verdicts"}

// Names returns the criteria in the order in which they are shown.
func (r *Result) Names() []string { return slices.Sorted(maps.Keys(r.Criteria)) }

// Headline counts the criteria by status, such as "1 rejected, 2 trusted".
func (r *Result) Headline() string { return headline(r.Criteria) }

func headline(criteria map[string]*Criterion) string {
	counts, locales := map[eval.Status]int{}, []string{}
	for _, c := range criteria {
		counts[c.Status]++
		if c.Drift != nil && c.Drift.Dropped {
			counts["drifted"]++
		}
		if c.Status != eval.Rejected {
			locales = append(locales, c.RejectedLocales...)
		}
	}
	var parts []string
	for _, status := range []eval.Status{eval.Rejected, "drifted", eval.Insufficient, eval.Limited, eval.Trusted} {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	slices.Sort(locales)
	if len(locales) > 0 {
		parts = append(parts, "but rejected in "+text.Names(slices.Compact(locales), 3))
	}
	return strings.Join(parts, ", ")
}

// Notes says what the figures certify, and what they do not.
func (r *Result) Notes() (notes []string) {
	var given, apart, short, alignable bool
	for _, c := range r.Criteria {
		given, apart, short = given || c.Given, apart || len(c.Apart) > 0, short || c.Needed > 0
		alignable = alignable || c.alignable()
	}
	for _, note := range []struct {
		holds bool
		text  string
	}{
		{apart, "Model labels, reviews and given verdicts are shown apart, and set no status."},
		{short, fmt.Sprintf("A status takes %d labels by people. Aim for 100 to 200 for each criterion, spread over buckets and locales.", minLabels)},
		{alignable, "These labels are enough for the judge to learn from its mistakes: try `gavel align`."},
		{given, "Verdicts given as judge_verdict certify nothing, so their status is not recorded."},
		{r.Replay != "", fmt.Sprintf("Replay of %s: no model was called, and nothing is recorded.", r.Replay)},
		{len(r.Recorded) > 0, fmt.Sprintf("Recorded in %s. Commit it, so that every run knows.", project.CalibrationFile)},
	} {
		if note.holds {
			notes = append(notes, note.text)
		}
	}
	return notes
}

// Text returns the result for a terminal. With full, no list is cut short.
func (r *Result) Text(full bool) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s  %s · calibration · %s\n\n", report.Headline(r.Decision), report.OneLine(r.Suite), r.Headline())
	table := newTable()
	for _, name := range r.Names() {
		r.Criteria[name].addRows(table, name)
	}
	b.WriteString(table.String())
	for _, name := range r.Names() {
		if details := r.Criteria[name].details(full); details != "" {
			fmt.Fprintf(&b, "\n%s\n%s", report.Bold(report.OneLine(name)), details)
		}
	}
	b.WriteString("\n")
	if facts := usageFacts(r.Usage, r.Judges); facts != "" && r.Replay == "" {
		fmt.Fprintln(&b, report.Faint(report.OneLine(facts)))
	}
	WriteRemarks(&b, r.Warnings, r.Notes())
	return b.String()
}

func WriteRemarks(b *strings.Builder, warnings, notes []string) {
	for _, warning := range warnings {
		fmt.Fprint(b, report.WarningLine(warning))
	}
	for _, note := range notes {
		fmt.Fprintln(b, report.OneLine(note))
	}
}

func usageFacts(u summary.JudgeUsage, judges []eval.PartInfo) string {
	if u.Calls+u.CachedVerdicts == 0 {
		return ""
	}
	var names []string
	for _, j := range judges {
		names = append(names, j.Name)
	}
	facts := "judge " + text.Names(names, 5)
	if u.Calls > 0 {
		facts += fmt.Sprintf(" · %s · cost %s", text.Count(u.Calls, "call"), text.Cost(u.Cost))
	}
	if u.CachedVerdicts > 0 {
		facts += fmt.Sprintf(" · %s from cache", text.Count(u.CachedVerdicts, "verdict"))
	}
	return facts
}

func newTable() *report.TermTable {
	table := &report.TermTable{Align: "llrrrrrr"}
	table.Head("CRITERION", "STATUS", "LABELS", "FALSE PASSES", "FALSE FAILS", "AGREEMENT", "KAPPA", "PEARSON")
	return table
}

// OutcomeOf returns a status as the outcome whose symbol and colour stand for it.
func OutcomeOf(status eval.Status) eval.Outcome {
	return cmp.Or(map[eval.Status]eval.Outcome{eval.Trusted: eval.Pass, eval.Rejected: eval.Fail}[status], eval.Unknown)
}

func mark(status eval.Status) string {
	if status == eval.Limited {
		return report.Yellow("~")
	}
	return report.Mark(OutcomeOf(status))
}

func (c *Criterion) addRows(table *report.TermTable, name string) {
	for i, row := range c.Table(name).Rows {
		switch cells := row.Cells; {
		case i == 0:
			cells[0] = mark(c.Status) + " " + report.ClipLine(name, 40)
		case row.Status == "":
			cells[0], cells[1] = "    "+report.ClipLine(cells[0], 20), report.Faint(cells[1])
		default:
			cells[0] = "  " + mark(eval.Status(cells[1])) + " " + report.ClipLine(cells[0], 20)
		}
		table.Row(row.Cells...)
	}
}

// Table has a row for the criterion, under a name, then one for each locale and for what is apart.
func (c *Criterion) Table(name string) text.Table {
	t := text.Table{
		Align: "llrrrrrr",
		Head:  []string{"labels of", "status", "labels", "false passes", "false fails", "agreement", "kappa", "Pearson", ""},
	}
	add := func(name string, a *Assessment) {
		t.Rows = append(t.Rows, text.Row{Status: string(OutcomeOf(a.Status)), Cells: a.cells(name, string(a.Status))})
	}
	add(name, &c.Assessment)
	for _, locale := range slices.Sorted(maps.Keys(c.Locales)) {
		if own := c.Locales[locale]; own.Status == eval.Insufficient {
			t.Add(own.cells(locale, "as above")...)
		} else {
			add(locale, own)
		}
	}
	for _, origin := range slices.Sorted(maps.Keys(c.Apart)) {
		t.Add(c.Apart[origin].cells(apartNames[origin], "apart")...)
	}
	return t
}

func (f *Figures) cells(name, status string) []string {
	passes, fails := text.None, text.None
	if c := f.Confusion; c != nil {
		passes = fmt.Sprintf("%d/%d %6s", c.FalsePass, c.FalsePass+c.TrueFail, ErrorRate(f.FalsePassRate))
		fails = fmt.Sprintf("%d/%d %6s", c.FalseFail, c.FalseFail+c.TruePass, ErrorRate(f.FalseFailRate))
	}
	var remarks []string
	if f.Unknown > 0 {
		remarks = append(remarks, fmt.Sprintf("%d unknown", f.Unknown))
	}
	if f.Errors > 0 {
		remarks = append(remarks, text.Count(f.Errors, "error"))
	}
	return []string{
		name,
		status,
		strconv.Itoa(f.Labels),
		passes,
		fails,
		text.Rate(f.Agreement),
		coefficient(f.Kappa),
		coefficient(f.Pearson),
		strings.Join(remarks, ", "),
	}
}

// ErrorRate rounds, where a pass rate is cut: cutting would flatter the judge.
func ErrorRate(rate *float64) string {
	if rate == nil {
		return text.None
	}
	return fmt.Sprintf("%.1f%%", *rate*100)
}

// Text returns the ranking for a terminal.
func (r *Ranking) Text() string {
	var b strings.Builder
	fmt.Fprintf(
		&b,
		"%s  %s · %s on %s\n\n",
		report.Headline(r.Decision),
		report.OneLine(r.Suite),
		text.Count(len(r.Candidates), "judge"),
		text.Count(r.Candidates[0].Labels, "label"),
	)
	table := report.TermTable{Align: "llrrrrr"}
	table.Head("JUDGE", "CRITERIA", "AGREED", "AGREEMENT", "95% INTERVAL", "TOKENS", "COST", "VS FIRST")
	for i, c := range r.Candidates {
		gap := ""
		if c.P != nil && *c.P > stats.Alpha {
			gap = text.NoChange
		} else if c.P != nil {
			gap = fmt.Sprintf("%s (%s)", text.Points(c.Agreement-r.Candidates[0].Agreement), text.P(*c.P))
		}
		table.Row(
			fmt.Sprintf("%d. %s", i+1, report.OneLine(c.Name)),
			headline(c.Criteria),
			fmt.Sprintf("%d/%d", c.Agreed, c.Labels),
			text.Percent(c.Agreement),
			text.Interval(&c.Interval),
			strconv.Itoa(c.Usage.InputTokens+c.Usage.OutputTokens),
			text.Cost(c.Usage.Cost),
			gap,
		)
	}
	b.WriteString(table.String())
	for _, c := range r.Candidates {
		table := newTable()
		for _, name := range slices.Sorted(maps.Keys(c.Criteria)) {
			c.Criteria[name].addRows(table, name)
		}
		fmt.Fprintf(&b, "\n%s\n%s", report.Bold(report.OneLine(c.Name)), table.String())
	}
	b.WriteString("\n")
	WriteRemarks(
		&b,
		r.Warnings,
		[]string{
			"~ is a difference that may be chance. Nothing is recorded: put your choice in the suite, and calibrate it.",
		},
	)
	return b.String()
}

func coefficient(c *float64) string { return text.Decimal(c, 2) }
