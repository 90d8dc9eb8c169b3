package monitor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/run"
	"github.com/gavel-eval/gavel/internal/store"
)

const (
	maxAttempts = 3
	// mostFaultsInARow is more than a few answers that no judge can grade would make with their retries.
	mostFaultsInARow = 20
	notGradedBy      = "not graded by "
)

// grade grades the stored samples, and retries errors from before a time, within a share of the daily cap.
func (m *Monitor) grade(ctx context.Context, errorsBefore time.Time, share float64) error {
	before := m.Counted().Graded
	err := m.gradeUnderLock(ctx, errorsBefore, share)
	if err != nil && !isHeldBack(err) {
		return err
	}
	return cmp.Or(m.noteBacklog(ctx, err, m.Counted().Graded-before), err)
}

func (m *Monitor) gradeUnderLock(ctx context.Context, errorsBefore time.Time, share float64) error {
	if due, err := m.traffic.Due(ctx, errorsBefore, 1); err != nil || len(due) == 0 {
		return err
	}
	if _, err := m.allowance(ctx, share); isHeldBack(err) {
		return err
	}
	unlock, err := m.traffic.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	err = m.gradeDue(ctx, errorsBefore, share)
	if err == nil || ctx.Err() != nil || isHeldBack(err) {
		return err
	}
	return errors.Join(err, m.noteStopped(ctx, err.Error()), m.judging.close())
}

func (m *Monitor) gradeDue(ctx context.Context, errorsBefore time.Time, share float64) error {
	if err := m.Ready(); err != nil {
		return err
	}
	if err := m.traffic.SaveGrading(m.Fingerprint(), m.header); err != nil {
		return err
	}
	dispatch := m.gradeElsewhere
	if m.opt.Dispatch == nil {
		dispatch = m.gradeHere
	}
	for {
		n, capped := m.allowance(ctx, share)
		due, err := m.traffic.Due(ctx, errorsBefore, max(n, 1))
		if err != nil || len(due) == 0 {
			return err
		}
		if capped != nil {
			return capped
		}
		before := m.Counted()
		err = dispatch(ctx, due)
		after := m.Counted()
		if outage, ok := errors.AsType[*call.Outage](err); ok && (after.Graded > before.Graded || !outage.IsWide()) {
			err = nil // these samples wait, and others may still be graded
		}
		if err != nil {
			return err
		}
		if err := m.noteProgress(ctx, before, after); err != nil {
			return err
		}
	}
}

// noteProgress counts grading as stopped while every answer ends in an error, although each call may go through.
func (m *Monitor) noteProgress(ctx context.Context, before, after Stages) error {
	if after.Graded > before.Graded {
		m.faultsInARow = 0
		return m.noteStopped(ctx, "")
	}
	m.faultsInARow += after.Errors - before.Errors
	if m.faultsInARow < mostFaultsInARow {
		return nil
	}
	show := m.project.Command(hint.Gavel("show", eval.Traffic))
	return m.noteStopped(ctx, "one answer after another ends in an error; `"+show+"` has the cause")
}

// noteStopped keeps why grading has stopped, or "" once it goes on, for every process that shows the traffic.
func (m *Monitor) noteStopped(ctx context.Context, cause string) error {
	var was string
	cause = m.redactor.Text(cause)
	if _, err := m.store.Result(ctx, m.suite.Name, stoppedState, &was); err != nil || was == cause {
		return err
	}
	if err := m.store.SaveResult(m.suite.Name, stoppedState, cause); err != nil {
		return err
	}
	return m.add(ctx, store.Intake{}, store.Counts{{Name: turned}: 1})
}

// gradeElsewhere learns from the store what the workers counted. Under the lock, all of it is for these samples.
func (m *Monitor) gradeElsewhere(ctx context.Context, ids []string) error {
	today := dayOf(m.now())
	before, err := m.traffic.Counts(ctx, today)
	if err != nil {
		return err
	}
	stopped := m.opt.Dispatch(ctx, ids)
	after, err := m.traffic.Counts(ctx, today)
	for stage, amount := range after {
		if slices.Contains([]string{graded, faulted, calls, cost, unpriced}, stage.Name) ||
			stage.Name == noted && strings.HasPrefix(stage.Reason, notGradedBy) {
			if amount > before[stage] {
				m.count(store.Counts{stage: amount - before[stage]})
			}
		}
	}
	return cmp.Or(stopped, err)
}

