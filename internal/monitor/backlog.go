package monitor

import (
	"context"
	"errors"
	"fmt"

	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/text"
)

const (
	// speaksFor is how many answers that the cap holds back one graded answer may stand for. A draw of fairDraw
	// answers at once stands for all that wait.
	speaksFor, fairDraw = 10, 30
	backlogState        = "monitor backlog"
)

// A backlog is what the daily cap holds back. Traffic that steadily outruns the cap is still sampled fairly, but
// traffic that comes once the cap is spent is not seen at all.
type backlog struct {
	// Cause is "" while the cap holds nothing back.
	Cause string `json:"cause"`
	// Unseen counts the waiting answers for which no graded one speaks.
	Unseen int `json:"unseen"`
	// Sampled and Graded are the store's counts when Unseen was worked out.
	Sampled int `json:"sampled"`
	Graded  int `json:"graded"`
}

func isHeldBack(err error) bool { return errors.Is(err, errCapped) || errors.Is(err, errPaced) }

// noteBacklog keeps what a round of grading left to wait, for every process that shows the traffic. held is why the
// round ended, or nil if nothing waits, and gradedNow is how many answers it graded.
func (m *Monitor) noteBacklog(ctx context.Context, held error, gradedNow int) error {
	var was, now backlog
	if _, err := m.store.Result(ctx, m.suite.Name, backlogState, &was); err != nil {
		return err
	}
	if held != nil {
		counts, err := m.traffic.Counts(ctx, "")
		if err != nil {
			return err
		}
		total := StagesOf(counts)
		now = backlog{Cause: held.Error(), Sampled: total.Sampled, Graded: total.Graded}
		arrived := max(0, now.Sampled-was.Sampled) // pruning lowers the counts
		if was.Cause != "" {
			gradedNow = max(0, now.Graded-was.Graded)
		} else if arrived, _, err = m.traffic.Waiting(ctx); err != nil {
			return err
		}
		if gradedNow < fairDraw {
			now.Unseen = max(0, was.Unseen+arrived-speaksFor*gradedNow)
		}
	}
	if now == was {
		return nil
	}
	if err := m.store.SaveResult(m.suite.Name, backlogState, now); err != nil {
		return err
	}
	return m.add(ctx, store.Intake{}, store.Counts{{Name: turned}: 1})
}

// addBacklog says what the cap holds back, and returns a cause if that leaves the monitor blind.
func (r *Report) addBacklog(b backlog) []cause {
	waiting := r.Stages.Waiting
	if b.Cause == "" || waiting == 0 {
		return nil
	}
	r.Warnings.Addf("Some traffic waits (%s): %s.", text.Count(waiting, "answer"), b.Cause)
	if min(b.Unseen, waiting) < speaksFor {
		return nil
	}
	return []cause{{"cap", fmt.Sprintf("the daily cap holds %d answers back; raise it, or lower monitor.sample", waiting)}}
}
