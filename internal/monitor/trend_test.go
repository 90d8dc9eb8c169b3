package monitor_test

import (
	"flag"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/monitor"
	"github.com/gavel-eval/gavel/internal/summary"
)

var rounds = flag.Int("rounds", 200, "the rounds of each simulation")

// trendOf spreads n answers evenly over some hours from a midnight on, and over two locales.
// With users, each answer is also in one of two arms, and users says what its user made of it.
func trendOf(t *testing.T, n int, hours float64, fails func(hour float64) bool, users ...user) *monitor.Trend {
	rules := monitor.Rules{RecentDays: 1, ReferenceDays: 28}
	h := &eval.Header{
		UID:     eval.Traffic,
		Graders: []*eval.GraderInfo{{Name: "polite", Kind: eval.Criterion}, {Name: "true", Kind: eval.Criterion}},
	}
	entries, trials := make([]eval.TrafficEntry, n), make([]*eval.Trial, n)
	for i := range n {
		hour := hours * float64(i) / float64(n)
		p := eval.Planned{
			ID:      strconv.Itoa(i),
			Locale:  []string{"en", "en", "sk"}[i%3],
			Trials:  []int{1},
			Graders: []string{"polite", "true"},
		}
		at := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(hour * float64(time.Hour)))
		if users != nil {
			rules.Tags = []string{"a", "b"}
			p.Tags = rules.Tags[i%2:][:1]
		}
		h.Plan = append(h.Plan, p)
		entries[i] = eval.TrafficEntry{
			Planned: p,
			Time:    at,
			Sampled: true,
		}
		for _, react := range users {
			satisfied, escalated := react(hour, p.Tags[0])
			entries[i].Satisfied, entries[i].Escalated = new(satisfied && !escalated), &escalated
		}
		trials[i] = &eval.Trial{
			CaseID: p.ID,
			Number: 1,
		}
		for _, name := range p.Graders {
			trials[i].Grades = append(
				trials[i].Grades,
				eval.Grade{Name: name, Outcome: map[bool]eval.Outcome{true: eval.Fail, false: eval.Pass}[fails(hour)]},
			)
		}
	}
	s, err := summary.Build(h, func(yield func(*eval.Trial, error) bool) {
		for _, trial := range trials {
			yield(trial, nil)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return monitor.TrendOf(s, entries, nil, rules)
}

type user func(hour float64, arm string) (satisfied, escalated bool)

func TestAlarmsWithUsersAndArms(t *testing.T) {
	const days, daily = 8, 100
	for _, tt := range []struct {
		name string
		// These are the shares on the last day, and in the second arm on all days. Elsewhere they are 20% and 10%.
		dissatisfied, escalated, dissatisfiedInB float64
		least, most                              float64
	}{
		{"nothing changes", 0.2, 0.1, 0.2, 0, 0.05},
		{"satisfaction falls", 0.45, 0.1, 0.2, 0.9, 1},
		{"escalations rise", 0.2, 0.3, 0.2, 0.9, 1},
		{"the second arm is worse", 0.2, 0.1, 0.35, 0.9, 1},
		{"the second arm is better", 0.2, 0.1, 0.1, 0, 0.05},
	} {
		random, alarms := rand.New(rand.NewPCG(5, 6)), 0
		react := func(hour float64, arm string) (satisfied, escalated bool) {
			dissatisfied, escalating := 0.2, 0.1
			if hour >= (days-1)*24 {
				dissatisfied, escalating = tt.dissatisfied, tt.escalated
			}
			if arm == "b" {
				dissatisfied += tt.dissatisfiedInB - 0.2
			}
			return random.Float64() >= dissatisfied, random.Float64() < escalating
		}
		for range *rounds {
			if trendOf(
				t,
				days*daily,
				days*24,
				func(float64) bool { return random.Float64() < 0.3 },
				react,
			).Decision != eval.Passed {
				alarms++
			}
		}
		share := float64(alarms) / float64(*rounds)
		t.Logf("%s: alarms on %.1f%% of days", tt.name, 100*share)
		if share < tt.least || share > tt.most {
			t.Errorf("want from %v to %v", tt.least, tt.most)
		}
	}
}

func TestAlarms(t *testing.T) {
	const days, daily = 8, 100
	for _, tt := range []struct{ before, today, least, most float64 }{{0.05, 0.05, 0, 0.05}, {0.3, 0.3, 0, 0.05}, {0.05, 0.2, 0.95, 1}} {
		random, alarms := rand.New(rand.NewPCG(1, 2)), 0
		for range *rounds {
			got := trendOf(t, days*daily, days*24, func(hour float64) bool {
				if hour >= (days-1)*24 {
					return random.Float64() < tt.today
				}
				return random.Float64() < tt.before
			})
			if got.Decision != eval.Passed {
				alarms++
			}
		}
		share := float64(alarms) / float64(*rounds)
		t.Logf("a fail share of %v, then %v: alarms on %.1f%% of days", tt.before, tt.today, 100*share)
		if share < tt.least || share > tt.most {
			t.Errorf("want from %v to %v", tt.least, tt.most)
		}
	}
}

func TestALogThatEndsAfterMidnightIsTestedWhole(t *testing.T) {
	for _, tt := range []struct {
		hours float64
		from  string
		want  eval.Decision
	}{
		{72, "2026-03-03", eval.Failed},
		{72.5, "2026-03-03", eval.Failed},
		{80, "2026-03-03", eval.Failed},
		{90, "2026-03-04", eval.Failed}, // in one locale, too little has been graded since
		{96, "2026-03-04", eval.Passed},
		{25, "2026-03-02", eval.Passed}, // the first day stays the reference
	} {
		got := trendOf(t, int(4*tt.hours), tt.hours, func(hour float64) bool { return hour >= 60 && hour < 72 })
		if got.Decision != tt.want || got.RecentFrom != tt.from {
			t.Errorf(
				"after %v hours: %s from %s (%s), want %s from %s",
				tt.hours,
				got.Decision,
				got.RecentFrom,
				got.Reason,
				tt.want,
				tt.from,
			)
		}
	}
}
