package suite

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/check"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/problem"
)

// rubricJudge is how a case's "graders" names its bucket's criteria.
const rubricJudge = "rubric_judge"

// Graders is what grades one case.
type Graders struct {
	Checks   []eval.Grader
	Criteria []*judge.Criterion
	// derived are the grades that [eval.Header.Resolve] adds.
	derived []*eval.GraderInfo
}

var signOff = &eval.GraderInfo{
	Name: eval.SignOff, Kind: eval.SignOff, Fingerprint: eval.SignOff,
	Description: "Passes if this high-stakes answer may be given to a user as it is.",
}

func totalGrader(least int) *eval.GraderInfo {
	name := fmt.Sprintf("total_of_%d", least)
	return &eval.GraderInfo{
		Name: name, Kind: eval.Total, Fingerprint: name, PassAt: least,
		Description: fmt.Sprintf("The levels on all scales add up to at least %d.", least),
	}
}

// Infos describes the graders, in the order of a trial's grades.
func (g *Graders) Infos() []*eval.GraderInfo {
	infos := make([]*eval.GraderInfo, 0, len(g.Checks)+len(g.Criteria))
	for _, c := range g.Checks {
		infos = append(infos, c.Info())
	}
	for _, c := range g.Criteria {
		infos = append(infos, c.Info())
	}
	return append(infos, g.derived...)
}

func (g *Graders) addCheck(c eval.Grader) {
	if c != nil && !slices.ContainsFunc(g.Checks, func(has eval.Grader) bool { return has.Info() == c.Info() }) {
		g.Checks = append(slices.Clip(g.Checks), c)
	}
}

func (g *Graders) addCriterion(c *judge.Criterion) {
	if c != nil && !slices.Contains(g.Criteria, c) {
		g.Criteria = append(slices.Clip(g.Criteria), c)
	}
}

func (s *Suite) buildGraders(problems *problem.List) {
	var everywhere Graders
	addChecks := func(to *Graders, configs []check.Config) {
		for _, cfg := range configs {
			c, err := s.declareCheck(cfg)
			problems.Add(cfg.At.Wrap(err))
			to.addCheck(c)
		}
	}
	if s.AnswerSchema != nil { // claims its name before a json_schema check can
		if c, _, err := s.builder.Named("json_schema", new(eval.Case)); !problems.Add(s.At.Wrap(err)) {
			s.checks[c.Info().Name] = c
		}
	}
	addChecks(&everywhere, s.Checks)

	s.traffic = everywhere
	undeclared := everywhere
	for _, name := range s.CriterionNames() {
		c, err := s.newCriterion(name)
		problems.Add(s.Criteria[name].At.Wrap(err))
		s.criteria[name] = c
		undeclared.addCriterion(c)
	}
	s.buckets[eval.DefaultBucket] = &undeclared

	for _, name := range s.BucketNames() {
		bucket, graders := s.Buckets[name], everywhere
		addChecks(&graders, bucket.Checks)
		for _, criterion := range bucket.Criteria {
			c, err := s.Criterion(criterion)
			problems.Add(bucket.At.Wrap(err))
			graders.addCriterion(c)
		}
		if bucket.MinTotal != nil {
			graders.derived = append(graders.derived, totalGrader(*bucket.MinTotal))
		}
		s.buckets[name] = &graders
	}
}

// declareCheck builds a check under a name of its own. Equal checks share one name, and so one rate.
func (s *Suite) declareCheck(cfg check.Config) (eval.Grader, error) {
	c, err := s.builder.Build(cfg)
	if err != nil {
		return nil, err
	}
	info := c.Info()
	for base, n := info.Name, 2; s.checks[info.Name] != nil; n++ {
		if other := s.checks[info.Name]; sameGrader(other.Info(), info) {
			return other, nil
		}
		if cfg.Name != "" {
			return nil, fmt.Errorf("another check is named %q; rename one", cfg.Name)
		}
		info.Name = fmt.Sprintf("%s_%d", base, n)
	}
	s.checks[info.Name] = c
	return c, nil
}

func sameGrader(a, b *eval.GraderInfo) bool {
	return a.Kind == b.Kind && a.Fingerprint == b.Fingerprint && a.Veto == b.Veto
}

// Criterion returns a declared or built-in criterion. It is not safe for concurrent use until
// each name has been asked for once, which planning does.
func (s *Suite) Criterion(name string) (*judge.Criterion, error) {
	if c, ok := s.criteria[name]; ok {
		return c, nil
	}
	if name == judge.CaseRubric {
		c, err := judge.NewCaseRubric()
		if err == nil {
			s.criteria[name] = c
		}
		return c, err
	}
	if !slices.Contains(judge.Builtins(), name) {
		return nil, fmt.Errorf("%w %q; %s", label.ErrUnknownCriterion, name, problem.Suggest(name, s.knownCriteria()))
	}
	c, err := s.newCriterion(name)
	if err == nil {
		s.criteria[name] = c
	}
	return c, err
}

