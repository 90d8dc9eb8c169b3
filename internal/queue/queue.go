// Package queue spreads trials and production samples over workers, through a River queue in the
// PostgreSQL store.
//
// Each version of a suite has a queue of its own, so a worker can take only work that matches its
// checkout. A task names a few trials or a sample, and carries no text. River may hand one out twice,
// and the store keeps the first result.
package queue

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"

	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/run"
	"github.com/gavel-eval/gavel/internal/store"
)

// A task is some trials of a run or, where Run is 0, a sample of traffic.
type task struct {
	Run    int64      `json:"run"              river:"unique"`
	Slots  []run.Slot `json:"slots,omitempty"  river:"unique"`
	Sample string     `json:"sample,omitempty" river:"unique"`
	// Untried says that no other job has begun these trials, so the store has nothing of them.
	Untried bool `json:"untried,omitempty"`
}

// Kind implements [river.JobArgs].
func (task) Kind() string { return "gavel" }

// maxAttempts stops a run with a trial that kills every worker that takes it.
const maxAttempts = 5

var (
	waiting = []rivertype.JobState{
		rivertype.JobStateAvailable,
		rivertype.JobStatePending,
		rivertype.JobStateRetryable,
		rivertype.JobStateScheduled,
	}
	alive = []rivertype.JobState{
		rivertype.JobStateAvailable,
		rivertype.JobStatePending,
		rivertype.JobStateRetryable,
		rivertype.JobStateScheduled,
		rivertype.JobStateRunning,
	}
	failed = []rivertype.JobState{rivertype.JobStateCancelled, rivertype.JobStateDiscarded}
)

// A queue is River's client with the store that it is in.
type queue struct {
	*river.Client[pgx.Tx]
	store *store.Store
}

// NeedPostgres refuses a store that workers cannot share.
func NeedPostgres(h *project.History) error {
	if store.IsAddress(h.Location) {
		return nil
	}
	return problem.Errorf(
		"workers share a PostgreSQL store, and this one is a file; " +
			"name one with --db postgres://USER@HOST/DATABASE, or in GAVEL_DB",
	)
}

// openQueue creates or migrates River's tables as needed.
func openQueue(ctx context.Context, h *project.History, config *river.Config) (*queue, error) {
	if err := NeedPostgres(h); err != nil {
		return nil, err
	}
	s, err := h.Store(ctx)
	if err != nil {
		return nil, err
	}
	unlock, err := s.Lock(ctx, "migrate")
	if err != nil {
		return nil, err
	}
	defer unlock()
	q, driver, silent := &queue{store: s}, riverpgxv5.New(s.Pool()), slog.New(slog.DiscardHandler)
	if config == nil {
		config = &river.Config{Logger: silent}
	}
	return q, q.persist(ctx, func() error {
		migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: silent})
		if err == nil {
			_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
		}
		if err == nil {
			q.Client, err = river.NewClient(driver, config)
		}
		return err
	})
}

func (q *queue) persist(ctx context.Context, try func() error) error {
	if err := q.store.Persist(ctx, try); err != nil {
		return fmt.Errorf("the queue in %s: %w", q.store.Name(), err)
	}
	return nil
}

// A batch is the tasks of one run, or the samples of one suite, for the workers of one version.
type batch struct {
	*queue
	name string
	run  int64
}

// Trials that a worker has handed back go first, so that a run's trials end roughly in their order.
const (
	handedBackPriority = 1
	usualPriority      = 2
)

