package gate

import (
	"fmt"
	"math"
	"strconv"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/summary"
)

// epsilon keeps thresholds inclusive for figures that are sums of floats.
const epsilon = 1e-9

func within(b summary.Bounds, limit float64, atMost bool) finding {
	// Rounded towards failing, so that a near miss never shows as its limit.
	number := func(x float64) string {
		if atMost {
			return decimal(math.Ceil(x*1e6*(1-epsilon)) / 1e6)
		}
		return decimal(math.Floor((x+epsilon)*1e4) / 1e4)
	}
	observed := number(b.Low)
	switch {
	case math.IsInf(b.High, 1):
		observed = "not known for every trial, at least " + observed
	case b.High > b.Low:
		observed += " to " + number(b.High)
	}
	if atMost {
		return finding{
			b.High <= limit*(1+epsilon),
			b.Low <= limit*(1+epsilon),
			fmt.Sprintf("%s, allows %s", observed, decimal(limit)),
		}
	}
	return finding{b.Low >= limit-epsilon, b.High >= limit-epsilon, fmt.Sprintf("%s, needs %s", observed, decimal(limit))}
}

func decimal(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }

// lacksLabel reports whether a rule is about a label that the selection left without cases.
func lacksLabel(s *summary.Summary, r eval.Rule) bool {
	return r.Label != "" && !s.ExpectsLabel(r.Scope, r.Label)
}

func metric(s *summary.Summary, r *RuleResult) finding {
	if source, ok := summary.MetricSource(r.Metric); r.Metric != summary.MeanScore && (!ok || source != r.Scope.Grader) {
		return undecided("this version of Gavel does not know the metric %q; upgrade it", r.Metric)
	}
	return within(s.Metric(r.Scope, r.Metric, r.Label), r.Limit, r.Kind == eval.MaxMetric)
}

func meanLevel(s *summary.Summary, r *RuleResult) finding {
	if info := s.Header.Grader(r.Scope.Grader); info == nil || len(info.Levels) == 0 {
		return undecided("%q is no scale", r.Scope.Grader)
	}
	return within(s.MeanLevel(r.Scope), r.Limit, false)
}
