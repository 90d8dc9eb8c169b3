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

// A Share is one worker's part in a stored run. It is safe for concurrent use.
type Share struct {
	*launch
	parts *project.Parts

	mu     sync.Mutex
	warned []string
}

// Join plans a stored run from the worker's own files, and connects with its own keys. The store
// supplies only the selection and, with other runs' ids, their answers.
//
// It takes over the plan from [PlanWhole], which also serves a run of all the cases. The caller must close the share.
func Join(ctx context.Context, p *project.Project, id int64, whole *suite.Plan) (_ *Share, err error) {
	share := &Share{launch: newLaunch(p, Options{})}
	share.plan = whole
	share.stored, err = p.Continue(ctx, strconv.FormatInt(id, 10))
	if err == nil {
		err = share.replan(ctx)
	}
	if err == nil {
		share.parts, err = share.open(ctx)
	}
	if err == nil {
		share.late = share.followTraces(share.parts)
	}
	if err != nil && share.plan != nil {
		err = errors.Join(err, share.plan.Close())
	}
	return share, err
}

func (s *Share) replan(ctx context.Context) (err error) {
	h := s.header()
	s.opt = Options{Resume: true, Selection: h.Selection, Answers: h.AnswersFrom}
	if h.AnswersFrom != "" && !store.IsRef(h.AnswersFrom) {
		return errors.New("its answers are not in the store")
	}
	if h.AnswersFrom != "" || !s.plansSameTrials() {
		if err := s.planSelection(ctx); err != nil {
			return err
		}
	}
	if h.Comparing == nil {
		return nil
	}
	comparing, rubrics, err := s.suite.Comparing()
	if err != nil {
		return err
	}
	if comparing.Fingerprint() != h.Comparing.Fingerprint() {
		return errors.New("its rubrics for the win rate are not this worker's; restart the worker from the same suite file")
	}
	baseline, err := s.openEarlier(ctx, project.ByUID(h.Baseline.UID))
	if err != nil {
		return err
	}
	s.baseline, s.rubrics = baseline.Recorded(), rubrics
	return nil
}

func (s *Share) planSelection(ctx context.Context) error {
	planning, err := s.planOptions(ctx)
	if err != nil {
		return err
	}
	if err := s.plan.Close(); err != nil {
		return err
	}
	s.plan, err = s.suite.Plan(ctx, planning)
	if err == nil && !s.plansSameTrials() {
		return errors.New("its cases are not this worker's")
	}
	return err
}

func (s *Share) plansSameTrials() bool {
	stored, planned := versionOf(s.header()), versionOf(s.plan.Header)
	return stored.Cases == planned.Cases && stored.Trials == planned.Trials
}

// Trial makes a trial as a local run does, unless it is finished. It keeps an answer that an earlier
// attempt saved. If isUntried says that there was none, the store is not asked.
func (s *Share) Trial(ctx context.Context, slot Slot, isUntried bool) error {
	plan := s.header().Plan
	if slot.Position < 0 || slot.Position >= len(plan) || slot.Index < 0 || slot.Index >= len(plan[slot.Position].Trials) {
		return eval.Stop(fmt.Errorf("%v is not in the plan", slot))
	}
	job, err := s.newJob(s.parts, slot)
	if err != nil {
		return err
	}
	if !isUntried {
		if finished, err := s.stored.Finished(slot.Position, job.Number); finished || err != nil {
			return err
		}
		if err := carryOn(ctx, job, s.stored); err != nil {
			return err
		}
	}
	runner := s.late.track(Runner{Target: s.parts.Target, Save: func(t *eval.Trial) error { return s.save(ctx, t) }})
	_, err = runner.Trial(ctx, job)
	return err
}

// save stores new warnings first, so that the submitter has them when it sees the last trial.
func (s *Share) save(ctx context.Context, t *eval.Trial) error {
	if err := s.warn(); err != nil {
		return err
	}
	if err := s.stored.KeepFiles(s.parts.Files, t); err != nil {
		return err
	}
	if isSaved, err := s.late.beforeSaving(ctx, t); isSaved || err != nil {
		return err
	}
	return s.stored.SaveFirst(t)
}

func (s *Share) warn() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, warning := range s.parts.Warnings() {
		if !slices.Contains(s.warned, warning) {
			if err := s.stored.Warn(warning); err != nil {
				return err
			}
			s.warned = append(s.warned, warning)
		}
	}
	return nil
}

// Close ends the connections. No trial may be under way.
func (s *Share) Close() error { return errors.Join(s.parts.Close(), s.plan.Close()) }
