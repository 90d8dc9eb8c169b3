package summary

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/stats"
	"github.com/gavel-eval/gavel/internal/text"
)

// The checks whose grades metrics are made from.
const (
	labelCheck     = "exact_label"
	retrievalCheck = eval.RetrievalCheck
)

// MeanScore is the metric that a rule takes of one grader, which its scope names.
const MeanScore = "mean_score"

// MetricNames lists the metrics. Any other whole percentile of latency works too.
var MetricNames = []string{
	"accuracy",
	"precision",
	"recall",
	"f1",
	eval.RecallAtK,
	eval.MRR,
	"latency_p50_ms",
	"latency_p95_ms",
	"cost_per_case",
}

// MetricSource returns the check that a metric is made from, or "" if it is about the app's calls.
// ok is false if there is no such metric.
func MetricSource(name string) (check string, ok bool) {
	switch name {
	case "accuracy", "precision", "recall", "f1":
		return labelCheck, true
	case eval.RecallAtK, eval.MRR:
		return retrievalCheck, true
	}
	return "", name == "cost_per_case" || percentileOf(name) > 0
}

func percentileOf(name string) int {
	digits := strings.TrimSuffix(strings.TrimPrefix(name, "latency_p"), "_ms")
	if p, err := strconv.Atoi(digits); err == nil && p <= 100 && name == "latency_p"+strconv.Itoa(p)+"_ms" {
		return p
	}
	return 0
}

// Bounds are the least and the most that a figure can be, however its unresolved trials turn out.
// High is infinite where nothing limits it.
type Bounds struct{ Low, High float64 }

// Metric measures the cases in a scope, which must cover one. label narrows precision, recall and f1.
func (s *Summary) Metric(scope eval.Scope, name, label string) Bounds {
	if name == MeanScore {
		return s.meanValue(scope, func(m Mark) *float64 { return m.Score })
	}
	scope.Grader, _ = MetricSource(name)
	switch name {
	case "accuracy":
		t := s.Tally(scope)
		return Bounds{*t.PassRate, *t.PassRateMax}
	case "precision", "recall", "f1":
		return s.classMetric(scope, name, eval.LabelClass(label))
	case eval.RecallAtK, eval.MRR:
		return s.meanValue(scope, func(m Mark) *float64 {
			if value, ok := m.Values[name]; ok {
				return &value
			}
			return nil
		})
	case "cost_per_case":
		return s.costPerCase(scope)
	}
	return s.latency(scope, percentileOf(name))
}

// ExpectsLabel reports whether some case in a scope expects label.
func (s *Summary) ExpectsLabel(scope eval.Scope, label string) bool {
	class := eval.LabelClass(label)
	for c := range s.In(scope) {
		if c.Label == class || text.Fold(c.Label) == text.Fold(label) {
			return true
		}
	}
	return false
}

// classMetric is the mean over the expected labels, or the value for one. Each case weighs the same.
func (s *Summary) classMetric(scope eval.Scope, name, only string) Bounds {
	type class struct{ expected, right, wrong, open float64 }
	classes, open := map[string]*class{}, 0.0
	byLabel := map[string]*class{} // spares a hash for each case
	of := func(label string) *class {
		if byLabel[label] == nil {
			key := eval.LabelClass(label)
			byLabel[label] = cmp.Or(classes[key], new(class))
			classes[key] = byLabel[label]
		}
		return byLabel[label]
	}
	for c := range s.In(scope) {
		own, weight := of(c.Label), 1/float64(len(c.Trials))
		own.expected++
		for m := range c.Marks(labelCheck) {
			switch m.Outcome {
			case eval.Pass:
				own.right += weight
			case eval.Fail:
				of(m.Label).wrong += weight
			default:
				own.open, open = own.open+weight, open+weight
			}
		}
	}
	// As in scikit-learn, a label that was never given has a precision of 0.
	value := func(right, wrong, expected float64) float64 {
		whole := map[string]float64{"precision": right + wrong, "recall": expected, "f1": (right + wrong + expected) / 2}[name]
		if whole == 0 {
			return 0
		}
		return right / whole
	}
	var sum Bounds
	n := 0.0
	for _, label := range slices.Sorted(maps.Keys(classes)) {
		if c := classes[label]; label == only && only != "" || only == "" && c.expected > 0 {
			sum.Low += value(c.right, c.wrong+open-c.open, c.expected)
			sum.High += value(c.right+c.open, c.wrong, c.expected)
			n++
		}
	}
	return Bounds{sum.Low / max(n, 1), sum.High / max(n, 1)}
}

