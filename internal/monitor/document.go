package monitor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/text"
)

// Banner gives the decision, with its warnings.
func (r *Report) Banner() document.Banner {
	return document.Banner{
		Decision: r.Decision,
		Title:    r.Suite,
		Headline: "traffic · " + r.Reason,
		Notes:    slices.Clone(r.Warnings),
	}
}

// Document shows what became of the traffic, and the last week of its trend.
func (r *Report) Document() *document.Document {
	d := &document.Document{Banner: r.Banner()}
	d.Add(r.Stages.Table())
	if t := r.Trend; t != nil {
		recent := t.Table()
		section := document.Section{Title: recent.Title}
		recent.Title = ""
		section.Add(recent)
		d.Add(section)
		d.Add(t.TagTable())
		if week := t.DayTable(daysBefore(t.To, 6)); !week.IsEmpty() && week.Rows[0].Cells[0] != t.To {
			d.Add(week)
		}
		if t.Users != nil {
			d.Add(document.Sayf("%s", t.Users))
		}
		d.Remark(document.Stepf("Read the failures:").Then(hint.Gavel("show", eval.Traffic+":"+t.FailingDays())))
	} else if r.Stages.Received == 0 {
		d.Remark(document.Stepf("Grade a log with:").Then(hint.Gavel("monitor", "FILE")))
	}
	if r.Review > 0 {
		d.Remark(
			document.Stepf("%s for a person to decide:", text.Count(r.Review, "grade")).Then(hint.Gavel("review", eval.Traffic)),
		)
	}
	if r.Stages.Calls > 0 {
		d.Add(document.Asidef("%s · cost %s", text.Count(r.Stages.Calls, "judge call"), text.Cost(r.Stages.Cost)))
	}
	return d
}

// FailingDays names the days from the first that fails to the last, or else the newest day, as a run of traffic does.
func (t *Trend) FailingDays() string {
	var days []string
	for _, p := range t.Periods() {
		if p.status == eval.Failed {
			days = append(days, p.From, p.To)
		}
	}
	if days == nil {
		return t.To
	}
	return strings.Join(slices.Compact([]string{slices.Min(days), slices.Max(days)}), "..")
}

// Periods returns the rows of [Trend.Table]: each series' recent period, and the earlier days that do not pass.
func (t *Trend) Periods() []*Period {
	return slices.DeleteFunc(slices.Clone(t.periods), func(p *Period) bool {
		return p.Tag != "" || !p.isRecent() && p.status != eval.Failed && p.status != eval.Undecided
	})
}

// TagPeriods returns the rows of [Trend.TagTable].
func (t *Trend) TagPeriods() []*Period {
	return slices.DeleteFunc(slices.Clone(t.periods), func(p *Period) bool { return p.Tag == "" })
}

// Table lays out each period beside its reference.
func (t *Trend) Table() text.Table {
	table := text.Table{
		Title: "Failures on " + t.To,
		Align: "lrrrrrrr",
		Head: []string{
			"Grader",
			"Failed",
			"Share",
			"95% interval",
			"Corrected",
			"Unresolved",
			"Reference",
			"Change",
			"Judge",
		},
	}
	if t.RecentFrom != t.To {
		table.Title = fmt.Sprintf("Failures from %s to %s", t.RecentFrom, t.To)
	}
	periods := t.Periods()
	if slices.ContainsFunc(periods, func(p *Period) bool { return !p.isRecent() }) {
		table.Title += ", and on earlier days that still count"
	}
	for _, p := range periods {
		cells := slices.Concat([]string{p.name()}, p.now.cells(), []string{p.was.brief(), p.change(), string(p.Series.Judge)})
		table.Rows = append(table.Rows, text.Row{Status: string(p.status), Cells: cells})
	}
	return table
}

// TagTable lays out the traffic of the two tags side by side. It is empty if none are compared.
func (t *Trend) TagTable() (table text.Table) {
	for _, p := range t.TagPeriods() {
		table.Title = fmt.Sprintf("Failures with the tag %s against %s, from %s to %s", t.Tags[1], t.Tags[0], p.From, p.To)
		table.Align = "lrrrrr"
		table.Head = []string{"Grader", t.Tags[0], "95% interval", t.Tags[1], "95% interval", "Change"}
		table.Note = "Only a change for the worse is tested."
		table.Rows = append(table.Rows, text.Row{Status: string(p.status), Cells: []string{
			p.Series.Name(),
			p.was.brief(), text.Interval(p.was.Interval),
			p.now.brief(), text.Interval(p.now.Interval),
			p.change(),
		}})
	}
	return table
}

func (p *Period) change() string {
	switch {
	case p.hasRisen:
		return fmt.Sprintf("%s (%s)", text.Points(p.now.share()-p.was.share()), text.P(*p.p))
	case p.p != nil:
		return text.NoChange
	}
	return ""
}

func (p *Point) share() float64 { return float64(p.Fail) / float64(max(1, p.Pass+p.Fail)) }

func (p *Point) brief() string {
	if p.Pass+p.Fail == 0 {
		return ""
	}
	return fmt.Sprintf("%s of %d", text.Percent(p.share()), p.Pass+p.Fail)
}

// DayTable lays out the days from one on, over all locales.
func (t *Trend) DayTable(from string) text.Table {
	table := text.Table{
		Title: "By day",
		Align: "llrrrrr",
		Head:  []string{"Day", "Grader", "Failed", "Share", "95% interval", "Corrected", "Unresolved", "Note"},
	}
	for _, l := range slices.Concat(t.Series, t.People) {
		for _, p := range l.Days {
			note := ""
			if p.Version != l.Recent.Version {
				note = "an earlier rubric or judge"
			}
			if l.Locale == "" && p.Day >= from {
				table.Add(slices.Concat([]string{p.Day, l.Grader}, p.cells(), []string{note})...)
			}
		}
	}
	slices.SortStableFunc(table.Rows, func(a, b text.Row) int { return cmp.Compare(a.Cells[0], b.Cells[0]) })
	return table
}

func (p *Point) cells() []string {
	corrected, unresolved := "", ""
	if c := p.Corrected; c != nil {
		corrected = fmt.Sprintf("%s (%s)", text.Percent(c.FailShare), text.Interval(&c.Interval))
	}
	if p.Unknown+p.Error > 0 {
		unresolved = fmt.Sprintf("%d unknown, %s", p.Unknown, text.Count(p.Error, "error"))
	}
	return []string{
		fmt.Sprintf("%d/%d", p.Fail, p.Pass+p.Fail),
		text.Rate(p.FailShare),
		text.Interval(p.Interval),
		corrected,
		unresolved,
	}
}

// String says in a sentence how users and graders agree.
func (u *Users) String() string {
	return fmt.Sprintf(
		"Users agree with the grades on %d of %d rated answers, %s (%s): %d dissatisfied with a pass, %d satisfied with a failure.",
		u.TruePass+u.TrueFail,
		u.Rated(),
		text.Percent(u.Agreement),
		text.Interval(&u.Interval),
		u.FalsePass,
		u.FalseFail,
	)
}
