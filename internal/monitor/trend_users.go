package monitor

import (
	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/stats"
	"github.com/gavel-eval/gavel/internal/summary"
)

// Users holds the graders' own outcome of a trial against what its user made of the answer.
type Users struct {
	// In the confusion, a pass is a satisfied user.
	eval.Confusion
	Agreement float64        `json:"agreement"`
	Interval  stats.Interval `json:"interval"`
}

// Rated is the number of answers with both an outcome and a user's view.
func (u *Users) Rated() int { return u.TruePass + u.FalsePass + u.TrueFail + u.FalseFail }

func usersOf(s *summary.Summary, entries []eval.TrafficEntry) *Users {
	u := new(Users)
	for i := range entries {
		satisfied, outcome := entries[i].Satisfied, eval.Skipped
		for _, m := range s.Cases[i].Results[0].Marks {
			outcome = eval.Worse(outcome, m.Judged())
		}
		switch {
		case satisfied == nil || !outcome.Resolved():
		case outcome == eval.Pass && *satisfied:
			u.TruePass++
		case outcome == eval.Pass:
			u.FalsePass++
		case *satisfied:
			u.FalseFail++
		default:
			u.TrueFail++
		}
	}
	n := float64(u.Rated())
	if n == 0 {
		return nil
	}
	u.Agreement = float64(u.TruePass+u.TrueFail) / n
	u.Interval = stats.Wilson(u.Agreement, n)
	return u
}
