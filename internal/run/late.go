package run

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/target"
)

// A step may come after its trial was graded, since an app's spans travel apart from its reply. The trial is then
// graded again, before the run is decided.

// lateWaitShare is the part of a run's time that it may spend, at its end, on waiting for late steps.
const lateWaitShare = 0.1

// A lateGrader grades again the trials of one run that have gained steps. A nil one does nothing.
type lateGrader struct {
	*launch
	target.Traced
	parts *project.Parts
	// underWay has the trials that have begun and are not yet saved with their outcome.
	underWay sync.Map
	// working is held while trials are amended and graded.
	working sync.Mutex
}

type trialKey struct {
	caseID string
	number int
}

// followTraces returns nil for a target without traces.
func (l *launch) followTraces(parts *project.Parts) *lateGrader {
	traced, ok := parts.Target.(target.Traced)
	if !ok {
		return nil
	}
	return &lateGrader{launch: l, Traced: traced, parts: parts}
}

// track returns a runner whose trials the grader leaves alone while they are under way.
func (g *lateGrader) track(r Runner) Runner {
	if g == nil {
		return r
	}
	return Runner{Target: g, Save: func(t *eval.Trial) error {
		if t.Outcome != "" {
			defer g.underWay.Delete(trialKey{t.CaseID, t.Number})
		}
		return r.Save(t)
	}}
}

// Answer implements [eval.Target].
func (g *lateGrader) Answer(ctx context.Context, c *eval.Case, number int) (*eval.Answer, error) {
	g.underWay.Store(trialKey{c.ID, number}, true)
	return g.Traced.Answer(ctx, c, number)
}

func (g *lateGrader) isOver(caseID string, number int) bool {
	_, isUnderWay := g.underWay.Load(trialKey{caseID, number})
	return !isUnderWay
}

// start grades late steps as they come, so that a kill loses none. The caller must call finish once the trials have
// ended, with the cause of an early end or nil. A run that has stopped leaves the last grades to a resume.
func (g *lateGrader) start(ctx context.Context) (finish func(stopped error) error) {
	if g == nil {
		return func(stopped error) error { return stopped }
	}
	const every = 200 * time.Millisecond
	ended, result := make(chan struct{}), make(chan error, 1)
	go func() {
		var err error
		for err == nil {
			select {
			case <-ended:
				result <- nil
				return
			case <-time.After(every):
				_, err = g.gradeAgain(ctx, g.isOver)
			}
		}
		result <- err
	}()
	return func(stopped error) error {
		if stopped == nil {
			g.WaitForLateSpans(ctx, lateWaitShare)
		}
		close(ended)
		stopped = cmp.Or(stopped, <-result)
		all := func(string, int) bool { return true }
		if stopped != nil {
			_, err := g.amend(context.WithoutCancel(ctx), all)
			return errors.Join(stopped, err)
		}
		_, err := g.gradeAgain(ctx, all)
		return err
	}
}

// beforeSaving is for a worker, whose run is decided as soon as its last trial is saved. It waits for the trial's
// late steps, and reports whether it has saved the trial with some.
func (g *lateGrader) beforeSaving(ctx context.Context, t *eval.Trial) (isSaved bool, err error) {
	if g == nil || t.Outcome == "" {
		return false, nil
	}
	if t.Answer == nil { // any other is in the store by now
		if err := g.stored.SaveFirst(
			&eval.Trial{CaseID: t.CaseID, Number: t.Number, Case: t.Case, Error: t.Error},
		); err != nil {
			return false, err
		}
	}
	g.WaitForLateSpans(ctx, 0)
	slots, err := g.gradeAgain(ctx, func(caseID string, number int) bool {
		return caseID == t.CaseID && number == t.Number || g.isOver(caseID, number)
	})
	return slices.Contains(slots, SlotOf(g.header(), t)), err
}

