package run

import (
	"context"
	"errors"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/store"
)

// A Remote has a run's trials made by workers, each through a [WorkerRun].
type Remote interface {
	// Reach returns once there is a worker with this version.
	Reach(ctx context.Context, v Version) error
	// Trials returns once the slots' trials are in the store, and calls finished with the brief of each.
	// In a new run, none of them has been tried.
	Trials(ctx context.Context, run *store.Run, slots []Slot, isNew bool, finished func(*eval.Trial)) error
}

// Distributable refuses the settings of calls that hold only within one process.
func Distributable(o call.Options) error {
	switch {
	case o.Record != "" || o.Replay != "":
		return problem.Errorf(
			"--distributed cannot go with --record or --replay: a recording is a file on one machine; leave out --distributed",
		)
	case o.Batch:
		return problem.Errorf(
			"--distributed cannot go with --batch, whose calls the provider spreads; leave out one of the two",
		)
	case o.Concurrency != 0:
		return problem.Errorf(
			"--distributed cannot go with --concurrency, which is each worker's own; give it to %s",
			hint.Gavel("worker"),
		)
	}
	return nil
}

// distributable looks at the header too, since a resumed run brings its own options.
func (l *launch) distributable() error {
	const onOneMachine = "--distributed cannot go with %s; leave out one of the two"
	const fileHere = "workers cannot read %s, which %s; add it to the store with %s, and name it by its id"
	switch h := l.header(); {
	case h.Quick != nil:
		return problem.Errorf(onOneMachine, "--quick, which decides after each trial whether to make another")
	case l.opt.MaxCost != nil:
		return problem.Errorf(onOneMachine, "--max-cost: workers keep no common budget, so it would not hold")
	case l.answers != nil && !store.IsRef(l.opt.Answers):
		return problem.Errorf(fileHere, l.opt.Answers, "holds the answers to grade", hint.Gavel("import", l.opt.Answers))
	case h.Comparing != nil && !store.IsRef(l.opt.Baseline):
		return problem.Errorf(
			fileHere,
			l.opt.Baseline,
			"holds the answers for a win rate",
			hint.Gavel("import", l.opt.Baseline),
		)
	}
	return Distributable(l.project.Calls)
}

// reach stands in for connect. It opens nothing, so the submitter needs no key.
func (l *launch) reach(ctx context.Context) (*project.Parts, error) {
	if err := l.distributable(); err != nil {
		return nil, err
	}
	if len(l.backlog.Slots) > 0 {
		v, err := VersionOf(ctx, l.suite)
		if err == nil {
			err = l.opt.Remote.Reach(ctx, v)
		}
		if err != nil {
			return nil, err
		}
	}
	return l.project.Connect(ctx, project.Needs{})
}

func (l *launch) remoteTrials(ctx context.Context, parts *project.Parts) (stopped error) {
	finished := func(t *eval.Trial) { parts.Progress.Step(t.Outcome) }
	// Workers leave a finished trial alone, so an error that is to be retried must cease to be one.
	var places, numbers []int
	for _, slot := range l.backlog.retries {
		places, numbers = append(places, slot.Position), append(numbers, l.header().Plan[slot.Position].Trials[slot.Index])
	}
	if len(places) > 0 {
		stopped = l.stored.Reopen(places, numbers)
	}
	if stopped == nil && len(l.backlog.Slots) > 0 {
		stopped = l.opt.Remote.Trials(ctx, l.stored, l.backlog.Slots, !l.opt.Resume, finished)
	}
	warnings, err := l.stored.Warnings(context.WithoutCancel(ctx))
	for _, warning := range warnings {
		parts.Warnf("%s", warning)
	}
	return errors.Join(stopped, err)
}
