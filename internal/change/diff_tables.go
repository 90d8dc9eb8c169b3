package change

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/stats"
	"github.com/gavel-eval/gavel/internal/text"
)

// footnotes explain the last two columns of [Diff.Rates].
const footnotes = "¹ Paired, two-sided and corrected for the number of tests; ~ may be noise. The decision tests only for a drop.\n" +
	"² About the least drop, in points, that this many cases would show 8 times in 10; " + text.None + " is too few for any."

const testColumn = 6

// allBuckets is the row of the rule over all blocking buckets together.
var allBuckets = [2]string{"all", ""}

// Rates returns the changes by bucket, locale and criterion, and by each check that moved.
func (d *Diff) Rates() (tables []text.Table) {
	marks := map[[2]string]string{}
	for _, rule := range d.Rules {
		key := [2]string{"locale", rule.Scope.Locale}
		if buckets := rule.Scope.Buckets; rule.Scope.Locale == "" && len(buckets) == 1 {
			key = [2]string{"bucket", buckets[0]}
		} else if rule.Scope.Locale == "" {
			key = allBuckets
		}
		marks[key] = string(rule.Status)
	}
	add := func(title string, rows map[string]*DiffRow) {
		t := text.Table{
			Title: "By " + title,
			Align: "lrrrrrlr",
			Head:  []string{title, "pairs", "old", "new", "change", "95% interval", "test ¹", "detects ²"},
		}
		for _, name := range slices.Sorted(maps.Keys(rows)) {
			t.Rows = append(t.Rows, rows[name].row(name, marks[[2]string{title, name}]))
		}
		if title == "bucket" && len(rows) > 1 {
			t.Rows = append(t.Rows, d.Total.row("all cases", marks[allBuckets]))
		}
		if len(rows) > 0 {
			tables = append(tables, t)
		}
	}
	add("bucket", d.Buckets)
	add("locale", d.Locales)
	add("criterion", d.Criteria)
	moved := maps.Clone(d.Checks)
	maps.DeleteFunc(moved, func(_ string, r *DiffRow) bool { return r.Broken+r.Fixed == 0 })
	add("check", moved)
	if len(tables) > 0 {
		tables[0].Note = footnotes
	}
	return tables
}

func (r *DiffRow) row(name, status string) text.Row {
	row := text.Row{Status: status, Cells: r.cells(name)}
	if r.Significant && *r.Change.Change > 0 {
		row.Tones = map[int]string{testColumn: string(eval.Pass)}
	} else if r.Significant {
		row.Tones = map[int]string{testColumn: string(eval.Fail)}
	}
	return row
}

func (r *DiffRow) cells(name string) []string {
	if r.Pairs == 0 {
		return []string{name, "0", text.None, text.None, "", "", "", ""}
	}
	test, detects := text.NoChange, text.None
	switch {
	case r.Significant && *r.Change.Change > 0:
		test = "better, " + text.P(*r.PAdjusted)
	case r.Significant:
		test = "worse, " + text.P(*r.PAdjusted)
	case *r.PAdjusted <= 2*stats.Alpha: // a one-sided rule may fail here
		test = "~ " + text.P(*r.PAdjusted)
	}
	if r.Detectable != nil {
		detects = text.Number(*r.Detectable)
	}
	return []string{name, fmt.Sprint(r.Pairs), text.Percent(*r.OldRate), text.Range(r.NewRate, r.NewRateMax), r.Points(),
		text.Points(r.Interval[0]) + " to " + text.Points(r.Interval[1]), test, detects}
}

// Records returns what an answer took in each run, and how the runs were made differently.
func (d *Diff) Records() []text.Table {
	usage := text.Table{Title: "What an answer took", Align: "lrrr", Head: []string{"per answer", "old", "new", "change"}}
	number := func(x *float64) string { return fmt.Sprintf("%.1f", *x) }
	duration := func(ms *float64) string { return text.Seconds(*ms / 1000) }
	was, now := d.Usage.Old, d.Usage.New
	for _, row := range []struct {
		name     string
		was, now *float64
		write    func(*float64) string
	}{
		{"input tokens", was.InputTokens, now.InputTokens, number}, {"output tokens", was.OutputTokens, now.OutputTokens, number},
		{"cost of 1,000", was.Cost, now.Cost, text.CostOfThousand}, {"tool calls", was.ToolCalls, now.ToolCalls, number},
		{"latency p50", was.LatencyP50MS, now.LatencyP50MS, duration}, {"latency p95", was.LatencyP95MS, now.LatencyP95MS, duration},
	} {
		if row.was == nil && row.now == nil {
			continue
		}
		cells := []string{row.name, text.None, text.None, text.None}
		for i, value := range []*float64{row.was, row.now} {
			if value != nil {
				cells[1+i] = row.write(value)
			}
		}
		if row.was != nil && row.now != nil && *row.was > 0 {
			cells[3] = text.Points(*row.now / *row.was - 1) + "%"
		}
		usage.Add(cells...)
	}
	records := text.Table{Title: "How the runs were made", Head: []string{"record", "old", "new"}}
	for _, row := range d.Differences {
		records.Add(row.Name, cmp.Or(row.Old, text.None), cmp.Or(row.New, text.None))
	}
	return slices.DeleteFunc([]text.Table{usage, records}, func(t text.Table) bool { return len(t.Rows) == 0 })
}
