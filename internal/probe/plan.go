package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/text"
)

// Options says what to probe. The zero value is every probe of every criterion.
type Options struct {
	// Sample is the most answers that one probe of one criterion takes. 0 means [DefaultSize].
	Sample   int
	Criteria []string
	Only     []string
	// Answers names the run whose answers are used. By default they are the cases' own, or else the
	// latest run's, and those of the label files.
	Answers string
	// Reworded is a file with the one criterion in other words, or on another scale.
	Reworded string
}

// Run tests the suite's judge, and keeps the result in the store.
func Run(ctx context.Context, proj *project.Project, opt Options) (_ *Result, err error) {
	plan, err := NewPlan(ctx, proj, opt)
	if err != nil {
		return nil, err
	}
	parts, err := proj.Connect(ctx, project.Needs{Judge: true})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, parts.Close()) }()
	observations, calls := plan.Size()
	title := fmt.Sprintf("Probing the judge of %s: at most %s.", proj.Suite.Name, text.Count(calls, "call"))
	result, err := plan.Run(ctx, parts.Judge, parts.Loop().Showing(title, observations))
	if err != nil {
		return nil, err
	}
	result.Warnings.Add(parts.Warnings()...)
	measures := func(f *Finding) bool { return f.N > 0 }
	if !slices.ContainsFunc(result.Findings, measures) {
		return result, nil // an outage must not replace the last result that says something
	}
	last, err := Latest(ctx, proj)
	if err != nil {
		return nil, err
	}
	if last != nil && result.hasManyErrors() && !last.hasManyErrors() {
		result.Warnings.Addf("The last probe stands, because of the judge's errors.")
		return result, nil
	}
	db, err := proj.Store(ctx)
	if err != nil {
		return nil, err
	}
	return result, db.SaveResult(proj.Suite.Name, resultKind, result)
}

// Latest returns the suite's latest result in this store, or nil.
func Latest(ctx context.Context, proj *project.Project) (result *Result, err error) {
	db, err := proj.StoreIfAny(ctx)
	if db != nil {
		_, err = db.Result(ctx, proj.Suite.Name, resultKind, &result)
	}
	return result, err
}

// NewPlan picks the answers and plans the probes. It makes no call.
func NewPlan(ctx context.Context, proj *project.Project, opt Options) (*Plan, error) {
	s := proj.Suite
	if err := opt.validate(s); err != nil {
		return nil, err
	}
	size := cmp.Or(opt.Sample, DefaultSize)
	p := &Plan{
		only:   opt.Only,
		result: &Result{Suite: s.Name, Judges: s.JudgeInfos(), Sample: size},
	}
	pools := &pools{size: size, judges: p.result.Judges, byName: map[string]*pool{}}
	if err := p.gather(ctx, proj, opt.Answers, pools); err != nil {
		return nil, err
	}
	compared, err := s.CompareRubrics()
	if err != nil {
		return nil, err
	}
	names := opt.Criteria
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(pools.byName))
	}
	for i, name := range names {
		if slices.Index(names, name) < i {
			continue
		}
		pool, named := pools.of(name), len(opt.Criteria) > 0
		if _, own := s.Criteria[name]; name != eval.Overall || own {
			if err := p.planCriterion(s, name, pool, opt); err != nil {
				return nil, err
			}
		}
		// Position matters only to a rubric by which pairs are judged.
		if named || pool.labelledPairs ||
			slices.ContainsFunc(compared, func(r *judge.Pairwise) bool { return r.Info().Name == name }) {
			if rubric, err := s.Pairwise(name); err == nil { // a prompt file cannot compare
				p.planPairs(rubric, pool)
			}
		}
	}
	if observations, _ := p.Size(); observations == 0 {
		return nil, p.nothingToDo()
	}
	return p, nil
}

func (p *Plan) nothingToDo() error {
	if len(p.measures) > 0 {
		return problem.Errorf("there is nothing to probe. %s", p.measures[0].lack)
	}
	if len(p.result.Sources) > 0 {
		return problem.Errorf(
			"there is nothing to probe: the answers from %s suit none of these probes; leave out --only, or name another run with --answers",
			strings.Join(p.result.Sources, " and "),
		)
	}
	return problem.Errorf(
		"there is no answer to probe the judge with; make some with %s, or name a run with --answers",
		hint.Gavel("run"),
	)
}

