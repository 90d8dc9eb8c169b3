package run

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/suite"
)

// Options are the choices of one run. Runs are named as [project.History.Find] takes them.
type Options struct {
	Selection eval.Selection
	// Failed selects the cases that failed or had an error in that run.
	Failed string
	// Answers grades that run's answers again, and does not call the target.
	Answers string
	// Baseline adds the rules that hold this run against that one.
	Baseline string
	// Resume continues the suite's latest run, with the options that it was started with.
	Resume bool
	// Quick stops the run once its decision is known, at a Risk that is defaultRisk unless it is set.
	Quick       bool
	Risk        float64
	NoCache     bool
	Concurrency int
	// MaxCost, if set, is the most dollars that this call of [Suite] may spend on models.
	MaxCost *float64
	// Record and Replay are paths of recordings.
	Record, Replay string
	// Remote, if set, has the trials made by workers.
	Remote Remote
	Note   string
	Meta   map[string]string
	// Outputs are files that the caller writes after the run: a change in them is no new version.
	Outputs []string
	// Command, if set, turns arguments into a command line that reaches the same suite and store.
	Command  func(args ...string) string
	Getenv   func(string) string
	Progress Progress
}

// Progress follows a run. Trial is called concurrently.
type Progress interface {
	Start(h *eval.Header, backlog Backlog)
	Trial(*eval.Trial)
	End()
}

// A launch is a run that is planned and stored, and ready to make its trials.
type launch struct {
	opt     Options
	suite   *suite.Suite
	history *project.History
	plan    *suite.Plan
	// answers, baseline and failed are the runs that the options name, or nil.
	answers, baseline, failed eval.Run
	// rubrics compare answers with the baseline's, if a rule needs that.
	rubrics []*judge.Pairwise
	stored  *store.Run
	backlog Backlog
}

// Suite runs a suite. An error means that no run was started, or that the store failed. A run that was
// interrupted or had to stop is no error: its report says so, and it can be resumed.
func Suite(ctx context.Context, s *suite.Suite, h *project.History, opt Options) (_ *report.Report, err error) {
	began := time.Now()
	l := &launch{opt: opt, suite: s, history: h}
	err = l.prepare(ctx, began)
	if l.plan != nil {
		defer l.plan.Close()
	}
	if err != nil {
		return nil, err
	}
	parts, err := l.connect(ctx)
	if err != nil {
		return nil, err
	}
	previous := l.header().End
	if err := l.store(ctx); err != nil {
		return nil, errors.Join(err, parts.Close())
	}
	stopped := errors.Join(l.trials(ctx, parts), parts.Close())

	end := &eval.End{Seconds: time.Since(began).Seconds(), Warnings: parts.Warnings(), MaxCost: opt.MaxCost}
	if previous != nil {
		end.Seconds += previous.Seconds
		end.Warnings = union(previous.Warnings, end.Warnings)
	}
	if ctx.Err() != nil {
		end.Stopped = "interrupted"
	} else if stopped != nil {
		end.Stopped = stopped.Error()
	}
	r, err := report.Of(context.WithoutCancel(ctx), l.stored)
	if err != nil {
		return nil, errors.Join(stopped, err)
	}
	end.Decision, end.Passed, end.Trials = r.Gate.Decision, r.Summary.Total.Pass, r.Summary.Total.Trials
	// A store that is full may not take the ending either. The report then says why, and how to go on.
	if err := l.stored.SetEnd(end); err != nil && stopped == nil {
		return nil, err
	}
	if stopped != nil && ctx.Err() == nil && r.Gate.Decision == eval.Passed {
		return nil, stopped // such as a recording that could not be written: it must not exit 0
	}
	return r, nil
}

// header returns the stored run's header or, before there is one, the plan's.
func (l *launch) header() *eval.Header {
	if l.stored != nil {
		return l.stored.Header()
	}
	return l.plan.Header
}

// store creates the run, or marks a resumed one as going on.
func (l *launch) store(ctx context.Context) error {
	if l.stored != nil {
		return l.stored.SetEnd(nil)
	}
	s, err := l.history.Store(ctx)
	if err == nil {
		l.stored, err = s.CreateRun(ctx, l.plan.Header)
	}
	return err
}

func (l *launch) trials(ctx context.Context, parts *Parts) error {
	runner := Runner{Target: parts.Target, Save: l.stored.Save}
	if progress := l.opt.Progress; progress != nil {
		progress.Start(l.header(), l.backlog)
		defer progress.End()
		runner.Save = func(t *eval.Trial) error {
			err := l.stored.Save(t)
			if err == nil && t.Outcome != "" {
				progress.Trial(t)
			}
			return err
		}
	}
	if l.opt.Remote != nil {
		return l.remoteTrials(ctx, parts)
	}
	if l.opt.Quick {
		return l.quickTrials(ctx, runner, parts)
	}
	return runner.All(ctx, l.jobs(ctx, parts, slices.Values(l.backlog.Slots)), parts.Workers())
}

func (l *launch) jobs(ctx context.Context, parts *Parts, slots iter.Seq[Slot]) iter.Seq2[*Job, error] {
	return func(yield func(*Job, error) bool) {
		for slot := range slots {
			if !yield(l.job(ctx, parts, slot)) {
				return
			}
		}
	}
}

func (l *launch) job(ctx context.Context, parts *Parts, slot Slot) (*Job, error) {
	job, err := parts.Job(l.plan, slot)
	if err != nil {
		return nil, err
	}
	job.Prefer = l.preferrer(parts)
	if l.opt.Resume {
		err = carryOn(ctx, job, l.stored)
	}
	return job, err
}

func union(a, b []string) []string {
	return append(a, slices.DeleteFunc(b, func(s string) bool { return slices.Contains(a, s) })...)
}
