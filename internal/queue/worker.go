package queue

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/monitor"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/run"
	"github.com/gavel-eval/gavel/internal/suite"
)

type worker struct {
	river.WorkerDefaults[task]
	suite   *suite.Suite
	project *project.Project
	log     *slog.Logger
	self    presence
	queue   *queue
	holders *holders
	shares  shares
	// working ends when the worker is to stop, and quit ends it with a cause.
	working context.Context
	quit    context.CancelCauseFunc
}

// Work takes a suite's trials and samples until ctx ends. It then lets those under way finish, and
// hands back what does not within the grace, which must be above 0.
func Work(ctx context.Context, p *project.Project, grace time.Duration, log *slog.Logger) error {
	h := p.History
	if err := NeedPostgres(h); err != nil {
		return err
	}
	stored, err := h.Store(ctx)
	if err != nil {
		return err
	}
	host, _ := os.Hostname() // the id is unique without it
	w := &worker{suite: p.Suite, project: new(*p), log: log, holders: &holders{own: map[int64]int{}}}
	w.self.ID = fmt.Sprintf("%.63s-%d-%s", host, os.Getpid(), strings.ToLower(rand.Text()[:4]))
	w.project.Calls.Suite = p.Suite.Name
	w.project.Calls.Pacer = func(name string, rpm int) call.Pacer { return stored.Pacer(name, rpm) }
	w.shares = shares{
		open: func(runID int64) (share, error) { return w.open(context.WithoutCancel(ctx), runID) },
		log:  log,
	}
	queues, err := w.preflight(ctx)
	if err != nil {
		return err
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, w)
	w.queue, err = openQueue(ctx, h, &river.Config{
		ID:                          w.self.ID,
		Workers:                     workers,
		Queues:                      queues,
		Middleware:                  []rivertype.Middleware{w.holders},
		Logger:                      slog.New(warningsOnly{log.Handler()}),
		JobTimeout:                  -1,
		RescueStuckJobsAfter:        rescueAfter,
		SoftStopTimeout:             grace,
		FetchCooldown:               20 * time.Millisecond, // so that one query fetches many jobs
		CompletedJobRetentionPeriod: time.Minute,
	})
	if err != nil {
		return err
	}
	return w.serve(ctx)
}

// preflight finds what the suite lets this worker take, and checks that it has the keys for that.
func (w *worker) preflight(ctx context.Context) (_ map[string]river.QueueConfig, err error) {
	queues := map[string]river.QueueConfig{}
	take := func(what string, v run.Version, capacity int) {
		queues[v.Fingerprint()] = river.QueueConfig{MaxWorkers: min(capacity, river.QueueNumWorkersMax)}
		w.log.Info("takes "+what, "suite", v.Name, "fingerprint", v.Fingerprint(), "at_once", capacity)
	}
	var noTraffic error
	w.self.Traffic, noTraffic = run.TrafficVersion(ctx, w.suite)
	if noTraffic != nil || w.suite.HasCases() {
		w.self.Trials, w.self.Capacity, err = run.Preflight(ctx, w.project)
		if err != nil {
			return nil, err
		}
		take("trials", w.self.Trials, w.self.Capacity)
	}
	if noTraffic == nil {
		m, err := monitor.Open(ctx, w.project, monitor.Options{GradeOnly: true})
		if err != nil {
			return nil, err
		}
		capacity, err := m.Capacity()
		if err := errors.Join(err, m.Close()); err != nil {
			return nil, err
		}
		take("traffic", w.self.Traffic, capacity)
	}
	return queues, nil
}

func (w *worker) serve(ctx context.Context) error {
	working, quit := context.WithCancelCause(ctx)
	defer quit(nil)
	w.working, w.quit = working, quit
	if err := w.queue.Start(working); err != nil {
		return fmt.Errorf("the queue in %s: %w", w.queue.store.Name(), err)
	}
	w.log.Info("ready", "worker", w.self.ID, "store", w.queue.store.Name())
	beating, stopBeating := context.WithCancel(context.WithoutCancel(ctx))
	var beats sync.WaitGroup
	beats.Go(func() { w.beat(beating, working) })
	<-working.Done()
	w.log.Info("stopping")
	<-w.queue.Stopped()
	stopBeating()
	beats.Wait()
	w.shares.close()
	brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if err := w.queue.store.RemoveWorker(brief, w.self.ID); err != nil {
		w.log.Warn("could not sign off", "cause", err)
	}
	w.log.Info("stopped")
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(working)
}

