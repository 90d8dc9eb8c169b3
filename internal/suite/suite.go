// Package suite turns a suite file into built parts, and its cases into a plan.
//
// [Load] and [Suite.Plan] do all validation, and need no key and no network. [Suite.OpenTarget] and
// [Suite.OpenJudge] connect.
package suite

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/check"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/target"
)

// A Suite is a valid suite file, with its checks and criteria built.
type Suite struct {
	Config
	// Path is the suite file, and Dir the folder that its paths are relative to.
	Path, Dir string

	target *target.Spec
	// variants are in the order of the file. onlyVariants is set if the target is incomplete without them, and the first
	// variant is then the default.
	variants     []variant
	onlyVariants bool
	// isVariant is set where target is one of the variants.
	isVariant bool
	builder   *check.Builder
	checks    map[string]eval.Grader
	criteria  map[string]*judge.Criterion
	buckets   map[string]*Graders
	traffic   Graders
	// outdatedAlignments names the criteria whose alignment was fitted for another rubric or judge.
	outdatedAlignments map[string]bool
	// criteriaMu guards criteria while labels are read: a built-in one is built when it is first named.
	criteriaMu *sync.Mutex
	// getsFiles has the fingerprints of the judges, and the simulator, that a planned case shows files to.
	getsFiles *sync.Map
}

// File returns the suite file that path means: itself or, for a folder, the default file in it.
func File(path string) string {
	if info, err := os.Stat(cmp.Or(path, ".")); err == nil && info.IsDir() {
		return filepath.Join(path, DefaultFile)
	}
	return path
}

// Load reads and validates a suite file. The caller must close the suite.
func Load(path string) (*Suite, error) { return LoadIn(path, config.Env{}) }

// LoadIn is [Load] for a command that has an environment of its own.
func LoadIn(path string, env config.Env) (*Suite, error) {
	cfg, err := ReadConfig(path)
	if err != nil {
		return nil, err
	}
	cfg.Env = env
	return New(cfg, path)
}

// New builds the suite that cfg describes, as if it had been read from path.
func New(cfg Config, path string) (*Suite, error) {
	if len(cfg.Labels) == 0 {
		cfg.Labels = []string{label.DefaultFiles}
	}
	s := &Suite{
		Config: cfg, Path: path, Dir: filepath.Dir(path),
		checks: map[string]eval.Grader{}, criteria: map[string]*judge.Criterion{}, buckets: map[string]*Graders{},
		outdatedAlignments: map[string]bool{}, criteriaMu: new(sync.Mutex), getsFiles: new(sync.Map),
	}
	var err error
	s.builder, err = check.NewBuilder(
		check.Env{
			Dir:          s.Dir,
			AnswerSchema: cfg.AnswerSchema,
			Retrieval:    cfg.Retrieval,
			Tolerances:   cfg.Tolerances,
			Embedder:     cfg.Embedder,
			Variables:    cfg.Env,
		},
	)
	if err != nil {
		return nil, s.At.Wrap(err)
	}
	var problems problem.List
	problems.Add(s.loadTargets())
	if cfg.Embedder != nil {
		problems.Add(cfg.Embedder.At.Wrap(cfg.Embedder.Validate(s.Dir)))
	}
	problems.Add(judge.Validate(cfg.Judge, s.Dir))
	s.Judge = judge.In(s.Dir, cfg.Judge...)
	if cfg.Simulator != nil {
		s.Simulator = &judge.In(s.Dir, *cfg.Simulator)[0]
		problems.Add(cfg.Simulator.At.Wrap(cfg.Simulator.Validate(s.Dir)))
	}
	if cfg.Trials != nil && (*cfg.Trials < 1 || *cfg.Trials > MaxTrials) {
		problems.Add(s.At.Errorf("trials is %d; it must be from 1 to %d", *cfg.Trials, MaxTrials))
	}
	s.buildGraders(&problems)
	s.buildMonitor(&problems)
	s.checkLimits(&problems)
	s.checkBaseline(&problems)
	s.checkCompare(&problems)
	s.About.validate(&problems)
	problems.Add(cfg.Redact.Validate())
	if err := problems.Err(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close releases what the suite's checks hold.
func (s *Suite) Close() error { return s.builder.Close() }

// BucketNames returns the declared buckets in the order of the file.
func (s *Suite) BucketNames() []string {
	return inFileOrder(s.Buckets, func(b BucketConfig) problem.Place { return b.At })
}

// LocaleNames returns the declared locales in the order of the file.
func (s *Suite) LocaleNames() []string {
	return inFileOrder(s.Locales, func(l LocaleConfig) problem.Place { return l.At })
}

// CriterionNames returns the entries of "criteria" in the order of the file.
func (s *Suite) CriterionNames() []string {
	return inFileOrder(s.Criteria, func(c judge.CriterionConfig) problem.Place { return c.At })
}

func inFileOrder[T any](entries map[string]T, at func(T) problem.Place) []string {
	return slices.SortedFunc(maps.Keys(entries), func(a, b string) int {
		return cmp.Or(cmp.Compare(at(entries[a]).Line, at(entries[b]).Line), cmp.Compare(a, b))
	})
}
