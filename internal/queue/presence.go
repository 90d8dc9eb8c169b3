package queue

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/gavel-eval/gavel/internal/run"
	"github.com/gavel-eval/gavel/internal/store"
)

const (
	beatEvery = time.Second
	// silence is how long a worker may miss its beats, and freshFor how long a look at them is trusted.
	silence  = 8 * time.Second
	freshFor = 3 * time.Second
	// rescueAfter is long enough for a job that a living worker took to show in that look.
	rescueAfter = silence + freshFor + beatEvery
)

// A presence is what a worker says of itself with each beat.
type presence struct {
	ID string `json:"id"`
	// Trials and Traffic are the versions that it takes, or zero.
	Trials  run.Version `json:"trials"`
	Traffic run.Version `json:"traffic"`
	// Capacity is how many trials it makes at once.
	Capacity int     `json:"capacity"`
	Holds    []int64 `json:"holds"`
}

// holders knows which jobs are in the hands of a living worker.
//
// River rescues a job once its time-out has passed, and a trial of a slow agent has no time-out that
// is both safe and short. So a job has none while it is held, and has run out as soon as it is not.
type holders struct {
	river.MiddlewareDefaults

	mu     sync.Mutex
	own    map[int64]int
	others map[int64]bool
	looked time.Time
}

// Work implements [rivertype.WorkerMiddleware], which runs before River asks for the time-out.
func (h *holders) Work(ctx context.Context, job *rivertype.JobRow, work func(context.Context) error) error {
	h.hold(job.ID, 1)
	defer h.hold(job.ID, -1)
	return work(ctx)
}

func (h *holders) hold(id int64, change int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.own[id] += change
	if h.own[id] == 0 {
		delete(h.own, id)
	}
}

func (h *holders) timeout(id int64) time.Duration {
	const never, passed = -1, 1
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.own[id] > 0 || h.others[id] || time.Since(h.looked) > freshFor {
		return never
	}
	return passed
}

// beat tells the others what this worker holds, and learns what they do.
func (h *holders) beat(ctx context.Context, s *store.Store, self presence) error {
	h.mu.Lock()
	self.Holds = slices.Collect(maps.Keys(h.own))
	h.mu.Unlock()
	if err := s.SaveWorker(ctx, self.ID, self); err != nil {
		return err
	}
	looked, others := time.Now(), map[int64]bool{}
	workers, err := store.Workers[presence](ctx, s, silence)
	if err != nil {
		return err
	}
	for _, w := range workers {
		for _, id := range w.Holds {
			others[id] = true
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.others, h.looked = others, looked
	return nil
}
