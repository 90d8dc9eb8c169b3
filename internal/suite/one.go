package suite

import (
	"errors"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/judge"
)

// PlanOne places a case that is in no file, and returns the header of a run that holds only its
// answer, with what grades it. Unless criteria is nil, it replaces those of the case's bucket.
// Like [Suite.Criterion], it is not safe for concurrent use.
func (s *Suite) PlanOne(c *eval.Case, a *eval.Answer, criteria []string) (*eval.Header, *Graders, error) {
	s.Place(c)
	graders, err := s.GradersOf(c)
	if err == nil && criteria != nil {
		graders, err = s.judgedBy(criteria, c, *graders)
	}
	switch {
	case err != nil:
		return nil, nil, err
	case len(graders.Checks)+len(graders.Criteria) == 0:
		return nil, nil, errors.New("nothing grades it; give it a bucket, criteria, checks or something under expected")
	}
	if err := s.checkFieldsAreRead(c, graders); err != nil {
		return nil, nil, err
	}
	h := &eval.Header{
		Format: eval.Format, Suite: s.Name, Graders: graders.Infos(),
		Policy: s.TrustPolicy(),
		Plan:   []eval.Planned{{ID: c.ID, Bucket: c.Bucket, Locale: c.Locale, HighStakes: c.HighStakes, Trials: []int{1}}},
	}
	for _, info := range h.Graders {
		h.Plan[0].Graders = append(h.Plan[0].Graders, info.Name)
	}
	for _, criterion := range graders.Criteria {
		if err := criterion.Lacks(c, bringsContext(a)); err != nil {
			return nil, nil, err
		}
	}
	if len(graders.Criteria) > 0 {
		for _, j := range s.JudgeInfos() {
			warnOfModel(h, j.Model)
		}
	}
	return h, graders, nil
}

// judgedBy swaps the bucket's criteria, and the total over them, for the named ones. Those that the
// case itself names stay.
func (s *Suite) judgedBy(names []string, c *eval.Case, all Graders) (*Graders, error) {
	graders := &Graders{Checks: all.Checks}
	for _, name := range names {
		criterion, err := s.Criterion(name)
		if err != nil {
			return nil, err
		}
		graders.addCriterion(criterion)
	}
	for _, criterion := range all.Criteria {
		if slices.Contains(c.Graders, criterion.Info().Name) || slices.Contains(c.Graders, rubricJudge) ||
			criterion.Info().Name == judge.CaseRubric {
			graders.addCriterion(criterion)
		}
	}
	if c.HighStakes && len(graders.Criteria) == 0 {
		graders.derived = []*eval.GraderInfo{signOff}
	}
	return graders, nil
}