// gradeAgain amends and grades the wanted trials until none has a new step, and returns their slots.
func (g *lateGrader) gradeAgain(ctx context.Context, wanted target.TrialFilter) (all []Slot, err error) {
	g.working.Lock()
	defer g.working.Unlock()
	for {
		slots, err := g.amend(context.WithoutCancel(ctx), wanted)
		if err == nil && slots != nil {
			err = each(ctx, call.Tasks(slots), g.parts.Loop(), g.regrade)
		}
		if all = append(all, slots...); err != nil || slots == nil {
			return all, err
		}
	}
}

// awaitingTraces is the number of further trials that may be under way, so that one which waits for a slow
// exporter holds up no other.
const awaitingTraces = 256

// loopOf returns the loop for the trials of targets that share these parts.
func loopOf(all ...*project.Parts) call.Loop {
	loop := all[0].Loop()
	if slices.ContainsFunc(all, func(p *project.Parts) bool { _, ok := p.Target.(target.Traced); return ok }) {
		loop.Workers += awaitingTraces
	}
	return loop
}

// amend stores the answers that have gained steps, without their grades, and returns their slots.
func (g *lateGrader) amend(ctx context.Context, wanted target.TrialFilter) (slots []Slot, err error) {
	isAmended := map[Slot]bool{}
	for amendment, err := range g.Amendments(wanted) {
		if err != nil {
			return nil, err
		}
		t, err := g.stored.Saved(ctx, amendment.CaseID, amendment.Trial)
		if err != nil {
			return nil, err
		}
		if t == nil {
			continue
		}
		if t.Answer == nil { // the app failed, and only its trace shows what it had done
			t.Answer = new(eval.Answer).BrokenOff(1, "", errors.New(t.Error))
		}
		amended := &eval.Trial{CaseID: t.CaseID, Number: t.Number, Case: t.Case, Error: t.Error, Fault: t.Fault}
		if setAnswer(amended, amendment.Apply(t.Answer)); amended.Answer == nil {
			continue
		}
		if err := g.stored.Save(amended); err != nil {
			return nil, err
		}
		if slot := SlotOf(g.header(), t); !isAmended[slot] {
			slots, isAmended[slot] = append(slots, slot), true
		}
	}
	return slots, nil
}

// regrade grades the answer that a slot has in the store.
func (g *lateGrader) regrade(ctx context.Context, slot Slot) error {
	job, err := g.job(ctx, g.parts, slot)
	if err != nil {
		return err
	}
	saved, err := g.stored.Saved(ctx, job.Case.ID, job.Number)
	if err != nil {
		return err
	}
	job.Answer, job.Grades = nil, nil
	_, err = (&Runner{Target: savedAnswer{saved}, Save: g.stored.Save}).Trial(ctx, job)
	return err
}

// savedAnswer is a trial as the target that gives its answer again, with its error.
type savedAnswer struct{ *eval.Trial }

func (s savedAnswer) Answer(context.Context, *eval.Case, int) (*eval.Answer, error) {
	if s.Error != "" {
		return nil, eval.Unfinished{SoFar: s.Trial.Answer, Cause: errors.New(s.Error)}
	}
	return s.Trial.Answer, nil
}

// explainGap adds to a grader's complaint of what is not reported why the trace did not report it.
func explainGap(g *eval.Grade, a *eval.Answer) {
	if g.Outcome != eval.Error || g.Prompt != "" {
		return
	}
	if gap := a.Steps().Gap(); gap != "" {
		g.Explanation, g.Unreported = g.Explanation+" "+gap, false // a resume asks the app again
	}
}

// lacksTrace reports whether a trial could not be graded for want of its trace, which only a new attempt can bring.
func lacksTrace(t *eval.Trial) bool {
	isUngraded := func(g eval.Grade) bool { return g.Outcome == eval.Error }
	return t.Answer != nil && slices.ContainsFunc(t.Grades, isUngraded) && t.Answer.Steps().Gap() != ""
}
