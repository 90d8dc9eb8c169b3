package call

import "github.com/gavel-eval/gavel/eval"

// Progress follows work that has a known number of steps.
type Progress interface {
	// Start takes a sentence that says what begins, or "".
	Start(title string, steps int)
	// Step is called concurrently. The outcome is that of a trial, and empty for any other step.
	Step(eval.Outcome)
	End()
}

// Silent is the [Progress] that shows nothing.
var Silent Progress = silent{}

type silent struct{}

func (silent) Start(string, int) {}

func (silent) Step(eval.Outcome) {}

func (silent) End() {}
