package monitor

import (
	"cmp"
	"fmt"
	"slices"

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
		if week := t.DayTable(daysBefore(t.To, 6)); !week.IsEmpty() && week.Rows[0].Cells[0] != t.To {
			d.Add(week)
		}
		if t.Users != nil {
			d.Add(document.Sayf("%s", t.Users))
		}
		d.Remark(document.Stepf("Read the failures:").Then(hint.Gavel("show", eval.Traffic+":"+t.To)))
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

// Table lays out the recent period beside the reference.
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
	for _, l := range t.Series {
		reference, change := "", ""
		if was := l.Reference; was.FailShare != nil {
			reference = fmt.Sprintf("%s of %d", text.Percent(*was.FailShare), was.Pass+was.Fail)
		}
		if l.hasRisen {
			change = fmt.Sprintf("%s (%s)", text.Points(*l.Recent.FailShare-*l.Reference.FailShare), text.P(*l.P))
		} else if l.P != nil {
			change = text.NoChange
		}
		cells := slices.Concat([]string{l.Name()}, l.Recent.cells(), []string{reference, change, string(l.Judge)})
		table.Rows = append(table.Rows, text.Row{Status: string(l.Status), Cells: cells})
	}
	return table
}

// DayTable lays out the days from one on, over all locales.
func (t *Trend) DayTable(from string) text.Table {
	table := text.Table{
		Title: "By day",
		Align: "llrrrrr",
		Head:  []string{"Day", "Grader", "Failed", "Share", "95% interval", "Corrected", "Unresolved", "Note"},
	}
	for _, l := range t.Series {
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
