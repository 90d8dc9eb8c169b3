package change

import (
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/suite"
)

// Standing returns a header that holds only what people have said: their reviews of pairs, and the
// calibration of the judge as of a time. It is for settle and build.
func Standing(s *suite.Suite, c *eval.Comparing, at time.Time) (*eval.Header, error) {
	h := &eval.Header{
		Trust:  map[string]*eval.Trust{},
		Policy: eval.TrustPolicy{Require: s.Gate.RequireCalibration, LimitedBuckets: s.Gate.LimitedBuckets},
	}
	record, err := project.ReadCalibrations(s.Dir)
	if err != nil {
		return nil, err
	}
	for _, rubric := range c.Rubrics {
		subject := project.CalibrationSubjectOf(s, rubric, true)
		subject.Judge = eval.PanelFingerprint(c.Judges) // the suite may have another by now
		h.Trust[subject.Criterion] = record.Trust(subject, s.Versions, at)
	}
	h.Reviews, err = project.PairReviews(s.LabelFiles())
	return h, err
}
