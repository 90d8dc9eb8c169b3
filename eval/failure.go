package eval

import (
	"errors"
	"slices"
)

// Unfinished is the error of a trial that broke off after the app had said or done something.
type Unfinished struct {
	// SoFar ends in a [FailureStep], unless the answer is whole and only the teardown failed.
	SoFar *Answer
	Cause error
}

func (u Unfinished) Error() string { return u.Cause.Error() }

func (u Unfinished) Unwrap() error { return u.Cause }

// Failure returns the step at which the trial broke off, or nil if the answer is whole.
func (a *Answer) Failure() *Step {
	if a == nil || a.Transcript == nil {
		return nil
	}
	for _, s := range a.Transcript.All(FailureStep) {
		return s
	}
	return nil
}

// BrokenOff returns a copy of the answer in which the given turn ends with a failure. part is "" if the app failed.
// Otherwise it names what failed after the app had finished its turn, such as the [Simulator].
func (a *Answer) BrokenOff(turn int, part string, cause error) *Answer {
	return a.Edit(func(t *Transcript) {
		_, end := t.turnBounds(turn)
		for _, s := range t.All() {
			if s.Parent > end {
				s.Parent++
			}
		}
		t.Steps = slices.Insert(t.Steps, end, Step{Kind: FailureStep, Turn: turn, Name: part, Error: cause.Error()})
	})
}

// IsCutShort reports whether the app itself failed in a turn, so that its reply is not whole.
func (t *Transcript) IsCutShort(turn int) bool {
	for _, s := range t.All(FailureStep) {
		if s.Turn == turn && s.Name == "" {
			return true
		}
	}
	return false
}

// Answered reports whether the trial has a whole answer, and not only the steps before a failure.
func (t *Trial) Answered() bool { return t.Answer != nil && t.Answer.Failure() == nil }

type stopError struct{ error }

func (e stopError) Unwrap() error { return e.error }

// Stop marks an error that every further call would meet too, such as a bad key or an exhausted
// quota. It ends the run at once, resumable.
func Stop(err error) error {
	if err == nil {
		return nil
	}
	return stopError{err}
}

// IsStop reports whether err was marked by [Stop].
func IsStop(err error) bool { return errors.As(err, new(stopError)) }
