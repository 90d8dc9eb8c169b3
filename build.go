package gavel

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/gavel-eval/gavel/internal/check"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/target"
)

// build lays the fields over what was read, and changes neither, so a suite can run again.
func (s *Suite) build() (*suite.Suite, error) {
	dir, err := filepath.Abs(s.Dir)
	if err != nil {
		return nil, err
	}
	var problems problem.List
	cfg := s.read
	cfg.Name, cfg.InMemory = cmp.Or(s.Name, cfg.Name, filepath.Base(dir)), s.Cases
	if s.Trials != 0 {
		cfg.Trials = new(s.Trials)
	}
	if s.Target != nil {
		cfg.Target = &target.Config{Func: target.Func(s.Target)}
		if was := s.read.Target; was != nil { // its limits, and what it declares of the app, still hold
			cfg.Target.Config, cfg.Target.PromptVersion = was.Config, was.PromptVersion
			cfg.Target.Setup, cfg.Target.ReadState, cfg.Target.Teardown = was.Setup, was.ReadState, was.Teardown
			cfg.Target.BaseURL, cfg.Target.APIKeyEnv, cfg.Target.Headers = "", "", nil
			cfg.Target.Traces = was.Traces
			if was.IsApp() || was.Model == "" { // a model's prompt is not meant for an app, which has its own
				cfg.Target.System, cfg.Target.SystemFile = was.System, was.SystemFile
				cfg.Target.Prompt, cfg.Target.PromptFile = was.Prompt, was.PromptFile
				cfg.Target.ExamplesFile = was.ExamplesFile
			}
		}
	}
	cfg.Variants = amend(cfg.Variants, s.Variants, func(to *target.Config, app Target) {
		*to = target.Config{Func: target.Func(app)}
	})
	if member := s.Judge.config(); member != nil {
		cfg.Judge = []judge.Config{*member}
	}
	cfg.Simulator = cmp.Or(s.Simulator.config(), cfg.Simulator)
	cfg.Checks = withChecks(cfg.Checks, s.Checks, &problems)
	cfg.Criteria = amend(cfg.Criteria, s.Criteria, func(to *judge.CriterionConfig, c Criterion) {
		to.Pass, to.Fail, to.Veto = cmp.Or(c.Pass, to.Pass), cmp.Or(c.Fail, to.Fail), c.Veto || to.Veto
	})
	cfg.Buckets = amend(cfg.Buckets, s.Buckets, func(to *suite.BucketConfig, b Bucket) {
		to.Criteria, to.Checks = slices.Concat(to.Criteria, b.Criteria), withChecks(to.Checks, b.Checks, &problems)
		if b.MinPassRate != 0 {
			to.MinPassRate = &b.MinPassRate
		}
		if b.NonBlocking {
			to.Blocking = new(false)
		}
	})
	if err := problems.Err(); err != nil {
		return nil, err
	}
	return suite.New(cfg, filepath.Join(s.Dir, filepath.Base(cmp.Or(s.file, suite.DefaultFile))))
}

// config returns nil for a judge that is not set.
func (j Judge) config() *judge.Config {
	if j.Func == nil && j.Model+j.BaseURL+j.APIKeyEnv+j.Version == "" {
		return nil
	}
	model := llm.Config{Model: j.Model, BaseURL: j.BaseURL, APIKeyEnv: j.APIKeyEnv}
	return &judge.Config{Config: model, Func: j.Func, Version: j.Version}
}

func amend[To, From any](read map[string]To, given map[string]From, apply func(*To, From)) map[string]To {
	all := map[string]To{}
	maps.Copy(all, read)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		entry := all[name]
		apply(&entry, given[name])
		all[name] = entry
	}
	return all
}

func withChecks(read []check.Config, given []Check, problems *problem.List) []check.Config {
	all := slices.Clone(read)
	for _, c := range given {
		var cfg check.Config
		if err := config.Decode(c.Builtin, problem.Place{}, &cfg); err != nil {
			problems.Add(problem.Errorf("the check %q: %w", c.Builtin, err))
		}
		cfg.Name, cfg.Veto, cfg.Func = cmp.Or(c.Name, cfg.Name), c.Veto || cfg.Veto, c.Func
		all = append(all, cfg)
	}
	return all
}
