package project

import (
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/stats"
	"github.com/gavel-eval/gavel/internal/summary"
)

// A Proportion is a part of a whole. Its rate and interval are nil when there is no whole.
type Proportion struct {
	Count    int             `json:"count"`
	Of       int             `json:"of"`
	Rate     *float64        `json:"rate"`
	Interval *stats.Interval `json:"interval"`
}

func (s *Proportion) add(counts bool) {
	s.Of++
	if counts {
		s.Count++
	}
}

// finish takes the number of cases behind the share, since those are the interval's unit.
func (s *Proportion) finish(cases int) {
	if s.Of > 0 {
		s.Rate = new(float64(s.Count) / float64(s.Of))
		s.Interval = new(stats.Wilson(*s.Rate, float64(cases)))
	}
}

// Signals are the figures of a run beside its pass rates. They count the cases that were run.
type Signals struct {
	// VetoFailures is of the cases that a veto grades.
	VetoFailures Proportion `json:"veto_failures"`
	// SentToPeople is the cases that a person has decided or should look at: those with an unknown
	// grade, a flagged explanation or a contradiction.
	SentToPeople Proportion `json:"sent_to_people"`
	// Flagged is of the cases that the judge grades.
	Flagged Proportion `json:"flagged"`
	// Contradictions is of the preferences that were asked in both orders.
	Contradictions Proportion `json:"contradictions"`
	// RetrievalMissed and ModelMissed are of the failed trials whose retrieval was measured.
	RetrievalMissed Proportion `json:"retrieval_missed"`
	ModelMissed     Proportion `json:"model_missed"`
	// SecondsPerCase is the run's time over its cases, so it falls as concurrency rises.
	SecondsPerCase *float64         `json:"seconds_per_case"`
	Pairwise       *summary.WinRate `json:"pairwise"`
}

// Signals works out the run's [Signals].
func (r *Run) Signals() (s Signals) {
	var vetoes []string
	for _, g := range r.Header.Graders {
		if g.Veto {
			vetoes = append(vetoes, g.Name)
		}
	}
	for c := range r.Summary.In(eval.Scope{}) {
		if n := c.Counts(""); n.NotRun == n.Trials {
			continue
		}
		if slices.ContainsFunc(vetoes, func(name string) bool { return slices.Contains(c.Graders, name) }) {
			s.VetoFailures.add(slices.ContainsFunc(vetoes, func(name string) bool { return c.Counts(name).Fail > 0 }))
		}
		if slices.ContainsFunc(c.Graders, func(name string) bool { return r.Summary.Criteria[name] != nil }) {
			s.Flagged.add(hasMark(c, func(m summary.Mark) bool { return m.Flagged }))
		}
		s.SentToPeople.add(
			contradicted(c) ||
				hasMark(c, func(m summary.Mark) bool { return m.Outcome == eval.Unknown || m.Flagged || m.Override != nil }),
		)
	}
	for _, share := range []*Proportion{&s.VetoFailures, &s.Flagged, &s.SentToPeople} {
		share.finish(share.Of)
	}
	s.RetrievalMissed, s.ModelMissed = r.missed()
	s.Pairwise = summary.WinRateOf(r.Shown)
	if s.Pairwise != nil {
		s.Contradictions = Proportion{Count: s.Pairwise.Swapped - s.Pairwise.Consistent, Of: s.Pairwise.Swapped}
		s.Contradictions.finish(min(s.Pairwise.Cases, s.Pairwise.Swapped))
	}
	if end, ran := r.Header.End, s.SentToPeople.Of; end != nil && ran > 0 && !r.Header.IsTraffic() {
		s.SecondsPerCase = new(end.Seconds / float64(ran))
	}
	return s
}

func (r *Run) missed() (retrieval, model Proportion) {
	cases := 0
	for c := range r.Summary.In(eval.Scope{Grader: eval.RetrievalCheck}) {
		column, before := slices.Index(c.Graders, eval.RetrievalCheck), model.Of
		for i := range c.Results {
			if t := &c.Results[i]; t.Outcome == eval.Fail && column >= 0 {
				if part := eval.MissedBy(t.Marks[column].Values); part != "" {
					retrieval.add(part == eval.RetrievalMissed)
					model.add(part == eval.ModelMissed)
				}
			}
		}
		cases += min(model.Of-before, 1)
	}
	retrieval.finish(cases)
	model.finish(cases)
	return retrieval, model
}

func contradicted(c *summary.Case) bool {
	return slices.ContainsFunc(c.Results, func(t summary.Result) bool {
		return slices.ContainsFunc(t.Preferences, func(p eval.Preference) bool { return p.Judged() == eval.Inconsistent })
	})
}
