package summary

import (
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/stats"
)

// Usage is what a run consumed.
type Usage struct {
	App   Spend `json:"app"`
	Judge Spend `json:"judge"`
	// Cost is in US dollars. It is nil when no call was counted, or any call's price is unknown.
	Cost           *float64 `json:"cost"`
	CostPerCase    *float64 `json:"cost_per_case"`
	CachedVerdicts int      `json:"cached_verdicts"`
	AppErrors      int      `json:"app_errors"`
	// Unreported counts the trials whose only errors are for want of something that the target does not report.
	Unreported int `json:"unreported,omitempty"`
	// LatencyMS is the app's, over the answers that have one.
	LatencyMS *Latency `json:"latency_ms"`
	// GradedLatencyMS adds the judge's time to the app's, over the trials in which the judge was called.
	GradedLatencyMS *Latency `json:"graded_latency_ms"`
}

// Spend is what the app, or the judge, consumed.
type Spend struct {
	Calls        int      `json:"calls"`
	InputTokens  int      `json:"input_tokens"`
	CachedTokens int      `json:"cached_tokens"`
	OutputTokens int      `json:"output_tokens"`
	Cost         *float64 `json:"cost"`
	// Models lists the models that replied.
	Models []string `json:"models"`
}

// JudgeUsage is what the judge consumed outside a run. Cost is nil unless every call's price is known.
type JudgeUsage struct {
	Calls          int      `json:"calls"`
	InputTokens    int      `json:"input_tokens"`
	OutputTokens   int      `json:"output_tokens"`
	Cost           *float64 `json:"cost"`
	CachedVerdicts int      `json:"cached_verdicts"`
}

// SetSpent fills in all but the cached verdicts.
func (u *JudgeUsage) SetSpent(spent eval.Usage) {
	u.Calls, u.InputTokens, u.OutputTokens = spent.Calls, spent.InputTokens, spent.OutputTokens
	if spent.Priced() {
		u.Cost = &spent.Cost
	}
}

// Latency describes response times in milliseconds.
type Latency struct {
	Mean float64 `json:"mean"`
	P50  float64 `json:"p50"`
	P95  float64 `json:"p95"`
	P99  float64 `json:"p99"`
}

func onlyLacksReports(t *eval.Trial) bool {
	isUnreported := func(g eval.Grade) bool { return g.Unreported }
	isOtherError := func(g eval.Grade) bool { return g.Outcome == eval.Error && !g.Unreported }
	return t.Error == "" && slices.ContainsFunc(t.Grades, isUnreported) && !slices.ContainsFunc(t.Grades, isOtherError)
}

func (u *Usage) countErrors(cases []Case) {
	u.AppErrors, u.Unreported = 0, 0
	for _, c := range cases {
		for i := range c.Results {
			if c.Results[i].AppAtFault {
				u.AppErrors++
			}
			if c.Results[i].Unreported {
				u.Unreported++
			}
		}
	}
}

// note takes from a trial what results do not keep.
func (u *Usage) note(t *eval.Trial) {
	if t.Answer != nil {
		u.App.replied(t.Answer.Model)
	}
	for i := range t.Grades {
		u.Judge.replied(t.Grades[i].Model)
		if t.Grades[i].Cached {
			u.CachedVerdicts++
		}
	}
}

func (s *Spend) replied(model string) {
	if i, found := slices.BinarySearch(s.Models, model); !found && model != "" {
		s.Models = slices.Insert(s.Models, i, model)
	}
}

// total adds up in the order of the plan, since a sum of floats depends on its order.
func (u *Usage) total(cases []Case) {
	var app, judge eval.Usage
	var latencies, graded []float64
	ran := 0
	for _, c := range cases {
		for i := range c.Results {
			r := &c.Results[i]
			app.Add(r.App)
			judge.Add(r.Judge)
			if r.LatencyMS > 0 {
				latencies = append(latencies, r.LatencyMS)
			}
			if r.JudgeLatencyMS > 0 {
				graded = append(graded, r.LatencyMS+r.JudgeLatencyMS)
			}
		}
		if n := c.Counts(""); n.NotRun < n.Trials {
			ran++
		}
	}
	u.App.set(app)
	u.Judge.set(judge)
	app.Add(&judge)
	u.Cost = costOf(app)
	if u.Cost != nil {
		u.CostPerCase = new(*u.Cost / float64(ran))
	}
	u.LatencyMS, u.GradedLatencyMS = latencyOf(latencies), latencyOf(graded)
}

// latencyOf sorts the times, and returns nil if there are none.
func latencyOf(times []float64) *Latency {
	if len(times) == 0 {
		return nil
	}
	sum := 0.0
	for _, ms := range times {
		sum += ms
	}
	slices.Sort(times)
	return &Latency{
		sum / float64(len(times)), stats.Percentile(times, 50), stats.Percentile(times, 95), stats.Percentile(times, 99),
	}
}

func (s *Spend) set(u eval.Usage) {
	*s = Spend{u.Calls, u.InputTokens, u.CachedTokens, u.OutputTokens, costOf(u), append([]string{}, s.Models...)}
}

func costOf(u eval.Usage) *float64 {
	if !u.Priced() {
		return nil
	}
	return &u.Cost
}
