package monitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/store"
)

// The lengths of the two periods, unless the suite sets them.
const (
	defaultRecentDays    = 1
	defaultReferenceDays = 28
)

// A Report says what became of the traffic, and whether it is getting worse.
type Report struct {
	Suite string `json:"suite"`
	// Decision is fail after a significant rise, and undecided where errors or a stop could hide one.
	Decision eval.Decision `json:"decision"`
	Reason   string        `json:"reason"`
	Stages   Stages        `json:"stages"`
	// Trend is nil until an answer has been graded.
	Trend *Trend `json:"trend"`
	// Review counts the grades that wait for a person.
	Review   int      `json:"review"`
	Warnings []string `json:"warnings"`
}

// Status reports on all the suite's stored traffic. It calls no model.
func Status(ctx context.Context, p *project.Project) (*Report, error) {
	s := p.Suite
	r := &Report{
		Suite:    s.Name,
		Decision: eval.Undecided,
		Reason:   "no traffic has been graded",
		Stages:   StagesOf(nil),
		Warnings: []string{},
	}
	stored, err := p.StoreIfAny(ctx)
	if stored == nil {
		return r, err
	}
	traffic := stored.Traffic(s.Name)
	counts, err := traffic.Counts(ctx, "")
	if err != nil {
		return nil, err
	}
	r.Stages = StagesOf(counts)
	var ungradedDay string
	r.Stages.Waiting, ungradedDay, err = traffic.Waiting(ctx)
	if err != nil {
		return nil, err
	}
	recent, reference := *cmp.Or(s.Monitor.RecentDays, new(defaultRecentDays)), *cmp.Or(s.Monitor.ReferenceDays, new(defaultReferenceDays))
	run, err := p.Open(ctx, eval.Traffic, project.OpenOptions{TrafficDays: recent + reference})
	if errors.Is(err, store.ErrNoRun) {
		return r, nil
	}
	if err != nil {
		return nil, err
	}
	r.Trend = TrendOf(run.Summary, run.Traffic.Entries, run.Traffic.Gradings, recent)
	r.Decision, r.Reason = r.Trend.Decision, r.Trend.Reason
	r.Review, r.Warnings = len(project.Queue(run.Summary)), report.Of(run).Warnings()
	if r.Decision == eval.Passed && ungradedDay > r.Trend.To { // an earlier day's pass says nothing of it
		r.Decision, r.Reason = eval.Undecided, "none of the traffic of "+ungradedDay+" is graded yet"
	}
	return r, nil
}

// Run takes the traffic in logs, grades what waits, and reports what it did with the trend of all.
// Traffic from standard input is graded as it comes. An interruption, which is how a pipe that stays
// open ends, gives the report so far.
func (m *Monitor) Run(ctx context.Context, paths []string, stdin io.Reader, log *slog.Logger) (*Report, error) {
	began := time.Now()
	if err := m.Ready(); err != nil {
		return nil, err
	}
	if err := m.follow(ctx, paths, stdin, log); err != nil && ctx.Err() == nil {
		return nil, err
	}
	stopped := errors.New("interrupted")
	if ctx.Err() == nil {
		stopped = m.Grade(ctx, began)
	}
	if problem.Is(stopped) {
		return nil, stopped
	}
	r, err := Status(context.WithoutCancel(ctx), m.project)
	if err != nil {
		return nil, errors.Join(stopped, err)
	}
	waiting := r.Stages.Waiting
	r.Stages, r.Warnings = m.Counted(), append(r.Warnings, m.warnings...)
	r.Stages.Waiting = waiting
	if m.opt.Dispatch == nil {
		parts, _ := m.parts() // it was ready
		r.Warnings = append(r.Warnings, parts.Warnings()...)
	}
	if errors.Is(stopped, errCapped) {
		r.Warnings = append(r.Warnings, fmt.Sprintf("Some traffic waits: %v.", stopped))
	} else if stopped != nil && r.Decision != eval.Failed {
		r.Decision, r.Reason = eval.Undecided, fmt.Sprintf("grading stopped: %v", stopped)
	}
	return r, nil
}

func (m *Monitor) follow(ctx context.Context, paths []string, stdin io.Reader, log *slog.Logger) error {
	if !slices.Contains(paths, Stdin) {
		return m.Read(ctx, paths, nil)
	}
	// A pipe that ends soon is read whole first, so that a cap leaves a random part of it, not its start.
	const patience = 5 * time.Second
	ended := make(chan struct{})
	var grading sync.WaitGroup
	defer grading.Wait()
	defer close(ended)
	grading.Go(func() {
		alarm := m.alarm(log)
		repeat(
			ended,
			patience,
			log,
			"graded",
			func() error { return cmp.Or(m.Grade(ctx, time.Now().Add(-retryAfter)), alarm(ctx)) },
		)
	})
	return m.Read(ctx, paths, stdin)
}

// alarm returns a step that logs each change of the decision. A pipe that stays open has no exit code to do so.
func (m *Monitor) alarm(log *slog.Logger) func(context.Context) error {
	attempts, said := 0, eval.Passed
	return func(ctx context.Context) error {
		n := m.Counted()
		if n.Graded+n.Errors == attempts {
			return nil
		}
		r, err := Status(ctx, m.project)
		if err != nil {
			return err
		}
		attempts = n.Graded + n.Errors
		if r.Decision != said {
			said = r.Decision
			log.Warn(r.Reason, "decision", r.Decision)
		}
		return nil
	}
}

// Doubt returns a problem if no row of the logs could be used or was wanted, and takes back a pass.
// A monitor that grades nothing must not look like one that finds nothing wrong.
func (r *Report) Doubt() (err error) {
	switch s := r.Stages; {
	case s.Received == 0:
		err = problem.Errorf("the logs hold no rows; check that the app still writes them")
	case s.Unusable == s.Received:
		err = problem.Errorf("none of the rows can be used; mend the cause, or map the log's fields with monitor.columns")
	case s.Unusable+s.Filtered == s.Received:
		err = problem.Errorf("monitor.filter matches none of the usable rows; loosen it")
	}
	if err != nil && r.Decision != eval.Failed {
		r.Decision, r.Reason = eval.Undecided, "nothing in the logs was taken"
	}
	return err
}
