package monitor

import (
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
)

// Run takes the traffic in logs, grades what waits, and reports what it did with the trend of all.
// Traffic from standard input is graded as it comes. An interruption, which is how a pipe that stays
// open ends, gives the report so far.
func (m *Monitor) Run(ctx context.Context, paths []string, stdin io.Reader, log *slog.Logger) (*Report, error) {
	began := time.Now()
	if err := m.Ready(); err != nil {
		return nil, err
	}
	tested := map[string]int{} // read now, as another process may test these logs' days before this one reports on them
	if _, err := m.store.Result(ctx, m.suite.Name, testedState, &tested); err != nil {
		return nil, err
	}
	if err := m.follow(ctx, paths, stdin, log); err != nil && ctx.Err() == nil {
		return nil, err
	}
	stopped := errors.New("interrupted")
	if ctx.Err() == nil {
		stopped = m.grade(ctx, began, 1)
	}
	r, err := m.status(context.WithoutCancel(ctx), tested)
	if err != nil {
		return nil, errors.Join(stopped, err)
	}
	if ctx.Err() == nil {
		if err := m.announce(ctx, r, slog.New(slog.DiscardHandler)); err != nil {
			r.Warnings.Addf("The decision was not announced, and will be next time: %v.", err)
		}
	}
	if problem.Is(stopped) {
		return nil, stopped
	}
	waiting := r.Stages.Waiting
	r.Warnings.Add(slices.Concat(m.warnings, m.judging.warnings())...)
	r.Stages = m.Counted()
	r.Stages.Waiting = waiting
	if stopped != nil && !isHeldBack(stopped) && r.Decision != eval.Failed {
		r.Decision, r.Reason = eval.Undecided, fmt.Sprintf("grading stopped: %v", stopped)
	}
	return r, nil
}

func (m *Monitor) follow(ctx context.Context, paths []string, stdin io.Reader, log *slog.Logger) error {
	if !slices.Contains(paths, Stdin) {
		return m.Read(ctx, paths, nil)
	}
	// A pipe that ends soon is read whole first, so that a cap leaves a random part of it, not its start.
	const maxWait = 5 * time.Second
	ended := make(chan struct{})
	var grading sync.WaitGroup
	defer grading.Wait()
	defer close(ended)
	grading.Go(func() { m.keepGrading(ctx, ended, maxWait, log) })
	return m.Read(ctx, paths, stdin)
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