// add leaves out the tasks that are waiting or under way already.
func (b batch) add(ctx context.Context, tasks []task) error {
	for chunk := range slices.Chunk(tasks, 500) {
		err := b.persist(ctx, func() error {
			_, err := b.InsertMany(ctx, b.insertions(chunk, usualPriority))
			for i := range chunk { // if only the reply was lost, workers may make them before the next try
				chunk[i].Untried = false
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (b batch) insertions(tasks []task, priority int) []river.InsertManyParams {
	opts := &river.InsertOpts{
		Queue:       b.name,
		Priority:    priority,
		MaxAttempts: maxAttempts,
		UniqueOpts:  river.UniqueOpts{ByArgs: true, ByQueue: true, ByState: alive},
	}
	params := make([]river.InsertManyParams, len(tasks))
	for i, t := range tasks {
		params[i] = river.InsertManyParams{Args: t, InsertOpts: opts}
	}
	return params
}

func (b batch) where() string { return fmt.Sprintf(`args @> '{"run":%d}'`, b.run) }

// jobs selects the batch's jobs in these states.
func (b batch) jobs(states []rivertype.JobState) *river.JobListParams {
	return river.NewJobListParams().Queues(b.name).Where(b.where()).States(states...)
}

// list returns the jobs in the order in which they were added.
func (q *queue) list(ctx context.Context, params *river.JobListParams) (jobs []*rivertype.JobRow, err error) {
	const atOnce = 5000
	params = params.OrderBy(river.JobListOrderByID, river.SortOrderAsc).First(atOnce)
	err = q.persist(ctx, func() error {
		for {
			page, err := q.JobList(ctx, params)
			if err != nil {
				return err
			}
			jobs = append(jobs, page.Jobs...)
			if len(page.Jobs) < atOnce {
				return nil
			}
			params = params.After(page.LastCursor)
		}
	})
	return jobs, err
}

// newest returns the last job that was added in one of these states, or nil.
func (b batch) newest(ctx context.Context, states []rivertype.JobState) (job *rivertype.JobRow, err error) {
	err = b.persist(ctx, func() error {
		found, err := b.JobList(ctx, b.jobs(states).OrderBy(river.JobListOrderByID, river.SortOrderDesc).First(1))
		if err == nil && len(found.Jobs) > 0 {
			job = found.Jobs[0]
		}
		return err
	})
	return job, err
}

func (b batch) remove(ctx context.Context, states []rivertype.JobState) error {
	return b.deleteAll(ctx, river.NewJobDeleteManyParams().Queues(b.name).Where(b.where()).States(states...))
}

// withdraw takes back what no worker has begun.
func (b batch) withdraw(ctx context.Context) error { return b.remove(ctx, waiting) }

// notCancelled holds for a job that no one has asked its worker to stop.
const notCancelled = `metadata ->> 'cancel_attempted_at' IS NULL`

// cancel withdraws the waiting tasks, and has the workers break off the others. It repeats that until none is
// left, since workers take and hand back tasks in the meantime.
func (b batch) cancel(ctx context.Context) error {
	for {
		if err := b.withdraw(ctx); err != nil {
			return err
		}
		jobs, err := b.list(ctx, b.jobs(alive).Where(notCancelled))
		if err != nil || len(jobs) == 0 {
			return err
		}
		for _, job := range jobs {
			err := b.persist(ctx, func() error {
				_, err := b.JobCancel(ctx, job.ID)
				return err
			})
			if err != nil && !errors.Is(err, river.ErrNotFound) {
				return err
			}
		}
	}
}

// cleanUp gives a step some time of its own, so that it is made even while the command is being interrupted.
func cleanUp(ctx context.Context, step func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
	defer cancel()
	return step(ctx)
}

func (q *queue) deleteAll(ctx context.Context, params *river.JobDeleteManyParams) error {
	const atOnce = 5000
	return q.persist(ctx, func() error {
		for {
			if deleted, err := q.JobDeleteMany(ctx, params.First(atOnce)); err != nil || len(deleted.Jobs) < atOnce {
				return err
			}
		}
	})
}

// Prune removes the tasks of runs that are gone. River removes those that are done.
func Prune(ctx context.Context, h *project.History) error {
	if !store.IsAddress(h.Location) {
		return nil
	}
	q, err := openQueue(ctx, h, nil)
	if err != nil {
		return err
	}
	return q.deleteAll(
		ctx,
		river.NewJobDeleteManyParams().
			Kinds(task{}.Kind()).
			Where(`CAST(args ->> 'run' AS BIGINT) NOT IN (SELECT 0 UNION SELECT id FROM runs)`),
	)
}
