package calibrate

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/stats"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/summary"
)

// A Ranking lists candidate judges, the best first. Its decision is that of the best.
type Ranking struct {
	Decision   eval.Decision     `json:"decision"`
	Suite      string            `json:"suite"`
	Candidates []*Candidate      `json:"candidates"`
	Warnings   document.Warnings `json:"warnings"`
}

// A Candidate is a judge, with its rubrics.
type Candidate struct {
	Name   string          `json:"name"`
	Judges []eval.PartInfo `json:"judges"`
	// Agreement is over all of people's labels, with an unknown or an error as a miss.
	Labels    int            `json:"labels"`
	Agreed    int            `json:"agreed"`
	Agreement float64        `json:"agreement"`
	Interval  stats.Interval `json:"interval"`
	// P is McNemar's exact test against the first, two-sided. It is nil for the first.
	P        *float64              `json:"p_value"`
	Criteria map[string]*Criterion `json:"criteria"`
	Usage    summary.JudgeUsage    `json:"usage"`

	suite    *suite.Suite
	judge    *judge.Judge
	sets     []*labelledSet
	jobs     []job
	decision eval.Decision
}

// Rank has each candidate grade people's labels, and orders them by agreement and then by cost. A
// candidate is a model, as provider:name, or a suite file, whose judge and rubrics are taken. Calls
// are fresh, since a cached verdict has no cost to compare. Nothing is recorded.
func Rank(ctx context.Context, p *project.Project, names []string, opt Options) (_ *Ranking, err error) {
	s := p.Suite
	spool, err := dataset.NewSpool()
	if err != nil {
		return nil, err
	}
	defer spool.Close()
	items, setAside, err := readItems(s, spool, opt.Criteria)
	if err != nil {
		return nil, err
	}
	items = slices.DeleteFunc(items, func(it *label.Outline) bool { return !it.Origin.Certifies() })
	r := &Ranking{Suite: s.Name}
	r.Warnings.Add(setAside...)
	var suites []*suite.Suite
	for _, name := range names {
		candidate, err := candidateSuite(s, name)
		if err != nil {
			return nil, err
		}
		defer candidate.Close()
		suites = append(suites, candidate)
		r.Candidates = append(r.Candidates, &Candidate{Name: name, Judges: candidate.JudgeInfos(), suite: candidate})
	}
	parts, err := p.Connect(ctx, project.Needs{})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, parts.Close()) }()
	total := 0
	for _, c := range r.Candidates {
		if err := c.prepare(s, items, suites, parts); err != nil {
			return nil, err
		}
		total += len(c.jobs)
	}
	parts.Progress.Start(judging(total), total)
	defer parts.Progress.End()
	screen := holdoutScreen(p, parts, opt.Reveal)
	for _, c := range r.Candidates {
		if err := askAll(ctx, parts.Loop(), c.judge, c.jobs, screen); err != nil {
			return nil, err
		}
		if err := c.assess(); err != nil {
			return nil, err
		}
		if !opt.Reveal {
			concealExamples(p, c.Criteria)
		}
	}
	r.order()
	r.Warnings.Add(parts.Warnings()...)
	return r, nil
}

// candidateSuite reaches a model of the judge's provider as the judge is reached, but without the
// parameters and the price, which are another model's.
func candidateSuite(s *suite.Suite, name string) (*suite.Suite, error) {
	if ext := strings.ToLower(filepath.Ext(name)); ext == ".yaml" || ext == ".yml" {
		return suite.LoadIn(name, s.Env)
	}
	cfg, model := s.Config, llm.Config{Model: name}
	provider, _ := model.Split()
	for _, j := range slices.Backward(s.Judge) {
		if own, _ := j.Split(); j.Model == name {
			model = j.Config
			break
		} else if own == provider {
			model = j.Config
			model.At, model.Model, model.Params, model.Price = problem.Place{}, name, nil, nil
		}
	}
	cfg.Judge = []judge.Config{{Config: model}}
	cfg.Criteria = maps.Clone(cfg.Criteria)
	for name, criterion := range cfg.Criteria { // the candidate takes the place of their own judges too
		criterion.Judge = cfg.Judge
		cfg.Criteria[name] = criterion
	}
	if err := cfg.Judge[0].Validate(s.Dir); err != nil || name == "" {
		return nil, problem.Errorf("--judge %q is neither a model nor a suite's .yaml file: %w", name, err)
	}
	return suite.New(cfg, s.Path)
}

func (c *Candidate) prepare(
	s *suite.Suite,
	items []*label.Outline,
	rivals []*suite.Suite,
	parts *project.Parts,
) (err error) {
	c.sets, err = newSets(c.suite, items, rivals...)
	if err != nil {
		return err
	}
	for _, set := range c.sets {
		if err := set.allowForFit(rivals...); err != nil {
			return err
		}
		own, _ := s.Criterion(set.info.Name)
		if set.rubric != nil &&
			(!slices.Equal(own.Info().Levels, set.info.Levels) || own.Info().PassAt != set.info.PassAt) {
			return c.suite.At.Errorf(
				"%s has another scale than the one that the labels are on; give it the same levels and pass_at",
				set.info.Name,
			)
		}
	}
	c.jobs, err = jobsOf(c.sets)
	if err != nil {
		return err
	}
	if len(c.jobs) == 0 {
		return s.At.Errorf("judges are ranked by people's labels, and there are none; add some of origin chosen or random")
	}
	c.judge, err = parts.JudgeOf(c.suite)
	return err
}

func (c *Candidate) assess() error {
	var r Result
	if err := r.assess(c.sets); err != nil {
		return err
	}
	r.decide()
	c.Criteria, c.Usage, c.decision, c.Labels = r.Criteria, r.Usage, r.Decision, len(c.jobs)
	for _, job := range c.jobs {
		if job.agreed() {
			c.Agreed++
		}
	}
	c.Agreement = float64(c.Agreed) / float64(c.Labels)
	c.Interval = stats.Wilson(c.Agreement, float64(c.Labels))
	return nil
}

// order puts unfit judges last: where most answers are good, passing them all agrees often.
func (r *Ranking) order() {
	unfit := func(c *Candidate) (n int) {
		for _, criterion := range c.Criteria {
			if criterion.rejected() || criterion.Status == eval.Insufficient {
				n++
			}
		}
		return n
	}
	cost := func(c *Candidate) float64 { return *cmp.Or(c.Usage.Cost, new(math.Inf(1))) }
	tokens := func(c *Candidate) int { return c.Usage.InputTokens + c.Usage.OutputTokens }
	slices.SortStableFunc(r.Candidates, func(a, b *Candidate) int {
		return cmp.Or(unfit(a)-unfit(b), b.Agreed-a.Agreed, cmp.Compare(cost(a), cost(b)), tokens(a)-tokens(b))
	})
	best := r.Candidates[0]
	r.Decision = best.decision
	for _, c := range r.Candidates[1:] {
		var rises, drops int
		for i, job := range c.jobs {
			if mine, theirs := job.agreed(), best.jobs[i].agreed(); mine && !theirs {
				rises++
			} else if theirs && !mine {
				drops++
			}
		}
		c.P = new(stats.SignTest(rises, drops).TwoSided)
	}
}