// beat goes on while the worker stops, since it still holds jobs.
func (w *worker) beat(ctx, working context.Context) {
	const idle = 10 * time.Second
	for self := w.self; ; {
		if working.Err() != nil {
			self = presence{ID: self.ID}
		}
		if err := w.holders.beat(ctx, w.queue.store, self); err != nil && ctx.Err() == nil {
			w.log.Warn("cannot reach the store", "cause", err)
		}
		w.shares.closeIdle(idle)
		if pause(ctx, beatEvery) != nil {
			return
		}
	}
}

var errMoved = errors.New("the checkout has changed since this worker started")

// checkVersion returns errMoved unless the checkout is still as it was. unread is why it could not be read, or nil.
func checkVersion(was, now run.Version, unread error) error {
	if unread != nil {
		return problem.Errorf("%w: %w", errMoved, unread)
	}
	if now.Fingerprint() != was.Fingerprint() {
		return problem.Errorf("%w, in %s; start it again", errMoved, was.Differences(now))
	}
	return nil
}

// open first looks at the checkout again: functions and commands are loaded from it anew.
func (w *worker) open(ctx context.Context, runID int64) (share, error) {
	if runID == 0 {
		return w.openTraffic(ctx)
	}
	plan, now, err := run.PlanWhole(ctx, w.suite)
	if err := checkVersion(w.self.Trials, now, err); err != nil {
		if plan != nil {
			_ = plan.Close() // only a temporary file can be left
		}
		return share{}, err
	}
	w.log.Info("joins a run", "run", runID)
	joined, err := run.Join(ctx, w.project, runID, plan)
	if err != nil {
		return share{}, eval.Stop(fmt.Errorf("cannot join run %d: %w", runID, err))
	}
	return share{joined, func(ctx context.Context, t task) error { return joined.Trial(ctx, t.Slots[0], t.Untried) }}, nil
}

func (w *worker) openTraffic(ctx context.Context) (share, error) {
	now, err := run.TrafficVersion(ctx, w.suite)
	if err := checkVersion(w.self.Traffic, now, err); err != nil {
		return share{}, err
	}
	m, err := monitor.Open(ctx, w.project, monitor.Options{GradeOnly: true})
	return share{m, func(ctx context.Context, t task) error { return m.GradeSample(ctx, t.Sample) }}, err
}

// Work implements [river.Worker].
func (w *worker) Work(ctx context.Context, job *river.Job[task]) error {
	var err error
	if len(job.Args.Slots) > 0 {
		err = w.trials(ctx, job)
	} else {
		err = w.shares.do(ctx, job.Args)
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errMoved):
		w.quit(err)
		return river.JobSnooze(0) // for another worker, and as no attempt
	case ctx.Err() != nil:
		return river.JobSnooze(0)
	}
	w.log.Error("a task failed", "run", job.Args.Run, "attempt", job.Attempt, "cause", err)
	cause := fmt.Errorf("worker %s: %s", w.self.ID, report.OneLine(err.Error()))
	if !eval.IsStop(err) && !problem.Is(err) {
		return cause // River tries again
	}
	// As a local run does on a refused key or a spent quota, all stop, whether or not a submitter waits.
	if err := cleanUp(ctx, w.batchOf(job).withdraw); err != nil {
		w.log.Warn("could not withdraw the other tasks", "run", job.Args.Run, "cause", err)
	}
	return river.JobCancel(cause)
}

func (w *worker) batchOf(job *river.Job[task]) batch { return batch{w.queue, job.Queue, job.Args.Run} }

// Timeout implements [river.Worker]. River also asks it of other workers' jobs, before it rescues them.
func (w *worker) Timeout(job *river.Job[task]) time.Duration { return w.holders.timeout(job.ID) }

// NextRetry implements [river.Worker]. Someone is waiting, and calls have had their own retries.
func (w *worker) NextRetry(job *river.Job[task]) time.Time {
	return time.Now().Add(time.Duration(job.Attempt-1) * time.Second)
}

// warningsOnly keeps River's routine messages out of the log.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn
}
