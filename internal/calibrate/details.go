package calibrate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/text"
)

func (c *Criterion) details(full bool) string {
	var b strings.Builder
	lines := func(sentences []string) {
		for _, sentence := range sentences {
			fmt.Fprintf(&b, "  %s\n", report.OneLine(sentence))
		}
	}
	lines(c.Reasons())
	if c.N > 0 {
		b.WriteString(report.Indent(c.intervals(), "  ") + "\n")
	}
	lines(c.Readings())
	for _, list := range c.Lists() {
		writeExamples(&b, list.Title, list.Examples, full)
	}
	return b.String()
}

// An Examples is examples of one sort.
type Examples struct {
	Title    string
	Examples []Example
}

// Lists returns the answers to look at. Any list may be empty.
func (c *Criterion) Lists() []Examples {
	return []Examples{
		{"Disagreements", c.Disagreements},
		{"No verdict", c.Unresolved},
		{"Raters are split, so these are left out until someone settles them", c.Splits},
	}
}

// Reasons says why the judge is not trusted, overall and in each locale that differs.
func (c *Criterion) Reasons() (sentences []string) {
	line := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	if c.Reason != "" && c.Labels > 0 {
		line("Why %s: %s.", c.Status, c.Reason)
	}
	for _, locale := range slices.Sorted(maps.Keys(c.Locales)) {
		if own := c.Locales[locale]; own.Status != c.Status && own.Reason != "" && own.Status != eval.Insufficient {
			line("Why %s in %s: %s.", own.Status, locale, own.Reason)
		}
	}
	return sentences
}

// Readings says what else was measured, such as drift and the agreement among people.
func (c *Criterion) Readings() (sentences []string) {
	line := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	if o := c.Orders; o != nil {
		line(
			"Each order by itself: right in %s as labelled and %s swapped; the same reply in %s.",
			text.Rate(&o.Accuracy[0]),
			text.Rate(&o.Accuracy[1]),
			text.Rate(&o.Consistency),
		)
	}
	if r := c.Raters; r != nil {
		line(
			"The ceiling, people with each other: kappa %s, Krippendorff's alpha %s, on %s.",
			coefficient(r.Kappa),
			coefficient(r.Alpha),
			text.Count(r.N, "answer"),
		)
	}
	if c.Anchors > 0 {
		line("Left out as anchor examples of the rubric: %s.", text.Count(c.Anchors, "label"))
	}
	if c.Fitted > 0 {
		line("Left out because the alignment learnt from them: %s.", text.Count(c.Fitted, "label"))
	}
	for _, name := range slices.Sorted(maps.Keys(c.DecidedBy)) {
		line("In the cascade, %s decided %d of %d.", name, c.DecidedBy[name], c.Labels)
	}
	if o := c.Overlap; o != nil {
		line(
			"The baseline to beat, plain word overlap with the context, ranks these at AUC %.2f; the judge at %.2f.",
			o.AUC,
			o.JudgeAUC,
		)
	}
	if c.Drift != nil {
		line("%s", c.Drift.Reading())
	}
	if m := c.Mistakes; m != nil {
		line(
			"Past mistakes: %d fixed, %d still wrong, %d back again. %s",
			len(m.Fixed),
			len(m.StillWrong),
			len(m.Returned),
			text.Names(m.Returned, shortList),
		)
	}
	return sentences
}

// Reading says in a sentence what the control set shows.
func (d *Drift) Reading() string {
	if d.P == nil {
		return fmt.Sprintf("Control set: %s, with no earlier result to compare.", text.Count(d.Size, "answer"))
	}
	change := fmt.Sprintf("agreement went from %s to %s on %s (%d broken, %d fixed, %s)",
		text.Rate(d.Before), text.Rate(d.Now), text.Count(d.Compared, "answer"), len(d.Broken), len(d.Fixed), text.P(*d.P))
	if d.Dropped {
		return fmt.Sprintf("The judge has drifted: on the control set, %s. Fix it, or confirm with --accept-control.", change)
	}
	return fmt.Sprintf("Control set: %s.", change)
}

