package summary

import (
	"slices"

	"github.com/gavel-eval/gavel/eval"
)

// Mended returns the figures as they would be if the given cases had passed every trial that was run. What only a
// person may decide stays undecided, and a scale gets the lowest level that passes.
func (s *Summary) Mended(ids []string) *Summary {
	m := *s
	m.Cases = slices.Clone(s.Cases)
	for _, id := range ids {
		c := m.Case(id)
		c.Results = slices.Clone(c.Results)
		for i := range c.Results {
			r := &c.Results[i]
			if r.Outcome == "" || r.Outcome == eval.Pass {
				continue
			}
			r.Outcome, r.AppError, r.Marks = eval.Pass, false, slices.Clone(r.Marks)
			for j, name := range c.Graders {
				r.Marks[j] = s.mendedMark(c, name, r.Marks[j])
				r.Outcome = eval.Worse(r.Outcome, r.Marks[j].Outcome)
			}
		}
	}
	m.tally()
	return &m
}

func (s *Summary) mendedMark(c *Case, grader string, m Mark) Mark {
	info := s.Header.Grader(grader)
	switch {
	case m.Outcome == eval.Pass || info == nil:
		return m
	case c.HighStakes && info.Kind != eval.Check:
		return Mark{Outcome: eval.Unknown}
	case grader == labelCheck:
		return Mark{Outcome: eval.Pass, Label: c.Label}
	case grader == retrievalCheck:
		return Mark{Outcome: eval.Pass, Values: map[string]float64{eval.RecallAtK: 1, eval.MRR: 1}}
	case len(info.Levels) > 0:
		return Mark{Outcome: eval.Pass, Level: &info.PassAt}
	}
	return Mark{Outcome: eval.Pass, Score: m.Score}
}
