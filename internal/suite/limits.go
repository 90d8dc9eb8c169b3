package suite

import (
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/summary"
)

// checkShare returns a problem unless value, if it is set, is from 0 to 1.
func checkShare(at problem.Place, key string, value *float64) error {
	if value != nil && (*value < 0 || *value > 1) {
		return at.Errorf("%s is %v; write a share from 0 to 1, such as 0.95", key, *value)
	}
	return nil
}

// checkLimits refuses thresholds that could never, or would always, be met by mistake.
func (s *Suite) checkLimits(problems *problem.List) {
	problems.Add(checkShare(s.At, "holdout", &s.Holdout))
	checkMetrics(s.Metrics, problems)
	for _, name := range s.BucketNames() {
		s.checkBucket(name, problems)
	}
	for _, name := range s.LocaleNames() {
		problems.Add(checkShare(s.Locales[name].At, "min_pass_rate", s.Locales[name].MinPassRate))
	}
	for _, name := range s.CriterionNames() {
		if c, at := s.criteria[name], s.Criteria[name].At; c != nil {
			problems.Add(checkShare(at, "min_pass_rate", c.Config().MinPassRate))
			mean, levels := c.Config().MinMean, c.Info().Levels
			if mean != nil && (len(levels) == 0 || *mean < float64(levels[0]) || *mean > float64(levels[len(levels)-1])) {
				problems.Add(at.Errorf("min_mean is %v; it must lie within the criterion's levels", *mean))
			}
		}
	}
	for _, name := range s.Gate.LimitedBuckets {
		if s.buckets[name] == nil {
			problems.Add(
				s.Gate.At.Errorf("limited_buckets: unknown bucket %q; %s", name, problem.Suggest(name, s.BucketNames())),
			)
		}
	}
}

func (s *Suite) checkBucket(name string, problems *problem.List) {
	b := s.Buckets[name]
	problems.Add(checkShare(b.At, "min_pass_rate", b.MinPassRate))
	problems.Add(checkShare(b.At, "min_case_pass_rate", b.MinCasePassRate))
	for k, limit := range b.MinPassHatK {
		problems.Add(checkShare(b.At, "min_pass_hat_k", &limit))
		if k < 1 {
			problems.Add(b.At.Errorf("min_pass_hat_k has the k %d; write such as {3: 0.8}", k))
		}
	}
	if choices := []string{"rate", string(eval.LowerBound)}; b.GateOn != "" && !slices.Contains(choices, b.GateOn) {
		problems.Add(b.At.Errorf("gate_on is %q; %s", b.GateOn, problem.Suggest(b.GateOn, choices)))
	}
	if b.MinTotal != nil {
		most := 0
		for _, c := range s.buckets[name].Criteria {
			if levels := c.Info().Levels; len(levels) > 0 {
				most += levels[len(levels)-1]
			}
		}
		if *b.MinTotal > most {
			problems.Add(
				b.At.Errorf("min_total is %d, and the bucket's scales add up to at most %d; lower it", *b.MinTotal, most),
			)
		}
	}
	checkMetrics(b.Metrics, problems)
}

func checkMetrics(configs []MetricConfig, problems *problem.List) {
	for _, m := range configs {
		switch source, known := summary.MetricSource(m.Metric); {
		case (m.Metric == summary.MeanScore) != (m.Of != ""), m.Of != "" && (m.Min == nil || m.Max != nil || m.Label != ""):
			problems.Add(m.At.Errorf("write the mean of a score as {metric: mean_score, of: CHECK, min: 0.8}"))
		case m.Of != "":
			problems.Add(checkShare(m.At, "min", m.Min))
		case !known:
			names := append([]string{summary.MeanScore}, summary.MetricNames...)
			problems.Add(m.At.Errorf("unknown metric %q; %s", m.Metric, problem.Suggest(m.Metric, names)))
		case source != "" && (m.Min == nil || m.Max != nil):
			problems.Add(m.At.Errorf("more %s is better; give it a min, and no max", m.Metric))
		case source == "" && (m.Max == nil || m.Min != nil):
			problems.Add(m.At.Errorf("less %s is better; give it a max, and no min", m.Metric))
		case m.Label != "" && !slices.Contains([]string{"precision", "recall", "f1"}, m.Metric):
			problems.Add(m.At.Errorf("%s takes no label; remove it", m.Metric))
		default:
			problems.Add(checkShare(m.At, "min", m.Min))
		}
	}
}