// meanOverCases averages each case's mean over its trials, and skips the trials that have no bounds.
func (s *Summary) meanOverCases(scope eval.Scope, each func(*Case) []Bounds) Bounds {
	var sum Bounds
	n := 0.0
	for c := range s.In(scope) {
		trials := each(c)
		for _, b := range trials {
			sum.Low, sum.High = sum.Low+b.Low/float64(len(trials)), sum.High+b.High/float64(len(trials))
		}
		n += float64(min(1, len(trials)))
	}
	return Bounds{sum.Low / n, sum.High / n}
}

// meanValue averages a figure from 0 to 1, which is nil where a grade lacks it.
func (s *Summary) meanValue(scope eval.Scope, of func(Mark) *float64) Bounds {
	return s.meanOverCases(scope, func(c *Case) (trials []Bounds) {
		for m := range c.Marks(scope.Grader) {
			if value := of(m); value != nil {
				trials = append(trials, Bounds{*value, *value})
			} else {
				trials = append(trials, Bounds{0, 1})
			}
		}
		return trials
	})
}

// MeanLevel is the mean of the scale that scope names. It must have a grade that was not skipped.
func (s *Summary) MeanLevel(scope eval.Scope) Bounds {
	levels := s.Header.Grader(scope.Grader).Levels
	return s.meanOverCases(scope, func(c *Case) (trials []Bounds) {
		for m := range c.Marks(scope.Grader) {
			if m.Level != nil && m.Outcome.Resolved() {
				trials = append(trials, Bounds{float64(*m.Level), float64(*m.Level)})
			} else if m.Outcome != eval.Skipped {
				trials = append(trials, Bounds{float64(levels[0]), float64(levels[len(levels)-1])})
			}
		}
		return trials
	})
}

// costPerCase is the app's alone: the judge is no part of what ships.
func (s *Summary) costPerCase(scope eval.Scope) Bounds {
	return s.meanOverCases(scope, func(c *Case) (trials []Bounds) {
		for i := range c.Results {
			var app eval.Usage
			app.Add(c.Results[i].App)
			if app.Priced() {
				trials = append(trials, Bounds{app.Cost, app.Cost})
			} else {
				trials = append(trials, Bounds{app.Cost, math.Inf(1)})
			}
		}
		return trials
	})
}

func (s *Summary) latency(scope eval.Scope, percent int) Bounds {
	var fastest, slowest []float64
	for c := range s.In(scope) {
		for i := range c.Results {
			ms := c.Results[i].LatencyMS
			fastest, slowest = append(fastest, ms), append(slowest, cmp.Or(ms, math.Inf(1)))
		}
	}
	slices.Sort(fastest)
	slices.Sort(slowest)
	return Bounds{stats.Percentile(fastest, percent), stats.Percentile(slowest, percent)}
}

// measure lists the metrics of labels and retrieval. One that unresolved trials leave open is nil.
func (s *Summary) measure() {
	over := func(scope eval.Scope) map[string]*float64 {
		values := map[string]*float64{}
		for _, name := range MetricNames {
			scope.Grader, _ = MetricSource(name)
			if s.Checks[scope.Grader] != nil && s.Tally(scope).Cases > 0 {
				b := s.Metric(scope, name, "")
				values[name] = nil
				if b.Low == b.High {
					values[name] = &b.Low
				}
			}
		}
		return values
	}
	s.Metrics, s.BucketMetrics = over(eval.Scope{}), map[string]map[string]*float64{}
	for bucket := range s.Buckets {
		if values := over(eval.Scope{Buckets: []string{bucket}}); len(values) > 0 {
			s.BucketMetrics[bucket] = values
		}
	}
}
