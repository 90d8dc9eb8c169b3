package monitor

import (
	"flag"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/summary"
)

// Every test of the monitor runs here at once: two criteria and two signals of users, each in two locales and two
// arms, the unusable answers, and the traces in an unknown form.
func TestAlarmsOfAllTestsTogether(t *testing.T) {
	const days, daily = 8, 100
	rounds, _ := strconv.Atoi(flag.Lookup("rounds").Value.String())
	random, alarms := rand.New(rand.NewPCG(7, 8)), 0
	rules := Rules{RecentDays: 1, ReferenceDays: 28, Tags: []string{"a", "b"}}
	outcomes := map[bool]eval.Outcome{true: eval.Fail, false: eval.Pass}
	happens := func(share float64) bool { return random.Float64() < share }
	for range rounds {
		h := &eval.Header{
			UID:     eval.Traffic,
			Graders: []*eval.GraderInfo{{Name: "polite", Kind: eval.Criterion}, {Name: "true", Kind: eval.Criterion}},
		}
		var entries []eval.TrafficEntry
		var trials []*eval.Trial
		counts, gradedOn := store.Counts{}, map[string]int{}
		for i := range days * daily {
			at := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(i) * 24 * time.Hour / daily)
			if happens(0.1) {
				countUnusable(counts, at, "no answer")
			}
			if happens(0.1) {
				countUnknownForm(counts, at, 1)
			}
			counts[store.Stage{Name: receivedOn, Reason: dayOf(at)}]++
			gradedOn[dayOf(at)]++
			p := eval.Planned{
				ID: strconv.Itoa(i), Locale: []string{"en", "en", "sk"}[i%3], Tags: rules.Tags[i%2:][:1],
				Trials: []int{1}, Graders: []string{"polite", "true"},
			}
			escalated := happens(0.1)
			h.Plan = append(h.Plan, p)
			entries = append(entries, eval.TrafficEntry{
				Planned: p, Time: at, Sampled: true, Escalated: &escalated, Satisfied: new(!escalated && happens(0.8)),
			})
			trials = append(trials, &eval.Trial{CaseID: p.ID, Number: 1, Grades: []eval.Grade{
				{Name: "polite", Outcome: outcomes[happens(0.3)]}, {Name: "true", Outcome: outcomes[happens(0.3)]},
			}})
		}
		s, err := summary.Build(h, func(yield func(*eval.Trial, error) bool) {
			for _, trial := range trials {
				yield(trial, nil)
			}
		})
		if err != nil {
			t.Fatal(err)
		}
		trend := TrendOf(s, entries, nil, rules)
		intake, _ := decideUnusable(counts, gradedOn, trend.RecentFrom, rules)
		_, isBlind := countUnknown(counts, trend.RecentFrom)
		if trend.Decision != eval.Passed || intake != eval.Passed || isBlind {
			alarms++
		}
	}
	t.Logf("alarms on %d of %d days", alarms, rounds)
	if 20*alarms > rounds {
		t.Error("want at most one in twenty")
	}
}
