package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/suite"
)

// Preflight opens and closes all that a suite's trials need, so that a worker which lacks a key or a
// module never takes one. It returns the suite's version, and how many trials to take at once.
func Preflight(ctx context.Context, p *project.Project) (v Version, capacity int, err error) {
	l := newLaunch(p, Options{})
	l.plan, v, err = PlanWhole(ctx, p.Suite)
	if err != nil {
		return v, 0, err
	}
	defer l.plan.Close()
	parts, err := l.open(ctx)
	if err != nil {
		return v, 0, err
	}
	// A trial that waits here for a slow app could have been made by an idle worker.
	capacity = cmp.Or(min(parts.Slots(), 2*parts.TargetSlots), parts.Slots(), parts.Workers())
	return v, capacity, parts.Close()
}

// A WorkerRun is one worker's part in a stored run. It is safe for concurrent use.
type WorkerRun struct {
	*launch
	parts *project.Parts

	mu     sync.Mutex
	warned []string
}

// Join plans a stored run from the worker's own files, and connects with its own keys. The store
// supplies only the selection and, with other runs' ids, their answers.
//
// It takes over the plan from [PlanWhole], which also serves a run of all the cases. The caller must close the result.
func Join(ctx context.Context, p *project.Project, id int64, whole *suite.Plan) (_ *WorkerRun, err error) {
	w := &WorkerRun{launch: newLaunch(p, Options{})}
	w.plan = whole
	w.stored, err = p.Continue(ctx, strconv.FormatInt(id, 10))
	if err == nil {
		err = w.replan(ctx)
	}
	if err == nil {
		w.parts, err = w.open(ctx)
	}
	if err == nil {
		w.late = w.followTraces(w.parts)
	}
	if err != nil && w.plan != nil {
		err = errors.Join(err, w.plan.Close())
	}
	return w, err
}

func (w *WorkerRun) replan(ctx context.Context) (err error) {
	h := w.header()
	w.opt = Options{Resume: true, Selection: h.Selection, Answers: h.AnswersFrom}
	if h.AnswersFrom != "" && !store.IsRef(h.AnswersFrom) {
		return errors.New("its answers are not in the store")
	}
	if h.AnswersFrom != "" || !w.plansSameTrials() {
		if err := w.planSelection(ctx); err != nil {
			return err
		}
	}
	if h.Comparing == nil {
		return nil
	}
	comparing, rubrics, err := w.suite.Comparing()
	if err != nil {
		return err
	}
	if comparing.Fingerprint() != h.Comparing.Fingerprint() {
		return errors.New("its rubrics for the win rate are not this worker's; restart the worker from the same suite file")
	}
	baseline, err := w.openEarlier(ctx, project.ByUID(h.Baseline.UID))
	if err != nil {
		return err
	}
	w.baseline, w.rubrics = baseline.Recorded(), rubrics
	return nil
}

func (w *WorkerRun) planSelection(ctx context.Context) error {
	planning, err := w.planOptions(ctx)
	if err != nil {
		return err
	}
	if err := w.plan.Close(); err != nil {
		return err
	}
	w.plan, err = w.suite.Plan(ctx, planning)
	if err == nil && !w.plansSameTrials() {
		return errors.New("its cases are not this worker's")
	}
	return err
}

func (w *WorkerRun) plansSameTrials() bool {
	stored, planned := versionOf(w.header()), versionOf(w.plan.Header)
	return stored.Cases == planned.Cases && stored.Trials == planned.Trials
}

// Trial makes a trial as a local run does, unless it is finished. It keeps an answer that an earlier
// attempt saved. If isUntried says that there was none, the store is not asked.
func (w *WorkerRun) Trial(ctx context.Context, slot Slot, isUntried bool) error {
	plan := w.header().Plan
	if slot.Position < 0 || slot.Position >= len(plan) || slot.Index < 0 || slot.Index >= len(plan[slot.Position].Trials) {
		return eval.Stop(fmt.Errorf("%v is not in the plan", slot))
	}
	job, err := w.newJob(w.parts, slot)
	if err != nil {
		return err
	}
	if !isUntried {
		if finished, err := w.stored.Finished(slot.Position, job.Number); finished || err != nil {
			return err
		}
		if err := reuseSaved(ctx, job, w.stored); err != nil {
			return err
		}
	}
	runner := w.late.track(Runner{Target: w.parts.Target, Save: func(t *eval.Trial) error { return w.save(ctx, t) }})
	_, err = runner.Trial(ctx, job)
	return err
}

// save stores new warnings first, so that the submitter has them when it sees the last trial.
func (w *WorkerRun) save(ctx context.Context, t *eval.Trial) error {
	if err := w.warn(); err != nil {
		return err
	}
	if err := w.stored.KeepFiles(w.parts.Files, t); err != nil {
		return err
	}
	if isSaved, err := w.late.beforeSaving(ctx, t); isSaved || err != nil {
		return err
	}
	return w.stored.SaveFirst(t)
}

func (w *WorkerRun) warn() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, warning := range w.parts.Warnings() {
		if !slices.Contains(w.warned, warning) {
			if err := w.stored.Warn(warning); err != nil {
				return err
			}
			w.warned = append(w.warned, warning)
		}
	}
	return nil
}

// Close ends the connections. No trial may be under way.
func (w *WorkerRun) Close() error { return errors.Join(w.parts.Close(), w.plan.Close()) }