// Defined returns the title, the value and the interval of every figure that is defined.
func (f *Figures) Defined() (rows [][]string) {
	add := func(title, name string, value *float64, write func(*float64) string, isRate bool) {
		if i := f.Intervals[name]; i != nil && isRate {
			rows = append(rows, []string{title, write(value), text.Interval(i)})
		} else if i != nil {
			rows = append(rows, []string{title, write(value), text.Decimal(&i[0], 2) + " – " + text.Decimal(&i[1], 2)})
		}
	}
	add("false passes", "false_pass_rate", f.FalsePassRate, ErrorRate, true)
	add("false fails", "false_fail_rate", f.FalseFailRate, ErrorRate, true)
	add("agreement", "agreement", f.Agreement, text.Rate, true)
	add("kappa", "kappa", f.Kappa, coefficient, false)
	add("Pearson", "pearson", f.Pearson, coefficient, false)
	add("Spearman", "spearman", f.Spearman, coefficient, false)
	return rows
}

// intervals lays those out beside the matrix.
func (f *Figures) intervals() string {
	rows := slices.Insert(f.Defined(), 0, []string{"", "", "95% INTERVAL"})
	if m := f.Matrix; m != nil {
		rows[0] = append(append(rows[0], "PEOPLE \\ JUDGE"), m.Verdicts...)
		for i, counts := range m.Counts {
			if i+1 == len(rows) {
				rows = append(rows, make([]string, 3))
			}
			rows[i+1] = append(rows[i+1], m.Verdicts[i])
			for _, n := range counts {
				rows[i+1] = append(rows[i+1], strconv.Itoa(n))
			}
		}
	}
	table := report.TermTable{Align: "l" + strings.Repeat("r", len(rows[0]))}
	for _, row := range rows {
		table.Row(row...)
	}
	return table.String()
}

func writeExamples(b *strings.Builder, title string, examples []Example, full bool) {
	if len(examples) == 0 {
		return
	}
	shown, clip := examples, report.OneLine
	if !full {
		shown, clip = examples[:min(shortList, len(examples))], func(s string) string { return report.ClipLine(s, 160) }
	}
	fmt.Fprintf(b, "\n  %s\n", report.Faint(fmt.Sprintf("%s (%d)", title, len(examples))))
	for _, e := range shown {
		fmt.Fprintf(
			b,
			"  %s  %s  %s\n",
			report.Bold(report.OneLine(e.ID)),
			report.OneLine(e.Said()),
			report.Faint(report.OneLine(strings.TrimSpace(e.Place+" "+apartNames[string(e.Origin)]))),
		)
		if e.Concealed {
			fmt.Fprintf(b, "    %s\n", report.Faint(report.Concealed))
		}
		for _, part := range [][2]string{{"asked ", e.Question}, {"answer", e.Answer}, {"or B  ", *cmp.Or(e.AnswerB, new(""))}, {"judge ", e.Explanation}, {"note  ", e.Note}} {
			if part[1] != "" && (e.Kind != Split || part[0] != "note  ") {
				fmt.Fprintf(b, "    %s %s\n", report.Faint(part[0]), clip(part[1]))
			}
		}
	}
	if more := len(examples) - len(shown); more > 0 {
		fmt.Fprintf(b, "  … %d more with --all\n", more)
	}
}

// Said says what people and the judge made of the answer.
func (e Example) Said() string {
	said := fmt.Sprintf("labelled %s, judged %s", e.Label, e.Verdict)
	switch e.Kind {
	case Split:
		var ratings []string
		for _, rater := range slices.Sorted(maps.Keys(e.Ratings)) {
			ratings = append(ratings, rater+": "+e.Ratings[rater])
		}
		said = strings.Join(ratings, ", ")
	case FalsePass, FalseFail:
		said = strings.ReplaceAll(e.Kind, "_", " ") + ": " + said
	}
	return said
}
