package run

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/store"
)

// A Slot is a trial's place in the plan: the case's position, and the index among its trials.
type Slot struct{ Position, Index int }

// SlotOf returns the slot of one of a run's trials.
func SlotOf(h *eval.Header, t *eval.Trial) Slot {
	position, _ := h.Position(t.CaseID)
	return Slot{position, slices.Index(h.Plan[position].Trials, t.Number)}
}

// A Backlog is the trials that a run has yet to make.
type Backlog struct {
	Slots []Slot
	// Done counts the trials that are kept from before.
	Done int
	// Errors counts the slots that are retries, and AppErrors those of them where the app was at fault.
	Errors, AppErrors int

	retries []Slot
}

func fullBacklog(h *eval.Header) (b Backlog) {
	for position := range h.Plan {
		for i := range h.Plan[position].Trials {
			b.Slots = append(b.Slots, Slot{position, i})
		}
	}
	return b
}

func backlogOf(ctx context.Context, stored *store.Run) (Backlog, error) {
	h := stored.Header()
	b, done := fullBacklog(h), map[Slot]bool{}
	for t, err := range stored.Briefs(ctx) {
		if err != nil {
			return b, err
		}
		if t.Error != "" {
			t = reviewed(h, t)
		}
		if slot := SlotOf(h, t); t.HasError() {
			b.Errors, b.retries = b.Errors+1, append(b.retries, slot)
		} else {
			done[slot] = true
		}
		if t.Error != "" && t.Fault == "" && t.Outcome != eval.Fail {
			b.AppErrors++
		}
	}
	b.Slots, b.Done = slices.DeleteFunc(b.Slots, func(s Slot) bool { return done[s] }), len(done)
	return b, nil
}

// reuseSaved gives a job the answer and grades that an earlier attempt saved, so that they are not
// paid for again.
func reuseSaved(ctx context.Context, job *Job, stored *store.Run) error {
	saved, err := stored.Saved(ctx, job.Case.ID, job.Number)
	if saved != nil && saved.Answer != nil {
		job.Answer, job.Grades, job.Resumes = saved.Answer, saved.Grades, stored.Header()
	}
	return err
}

// putChangedFirst orders the trials so that what may have changed since an earlier run shows soonest. That may be nil.
func (b *Backlog) putChangedFirst(h *eval.Header, earlier *project.Run) {
	if earlier == nil {
		return
	}
	const edited, notPassed, passed = 0, 1, 2
	ranks := make([]int, len(h.Plan))
	for i, now := range h.Plan {
		switch was := earlier.Summary.Case(now.ID); {
		case was == nil || was.Fingerprint != now.Fingerprint:
			ranks[i] = edited
		case was.Outcome() != eval.Pass:
			ranks[i] = notPassed
		default:
			ranks[i] = passed
		}
	}
	slices.SortStableFunc(b.Slots, func(x, y Slot) int { return ranks[x.Position] - ranks[y.Position] })
}

// adopt takes over the options of the run to resume. Repeating them is fine; changing them is not.
func (l *launch) adopt(ctx context.Context) (err error) {
	l.stored, err = l.project.Continue(ctx, cmp.Or(l.opt.ResumeRun, "latest"))
	if errors.Is(err, store.ErrNoRun) && l.opt.ResumeRun == "" {
		return problem.Errorf("suite %s has no run to resume; leave out --resume", l.suite.Name)
	}
	if err != nil {
		return err
	}
	h, opt := l.stored.Header(), &l.opt
	if h.Suite != l.suite.Name {
		return problem.Errorf("run %d is of the suite %s; name that with --suite", h.ID, h.Suite)
	}
	if h.Variant != nil {
		if err := l.useVariant(h.Variant.Name); err != nil {
			return err
		}
	}
	l.release, err = l.stored.Store().Claim(ctx, h)
	if err != nil {
		return err
	}
	if flag := l.otherFlag(ctx, h); flag != "" {
		return problem.Errorf("run %d was started with other flags (%s); give --resume alone, or start a new run", h.ID, flag)
	}
	calls := &l.project.Calls
	calls.NoCache, calls.Record, calls.Replay = h.NoCache, l.toSuite(h.Record), l.toSuite(h.Replay)
	calls.Batch = calls.Batch || h.Batch
	opt.Selection, opt.Answers = h.Selection, l.refOf(h.AnswersFrom)
	if h.Baseline != nil {
		opt.Baseline = l.refOf(h.Baseline.Ref)
	}
	return nil
}
