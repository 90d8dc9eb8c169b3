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

// The names of the series of people.
const (
	dissatisfied = "dissatisfied users"
	escalations  = "escalations"
)

// peopleOf returns the series in which a dissatisfied user, or one who escalated, counts as a failure.
func peopleOf(n *counter, s *summary.Summary, entries []eval.TrafficEntry) []*Series {
	marks := map[bool]int{}
	for i := range entries {
		if escalated := entries[i].Escalated; escalated != nil {
			marks[*escalated]++
		}
	}
	// An app that mostly says true marks only its escalations, so an answer with no mark had none.
	marksOnlyEscalations := marks[true] > marks[false]
	outcomes := map[bool]eval.Outcome{true: eval.Fail, false: eval.Pass}
	for i := range entries {
		seen, c := &entries[i], &s.Cases[i]
		if !seen.Sampled {
			continue
		}
		hasEscalated := seen.Escalated != nil && *seen.Escalated
		if seen.Escalated != nil || marksOnlyEscalations {
			n.add(seen, c, grade{name: escalations, outcome: outcomes[hasEscalated]})
		}
		if seen.Satisfied != nil && !hasEscalated {
			n.add(seen, c, grade{name: dissatisfied, outcome: outcomes[!*seen.Satisfied]})
		}
	}
	series := n.series()
	for _, line := range series {
		line.isOfPeople = true
	}
	return series
}
