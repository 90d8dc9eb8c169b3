package summary

import (
	"github.com/gavel-eval/gavel/eval"
)

// A Mark is a grade reduced to what figures need.
type Mark struct {
	Outcome eval.Outcome
	Level   *int
	Score   *float64
	Values  map[string]float64
	Label   string
	Flagged bool
	// Override is set where the outcome is not the judge's own.
	Override *eval.Override
}

// markOf treats a missing or unrecognised grade as an error, so that it cannot pass by absence.
func markOf(g *eval.Grade) Mark {
	if g != nil {
		// The constants are kept, not the decoded strings, which would be one allocation a grade.
		for _, o := range [...]eval.Outcome{eval.Pass, eval.Fail, eval.Unknown, eval.Skipped} {
			if g.Outcome == o {
				return Mark{o, g.Level, g.Score, g.Values, g.Label, len(g.Flags) > 0, g.Override}
			}
		}
	}
	return Mark{Outcome: eval.Error}
}

// Judged returns the judge's own outcome, whatever overrode it.
func (m Mark) Judged() eval.Outcome {
	if m.Override != nil {
		return m.Override.Outcome
	}
	return m.Outcome
}

// IsGraded reports whether one of the result's marks speaks of the answer, so that a person can review it.
func (r *Result) IsGraded(m Mark) bool {
	return m.Outcome != eval.Skipped && (!r.AppError || m.Outcome != eval.Error)
}

// isPlain reports whether the mark holds nothing but its outcome.
func (m Mark) isPlain() bool {
	return m.Level == nil && m.Score == nil && m.Values == nil && m.Label == "" && !m.Flagged && m.Override == nil
}

// marksOf returns a trial's marks. Most trials have only outcomes, and the same ones, so those share one list.
func (s *Summary) marksOf(c *Case, t *eval.Trial) []Mark {
	marks, outcomes, isPlain := make([]Mark, 0, 8), make([]byte, 0, 64), true
	for _, name := range c.Graders {
		m := markOf(t.Grade(name))
		awaitsPerson := m.Outcome == eval.Unknown && m.Judged() == eval.Fail
		if t.Error != "" && t.Outcome != eval.Fail && !awaitsPerson { // what passed was only a part of the trial
			m = Mark{Outcome: eval.Error}
		} else if t.Error != "" && t.Grade(name) == nil {
			m = Mark{Outcome: eval.Skipped}
		}
		marks = append(marks, m)
		outcomes = append(outcomes, m.Outcome...)
		isPlain = isPlain && m.isPlain()
	}
	if shared := s.plainMarks[string(outcomes)]; isPlain && shared != nil {
		return shared
	}
	own := append([]Mark{}, marks...)
	if isPlain {
		s.plainMarks[string(outcomes)] = own
	}
	return own
}
