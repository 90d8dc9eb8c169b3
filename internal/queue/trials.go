package queue

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/gavel-eval/gavel/internal/run"
)

// A job costs the database more than a quick trial does, so it holds several, and its worker makes them in turn.
// Two rules keep a trial from waiting in one worker while another is idle: tasks get smaller towards the end of
// a run, and a job hands back what it has not begun in time.

const (
	mostTrials = 8
	// timeSlice is how long a job may go on beginning trials. It is well below rescueAfter, so that a worker which
	// was cut off begins no trial that another has taken over.
	timeSlice = 2 * time.Second
)

// divide gives each task an even share of the trials that are left, for workers that make capacity trials at once.
func divide(whole task, capacity int) (tasks []task) {
	for left := whole.Slots; len(left) > 0; {
		size := min(max(len(left)/max(capacity, 1), 1), mostTrials)
		tasks, left = append(tasks, whole.with(left[:size])), left[size:]
	}
	return tasks
}

func (t task) with(slots []run.Slot) task {
	t.Slots = slots
	return t
}

// notQueued returns the slots that are in no waiting or running job. An earlier submitter may have divided them
// in another way, so River would not know them for the same.
func (b batch) notQueued(ctx context.Context, slots []run.Slot) ([]run.Slot, error) {
	jobs, err := b.list(ctx, b.jobs(alive))
	if err != nil {
		return nil, err
	}
	isQueued := map[run.Slot]bool{}
	for _, job := range jobs {
		var t task
		if err := json.Unmarshal(job.EncodedArgs, &t); err != nil {
			return nil, err
		}
		for _, slot := range t.Slots {
			isQueued[slot] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(slots), func(slot run.Slot) bool { return isQueued[slot] }), nil
}

// trials makes a job's trials in turn. When its time slice ends or the worker is told to stop, it hands back
// those that it has not begun, while the one under way goes on.
func (w *worker) trials(ctx context.Context, job *river.Job[task]) error {
	t := job.Args
	t.Untried = t.Untried && len(job.AttemptedBy) == 1 // job.Attempt leaves out a worker that gave it back whole
	slice, cancel := context.WithTimeout(w.working, timeSlice)
	defer cancel()

	var mutex sync.Mutex
	begun := 1
	handBackRest := sync.OnceValue(func() error {
		mutex.Lock()
		defer mutex.Unlock()
		return w.batchOf(job).handBack(ctx, job, t, begun)
	})
	beginNext := func() bool {
		mutex.Lock()
		defer mutex.Unlock()
		if begun == len(t.Slots) || slice.Err() != nil {
			return false
		}
		begun++
		return true
	}
	stopWatching := context.AfterFunc(slice, func() { _ = handBackRest() }) // the call below gets the same error
	defer stopWatching()

	for i := 0; i == 0 || beginNext(); i++ {
		if err := w.shares.do(ctx, t.with(t.Slots[i:i+1])); err != nil {
			return err
		}
	}
	return handBackRest()
}

// handBack leaves a job its first trials, which it has begun, and makes new tasks of the rest. The tasks are no
// larger than what this job got through. Both changes are one transaction, so no trial is ever in two jobs.
func (b batch) handBack(ctx context.Context, job *river.Job[task], t task, begun int) error {
	if begun == len(t.Slots) {
		return nil
	}
	var rest []task
	for slots := range slices.Chunk(t.Slots[begun:], begun) {
		rest = append(rest, t.with(slots))
	}
	return b.persist(ctx, func() error {
		return pgx.BeginFunc(ctx, b.store.Pool(), func(tx pgx.Tx) error {
			shortened, err := tx.Exec(ctx, `UPDATE river_job SET args = $1
				WHERE id = $2 AND attempted_at = $3 AND args <> $1 AND state = 'running' AND `+notCancelled,
				t.with(t.Slots[:begun]), job.ID, job.AttemptedAt)
			if err != nil || shortened.RowsAffected() == 0 { // it was cancelled, taken over, or shortened by an earlier try
				return err
			}
			_, err = b.InsertManyTx(ctx, tx, b.insertions(rest, handedBackPriority))
			return err
		})
	})
}