// Capacity connects, and returns how many samples to grade at once.
func (m *Monitor) Capacity() (int, error) {
	parts, err := m.judging.parts()
	if err != nil {
		return 0, err
	}
	return parts.Workers(), nil
}

func (m *Monitor) gradeHere(ctx context.Context, ids []string) error {
	parts, err := m.judging.parts()
	if err != nil {
		return err
	}
	loop := parts.Loop()
	loop.Progress = nil // traffic has no known end
	return call.Each(ctx, loop, call.Tasks(ids), func(ctx context.Context, id string) error {
		return m.gradeSample(ctx, parts, id)
	})
}

// GradeSample grades one stored sample, unless it needs no grading. An error means that grading cannot go on.
func (m *Monitor) GradeSample(ctx context.Context, id string) error {
	err := m.gradeHere(ctx, []string{id})
	if errors.As(err, new(*call.Outage)) { // the sample is saved with its error, and waits
		return nil
	}
	return err
}

func (m *Monitor) gradeSample(ctx context.Context, parts *project.Parts, id string) error {
	s, err := m.traffic.Ungraded(id)
	if s == nil || err != nil {
		return err
	}
	graders, lacking := m.gradersOf(s.Trial)
	job := &run.Job{
		Case:     s.Trial.Case,
		Number:   1,
		Answer:   s.Trial.Answer,
		Checks:   graders.Checks,
		Criteria: parts.Graders(graders.Criteria),
	}
	if s.Entry.Grading == m.Fingerprint() {
		job.Grades = s.Trial.Grades
	}
	runner := run.Runner{Save: func(t *eval.Trial) error {
		counts := m.countGrades(t, job.Grades, s.Attempts, lacking)
		s.Trial, s.Entry.Grading, s.Entry.Graders = t, m.Fingerprint(), nil
		for _, g := range t.Grades {
			s.Entry.Graders = append(s.Entry.Graders, g.Name)
		}
		if t.Case.HighStakes && len(job.Criteria) == 0 {
			s.Entry.Graders = append(s.Entry.Graders, eval.SignOff)
		}
		m.flagConflict(t, s.Entry.Satisfied)
		// However long an outage lasts, its samples wait for its end.
		again := t.HasError() && (s.Attempts+1 < maxAttempts || call.Unanswered(ctx) != nil)
		err := m.traffic.Save(s, again, counts)
		if err == nil {
			m.count(counts)
		}
		return err
	}}
	_, err = runner.Trial(ctx, job)
	return err
}

// countGrades counts an attempt. The grades that it kept from an earlier one have been paid for.
func (m *Monitor) countGrades(t *eval.Trial, earlier []eval.Grade, attempts int, lacking []string) store.Counts {
	counts := store.Counts{{Name: graded}: 1}
	if t.HasError() {
		counts = store.Counts{{Name: faulted}: 1}
	}
	for _, name := range lacking {
		if attempts == 0 {
			counts[store.Stage{Name: noted, Reason: notGradedBy + name + ", for want of what it needs, such as a context"}]++
		}
	}
	for _, g := range t.Grades {
		kept := slices.ContainsFunc(earlier, func(old eval.Grade) bool {
			return old.Name == g.Name && old.Outcome != eval.Error && old.Outcome != eval.Skipped
		})
		if g.Usage != nil && !kept {
			counts.Add(
				store.Counts{
					{Name: calls}:    float64(g.Usage.Calls),
					{Name: cost}:     g.Usage.Cost,
					{Name: unpriced}: float64(g.Usage.Unpriced),
				},
			)
		}
	}
	return counts
}

// flagConflict sends a trial to review where its user and the judge disagree.
func (m *Monitor) flagConflict(t *eval.Trial, satisfied *bool) {
	for i := range t.Grades {
		g, flag := &t.Grades[i], ""
		switch {
		case satisfied == nil || m.header.Grader(g.Name).Kind != eval.Criterion:
		case *satisfied && g.Outcome == eval.Fail:
			flag = "The user was satisfied, and the judge failed the answer."
		case !*satisfied && t.Outcome == eval.Pass:
			flag = "The user was dissatisfied or escalated, and the judge passed the answer."
		}
		if flag != "" && !slices.Contains(g.Flags, flag) {
			g.Flags = append(g.Flags, flag)
		}
	}
}
