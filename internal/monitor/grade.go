package monitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/run"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/text"
)

const (
	// defaultCallsPerDay keeps a large log from running up a bill that nobody chose.
	defaultCallsPerDay = 1000
	maxAttempts        = 3
	maxBatch           = 2048
	notGradedBy        = "not graded by "
	// retryAfter is how long [Monitor.Watch] leaves an error alone.
	retryAfter = 10 * time.Minute
)

// errCapped is in the error of [Monitor.Grade] when the day's calls or cost are spent.
var errCapped = errors.New("the daily cap is reached")

// Grade grades the stored samples, and retries errors from before a time, until the daily cap is reached.
func (m *Monitor) Grade(ctx context.Context, errorsBefore time.Time) error {
	if due, err := m.traffic.Due(ctx, errorsBefore, 1); err != nil || len(due) == 0 {
		return err
	}
	if err := m.Ready(); err != nil {
		return err
	}
	unlock, err := m.traffic.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if err := m.traffic.SaveGrading(m.Fingerprint(), m.header); err != nil {
		return err
	}
	dispatch := m.gradeElsewhere
	if m.opt.Dispatch == nil {
		dispatch = m.gradeHere
	}
	for {
		n, capped := m.allowance(ctx)
		due, err := m.traffic.Due(ctx, errorsBefore, max(n, 1))
		if err != nil || len(due) == 0 {
			return err
		}
		if capped != nil {
			return capped
		}
		if err := dispatch(ctx, due); err != nil {
			return err
		}
	}
}

// allowance returns how many samples may be graded next. A cost is known only after its call, so
// each batch takes half of what today's mean leaves room for, and no more calls than were made so far.
func (m *Monitor) allowance(ctx context.Context) (int, error) {
	cfg, each := &m.suite.Monitor, 0.0
	for _, criterion := range m.suite.TrafficGraders().Criteria {
		each += float64(len(m.suite.JudgeOf(criterion)))
	}
	if each == 0 {
		return maxBatch, nil
	}
	counts, err := m.traffic.Counts(ctx, time.Now().UTC().Format(time.DateOnly))
	if err != nil {
		return 0, err
	}
	today, most, room := StagesOf(counts), defaultCallsPerDay, float64(maxBatch)
	if cfg.MaxCallsPerDay != nil {
		most = *cfg.MaxCallsPerDay
	} else if cfg.MaxCostPerDay != nil {
		most = math.MaxInt
	}
	room = min(room, float64(most-today.Calls)/each)
	if room < 1 {
		return 0, fmt.Errorf(
			"%w (%s); raise monitor.max_calls_per_day, or lower monitor.sample",
			errCapped,
			text.Count(most, "call"),
		)
	}
	switch limit := cfg.MaxCostPerDay; {
	case limit == nil:
	case today.Cost == nil:
		return 0, cfg.At.Errorf(
			"monitor: max_cost_per_day cannot be kept, since the judge's price is unknown; give the judge a price, which counts from tomorrow, or use max_calls_per_day",
		)
	case today.Calls == 0:
		room = 1
	case *today.Cost > 0:
		affordable := (*limit - *today.Cost) / (*today.Cost / float64(today.Calls) * each)
		if affordable < 1 {
			return 0, fmt.Errorf("%w (%s); raise monitor.max_cost_per_day, or lower monitor.sample", errCapped, text.Cost(limit))
		}
		room = max(1, min(room, affordable/2, float64(today.Calls)/each))
	}
	return int(room), nil
}

// gradeElsewhere learns from the store what the workers counted. Under the lock, all of it is for these samples.
func (m *Monitor) gradeElsewhere(ctx context.Context, ids []string) error {
	today := time.Now().UTC().Format(time.DateOnly)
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
	parts, err := m.parts()
	if err != nil {
		return 0, err
	}
	return parts.Workers(), nil
}

func (m *Monitor) gradeHere(ctx context.Context, ids []string) error {
	capacity, err := m.Capacity()
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(capacity)
	for _, id := range ids {
		group.Go(func() error { return m.GradeSample(ctx, id) })
	}
	return group.Wait()
}

// GradeSample grades one stored sample, unless it needs no grading. An error means that grading cannot go on.
func (m *Monitor) GradeSample(ctx context.Context, id string) error {
	parts, err := m.parts()
	if err != nil {
		return err
	}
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
		err := m.traffic.Save(s, t.HasError() && s.Attempts+1 < maxAttempts, counts)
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

// Watch assembles traces and grades samples as they come, until ctx ends. It logs what keeps it from
// doing so, and tries again.
func (m *Monitor) Watch(ctx context.Context, log *slog.Logger) {
	const every = 500 * time.Millisecond
	var assembling sync.WaitGroup
	assembling.Go(func() { repeat(ctx.Done(), every, log, "assembled", func() error { return m.assemble(ctx) }) })
	repeat(ctx.Done(), every, log, "graded", func() error { return m.Grade(ctx, time.Now().Add(-retryAfter)) })
	assembling.Wait()
}

// repeat takes a step after each pause, and after a longer one where it failed. It logs a cause once.
func repeat(stop <-chan struct{}, every time.Duration, log *slog.Logger, what string, step func() error) {
	for pause, said := every, ""; ; {
		select {
		case <-stop:
			return
		case <-time.After(pause):
		}
		err := step()
		if err == nil {
			pause, said = every, ""
			continue
		}
		pause = 30 * time.Second
		if err.Error() != said && !errors.Is(err, context.Canceled) {
			said = err.Error()
			log.Warn("traffic waits to be "+what, "cause", said)
		}
	}
}
