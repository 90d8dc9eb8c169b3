package suite

import (
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/problem"
)

// Pairwise returns the named criterion as a rubric for pairs. Unless the suite has a criterion of
// that name, "overall" is the built-in overall preference.
func (s *Suite) Pairwise(name string) (*judge.Pairwise, error) {
	if _, declared := s.Criteria[name]; name == eval.Overall && !declared {
		return judge.Overall(), nil
	}
	c, err := s.Criterion(name)
	if c == nil { // a declared criterion that is not valid has been reported already
		return nil, s.At.Wrap(err)
	}
	return c.Pairwise()
}

// CompareRubrics returns the rubrics by which the suite compares two answers.
func (s *Suite) CompareRubrics() ([]*judge.Pairwise, error) {
	names := s.Compare
	if len(names) == 0 {
		return []*judge.Pairwise{judge.Overall()}, nil
	}
	var problems problem.List
	rubrics := make([]*judge.Pairwise, len(names))
	for i, name := range names {
		var err error
		rubrics[i], err = s.Pairwise(name)
		if slices.Index(names, name) < i {
			err = s.At.Errorf("compare names %q twice; remove one", name)
		}
		problems.Add(err)
	}
	return rubrics, problems.Err()
}

func (s *Suite) checkCompare(problems *problem.List) {
	_, err := s.CompareRubrics()
	problems.Add(err)
}

// Comparing returns the record of how the suite compares two answers, and its rubrics.
func (s *Suite) Comparing() (*eval.Comparing, []*judge.Pairwise, error) {
	if len(s.Judge) == 0 {
		return nil, nil, s.At.Errorf(
			"comparing answers needs a judge, and none is set; add one, as judge: {model: PROVIDER:NAME}",
		)
	}
	rubrics, err := s.CompareRubrics()
	if err != nil {
		return nil, nil, err
	}
	c := &eval.Comparing{Judges: s.JudgeInfos()}
	for _, r := range rubrics {
		c.Rubrics = append(c.Rubrics, r.Info())
	}
	return c, rubrics, nil
}
