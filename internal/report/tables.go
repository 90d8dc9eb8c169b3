package report

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

const allCases = "all cases"

// Measures returns the tables about repeated trials and metrics: over all cases and, with full, by
// bucket too.
func (r *Report) Measures(full bool) []text.Table {
	tallies, names := []*summary.Tally{r.Shown.Total}, []string{allCases}
	if full && len(r.Shown.Buckets) > 1 {
		for _, name := range slices.Sorted(maps.Keys(r.Shown.Buckets)) {
			tallies, names = append(tallies, r.Shown.Buckets[name]), append(names, name)
		}
	}
	unstable := r.unstableTable()
	if !full {
		unstable = unstable.First(shortUnstable)
	}
	return nonEmptyTables(repeatsTable(names, tallies), unstable, r.metricsTable(names[1:]), r.fieldsTable())
}

func repeatsTable(names []string, tallies []*summary.Tally) text.Table {
	table := text.Table{
		Title: "Repeated trials", Head: []string{"k trials"}, Align: "lrrrrrrr",
		Note: "pass@k is the chance that at least one of k trials passes, and pass^k that all do.",
	}
	most := 0
	for _, t := range tallies {
		most = max(most, len(t.PassAtK))
	}
	ks := slices.DeleteFunc([]int{1, 2, 3, 4, 5, 10}, func(k int) bool { return k >= most })
	for _, k := range append(ks, most) {
		table.Head = append(table.Head, strconv.Itoa(k))
	}
	add := func(name string, byK map[int]float64) {
		cells := []string{name}
		for _, k := range append(ks, most) {
			if rate, ok := byK[k]; ok {
				cells = append(cells, text.Percent(rate))
			} else {
				cells = append(cells, text.None)
			}
		}
		table.Add(cells...)
	}
	for i, t := range tallies {
		if len(t.PassAtK) > 1 {
			add("pass@k, "+names[i], t.PassAtK)
			add("pass^k, "+names[i], t.PassHatK)
		}
	}
	return table
}

var variedWords = map[summary.Variation]string{
	summary.AppVaried:   "the app's answer",
	summary.JudgeVaried: "the judge, on the same answer",
	summary.CheckVaried: "a check, on the same answer",
	summary.BothVaried:  "the answer, and the grades of one answer",
}

func (r *Report) unstableTable() text.Table {
	table := text.Table{
		Title: "Unstable cases",
		Head:  []string{"unstable case", "passed", "share", "bucket", "what varied"},
		Align: "lrr",
	}
	for _, c := range r.Unstable() {
		n := c.Counts("")
		if r.PartlyDrawn() {
			n.Trials, n.NotRun = n.Trials-n.NotRun, 0
		}
		low, high := float64(n.Pass)/float64(n.Trials), float64(n.Trials-n.Fail)/float64(n.Trials)
		varied := variedWords[r.Summary.Varied(c)]
		table.Add(c.ID, fmt.Sprintf("%d/%d", n.Pass, n.Trials), text.Range(&low, &high), c.Bucket, varied)
	}
	return table
}

func (r *Report) metricsTable(buckets []string) text.Table {
	table := text.Table{Title: "Metrics", Head: []string{"metrics of"}, Align: "lrrrrrr"}
	for _, name := range summary.MetricNames {
		if _, ok := r.Shown.Metrics[name]; ok {
			table.Head = append(table.Head, name)
		}
	}
	add := func(name string, values map[string]*float64) {
		cells := []string{name}
		for _, metric := range table.Head[1:] {
			cells = append(cells, text.Decimal(values[metric], 3))
		}
		if len(values) > 0 {
			table.Add(cells...)
		}
	}
	add(allCases, r.Shown.Metrics)
	for _, bucket := range buckets {
		add(bucket, r.Shown.BucketMetrics[bucket])
	}
	return table
}

// Judges returns the tables about the judge: its calibration, the rates corrected for its errors,
// and a panel's agreement.
func (r *Report) Judges() []text.Table {
	return nonEmptyTables(r.calibrationTable(), r.correctedTable(), r.panelTable(), r.CascadeTable())
}

// calibration returns the calibration of every criterion that the judge was asked about.
func (r *Report) calibration() map[string]*eval.Trust {
	all := map[string]*eval.Trust{}
	for name := range r.Summary.Criteria {
		all[name] = &eval.Trust{Status: eval.Uncalibrated}
	}
	for name := range r.Header.Trust {
		if trust := r.Header.TrustIn(name); trust != nil {
			all[name] = trust
		}
	}
	return all
}

