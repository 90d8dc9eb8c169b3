package eval

import "fmt"

// Pause returns the first thing that the app waits to have approved at the end of a turn, or nil.
func (t *Transcript) Pause(turn int) *Step {
	for _, s := range t.All(PauseStep) {
		if s.Turn == turn {
			return s
		}
	}
	return nil
}

// UnexpectedPause returns an error if a turn ends in a pause that the case neither expects nor answers. The
// app has then given no answer, and whatever only forbids would pass it.
func (c *Case) UnexpectedPause(t *Transcript, turn int) error {
	pause := t.Pause(turn)
	expects := func(e *Expected) bool { return e != nil && e.PausedOn != "" }
	switch next := t.User(turn + 1); {
	case pause == nil, c.AllowPause, expects(c.Expected), next != nil && next.Approve != nil:
		return nil
	case turn <= len(c.UserTurns) && expects(c.UserTurns[turn-1].Expected):
		return nil
	case turn < len(c.UserTurns) && c.UserTurns[turn].Approve != nil:
		return nil
	}
	return fmt.Errorf("the app paused to have %q approved, and the case neither expects nor answers that; "+
		"add expected: {paused_on: %[1]q}, or a turn {approve: true} to its user_turns", pause.Name)
}
