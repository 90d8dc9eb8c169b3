package monitor

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

var escapeLabel = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// Prometheus returns the report in Prometheus's text format. An undefined figure has no sample.
func (r *Report) Prometheus() string {
	var out strings.Builder
	metric := func(name, kind, help string) func(value float64, labels ...string) {
		name = "gavel_traffic_" + name
		fmt.Fprintf(&out, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
		return func(value float64, labels ...string) {
			var pairs []string
			for pair := range slices.Chunk(append([]string{"suite", r.Suite}, labels...), 2) {
				pairs = append(pairs, pair[0]+`="`+escapeLabel.Replace(strings.ToValidUTF8(pair[1], "?"))+`"`)
			}
			fmt.Fprintf(&out, "%s{%s} %g\n", name, strings.Join(pairs, ","), value)
		}
	}
	s := r.Stages
	stages := map[string]int{
		received: s.Received, unusable: s.Unusable, filtered: s.Filtered, unsampled: s.Unsampled,
		repeated: s.Repeated, sampled: s.Sampled, graded: s.Graded, faulted: s.Errors,
	}
	add := metric("answers_total", "counter", "Answers that have reached a stage.")
	for _, stage := range slices.Sorted(maps.Keys(stages)) {
		add(float64(stages[stage]), "stage", stage)
	}
	metric("spans_total", "counter", "Spans taken.")(float64(s.Spans))
	metric("judge_calls_total", "counter", "Calls to the judge.")(float64(s.Calls))
	if add := metric("judge_cost_dollars_total", "counter", "What the judge has cost."); s.Cost != nil {
		add(*s.Cost)
	}
	metric("waiting", "gauge", "Sampled answers that are not yet graded.")(float64(s.Waiting))
	metric("review_queue", "gauge", "Grades that wait for a person.")(float64(r.Review))
	decision := metric("decision", "gauge", "0 with no rise, 1 after a significant one, 3 when undecided.")
	decision(float64(r.Decision.ExitCode()))
	if add := metric("grading_stopped", "gauge", "1 while nothing can be graded, with the cause."); r.Stopped != "" {
		add(1, "cause", r.Stopped)
	} else {
		add(0)
	}
	if r.Trend != nil {
		r.trendMetrics(metric)
	}
	return out.String()
}

func (r *Report) trendMetrics(metric func(name, kind, help string) func(float64, ...string)) {
	all := slices.Concat(r.Trend.Series, r.Trend.People)
	share := func(name, help string, of func(*Point) (estimate float64, interval [2]float64, ok bool)) {
		add := metric(name, "gauge", help)
		for _, l := range all {
			for i, p := range []*Point{l.Recent, l.Reference} {
				if estimate, interval, ok := of(p); ok {
					for j, value := range []float64{estimate, interval[0], interval[1]} {
						add(
							value,
							"grader",
							l.Grader,
							"locale",
							l.Locale,
							"period",
							[]string{"recent", "reference"}[i],
							"bound",
							[]string{"estimate", "low", "high"}[j],
						)
					}
				}
			}
		}
	}
	share(
		"fail_share",
		"The share of graded answers that failed, with its 95% interval.",
		func(p *Point) (float64, [2]float64, bool) {
			if p.FailShare == nil {
				return 0, [2]float64{}, false
			}
			return *p.FailShare, *p.Interval, true
		},
	)
	share(
		"corrected_fail_share",
		"The share that people would have failed, with its 95% interval.",
		func(p *Point) (float64, [2]float64, bool) {
			if p.Corrected == nil {
				return 0, [2]float64{}, false
			}
			return p.Corrected.FailShare, p.Corrected.Interval, true
		},
	)
	add := metric("rise", "gauge", "1 where failures have risen significantly over the reference period.")
	for _, l := range all {
		value := 0.0
		if l.hasRisen {
			value = 1
		}
		add(value, "grader", l.Grader, "locale", l.Locale, "judge", string(l.Judge))
	}
	add = metric("user_agreement", "gauge", "The share of rated answers on which users and graders agree.")
	if r.Trend.Users != nil {
		add(r.Trend.Users.Agreement)
	}
}
