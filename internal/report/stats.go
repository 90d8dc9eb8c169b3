package report

import (
	"fmt"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/text"
)

// Stats returns the run's main figures, where they are known. Unless all is set, it leaves out those that show no
// problem and that a short report has elsewhere.
func (r *Report) Stats(all bool) (list []Stat) {
	s, total, usage := r.Signals(), r.Shown.Total, r.Summary.Usage
	add := func(name, value, format string, args ...any) {
		list = append(list, Stat{Name: name, Value: value, Detail: fmt.Sprintf(format, args...)})
	}
	share := func(name string, part project.Proportion, unit string) {
		if part.Of > 0 && (all || part.Count > 0) {
			add(name, text.Rate(part.Rate), "%d of %s", part.Count, text.Count(part.Of, unit))
		}
	}
	if all {
		add(
			"Pass rate",
			text.Range(total.PassRate, total.PassRateMax),
			"%d/%d (%s)",
			total.Pass,
			total.Trials,
			text.Interval(total.Interval),
		)
	}
	share("Veto failures", s.VetoFailures, "case")
	share("Retrieval missed", s.RetrievalMissed, "failed trial")
	share("The model missed", s.ModelMissed, "failed trial")
	share("Sent to people", s.SentToPeople, "case")
	if s.Flagged.Count > 0 {
		share("Flagged explanations", s.Flagged, "case")
	}
	if p := s.Pairwise; p != nil && p.WinRate != nil {
		add("Win rate", text.Rate(p.WinRate), "%s, interval %s", p.PairCounts, text.Interval(p.Interval))
		add("Position consistency", text.Rate(p.PositionConsistency), "%d of %d", p.Consistent, p.Swapped)
		share("Contradictions", s.Contradictions, "preference")
	}
	if !all {
		return list
	}
	if name, trust := r.leastAgreed(); trust != nil {
		add(
			"Agreement with people",
			text.Rate(trust.Agreement),
			"lowest on %s (%s), kappa %s",
			name,
			trust.Status,
			text.Decimal(trust.Kappa, 2),
		)
	}
	if usage.CostPerCase != nil && r.lacksAppCost() {
		add("Judge's cost per case", text.Cost(usage.CostPerCase), "%s; the app's is unknown", text.Cost(usage.Cost))
	} else if usage.CostPerCase != nil {
		add("Cost per case", text.Cost(usage.CostPerCase), "%s in all", text.Cost(usage.Cost))
	}
	if l := usage.LatencyMS; l != nil {
		add("Time per answer", text.Seconds(l.P50/1000), "median; p95 %s", text.Seconds(l.P95/1000))
	}
	if l := usage.GradedLatencyMS; l != nil {
		add("Time per graded answer", text.Seconds(l.P50/1000), "median, with the judge; p95 %s", text.Seconds(l.P95/1000))
	}
	if s.SecondsPerCase != nil {
		add("Run time per case", text.Seconds(*s.SecondsPerCase), "the run took %s", text.Seconds(r.Header.End.Seconds))
	}
	return list
}

// lacksAppCost reports whether the app was called, and told nothing of what it used.
func (r *Report) lacksAppCost() bool {
	return r.Header.Target.Kind != "recorded" && r.Header.AnswersFrom == "" && r.Summary.Usage.App.Cost == nil
}

// leastAgreed returns the criterion on which the present judge agrees least with people, if any is known.
func (r *Report) leastAgreed() (name string, least *eval.Trust) {
	for criterion, t := range r.calibration() {
		if t.Agreement != nil && t.Status != eval.Stale &&
			(least == nil || *t.Agreement < *least.Agreement || *t.Agreement == *least.Agreement && criterion < name) {
			name, least = criterion, t
		}
	}
	return name, least
}

func statsTable(list []Stat) text.Table {
	table := text.Table{Title: "Figures", Head: []string{"figure", "value", ""}, Align: "lr"}
	for _, s := range list {
		table.Add(s.Name, s.Value, s.Detail)
	}
	return table
}
