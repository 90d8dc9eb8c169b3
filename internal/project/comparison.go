package project

import (
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/suite"
)

// PairHeader returns the header that resolves the preferences of a comparison. It holds only what people
// have said: their reviews of pairs, and the calibration of the judge as of a time.
func PairHeader(s *suite.Suite, c *eval.Comparing, at time.Time) (*eval.Header, error) {
	h := &eval.Header{
		Trust:  map[string]*eval.Trust{},
		Policy: s.TrustPolicy(),
	}
	record, err := ReadCalibrations(s.Dir)
	if err != nil {
		return nil, err
	}
	for _, rubric := range c.Rubrics {
		subject := subjectOf(eval.Pairs(rubric.Name), rubric, c.Judges) // the suite may have another judge by now
		h.Trust[subject.Criterion] = record.Trust(subject, s.Versions, at)
	}
	h.Reviews, err = PairReviews(s.LabelFiles())
	return h, err
}
