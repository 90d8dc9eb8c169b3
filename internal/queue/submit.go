package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/riverqueue/river/rivertype"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/run"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/text"
)

// DefaultWait gives workers that start together with the submitter time to come up.
const DefaultWait = time.Minute

const (
	pollEvery  = 50 * time.Millisecond
	checkEvery = 500 * time.Millisecond
	// window is how many unfinished trials a poll asks for. Workers take them in order.
	window = 2048
)

// A Submitter hands work to workers and waits for it. It implements [run.Remote], and is for one
// goroutine at a time.
type Submitter struct {
	History *project.History
	// Wait is how long there may be no matching worker.
	Wait time.Duration
	// Notice tells the user what is being waited for.
	Notice func(string)

	queue   *queue
	version run.Version
	// matched is set once a worker has been found, after which the version stays as it is.
	matched bool
	// capacity is how many trials the matching workers make at once.
	capacity int
	// alone is when the last matching worker was first missed, or zero.
	alone time.Time
}

// Reach implements [run.Remote].
func (s *Submitter) Reach(ctx context.Context, v run.Version) error {
	if s.queue == nil {
		q, err := openQueue(ctx, s.History, nil)
		if err != nil {
			return err
		}
		s.queue = q
	}
	s.version, s.matched, s.alone = v, false, time.Time{}
	for {
		if err := s.checkWorkers(ctx); err != nil || s.alone.IsZero() {
			return err
		} else if err := pause(ctx, checkEvery); err != nil {
			return err
		}
	}
}

func (s *Submitter) checkWorkers(ctx context.Context) error {
	workers, err := store.Workers[presence](ctx, s.queue.store, silence)
	if err != nil {
		return err
	}
	if found, err := s.match(workers); found || err != nil {
		s.alone, s.capacity = time.Time{}, s.capacityOf(workers)
		return err
	}
	first := s.alone.IsZero()
	if first {
		s.alone = time.Now()
	}
	if time.Since(s.alone) >= s.Wait {
		return hint.Errorf(
			"no worker matches: %s; start %s from a checkout like this one, with the same store",
			s.mismatch(workers),
			hint.Gavel("worker"),
		)
	}
	if first {
		s.Notice(fmt.Sprintf("Waiting up to %v for a worker: %s.", s.Wait, s.mismatch(workers)))
	}
	return nil
}

// match reports whether a worker will do. The submitter needs none of the suite's variables, so where it lacks an
// address it takes the workers', if they agree on one.
func (s *Submitter) match(workers []presence) (found bool, err error) {
	var fitting []run.Version
	for _, w := range workers {
		if theirs := s.versionOf(w); theirs.Name == s.version.Name && s.version.Differences(theirs) == "" {
			fitting = append(fitting, theirs)
		}
	}
	isOwn := func(v run.Version) bool { return v.Fingerprint() == s.version.Fingerprint() }
	if found = slices.ContainsFunc(fitting, isOwn); found || s.matched || fitting == nil {
		s.matched = s.matched || found
		return found, nil
	}
	for _, other := range fitting[1:] {
		if difference := fitting[0].Differences(other); difference != "" {
			return false, problem.Errorf("the workers differ in %s; set its variables here too, to choose", difference)
		}
	}
	s.version, s.matched = fitting[0], true
	return true, nil
}

func (s *Submitter) capacityOf(workers []presence) (capacity int) {
	for _, w := range workers {
		if w.Trials.Fingerprint() == s.version.Fingerprint() {
			capacity += w.Capacity
		}
	}
	return capacity
}

// versionOf returns a worker's version for the kind of work at hand.
func (s *Submitter) versionOf(w presence) run.Version {
	if s.version.Cases == "" {
		return w.Traffic
	}
	return w.Trials
}

// mismatch says why none of the workers will do.
func (s *Submitter) mismatch(workers []presence) string {
	var reasons []string
	byReason := map[string][]string{}
	for _, w := range workers {
		theirs := s.versionOf(w)
		if reason := s.version.Differences(theirs); theirs.Name == s.version.Name {
			if (theirs.Files == "") != (s.version.Files == "") {
				reason += " (only one side is a git checkout that git can read)"
			}
			if byReason[reason] == nil {
				reasons = append(reasons, reason)
			}
			byReason[reason] = append(byReason[reason], w.ID)
		}
	}
	if len(reasons) == 0 {
		return "none is running for " + s.version.Name
	}
	for i, reason := range reasons {
		reasons[i] = fmt.Sprintf("there is a difference in %s on %s", reason, text.Names(byReason[reason], 3))
	}
	return strings.Join(reasons, ", and ")
}

