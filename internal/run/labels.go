package run

import (
	"github.com/gavel-eval/gavel/internal/project"
)

// addLabels puts the judge's calibration and people's labels in the header. A resumed run keeps the
// calibration that it started with, and gains the reviews made since.
func (l *launch) addLabels() error {
	h, files := l.header(), l.suite.LabelFiles()
	if l.stored == nil {
		if err := project.FreezeTrust(l.suite, h); err != nil {
			return err
		}
	}
	if _, err := project.ApplyReviews(files, h); err != nil {
		return err
	}
	if l.answers == nil && l.stored == nil {
		return nil // nobody can have sampled answers that are still to come
	}
	return project.AddSample(files, h)
}
