package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/gate"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// Rates returns the tables of rates by bucket, locale, criterion and split.
func (r *Report) Rates() []text.Table {
	s := r.Shown
	tables := []text.Table{r.rates("bucket", s.Buckets), r.rates("locale", s.Locales), r.rates("criterion", s.Criteria)}
	if s.Splits[summary.MainSplit] == nil || len(s.Splits) > 1 {
		tables = append(tables, r.rates("split", s.Splits))
	}
	return nonEmptyTables(tables...)
}

// Slices returns the finer tables of rates: by criterion and locale, check, tag and source.
func (r *Report) Slices() []text.Table {
	s, crossed := r.Shown, map[string]*summary.Tally{}
	for criterion, locales := range s.CriteriaByLocale {
		for locale, t := range locales {
			crossed[criterion+" · "+locale] = t
		}
	}
	if len(s.Locales) < 2 {
		clear(crossed)
	}
	return nonEmptyTables(
		r.rates("criterion and locale", crossed),
		r.rates("check", s.Checks),
		r.rates("tag", s.Tags),
		r.rates("source", s.Sources),
	)
}

// weakest returns the few tags and sources that do worst, of those that do worse than the whole run.
func (r *Report) weakest() text.Table {
	s, tallies := r.Shown, map[string]*summary.Tally{}
	for kind, group := range map[string]map[string]*summary.Tally{"tag": s.Tags, "source": s.Sources} {
		for name, t := range group {
			if t.Cases > 1 && *t.PassRateMax < *s.Total.PassRate {
				tallies[kind+" "+name] = t
			}
		}
	}
	table := r.rates("weakest slice", tallies)
	// By the interval's high end, so that a small slice with one failure does not lead.
	slices.SortStableFunc(table.Rows, func(a, b text.Row) int { return cmp.Compare(a.Bar.Interval[1], b.Bar.Interval[1]) })
	table.Rows = first(table.Rows, shortSlices)
	return table
}

func nonEmptyTables(tables ...text.Table) []text.Table {
	return slices.DeleteFunc(tables, func(t text.Table) bool { return len(t.Rows) == 0 })
}

func isRate(rule *gate.RuleResult) bool {
	return rule.Kind == eval.PassRate || rule.Kind == eval.LowerBound
}

// rowOf names the table and the row that are about a scope, if any is.
func rowOf(scope eval.Scope) (title, name string) {
	switch {
	case scope.Grader != "":
		return "criterion", scope.Grader
	case scope.Locale != "":
		return "locale", scope.Locale
	case len(scope.Buckets) == 1:
		return "bucket", scope.Buckets[0]
	}
	return "", ""
}

// rates lists first the rows that have a rule, in the suite's order.
func (r *Report) rates(title string, tallies map[string]*summary.Tally) text.Table {
	table := text.Table{
		Title: "By " + title,
		Head:  []string{title, "passed", "rate", "95% interval", "needs", "vs baseline", ""},
		Align: "lrrrrr",
	}
	var ruled []*gate.RuleResult
	changes, rest := map[string]string{}, maps.Clone(tallies)
	for i := range r.Gate.Rules {
		rule := &r.Gate.Rules[i]
		if in, name := rowOf(rule.Scope); in == title {
			changes[name] = cmp.Or(changes[name], rule.Change)
			if isRate(rule) {
				ruled = append(ruled, rule)
			}
		}
	}
	if slices.Contains(slices.Collect(maps.Values(changes)), text.NoChange) {
		table.Note = text.NoChange + " is a change that may be noise."
	}
	for _, rule := range ruled {
		_, name := rowOf(rule.Scope)
		table.Rows = append(table.Rows, r.ruledRows(name, rule, tallies[name], changes[name])...)
		delete(rest, name)
	}
	for _, name := range slices.Sorted(maps.Keys(rest)) {
		table.Rows = append(table.Rows, rateRow(name, rest[name], "", changes[name]))
	}
	return table
}