func (s *Suite) knownCriteria() []string {
	return slices.Compact(slices.Sorted(slices.Values(append(s.CriterionNames(), judge.Builtins()...))))
}

// GradersOf returns what grades a case whose bucket is set: see [Suite.Place].
func (s *Suite) GradersOf(c *eval.Case) (*Graders, error) {
	bucket := s.buckets[c.Bucket]
	if bucket == nil {
		return nil, fmt.Errorf(
			"bucket %q is not declared under buckets; %s",
			c.Bucket,
			problem.Suggest(c.Bucket, s.BucketNames()),
		)
	}
	if c.Expected == nil && len(c.Graders) == 0 && len(c.Checks) == 0 && !c.HighStakes &&
		len(c.UserTurns)+len(c.Rubric) == 0 {
		return bucket, nil
	}
	graders := *bucket
	expected, err := s.builder.Expected(c)
	for _, g := range expected {
		graders.addCheck(g)
	}
	for _, name := range c.Graders {
		err = cmp.Or(err, s.addNamed(&graders, name, c))
	}
	if len(c.Rubric) > 0 {
		err = cmp.Or(err, s.addCaseRubric(&graders))
	}
	turns, turnsErr := check.ForTurns(c, s.checksOfTurn)
	for _, g := range turns {
		graders.addCheck(g)
	}
	err = cmp.Or(err, turnsErr)
	if c.HighStakes && len(graders.Criteria) == 0 {
		graders.derived = append(slices.Clip(graders.derived), signOff)
	}
	return &graders, cmp.Or(err, s.addCaseChecks(&graders, c))
}

func (s *Suite) addCaseRubric(to *Graders) error {
	if _, own := s.Criteria[judge.CaseRubric]; own {
		return errors.New("its rubric is graded under the name rubric, which a criterion of the suite has; rename that")
	}
	criterion, err := s.Criterion(judge.CaseRubric)
	to.addCriterion(criterion)
	return err
}

// checksOfTurn takes a case that holds only what one turn expects.
func (s *Suite) checksOfTurn(turn *eval.Case) ([]eval.Grader, error) {
	expected, err := s.builder.Expected(turn)
	graders := Graders{Checks: expected}
	err = cmp.Or(err, s.addCaseChecks(&graders, turn))
	return graders.Checks, err
}

func (s *Suite) addNamed(to *Graders, name string, c *eval.Case) error {
	if name == rubricJudge {
		if len(s.buckets[c.Bucket].Criteria) == 0 {
			return fmt.Errorf(
				"the grader %s means the bucket's criteria, and bucket %q has none; give it some",
				rubricJudge,
				c.Bucket,
			)
		}
		return nil
	}
	if g := s.checks[name]; g != nil {
		to.addCheck(g)
		return nil
	}
	if g, ok, err := s.builder.Named(name, c); ok || err != nil {
		to.addCheck(g)
		return err
	}
	criterion, err := s.Criterion(name)
	if err != nil {
		known := slices.Concat([]string{rubricJudge}, check.Names(), slices.Sorted(maps.Keys(s.checks)), s.knownCriteria())
		return fmt.Errorf("unknown grader %q; %s", name, problem.Suggest(name, known))
	}
	to.addCriterion(criterion)
	return nil
}

// addCaseChecks names a case's own checks by kind, so that a run has a few rates and not one for
// each case. What they ask is part of the case's fingerprint.
func (s *Suite) addCaseChecks(to *Graders, c *eval.Case) error {
	if len(c.Checks) == 0 {
		return nil
	}
	var configs []check.Config
	if err := config.Decode(string(c.Checks), problem.Place{}, &configs); err != nil {
		return fmt.Errorf("checks: %w", err)
	}
	var errs []error
	used := map[string]int{}
	for _, cfg := range configs {
		g, err := s.builder.BuildForCase(cfg)
		errs = append(errs, err)
		if err != nil {
			continue
		}
		info := g.Info()
		info.Name, info.Fingerprint, info.Description = "case_"+info.Name, "case", "The case's own check."
		if info.Veto {
			info.Name += "_veto"
		}
		used[info.Name]++
		if used[info.Name] > 1 {
			info.Name = fmt.Sprintf("%s_%d", info.Name, used[info.Name])
		}
		to.addCheck(g)
	}
	return errors.Join(errs...)
}
