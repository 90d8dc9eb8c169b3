package run

import (
	"context"
	"errors"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/target"
)

// A step may come after its trial was graded, since an app's spans travel apart from its reply. The trial is then
// graded again, before the run is decided.

// lingerShare is the part of a run's time that it may spend, at its end, on waiting for late steps.
const lingerShare = 0.1

// gradeLate grades again the trials that have gained steps. If the run has stopped, it leaves that to a resume.
func (l *launch) gradeLate(ctx context.Context, parts *project.Parts, stopped error) error {
	traced, ok := parts.Target.(target.Traced)
	if !ok {
		return stopped
	}
	if stopped == nil {
		traced.Linger(ctx, lingerShare)
	}
	for {
		slots, err := l.amend(context.WithoutCancel(ctx), traced)
		if err != nil || stopped != nil || len(slots) == 0 {
			return errors.Join(stopped, err)
		}
		stopped = each(ctx, call.Tasks(slots), parts.Loop(), func(ctx context.Context, slot Slot) error {
			return l.regrade(ctx, parts, slot)
		})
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
func (l *launch) amend(ctx context.Context, traced target.Traced) (slots []Slot, err error) {
	isAmended := map[Slot]bool{}
	for amendment, err := range traced.Amendments() {
		if err != nil {
			return nil, err
		}
		t, err := l.stored.Saved(ctx, amendment.CaseID, amendment.Trial)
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
		if keep(amended, amendment.Apply(t.Answer)); amended.Answer == nil {
			continue
		}
		if err := l.stored.Save(amended); err != nil {
			return nil, err
		}
		if slot := SlotOf(l.header(), t); !isAmended[slot] {
			slots, isAmended[slot] = append(slots, slot), true
		}
	}
	return slots, nil
}

// regrade grades the answer that a slot has in the store.
func (l *launch) regrade(ctx context.Context, parts *project.Parts, slot Slot) error {
	job, err := l.job(ctx, parts, slot)
	if err != nil {
		return err
	}
	saved, err := l.stored.Saved(ctx, job.Case.ID, job.Number)
	if err != nil {
		return err
	}
	job.Answer, job.Grades = nil, nil
	_, err = (&Runner{Target: savedAnswer{saved}, Save: l.stored.Save}).Trial(ctx, job)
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
		g.Explanation += " " + gap
	}
}

// lacksTrace reports whether a trial could not be graded for want of its trace, which only a new attempt can bring.
func lacksTrace(t *eval.Trial) bool {
	isUngraded := func(g eval.Grade) bool { return g.Outcome == eval.Error }
	return t.Answer != nil && slices.ContainsFunc(t.Grades, isUngraded) && t.Answer.Steps().Gap() != ""
}
