package suite

import (
	"errors"
	"slices"

	"github.com/gavel-eval/gavel/eval"
)

// SuppliesContext reports whether the target can report the documents that it retrieved.
func (s *Suite) SuppliesContext() bool { return s.target != nil && s.target.SuppliesContext() }

// Admit says why a placed case, with its recorded answer if any, would keep the suite from running.
func (s *Suite) Admit(c *eval.Case, recorded *eval.Answer) error {
	graders, err := (&planner{Suite: s}).validate(c)
	switch {
	case err != nil:
		return err
	case s.target == nil && recorded == nil:
		return errors.New("it has no answer, and the suite has no target; give it one")
	}
	if err := s.checkJudged(graders.Infos()); err != nil {
		return err
	}
	for _, criterion := range graders.Criteria {
		if err := criterion.Lacks(c, s.SuppliesContext() || s.target == nil && bringsContext(recorded)); err != nil {
			return err
		}
	}
	return nil
}

// Require adds to a placed case's graders those of the named checks and criteria that do not grade it yet.
// It skips a name that the suite does not know.
func (s *Suite) Require(c *eval.Case, names ...string) {
	for _, name := range names {
		more := *c
		more.Graders = append(append([]string{}, c.Graders...), name)
		before, err := s.GradersOf(c)
		after, afterErr := s.GradersOf(&more)
		// The number of graders cannot show a change: a high-stakes case's first criterion replaces its sign-off.
		if err == nil && afterErr == nil && !slices.Equal(before.Names(), after.Names()) {
			c.Graders = more.Graders
		}
	}
}

// Names returns the names of the graders, in the order of a trial's grades.
func (g *Graders) Names() (names []string) {
	for _, info := range g.Infos() {
		names = append(names, info.Name)
	}
	return names
}

// IsStrict reports whether a single failure in a bucket blocks a release.
func (s *Suite) IsStrict(bucket string) bool {
	b := s.Buckets[bucket]
	return b.blocks() && (b.MinPassRate == nil || *b.MinPassRate == 1)
}
