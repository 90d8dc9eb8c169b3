package calibrate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/stats"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// shortList is how many examples of a list the short text shows.
const shortList = 5

var apartNames = map[string]string{
	"model": "model labels", "review": "reviews", "doubtful": "doubtful answers", Given: "given verdicts",
}

// Names returns the criteria in the order in which they are shown.
func (r *Result) Names() []string { return slices.Sorted(maps.Keys(r.Criteria)) }

// Headline counts the criteria by status, such as "1 rejected, 2 trusted".
func (r *Result) Headline() string { return headline(r.Criteria) }

func headline(criteria map[string]*Criterion) string {
	counts, locales := map[eval.Status]int{}, []string{}
	for _, c := range criteria {
		counts[c.Status]++
		if c.drifted() {
			counts["drifted"]++
		}
		if c.regressed() {
			counts["regressed"]++
		}
		if c.Status != eval.Rejected {
			locales = append(locales, c.RejectedLocales...)
		}
	}
	var parts []string
	for _, status := range slices.Insert(slices.Clone(worstFirst), 1, "drifted", "regressed", eval.Stale) {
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

// notes says what the figures certify, and what they do not.
func (r *Result) notes() (notes []document.Note) {
	var given, apart, short, stale, alignable bool
	var tag string
	for _, name := range r.Names() {
		c := r.Criteria[name]
		given, apart = given || c.Given, apart || len(c.Apart) > 0
		short, stale = short || c.Needed > 0 && c.Status != eval.Stale, stale || c.Status == eval.Stale
		tag = cmp.Or(tag, c.uncoveredTag())
		alignable = alignable || c.alignable()
	}
	addIf := func(holds bool, note document.Note) {
		if holds {
			notes = append(notes, note)
		}
	}
	addIf(r.Replay != "", document.Sayf("Replay of %s: no model was called, and nothing is recorded.", r.Replay))
	addIf(given, document.Sayf("Verdicts given as judge_verdict certify nothing, so their status is not recorded."))
	addIf(
		apart,
		document.Asidef("Model labels, reviews, doubtful answers and given verdicts are shown apart, and set no status."),
	)
	notes = append(notes, r.Warnings...)
	addIf(short, document.Stepf(
		"A status takes %d labels by people. Aim for 100 to 200 for each criterion, spread over buckets and locales.",
		minLabels,
	))
	addIf(stale, document.Stepf("Run the suite, and draw its answers to label with %s.", hint.Gavel("label", "latest")))
	addIf(tag != "", document.Stepf(
		"No label has the tag %s. Draw some with %s.", tag, hint.Gavel("label", "latest").With("tag", tag),
	))
	addIf(alignable, document.Stepf(
		"These labels are enough for the judge to learn from its mistakes: try %s.", hint.Gavel("align"),
	))
	addIf(
		len(r.Recorded) > 0,
		document.Stepf("Recorded in %s. Commit it, so that every run knows.", project.CalibrationFile),
	)
	return notes
}

// Overview has the decision and a row for each criterion, without their details.
func (r *Result) Overview() *document.Document {
	d := &document.Document{Banner: document.Banner{
		Decision: r.Decision, Title: r.Suite, Headline: "calibration · " + r.Headline(), Notes: r.notes(),
	}}
	d.Add(criteriaTable(r.Criteria))
	return d
}

// Document shows the result. With full, no list is cut short.
func (r *Result) Document(full bool) *document.Document {
	d := r.Overview()
	d.Whole = new(hint.Gavel("calibrate").Switch("all"))
	for _, name := range r.Names() {
		c := r.Criteria[name]
		section := document.Section{Subject: name, Blocks: c.Details()}
		section.Add(
			c.CoverageTable(full),
			exampleSection("Disagreements", c.Disagreements, full),
			exampleSection("No verdict", c.Unresolved, full),
			exampleSection("Left out until someone settles them, as raters are split", c.Splits, full),
		)
		d.Add(section)
	}
	if r.Replay == "" {
		d.Add(document.Asidef("%s", usageFacts(r.Usage, r.Judges)))
	}
	return d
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

// OutcomeOf returns a status as the outcome whose symbol and colour stand for it.
func OutcomeOf(status eval.Status) eval.Outcome {
	return cmp.Or(map[eval.Status]eval.Outcome{eval.Trusted: eval.Pass, eval.Rejected: eval.Fail}[status], eval.Unknown)
}

// criteriaTable has a row for each criterion, and under it one for each locale, each subset and what is apart.
func criteriaTable(criteria map[string]*Criterion) text.Table {
	t := text.Table{
		Align: "llrrrrrr",
		Head:  []string{"criterion", "status", "labels", "false passes", "false fails", "agreement", "kappa", "Pearson", ""},
	}
	assessed := func(name string, a *Assessment, nested bool) {
		row := text.Row{Status: string(OutcomeOf(a.Status)), Cells: a.cells(name, string(a.Status)), Nested: nested}
		if a.Status == eval.Limited {
			row.Status = string(a.Status)
		}
		t.Rows = append(t.Rows, row)
	}
	unassessed := func(cells []string) {
		t.Rows = append(t.Rows, text.Row{Cells: cells, Nested: true, Tones: map[int]string{1: string(eval.Skipped)}})
	}
	for _, name := range slices.Sorted(maps.Keys(criteria)) {
		c := criteria[name]
		assessed(name, &c.Assessment, false)
		for _, locale := range slices.Sorted(maps.Keys(c.Locales)) {
			if own := c.Locales[locale]; own.Status == eval.Insufficient {
				unassessed(own.cells(locale, "as above"))
			} else {
				assessed(locale, own, true)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(c.Subsets)) {
			if sub := c.Subsets[name]; sub.Holds || !isWorse(sub.Status, c.Status) && sub.Status != eval.Insufficient {
				assessed(subsetNames[name], &sub.Assessment, true)
			} else {
				unassessed(sub.cells(subsetNames[name], "as above"))
			}
		}
		for _, origin := range slices.Sorted(maps.Keys(c.Apart)) {
			unassessed(c.Apart[origin].cells(apartNames[origin], "apart"))
		}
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

// Document shows the ranking.
func (r *Ranking) Document() *document.Document {
	d := &document.Document{Banner: document.Banner{
		Decision: r.Decision, Title: r.Suite, Notes: slices.Clone(r.Warnings),
		Headline: text.Count(len(r.Candidates), "judge") + " on " + text.Count(r.Candidates[0].Labels, "label"),
	}}
	table := text.Table{
		Align: "llrrrrr",
		Head:  []string{"judge", "criteria", "agreed", "agreement", "95% interval", "tokens", "cost", "vs first"},
		Note:  "~ is a difference that may be chance.",
	}
	for i, c := range r.Candidates {
		gap := ""
		if c.P != nil && *c.P > stats.Alpha {
			gap = text.NoChange
		} else if c.P != nil {
			gap = fmt.Sprintf("%s (%s)", text.Points(c.Agreement-r.Candidates[0].Agreement), text.P(*c.P))
		}
		table.Add(
			fmt.Sprintf("%d. %s", i+1, c.Name),
			headline(c.Criteria),
			fmt.Sprintf("%d/%d", c.Agreed, c.Labels),
			text.Percent(c.Agreement),
			text.Interval(&c.Interval),
			strconv.Itoa(c.Usage.InputTokens+c.Usage.OutputTokens),
			text.Cost(c.Usage.Cost),
			gap,
		)
	}
	d.Add(table)
	for _, c := range r.Candidates {
		d.Add(document.Section{Subject: c.Name, Blocks: document.Blocks(criteriaTable(c.Criteria))})
	}
	d.Remark(document.Stepf("Nothing is recorded: put your choice in the suite, and calibrate it."))
	return d
}

func coefficient(c *float64) string { return text.Decimal(c, 2) }
