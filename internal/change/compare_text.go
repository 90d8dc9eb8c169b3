package change

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// reasons says why cases were left out.
var reasons = map[eval.Unpaired]string{
	eval.OnlyInNew:   "not in the old run",
	eval.OnlyInOld:   "not in the new run",
	eval.OtherLocale: "in another locale in the old run",
	eval.OtherInput:  "with another input or context in the old run",
	eval.NoTexts:     "without texts in a run file",
	eval.NoCriterion: "without what the compare criteria need",
}

// WriteText writes the report for a terminal. It lists the first few pairs of each kind, or all.
// command returns the command line of this comparison with further arguments.
func (r *Comparison) WriteText(w io.Writer, all bool, command func(args string) string) error {
	var b strings.Builder
	fmt.Fprintf(
		&b,
		"%s  %s · run %d → run %d · %s\n",
		report.Headline(r.Decision),
		report.OneLine(r.Suite),
		r.Old.Run,
		r.New.Run,
		r.Reason,
	)
	if r.Pairs > 0 {
		b.WriteString("\n" + r.headline() + "\n" + r.tables())
	}
	r.writeFindings(&b, all, command)
	b.WriteString("\n" + report.Faint(r.footer()) + "\n")
	for _, note := range r.Notes(command) {
		b.WriteString(report.OneLine(note) + "\n")
	}
	for _, warning := range r.Warnings {
		b.WriteString(report.WarningLine(warning))
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func (r *Comparison) headline() string {
	t := report.TermTable{Align: "lr"}
	t.Row("New against old", "", r.Score())
	for i, s := range r.Stats() {
		if i == 0 && r.WinRate != nil {
			s.Value = report.Bold(s.Value)
		}
		t.Row(s.Name, s.Value, s.Detail)
	}
	return t.String()
}

// Score counts the pairs by their result.
func (r *Comparison) Score() string {
	if r.Identical > 0 {
		return fmt.Sprintf("%s; %d of the ties are identical answers", r.String(), r.Identical)
	}
	return r.String()
}

// Stats returns the main figures, where they are known.
func (r *Comparison) Stats() (list []report.Stat) {
	add := func(name string, rate float64, format string, args ...any) {
		list = append(list, report.Stat{Name: name, Value: text.Percent(rate), Detail: fmt.Sprintf(format, args...)})
	}
	if r.WinRate != nil {
		add("Win rate", *r.WinRate, "95%% interval %s; sign test %s", text.Interval(r.Interval), leaning(&r.PairTally))
	}
	if r.PositionConsistency != nil {
		add("Position consistency", *r.PositionConsistency, "%d of %d verdicts survived the swap", r.Consistent, r.Swapped)
	}
	if l := r.Longer; l.Rate != nil {
		add("Longer answer won", *l.Rate, "%d of %d", l.Won, l.Of)
	}
	return list
}

// leaning gives the one-sided p-value that the decision rests on.
func leaning(t *summary.PairTally) string {
	if *t.PBetter < *t.PWorse {
		return text.P(*t.PBetter) + " for better"
	}
	return text.P(*t.PWorse) + " for worse"
}

func (r *Comparison) tables() string {
	var t report.TermTable
	for _, table := range r.Tables() {
		t.Align = table.Align
		t.Add(table)
	}
	return t.String()
}

// Tables returns the results by bucket, locale, criterion and split.
func (r *Comparison) Tables() (tables []text.Table) {
	section := func(title string, group map[string]*summary.PairTally, least int) {
		t := text.Table{
			Title: "By " + title,
			Align: "lrrrrrrr",
			Head:  []string{title, "wins", "losses", "ties", "inconsistent", "unresolved", "win rate", "95% interval"},
		}
		for _, name := range slices.Sorted(maps.Keys(group)) {
			n := group[name]
			row := text.Row{
				Cells: []string{
					name,
					strconv.Itoa(n.Wins),
					strconv.Itoa(n.Losses),
					strconv.Itoa(n.Ties),
					"",
					"",
					text.Rate(n.WinRate),
					text.Interval(n.Interval),
				},
			}
			if r.Inconsistent > 0 {
				row.Cells[4] = strconv.Itoa(n.Inconsistent)
			}
			if r.Unresolved() > 0 {
				row.Cells[5] = strconv.Itoa(n.Unresolved())
			}
			if n.WinRate != nil && n.Interval != nil {
				row.Bar = &text.Bar{Low: *n.WinRate, High: *n.WinRate, Interval: *n.Interval, Needs: new(0.5)}
			}
			t.Rows = append(t.Rows, row)
		}
		if len(group) >= least {
			tables = append(tables, t)
		}
	}
	section("bucket", r.Buckets, 1)
	section("locale", r.Locales, 1)
	section("criterion", r.Criteria, 2)
	section("split", r.Splits, 2)
	return tables
}

func mark(result eval.PairResult) string {
	switch result {
	case eval.Win:
		return report.Mark(eval.Pass)
	case eval.Loss:
		return report.Mark(eval.Fail)
	case eval.PairError:
		return report.Mark(eval.Error)
	case eval.Tie:
		return report.Faint("=")
	}
	return report.Mark(eval.Unknown)
}

func (r *Comparison) writeFindings(b *strings.Builder, all bool, command func(string) string) {
	const few = 5
	var t report.TermTable
	hidden := 0
	for _, result := range []eval.PairResult{eval.Loss, eval.PairError, eval.Inconsistent, eval.PairUnknown, eval.Win, eval.Tie} {
		shown := 0
		for _, f := range r.Findings {
			switch {
			case f.Result != result:
			case !all && (shown == few || result == eval.Tie):
				hidden++
			default:
				name := report.ClipLine(f.ID, 40)
				shown++
				if r.Pairs > r.Cases {
					name += fmt.Sprintf(" #%d", f.Trial)
				}
				t.Row(mark(result)+" "+name, string(result), report.ClipLine(f.Explanation, 140))
			}
		}
	}
	if rows := t.String(); rows != "" {
		b.WriteString("\n" + report.Faint("In the judge's words, A is the old answer and B the new one.") + "\n" + rows)
		if hidden > 0 {
			fmt.Fprintf(b, "  … %d more: %s\n", hidden, report.OneLine(command("--all")))
		}
		fmt.Fprintf(b, "  Both answers to a case: %s\n", report.OneLine(command("CASE")))
	}
}

func (r *Comparison) footer() string {
	parts := []string{text.Count(r.Pairs, "pair"), text.Seconds(r.Seconds)}
	if r.Replay == "" {
		parts = append(parts, text.Count(r.Usage.Calls, "judge call"))
	}
	if r.Usage.Cost != nil {
		parts = append(parts, text.Cost(r.Usage.Cost))
	}
	if r.Usage.CachedVerdicts > 0 {
		parts = append(parts, text.Count(r.Usage.CachedVerdicts, "verdict")+" from cache")
	}
	if r.Reviewed > 0 {
		parts = append(parts, fmt.Sprintf("%d decided by people", r.Reviewed))
	}
	return strings.Join(parts, " · ")
}

// Notes returns what a reader should know besides the figures. command is as for [Comparison.WriteText].
func (r *Comparison) Notes(command func(string) string) (notes []string) {
	if r.Replay != "" {
		notes = append(notes, fmt.Sprintf("Replay of %s: no model was called.", r.Replay))
	}
	for _, reason := range slices.Sorted(maps.Keys(r.LeftOut)) {
		ids := r.LeftOut[reason]
		notes = append(
			notes,
			fmt.Sprintf("Left out: %s %s (%s).", text.Count(len(ids), "case"), reasons[reason], text.Names(ids, 3)),
		)
	}
	if r.Stopped != "" {
		notes = append(
			notes,
			fmt.Sprintf(
				"The comparison stopped: %s. The verdicts so far are cached; continue with: %s",
				strings.TrimSuffix(r.Stopped, "."),
				command(""),
			),
		)
	} else if r.Errors > 0 {
		notes = append(
			notes,
			fmt.Sprintf(
				"%s had an error, which is neither a win nor a loss. Comparing again retries the judge's; the app's need a new or resumed run.",
				text.Count(r.Errors, "pair"),
			),
		)
	}
	waiting := 0
	for _, f := range r.Findings {
		waiting += min(1, len(f.Review))
	}
	if waiting > 0 {
		notes = append(
			notes,
			fmt.Sprintf(
				"Marked for review: %s. Decide one as old, new or tie: %s",
				text.Count(waiting, "pair"),
				command("CASE --prefer SIDE"),
			),
		)
	}
	if l := r.Longer; l.Interval != nil && l.Interval[0] > 0.5 {
		notes = append(
			notes,
			"The longer answer won more often than chance explains. `gavel probe` tests whether the judge rewards length itself.",
		)
	}
	return notes
}