// ruledRows shows the cases that the rule sees and, where the name has more, all of them too.
func (r *Report) ruledRows(name string, rule *gate.RuleResult, all *summary.Tally, change string) []text.Row {
	t, remarks := rule.Tally, []string{}
	if r.PartlyDrawn() {
		t = r.Shown.Tally(rule.Scope)
		if t.Trials > 0 && rule.Tally.NotRun > 0 {
			remarks = append(remarks, fmt.Sprintf("drawn from %d", rule.Tally.Trials))
		}
	}
	if rule.Status == eval.NotRun && t.Trials == 0 || r.PartlyDrawn() && t.Trials+t.Skipped == 0 {
		remarks = append(remarks, "not run")
	}
	var wider []text.Row
	if all != nil && all.Trials > t.Trials {
		remarks, wider = append(remarks, "in blocking buckets"), []text.Row{rateRow(name, all, "", "", "in all buckets")}
	}
	if rule.Kind == eval.LowerBound {
		remarks = append(remarks, "gated on its lower bound")
	}
	if !rule.Blocking {
		remarks = append(remarks, "does not block")
	}
	row := rateRow(name, t, text.Threshold(rule.Limit), change, remarks...)
	row.Status = string(rule.Status)
	if row.Bar != nil {
		row.Bar.Needs = &rule.Limit
	}
	return append([]text.Row{row}, wider...)
}

func rateRow(name string, t *summary.Tally, needs, change string, more ...string) text.Row {
	var remarks []string
	if unresolved := gate.Unresolved(t.Counts); unresolved != "" {
		remarks = append(remarks, unresolved)
	}
	if t.Skipped > 0 {
		remarks = append(remarks, fmt.Sprintf("%d skipped", t.Skipped))
	}
	if t.Mean != nil {
		remarks = append(remarks, fmt.Sprintf("mean level %.2f", *t.Mean))
	}
	row := text.Row{Cells: []string{name, fmt.Sprintf("%d/%d", t.Pass, t.Trials), text.Range(t.PassRate, t.PassRateMax),
		text.Interval(t.Interval), needs, change, strings.Join(append(remarks, more...), ", ")}}
	if t.PassRate != nil {
		row.Bar = &text.Bar{Low: *t.PassRate, High: *t.PassRateMax, Interval: *t.Interval}
	}
	return row
}

// Rules returns the rules that [Report.Rates] does not tell in full, with what was observed.
func (r *Report) Rules() text.Table {
	table := text.Table{Title: "By rule", Head: []string{"rule", "observed"}}
	for i := range r.Gate.Rules {
		if rule := &r.Gate.Rules[i]; !r.isShownInRates(rule) {
			table.Rows = append(table.Rows, text.Row{Status: string(rule.Status), Cells: []string{rule.Name, r.detail(rule)}})
		}
	}
	return table
}

func (r *Report) isShownInRates(rule *gate.RuleResult) bool {
	title, _ := rowOf(rule.Scope)
	switch {
	case rule.Kind == eval.NoDrop && rule.Change == text.NoChange && !r.Full:
		return title != "" && rule.Status == eval.Passed
	case title == "" || !isRate(rule):
		return false
	case rule.Status == eval.NotRun:
		return true
	case r.PartlyDrawn() && rule.Tally.NotRun > 0:
		return rule.Tally.NotRun == rule.Tally.Trials
	}
	return rule.Status == eval.Passed || title == "bucket" && rule.Kind == eval.PassRate
}

func (r *Report) detail(rule *gate.RuleResult) string {
	detail, t := rule.Detail, rule.Tally
	if r.PartlyDrawn() && rule.Kind == eval.PassRate && rule.Limit == 1 && rule.Status != eval.NotRun && t.NotRun > 0 {
		detail = fmt.Sprintf("%d/%d drawn passed, of %d: all must pass", t.Pass, t.Trials-t.NotRun, t.Trials)
	}
	if !rule.Blocking {
		detail += " (does not block)"
	}
	return detail
}