// trustInBrief is such as "trusted" or "2 trusted, 1 stale", counting criteria.
func (r *Report) trustInBrief() string {
	count := map[eval.Status]int{}
	for _, trust := range r.calibration() {
		count[trust.Status]++
	}
	var parts []string
	for _, status := range slices.Sorted(maps.Keys(count)) {
		if len(count) == 1 {
			return string(status)
		}
		parts = append(parts, fmt.Sprintf("%d %s", count[status], status))
	}
	return strings.Join(parts, ", ")
}

func (r *Report) calibrationTable() text.Table {
	table := text.Table{
		Title: "The judge against people",
		Head:  []string{"judge on", "status", "agreement", "kappa", "calibrated", ""},
		Align: "llrr",
	}
	if r.trustInBrief() == string(eval.Uncalibrated) {
		return table
	}
	all := r.calibration()
	for _, name := range slices.Sorted(maps.Keys(all)) {
		trust, when := all[name], ""
		if trust.Calibrated != nil {
			when = trust.Calibrated.Format("2006-01-02")
		}
		mark := eval.Unknown
		switch trust.Status {
		case eval.Trusted:
			mark = eval.Pass
		case eval.Rejected:
			mark = eval.Fail
		}
		table.Rows = append(table.Rows, text.Row{
			Status: string(mark),
			Cells: []string{
				name,
				string(trust.Status),
				text.Rate(trust.Agreement),
				text.Decimal(trust.Kappa, 2),
				when,
				trust.Reason,
			},
		})
	}
	return table
}

func (r *Report) correctedTable() text.Table {
	table := text.Table{
		Title: "Corrected for the judge's errors",
		Head:  []string{"people would pass", "rate", "95% interval", "from"},
		Align: "lrr",
		Note:  "Corrected rates are estimates. The gate does not use them.",
	}
	for _, name := range slices.Sorted(maps.Keys(r.Shown.Corrected)) {
		c := r.Shown.Corrected[name]
		from := text.Count(c.Labels, "label") + " of the calibration"
		if c.Method == summary.PPI {
			from = text.Count(c.Labels, "labelled case") + " of this run"
		}
		table.Rows = append(table.Rows, text.Row{
			Cells: []string{name, text.Range(&c.PassRate, &c.PassRateMax), text.Interval(&c.Interval), from},
			Bar:   &text.Bar{Low: c.PassRate, High: c.PassRateMax, Interval: c.Interval},
		})
	}
	return table
}

func (r *Report) panelTable() text.Table {
	table := text.Table{
		Title: "Agreement within the panel",
		Head:  []string{"panel on", "unanimous", "split", "agreement", "95% interval", "kappa", "outvoted"},
		Align: "lrrrrr",
	}
	for _, name := range slices.Sorted(maps.Keys(r.Summary.Panels)) {
		p := r.Summary.Panels[name]
		var outvoted []string
		judges := r.Header.Grader(name).JudgesOf(r.Header.Judges)
		for i, n := range first(p.Outvoted, len(judges)) {
			if n > 0 {
				outvoted = append(outvoted, fmt.Sprintf("%s %d", judges[i].Name, n))
			}
		}
		table.Add(name, fmt.Sprintf("%d/%d", p.Unanimous, p.Grades), strconv.Itoa(p.Split), text.Rate(p.Agreement),
			text.Interval(p.Interval), text.Decimal(p.Kappa, 2), strings.Join(outvoted, ", "))
	}
	return table
}

// CascadeTable says which judge of a cascade decided how many grades.
func (r *Report) CascadeTable() text.Table {
	table := text.Table{
		Title: "Who decided in the cascade",
		Head:  []string{"cascade on", "judge", "decided", "share", "saved"},
		Align: "llrrr",
	}
	for _, name := range slices.Sorted(maps.Keys(r.Summary.Cascades)) {
		cascade := r.Summary.Cascades[name]
		for i, stage := range cascade.Stages {
			saved := ""
			if i == len(cascade.Stages)-1 {
				saved = text.Count(cascade.Grades-stage.Decided, "verdict")
				if cascade.Saved != nil {
					saved += ", " + text.Cost(cascade.Saved)
				}
			}
			share := text.Percent(float64(stage.Decided) / float64(cascade.Grades))
			table.Add(name, stage.Judge, strconv.Itoa(stage.Decided), share, saved)
		}
	}
	return table
}