// Trials implements [run.Remote]. If it has to stop, the workers break off their calls, as a local run does.
func (s *Submitter) Trials(
	ctx context.Context,
	stored *store.Run,
	slots []run.Slot,
	isNew bool,
	finished func(*eval.Trial),
) error {
	b, pending := batch{s.queue, s.version.Fingerprint(), stored.Header().ID}, slices.Clone(slots)
	add := func() error {
		unqueued, err := b.notQueued(ctx, pending)
		if err != nil {
			return err
		}
		tasks := divide(task{Run: b.run, Slots: unqueued, Untried: isNew}, s.capacity)
		isNew = false
		return b.add(ctx, tasks)
	}
	err := s.follow(ctx, b, add, func(bool) (done bool, err error) {
		for more := true; more && err == nil && len(pending) > 0; {
			before := len(pending)
			pending, err = unfinished(ctx, stored, pending, finished)
			more = before-len(pending) > window/2
		}
		if err == nil && len(pending) > window { // the end is far off, and each poll costs the database
			err = pause(ctx, 3*pollEvery)
		}
		return len(pending) == 0, err
	})
	if err != nil {
		return errors.Join(err, cleanUp(ctx, b.cancel))
	}
	return nil
}

// unfinished takes the trials that have finished out of the first of the pending ones.
func unfinished(
	ctx context.Context,
	stored *store.Run,
	pending []run.Slot,
	finished func(*eval.Trial),
) ([]run.Slot, error) {
	asked := pending[:min(window, len(pending))]
	places, briefs := make([]int, len(asked)), map[run.Slot]*eval.Trial{}
	for i, slot := range asked {
		places[i] = slot.Position
	}
	err := stored.Store().Persist(ctx, func() error { // also where the server goes between two rows
		for t, err := range stored.BriefsAt(ctx, places) {
			if err != nil {
				return err
			}
			briefs[run.SlotOf(stored.Header(), t)] = t
		}
		return nil
	})
	return slices.DeleteFunc(pending, func(slot run.Slot) bool {
		t := briefs[slot]
		if t != nil {
			finished(t)
		}
		return t != nil
	}), err
}

// Dispatch returns what has a suite's samples graded by workers, for monitor.Options.
func (s *Submitter) Dispatch(su *suite.Suite) func(context.Context, []string) error {
	// A server's monitors overlap when its suite is edited.
	s = &Submitter{History: s.History, Wait: s.Wait, Notice: s.Notice}
	return func(ctx context.Context, ids []string) error {
		v, err := run.TrafficVersion(ctx, su)
		if err == nil {
			err = s.Reach(ctx, v)
		}
		if err != nil {
			return err
		}
		tasks := make([]task, len(ids))
		for i, id := range ids {
			tasks[i] = task{Sample: id}
		}
		b := batch{s.queue, s.version.Fingerprint(), 0}
		add := func() error { return b.add(ctx, tasks) }
		// The monitor asks the store what is still due, so it is enough that the queue is empty.
		if err := s.follow(ctx, b, add, func(drained bool) (bool, error) { return drained, nil }); err != nil {
			// Samples under way are left to end, since another monitor of the suite may be waiting for them.
			return errors.Join(err, cleanUp(ctx, b.withdraw))
		}
		return nil
	}
}

// follow adds the pending tasks, and polls until they are done, one fails, or no worker is left.
// Poll is told when the queue has none of them.
func (s *Submitter) follow(
	ctx context.Context,
	b batch,
	addPending func() error,
	poll func(drained bool) (done bool, err error),
) error {
	inherited, err := b.newest(ctx, alive)
	if err != nil {
		return err
	}
	if err := b.remove(ctx, failed); err != nil { // they stopped an earlier attempt
		return err
	}
	for checked, drained := time.Now(), true; ; {
		if drained { // at first, or if another submitter of this run has withdrawn them
			if err := addPending(); err != nil {
				return err
			}
		}
		if err := pause(ctx, pollEvery); err != nil {
			return err
		}
		var stopped error
		drained = false
		if time.Since(checked) >= checkEvery {
			drained, stopped = s.check(ctx, b, inherited)
			checked = time.Now()
		}
		if done, err := poll(drained); done || err != nil {
			return err
		}
		if stopped != nil {
			return stopped
		}
	}
}

// check looks for living jobs before failed ones, so that it misses none that fails in between.
// Jobs up to inherited were an earlier attempt's, and may fail for a cause that has been mended since.
func (s *Submitter) check(ctx context.Context, b batch, inherited *rivertype.JobRow) (drained bool, err error) {
	living, err := b.newest(ctx, alive)
	if err != nil {
		return false, err
	}
	if job, err := b.newest(ctx, failed); err != nil {
		return false, err
	} else if job != nil && inherited != nil && job.ID <= inherited.ID {
		return true, b.remove(ctx, failed)
	} else if job != nil {
		return false, causeOf(job)
	}
	if living == nil {
		return true, nil
	}
	return false, s.checkWorkers(ctx)
}

func causeOf(job *rivertype.JobRow) error {
	cause := "it was cancelled"
	if n := len(job.Errors); n > 0 {
		cause = strings.TrimPrefix(job.Errors[n-1].Error, "JobCancelError: ")
	}
	if job.State == rivertype.JobStateDiscarded {
		return fmt.Errorf(
			"workers failed or died %d times on one task (last: %s); see the logs of %s",
			job.Attempt,
			cause,
			text.Names(job.AttemptedBy, maxAttempts),
		)
	}
	return errors.New(cause)
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
