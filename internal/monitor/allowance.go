package monitor

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/gavel-eval/gavel/internal/text"
)

const (
	// defaultCallsPerDay keeps a large log from running up a bill that nobody chose.
	defaultCallsPerDay = 1000
	maxBatch           = 2048
	// headStart is the share of the day's cap that live traffic may use ahead of the clock.
	headStart = 0.1
)

var (
	// errCapped is in the error of grading when the day's calls or cost are spent.
	errCapped = errors.New("the daily cap is reached")
	// errPaced is for live traffic that has had its share of the cap so far.
	errPaced = errors.New("the rest of the daily cap is kept for later hours")
)

// liveShare returns how much of the daily cap live traffic may have used by now, so that every hour gets its part.
func liveShare(now time.Time) float64 {
	const day = 24 * time.Hour
	return min(1, headStart+(1-headStart)*float64(now.Sub(now.Truncate(day)))/float64(day))
}

// allowance returns how many samples may be graded next, within a share of the daily cap.
func (m *Monitor) allowance(ctx context.Context, share float64) (int, error) {
	each := 0.0
	for _, criterion := range m.suite.TrafficGraders().Criteria {
		each += float64(criterion.MostCallsBy(m.suite.JudgeOf(criterion)))
	}
	if each == 0 {
		return maxBatch, nil
	}
	counts, err := m.traffic.Counts(ctx, dayOf(m.now()))
	if err != nil {
		return 0, err
	}
	today := StagesOf(counts)
	if _, err := m.room(today, each, 1); err != nil {
		return 0, err
	}
	n, err := m.room(today, each, share)
	if err != nil {
		return 0, errPaced
	}
	return n, nil
}

// room counts samples that each take at most so many calls. A cost is known only after its call, so each batch takes
// half of what today's mean leaves room for, and no more calls than were made so far.
func (m *Monitor) room(today Stages, each, share float64) (int, error) {
	cfg, most := &m.suite.Monitor, defaultCallsPerDay
	if cfg.MaxCallsPerDay != nil {
		most = *cfg.MaxCallsPerDay
	} else if cfg.MaxCostPerDay != nil {
		most = math.MaxInt
	}
	room := min(maxBatch, (math.Ceil(share*float64(most))-float64(today.Calls))/each)
	if room < 1 {
		return 0, fmt.Errorf("%w (%s); raise monitor.max_calls_per_day", errCapped, text.Count(most, "call"))
	}
	switch limit := cfg.MaxCostPerDay; {
	case limit == nil:
	case today.Cost == nil:
		return 0, cfg.At.Errorf("monitor: max_cost_per_day cannot be kept, since the judge's price is unknown; " +
			"give the judge a price, which counts from tomorrow, or use max_calls_per_day")
	case today.Calls == 0:
		room = 1
	case *today.Cost > 0:
		affordable := (share**limit - *today.Cost) / (*today.Cost / float64(today.Calls) * each)
		if affordable < 1 {
			return 0, fmt.Errorf("%w (%s); raise monitor.max_cost_per_day", errCapped, text.Cost(limit))
		}
		room = max(1, min(room, affordable/2, float64(today.Calls)/each))
	}
	return int(room), nil
}

func dayOf(t time.Time) string { return t.UTC().Format(time.DateOnly) }

func daysBefore(day string, n int) string {
	date, _ := time.Parse(time.DateOnly, day) // Gavel wrote it
	return dayOf(date.AddDate(0, 0, -n))
}
