package change

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// unpairedReasons says why cases were left out.
var unpairedReasons = map[eval.Unpaired]string{
	eval.OnlyInNew:   "not in the old run",
	eval.OnlyInOld:   "not in the new run",
	eval.OtherLocale: "in another locale in the old run",
	eval.OtherInput:  "with another input or context in the old run",
	eval.NoTexts:     "without texts in a run file",
	eval.NoCriterion: "without what the compare criteria need",
}

// Document shows the comparison, with the first few pairs of each kind, or all. self is the command that makes it.
func (r *Comparison) Document(self hint.Command, all bool) *document.Document {
	d := &document.Document{Banner: r.Banner(self), Whole: new(self.Switch("all"))}
	d.Headline = fmt.Sprintf("run %d → run %d · %s", r.Old.Run, r.New.Run, d.Headline)
	if r.Pairs > 0 {
		d.Add(append(document.Stats{{Name: "New against old", Detail: r.Score()}}, r.Stats()...))
		d.Add(document.Tables(r.Tables())...)
	}
	if pairs := r.pairSection(self, all); !pairs.IsEmpty() {
		d.Add(pairs)
		d.Remark(document.Stepf("Both answers to a case:").Then(self.On("CASE")))
	}
	d.Add(document.Asidef("%s", r.footer()))
	return d
}

// Banner gives the decision, with what a reader should know besides the figures.
func (r *Comparison) Banner(self hint.Command) document.Banner {
	var warnings document.Warnings
	warnings.Add(r.Warnings...)
	return document.Banner{
		Decision: r.Decision,
		Title:    r.Suite,
		Headline: r.Reason,
		Notes:    append(r.notes(self), warnings...),
	}
}

// Score counts the pairs by their result.
func (r *Comparison) Score() string {
	if r.Identical > 0 {
		return fmt.Sprintf("%s; %d of the ties are identical answers", r.String(), r.Identical)
	}
	return r.String()
}

// Stats returns the main figures, where they are known.
func (r *Comparison) Stats() (list document.Stats) {
	add := func(name string, rate float64, format string, args ...any) {
		list = append(list, document.Stat{Name: name, Value: text.Percent(rate), Detail: fmt.Sprintf(format, args...)})
	}
	if r.WinRate != nil {
		add("Win rate", *r.WinRate, "95%% interval %s; sign test %s", text.Interval(r.Interval), oneSidedP(&r.PairTally))
	}
	if r.PositionConsistency != nil {
		add("Position consistency", *r.PositionConsistency, "%d of %d verdicts survived the swap", r.Consistent, r.Swapped)
	}
	if l := r.Longer; l.Rate != nil {
		add("Longer answer won", *l.Rate, "%d of %d", l.Won, l.Of)
	}
	return list
}

// oneSidedP gives the one-sided p-value that the decision rests on.
func oneSidedP(t *summary.PairTally) string {
	if *t.PBetter < *t.PWorse {
		return text.P(*t.PBetter) + " for better"
	}
	return text.P(*t.PWorse) + " for worse"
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

// statusOf returns a result as the status whose symbol stands for it.
func statusOf(result eval.PairResult) string {
	switch result {
	case eval.Win:
		return string(eval.Pass)
	case eval.Loss:
		return string(eval.Fail)
	case eval.PairError:
		return string(eval.Error)
	case eval.Tie:
		return string(eval.Tie)
	}
	return string(eval.Unknown)
}

func (r *Comparison) pairSection(self hint.Command, all bool) document.Section {
	const few = 5
	table, hidden := text.Table{Head: []string{"case", "result", "explanation"}, Headless: true}, 0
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
				cells := []string{name, string(result), report.ClipLine(f.Explanation, 140)}
				table.Rows = append(table.Rows, text.Row{Status: statusOf(result), Cells: cells})
			}
		}
	}
	section := document.Section{Title: "Pairs"}
	if table.IsEmpty() {
		return section
	}
	section.Add(document.Asidef("In the judge's words, A is the old answer and B the new one."), table)
	if hidden > 0 {
		section.Add(document.Sayf("… %d more:", hidden).Then(self.Switch("all")))
	}
	return section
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

func (r *Comparison) notes(self hint.Command) (notes []document.Note) {
	add := func(note document.Note) { notes = append(notes, note) }
	if r.Replay != "" {
		add(document.Sayf("Replay of %s: no model was called.", r.Replay))
	}
	for _, reason := range slices.Sorted(maps.Keys(r.LeftOut)) {
		ids := r.LeftOut[reason]
		add(document.Sayf("Left out: %s %s (%s).", text.Count(len(ids), "case"), unpairedReasons[reason], text.Names(ids, 3)))
	}
	if r.Stopped != "" {
		cause := strings.TrimSuffix(r.Stopped, ".")
		add(document.Stepf("The comparison stopped: %s. The verdicts so far are cached; continue with:", cause).Then(self))
	} else if r.Errors > 0 {
		add(document.Stepf(
			"%s had an error, which is neither a win nor a loss. Comparing again retries the judge's; the app's need a new or resumed run.",
			text.Count(r.Errors, "pair"),
		))
	}
	waiting := 0
	for _, f := range r.Findings {
		waiting += min(1, len(f.Review))
	}
	if waiting > 0 {
		decide := self.On("CASE").With("prefer", "SIDE")
		add(document.Stepf("Marked for review: %s. Decide one as old, new or tie:", text.Count(waiting, "pair")).Then(decide))
	}
	if l := r.Longer; l.Interval != nil && l.Interval[0] > 0.5 {
		add(document.Stepf(
			"The longer answer won more often than chance explains. %s tests whether the judge rewards length itself.",
			hint.Gavel("probe"),
		))
	}
	return notes
}
