package suite

import (
	"maps"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/summary"
)

// BaselineConfig is the entry "baseline" of "gate".
type BaselineConfig struct {
	At         problem.Place
	MaxDrop    *float64          `yaml:"max_drop" doc:"How far the pass rate of a blocking bucket, or of a locale that loses three cases, may be under the baseline's, noise or not: 0.05 is 5 points."`
	Criteria   map[string]string `yaml:"criteria" doc:"By criterion, how its pass rate must compare with the baseline's: at_least_equal or better."`
	MinWinRate *float64          `yaml:"min_win_rate" doc:"The lowest win rate against the baseline's answers, judged blind in both orders."`
	Veto       string            `yaml:"veto" doc:"Which veto failures block: all (the default), or new, those that the baseline lacks."`
}

const (
	atLeastEqual = "at_least_equal"
	better       = "better"
	newVetoes    = "new"
)

func (s *Suite) checkBaseline(problems *problem.List) {
	cfg := s.Gate.Baseline
	problems.Add(checkShare(cfg.At, "max_drop", cfg.MaxDrop))
	problems.Add(checkShare(cfg.At, "min_win_rate", cfg.MinWinRate))
	oneOf := func(key, value string, choices ...string) {
		if !slices.Contains(choices, value) {
			problems.Add(cfg.At.Errorf("%s is %q; %s", key, value, problem.Suggest(value, choices)))
		}
	}
	if cfg.Veto != "" {
		oneOf("veto", cfg.Veto, "all", newVetoes)
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Criteria)) {
		_, err := s.Criterion(name)
		problems.Add(cfg.At.Wrap(err))
		oneOf(name, cfg.Criteria[name], atLeastEqual, better)
	}
}

// AddBaselineRules adds to a plan's header the rules that hold the run against a baseline.
func (s *Suite) AddBaselineRules(h *eval.Header) error {
	cfg, blocking := s.Gate.Baseline, h.BlockingBuckets()
	for i := range h.Rules {
		if h.Rules[i].Kind == eval.Veto && cfg.Veto == newVetoes {
			h.Rules[i].Kind = eval.NewVeto
		}
	}
	h.Rules = append(h.Rules, summary.BaselineRules(h)...)
	add := func(name string, kind eval.RuleKind, scope eval.Scope, limit float64) {
		h.Rules = append(h.Rules, eval.Rule{Name: name, Kind: kind, Blocking: true, Scope: scope, Limit: limit})
	}
	if cfg.MaxDrop != nil {
		for _, name := range blocking {
			add("max drop in "+name, eval.MaxDrop, eval.Scope{Buckets: []string{name}}, *cfg.MaxDrop)
		}
		for _, name := range summary.BlockingLocales(h) {
			add("max drop in locale "+name, eval.MaxDrop, eval.Scope{Buckets: blocking, Locale: name}, *cfg.MaxDrop)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Criteria)) {
		scope := eval.Scope{Buckets: blocking, Grader: name}
		covered := slices.ContainsFunc(h.Plan, func(p eval.Planned) bool { return scope.Covers(&p) })
		switch {
		case h.Grader(name) == nil || !covered && len(h.LeftOut)+h.HeldOut == 0:
			return cfg.At.Errorf(
				"the criterion %s grades no case in a blocking bucket, so its rule would never run; name it in a bucket's criteria, or remove it here",
				name,
			)
		case cfg.Criteria[name] == better:
			add(name+" better", eval.Better, scope, 0)
		default:
			add(name+" at least equal", eval.MaxDrop, scope, 0)
		}
	}
	if cfg.MinWinRate != nil {
		add("win rate", eval.WinRate, eval.Scope{Buckets: blocking}, *cfg.MinWinRate)
	}
	h.ExcuseKnownFailures(h.Rules)
	return nil
}

// Selects returns a test of whether a selection takes a case of any run's plan.
func Selects(sel eval.Selection) func(*eval.Planned) bool {
	s := newSelector(sel)
	return func(p *eval.Planned) bool {
		return s.takes(
			&eval.Case{ID: p.ID, Bucket: p.Bucket, Split: p.Split, Tags: p.Tags, Locale: p.Locale, Source: p.Source},
		)
	}
}

// FilteredOut reports whether a run's filters are why it lacks any of these cases.
func FilteredOut(h *eval.Header, lacking []*eval.Planned) bool {
	selects := Selects(h.Selection)
	return len(h.LeftOut) > 0 && slices.ContainsFunc(lacking, func(c *eval.Planned) bool { return !selects(c) })
}
