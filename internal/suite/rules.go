package suite

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/stats"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// A caseInventory is what the suite's cases use, before any filter.
type caseInventory struct {
	buckets map[string]int
	tags    map[string]bool
	sources map[string]bool
	splits  map[string]bool
	// locales and blockingGraders hold true for those that a case in a blocking bucket uses.
	locales         map[string]bool
	blockingGraders map[string]bool
	graders         []*eval.GraderInfo
	// uses holds pairs of a bucket and a grader; labels, of a bucket and a folded expected label.
	uses, labels map[[2]string]bool
	highStakes   bool
}

// A ruleMaker lists the gate's rules.
type ruleMaker struct {
	*Suite
	inventory *caseInventory
	problems  *problem.List
	blocking  []string
	rules     []eval.Rule
}

func (s *Suite) rules(seen *caseInventory, problems *problem.List) []eval.Rule {
	m := &ruleMaker{Suite: s, inventory: seen, problems: problems}
	names := s.BucketNames()
	if !slices.Contains(names, eval.DefaultBucket) && seen.buckets[eval.DefaultBucket] > 0 {
		names = append(names, eval.DefaultBucket)
	}
	for _, name := range names {
		m.addBucketRules(name, s.Buckets[name])
	}
	if len(m.blocking) == 0 {
		problems.Add(s.At.Errorf("no bucket blocks, so every run would pass; remove blocking: false from one"))
	}
	for _, name := range s.LocaleNames() {
		locale := s.Locales[name]
		if blocks, used := seen.locales[name]; locale.MinPassRate != nil && !used {
			problems.Add(locale.At.Errorf("locale %q has no cases; give a case that locale or tag, or remove it", name))
		} else if locale.MinPassRate != nil {
			m.addAcrossBuckets("locale "+name, eval.PassRate, eval.Scope{Locale: name}, *locale.MinPassRate, blocks)
		}
	}
	for _, g := range seen.graders {
		m.addGraderRules(g)
	}
	m.addMetricRules("", s.Metrics, m.blocking, true)
	if seen.highStakes {
		m.rules = append(
			m.rules,
			eval.Rule{Name: "high stakes", Kind: eval.Reviewed, Blocking: true, Scope: eval.Scope{HighStakes: true}},
		)
	}
	return m.rules
}

// addAcrossBuckets adds a rule that reaches across buckets. It sees only the blocking ones, so that a bucket
// which is merely tracked cannot block through its locale or a veto.
func (m *ruleMaker) addAcrossBuckets(name string, kind eval.RuleKind, scope eval.Scope, limit float64, blocks bool) {
	if blocks {
		scope.Buckets = m.blocking
	}
	m.rules = append(m.rules, eval.Rule{Name: name, Kind: kind, Blocking: blocks, Scope: scope, Limit: limit})
}

func (m *ruleMaker) addBucketRules(name string, b BucketConfig) {
	if m.inventory.buckets[name] == 0 {
		m.problems.Add(b.At.Errorf("bucket %q has no cases; give it some, or remove it", name))
		return
	}
	if b.blocks() {
		m.blocking = append(m.blocking, name)
	}
	add := func(suffix string, kind eval.RuleKind, limit float64, k int) {
		m.rules = append(
			m.rules,
			eval.Rule{
				Name:     name + suffix,
				Kind:     kind,
				Blocking: b.blocks(),
				Scope:    eval.Scope{Buckets: []string{name}},
				Limit:    limit,
				K:        k,
			},
		)
	}
	limit := 1.0
	if b.MinPassRate != nil {
		limit = *b.MinPassRate
	}
	if b.GateOn != string(eval.LowerBound) {
		add("", eval.PassRate, limit, 0)
	} else {
		add("", eval.LowerBound, limit, 0)
	}
	if b.GateOn == string(eval.LowerBound) && stats.Wilson(1, float64(m.inventory.buckets[name]))[0] < limit {
		m.problems.Add(
			b.At.Errorf(
				"even if all %d cases of %q pass, their interval starts below %v; add cases, or lower min_pass_rate",
				m.inventory.buckets[name],
				name,
				limit,
			),
		)
	}
	if b.MinCasePassRate != nil {
		add(" each case", eval.CaseRate, *b.MinCasePassRate, 0)
	}
	for _, k := range slices.Sorted(maps.Keys(b.MinPassHatK)) {
		add(fmt.Sprintf(" pass^%d", k), eval.PassHatK, b.MinPassHatK[k], k)
	}
	m.addMetricRules(name+" ", b.Metrics, []string{name}, b.blocks())
}

func (m *ruleMaker) addGraderRules(g *eval.GraderInfo) {
	scope, blocks := eval.Scope{Grader: g.Name}, m.inventory.blockingGraders[g.Name]
	if g.Veto {
		m.addAcrossBuckets("veto "+g.Name, eval.Veto, scope, 0, blocks)
	}
	if g.Kind != eval.Criterion {
		return
	}
	cfg := m.criteria[g.Name].Config()
	if cfg.MinPassRate != nil {
		m.addAcrossBuckets("criterion "+g.Name, eval.PassRate, scope, *cfg.MinPassRate, blocks)
	}
	if cfg.MinMean != nil {
		m.addAcrossBuckets("mean "+g.Name, eval.MeanLevel, scope, *cfg.MinMean, blocks)
	}
}

func (m *ruleMaker) addMetricRules(prefix string, configs []MetricConfig, buckets []string, blocks bool) {
	for _, cfg := range configs {
		source, _ := summary.MetricSource(cfg.Metric)
		has := func(pairs map[[2]string]bool, second string) bool {
			return second == "" || slices.ContainsFunc(buckets, func(b string) bool { return pairs[[2]string{b, second}] })
		}
		source = cmp.Or(cfg.Of, source)
		if cfg.Of != "" && !has(m.inventory.uses, source) {
			m.problems.Add(cfg.At.Errorf("no check or criterion named %q grades its cases; check the name", cfg.Of))
		} else if !has(m.inventory.uses, source) {
			m.problems.Add(
				cfg.At.Errorf(
					"%s needs cases with expected.%s, and none of its cases has that",
					cfg.Metric,
					strings.TrimPrefix(source, "exact_"),
				),
			)
		} else if !has(m.inventory.labels, text.Fold(cfg.Label)) {
			m.problems.Add(cfg.At.Errorf("none of its cases expects the label %q; check its spelling", cfg.Label))
		}
		rule := eval.Rule{
			Name: strings.TrimSpace(prefix + cfg.Metric + " " + cfg.Label + cfg.Of), Blocking: blocks,
			Scope: eval.Scope{Buckets: buckets, Grader: source}, Metric: cfg.Metric, Label: cfg.Label,
		}
		if cfg.Min != nil {
			rule.Kind, rule.Limit = eval.MinMetric, *cfg.Min
		} else {
			rule.Kind, rule.Limit = eval.MaxMetric, *cfg.Max
		}
		m.rules = append(m.rules, rule)
	}
}
