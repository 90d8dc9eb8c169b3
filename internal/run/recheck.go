package run

import (
	"context"
	"slices"
	"sync"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/summary"
)

// maxRechecked bounds the cases that are tried again. With more than that, chance is not the likely cause.
const maxRechecked = 20

func (l *launch) checkRecheck() error {
	h := l.plan.Header
	switch n := l.opt.Recheck; {
	case n == 0:
		return nil
	case n < 0 || n > suite.MaxTrials:
		return problem.Errorf("--recheck is %d; it must be from 1 to %d", n, suite.MaxTrials)
	case h.Baseline == nil:
		return problem.Errorf("--recheck tries the cases that passed in a baseline and fail now; add --baseline RUN")
	case h.Target.Kind == "recorded" || l.answers != nil:
		return problem.Errorf("--recheck asks the app again, and this run grades recorded answers; leave it out")
	}
	return nil
}

// recheck tries each newly broken case again, to tell a flaky case from a regression. The trials are only counted,
// and are not stored, so nothing can take them for the run's own.
func (l *launch) recheck(ctx context.Context, parts *project.Parts) error {
	if l.opt.Recheck == 0 {
		return nil
	}
	r, err := l.project.OpenFrom(ctx, l.stored, project.OpenOptions{Lenient: true})
	if err != nil {
		return err
	}
	broken := r.Where(func(c *summary.Case) bool { return r.MoveOf(c) == project.Broke })
	broken = broken[:min(len(broken), maxRechecked)]
	jobs := func(yield func(*Job, error) bool) {
		for _, c := range broken {
			position, _ := r.Header.Position(c.ID)
			for i := range l.opt.Recheck {
				job, err := l.job(ctx, parts, Slot{Position: position})
				if err == nil {
					job.Number, job.Answer, job.Grades, job.Prefer = slices.Max(c.Trials)+1+i, nil, nil, nil
				}
				if !yield(job, err) {
					return
				}
			}
		}
	}
	var counting sync.Mutex
	l.rechecks = map[string]eval.Recheck{}
	runner := Runner{Target: parts.Target, Save: func(t *eval.Trial) error {
		if t.Outcome == "" {
			return nil
		}
		r.Header.Resolve(t)
		counting.Lock()
		defer counting.Unlock()
		l.rechecks[t.CaseID] = withOutcome(l.rechecks[t.CaseID], t.Outcome)
		return nil
	}}
	return runner.All(ctx, jobs, parts.Loop())
}

func withOutcome(n eval.Recheck, outcome eval.Outcome) eval.Recheck {
	switch outcome {
	case eval.Pass:
		n.Pass++
	case eval.Fail:
		n.Fail++
	default:
		n.Unresolved++
	}
	return n
}
