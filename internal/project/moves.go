package project

import "github.com/gavel-eval/gavel/internal/summary"

// A Move says how a case fares against the baseline.
type Move int

// The moves. A case that has no pair, or is unresolved on either side, has not moved.
const (
	NotMoved Move = iota
	Broke
	Fixed
	// FailedBefore is a case that fails, and no more often than in the baseline.
	FailedBefore
)

// MoveOf says how one of the run's cases fares against the baseline.
func (r *Run) MoveOf(c *summary.Case) Move {
	if r.Header.Baseline == nil {
		return NotMoved
	}
	position, _ := r.Header.Position(c.ID)
	switch p, _ := summary.PairAt(r.Summary, position, ""); {
	case p.Broken() && c.KnownFailure == nil || r.breaksNewVeto(c, position):
		return Broke
	case p.Fixed():
		return Fixed
	case p.Old < p.Trials && c.Counts("").Fail > 0:
		return FailedBefore
	}
	return NotMoved
}

// breaksNewVeto finds a case that failed before too, but only in lesser ways.
func (r *Run) breaksNewVeto(c *summary.Case, position int) bool {
	for _, name := range c.Graders {
		if info := r.Header.Grader(name); info != nil && info.Veto {
			if p, _ := summary.PairAt(r.Summary, position, name); p.Broken() {
				return true
			}
		}
	}
	return false
}