func (o Options) validate(s *suite.Suite) error {
	var problems problem.List
	for _, name := range o.Only {
		if !slices.Contains(Names(), name) {
			problems.Add(problem.Errorf("unknown probe %q; %s", name, problem.Suggest(name, Names())))
		}
	}
	for _, name := range o.Criteria {
		if _, err := s.Criterion(name); err != nil && name != eval.Overall {
			problems.Add(problem.Errorf("--criterion: %w", err))
		}
	}
	if o.Reworded != "" && len(o.Criteria) != 1 {
		problems.Add(problem.Errorf("--reworded is another wording of one criterion; name it with --criterion"))
	}
	return problems.Err()
}

func (p *Plan) planCriterion(s *suite.Suite, name string, pool *pool, opt Options) error {
	criterion, err := s.Criterion(name)
	if err != nil || len(pool.answers.picks) == 0 && len(opt.Criteria) == 0 {
		return err
	}
	var reworded *judge.Criterion
	switch {
	case opt.Reworded != "":
		path, _ := filepath.Abs(opt.Reworded) // without a working folder, the file is reported as unreadable
		reworded, err = judge.NewCriterion(name, judge.CriterionConfig{File: cmp.Or(path, opt.Reworded)}, "")
	case criterion.Config().PromptFile == "":
		reworded, err = criterion.Variant(reword)
	}
	if err != nil {
		return err
	}
	before := p.calls
	p.planGrades(criterion, reworded, pool)
	p.calls = before + (p.calls-before)*criterion.MostCalls() // that counted one call for each verdict
	return nil
}

// gather fills the pools. The holdout is left out, since a finding shows its answers.
func (p *Plan) gather(ctx context.Context, proj *project.Project, ref string, pools *pools) error {
	if ref != "" {
		return p.gatherRun(ctx, proj, ref, pools)
	}
	s, inHoldout := proj.Suite, proj.Holdout()
	items, err := s.LabelFiles().Items()
	if err != nil {
		return err
	}
	for _, it := range items {
		if it.Criterion != eval.SignOff && !inHoldout(it.Case) {
			pools.addLabelled(it)
		}
	}
	if slices.ContainsFunc(items, func(it *label.Item) bool { return it.Criterion != eval.SignOff }) {
		p.result.Sources = append(p.result.Sources, "the label files")
	}
	if s.Target != nil || !s.HasCases() {
		if err := p.gatherRun(ctx, proj, "latest", pools); !errors.Is(err, store.ErrNoRun) {
			return err
		}
		return nil
	}
	p.result.Sources = append(p.result.Sources, "the cases")
	var problems problem.List
	for row, err := range s.Rows() {
		if problems.Add(err) {
			continue
		}
		graders, err := s.GradersOf(&row.Case)
		if problems.Add(row.Place.Wrap(err)) {
			continue
		}
		var names []string
		for _, c := range graders.Criteria {
			names = append(names, c.Info().Name)
		}
		pools.addTrial(s, &eval.Trial{CaseID: row.Case.ID, Case: &row.Case, Answer: row.Answer}, names)
	}
	return problems.Err()
}

func (p *Plan) gatherRun(ctx context.Context, proj *project.Project, ref string, pools *pools) error {
	s := proj.Suite
	run, err := proj.Open(ctx, ref, project.OpenOptions{Lenient: true})
	if err != nil {
		return err
	}
	if id := run.Header.ID; id > 0 { // traffic has none
		ref = fmt.Sprint("run ", id)
	}
	p.result.Sources = append(p.result.Sources, ref)
	for t, err := range run.Recorded().Trials(ctx) {
		if err != nil {
			return err
		}
		var names []string
		for _, g := range t.Grades {
			if _, err := s.Criterion(g.Name); err == nil {
				names = append(names, g.Name)
			}
		}
		pools.addTrial(s, t, names)
	}
	return nil
}
