package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/text"
)

// Options are the choices of one run. Runs are named as [project.Project.Open] takes them.
type Options struct {
	Selection eval.Selection
	// Failed selects the cases that failed or had an error in that run.
	Failed string
	// Answers grades that run's answers again, and does not call the target.
	Answers string
	// Baseline adds the rules that hold this run against that one.
	Baseline string
	// Recheck, if set, is how often a case that the baseline passed and this run fails is tried again.
	Recheck int
	// Resume continues a run, with the options that it was started with: ResumeRun, or else the latest.
	Resume    bool
	ResumeRun string
	// Quick stops the run once its decision is known, at a Risk that is defaultRisk unless it is set.
	Quick bool
	Risk  float64
	// MaxCost, if set, is the most dollars that this call of [Suite] may spend on models.
	MaxCost *float64
	// Reveal keeps the texts of holdout cases in the run that is returned.
	Reveal bool
	// After, if set, is an earlier run. The cases that are new or edited since come first, then its failures.
	After *project.Run
	// Finished, if set, is called concurrently with each finished trial, as the graders left it.
	Finished func(*eval.Trial)
	// Remote, if set, has the trials made by workers.
	Remote Remote
	Note   string
	Meta   map[string]string
	// Outputs are files that the caller writes after the run: a change in them is no new version.
	Outputs []string
}

// A launch is a run that is planned and stored, and ready to make its trials.
type launch struct {
	opt     Options
	suite   *suite.Suite
	project *project.Project
	plan    *suite.Plan
	// answers, baseline and failed are the runs that the options name, or nil.
	answers, baseline, failed eval.Run
	// baselineRun has the baseline's figures until they are frozen.
	baselineRun *project.Run
	// rubrics compare answers with the baseline's, if a rule needs that.
	rubrics []*judge.Pairwise
	stored  *store.Run
	backlog Backlog
	// release ends this process's claim on the stored run, if it has one.
	release func()
	// earlier is how a resumed run ended before, or nil.
	earlier *eval.End
	// variant names the target's variant, or is "".
	variant string
	// late is nil unless the trials are under way, and the target has traces.
	late *lateGrader
	// rechecks counts the further trials of newly broken cases.
	rechecks map[string]eval.Recheck
	// dropped is set for a variant that fell behind in a race.
	dropped bool
}

// newLaunch copies the project, since a run that is resumed or has a budget changes how it calls.
func newLaunch(p *project.Project, opt Options) *launch {
	return &launch{opt: opt, suite: p.Suite, project: new(*p)}
}

// Suite runs the project's suite. An error means that no run was started, or that the store failed. A run
// that was interrupted or had to stop is no error: its ending says so, and it can be resumed.
func Suite(ctx context.Context, p *project.Project, opt Options) (*project.Run, error) {
	began := time.Now()
	l := newLaunch(p, opt)
	defer l.close()
	if err := l.prepare(ctx, began); err != nil {
		return nil, err
	}
	if err := l.checkRecheck(); err != nil {
		return nil, err
	}
	parts, err := l.connect(ctx)
	if err != nil {
		return nil, err
	}
	if err := storeRuns(ctx, l); err != nil {
		return nil, errors.Join(err, parts.Close())
	}
	stopped := l.trials(ctx, parts)
	if stopped == nil {
		if err := l.recheck(ctx, parts); err != nil { // the run itself is whole
			parts.Warnf("--recheck stopped early: %v.", err)
		}
	}
	stopped = errors.Join(stopped, parts.Close())
	return l.conclude(ctx, began, parts.Warnings(), stopped)
}

// conclude decides the run, and stores how it ended. stopped is the cause of an early end, or nil.
func (l *launch) conclude(
	ctx context.Context,
	began time.Time,
	warnings []string,
	stopped error,
) (*project.Run, error) {
	end := &eval.End{Seconds: time.Since(began).Seconds(), Warnings: warnings, MaxCost: l.opt.MaxCost, Dropped: l.dropped}
	end.Rechecks = l.rechecks
	if l.earlier != nil {
		end.Seconds += l.earlier.Seconds
		end.Warnings = union(l.earlier.Warnings, end.Warnings)
	}
	if n := l.backlog.AppErrors; n > 0 {
		end.Warnings = append(end.Warnings, fmt.Sprintf(
			"The app failed in %s at first, and --resume asked it again; the figures count only the later tries.",
			text.Count(n, "trial"),
		))
	}
	if ctx.Err() != nil {
		end.Stopped = "interrupted"
	} else if stopped != nil {
		end.Stopped = stopped.Error()
	}
	// The figures take the most memory, so what only the trials needed goes first.
	l.plan.ForgetCases()
	l.backlog.Slots = nil
	r, err := l.project.Conclude(context.WithoutCancel(ctx), l.stored, end, l.opt.Reveal)
	// A store that is full may not take the ending either. The report then says why, and how to go on.
	if r == nil || err != nil && stopped == nil {
		return nil, errors.Join(stopped, err)
	}
	if stopped != nil && ctx.Err() == nil && r.Gate.Decision == eval.Passed {
		return nil, stopped // such as a recording that could not be written: it must not exit 0
	}
	return r, nil
}

func (l *launch) close() {
	if l.plan != nil {
		_ = l.plan.Close() // only a temporary file can be left
	}
	if l.release != nil {
		l.release()
	}
}

// header returns the stored run's header or, before there is one, the plan's.
func (l *launch) header() *eval.Header {
	if l.stored != nil {
		return l.stored.Header()
	}
	return l.plan.Header
}

// storeRuns creates the runs together, or marks resumed ones as going on.
func storeRuns(ctx context.Context, launches ...*launch) (err error) {
	if launches[0].stored != nil {
		for _, l := range launches {
			l.earlier = l.stored.Header().End
			err = cmp.Or(err, l.stored.SetEnd(nil))
		}
		return err
	}
	s, err := launches[0].project.Store(ctx)
	if err != nil {
		return err
	}
	var headers []*eval.Header
	for _, l := range launches {
		if l.release, err = s.Claim(ctx, l.plan.Header); err != nil {
			return err
		}
		headers = append(headers, l.plan.Header)
	}
	runs, err := s.CreateRuns(ctx, headers...)
	for i, stored := range runs {
		launches[i].stored = stored
	}
	return err
}

func (l *launch) trials(ctx context.Context, parts *project.Parts) error {
	parts.Progress.Start(l.title(), len(l.backlog.Slots))
	defer parts.Progress.End()
	if l.opt.Remote != nil {
		return l.remoteTrials(ctx, parts)
	}
	l.late = l.followTraces(parts)
	runner, finish := l.runner(parts), l.late.start(ctx)
	if l.opt.Quick {
		return finish(l.quickTrials(ctx, runner, parts))
	}
	return finish(runner.All(ctx, l.jobs(ctx, parts, slices.Values(l.backlog.Slots)), loopOf(parts)))
}

func (l *launch) runner(parts *project.Parts) Runner {
	return l.late.track(Runner{Target: parts.Target, Save: func(t *eval.Trial) error {
		if err := l.stored.KeepFiles(parts.Files, t); err != nil {
			return err
		}
		if err := l.stored.Save(t); err != nil || t.Outcome == "" {
			return err
		}
		parts.Progress.Step(t.Outcome)
		if l.opt.Finished != nil {
			l.opt.Finished(t)
		}
		return nil
	}})
}

func (l *launch) title() string {
	h, b := l.header(), l.backlog
	if !l.opt.Resume {
		return fmt.Sprintf("Run %d of %s: %s.", h.ID, h.Suite, text.Count(len(b.Slots), "trial"))
	}
	return fmt.Sprintf("Resuming run %d: %s kept, %d to make, of which %d retry an error (%d the app's).",
		h.ID, text.Count(b.Done, "trial"), len(b.Slots), b.Errors, b.AppErrors)
}

func (l *launch) jobs(ctx context.Context, parts *project.Parts, slots iter.Seq[Slot]) iter.Seq2[*Job, error] {
	return func(yield func(*Job, error) bool) {
		for slot := range slots {
			if !yield(l.job(ctx, parts, slot)) {
				return
			}
		}
	}
}

func (l *launch) job(ctx context.Context, parts *project.Parts, slot Slot) (*Job, error) {
	job, err := l.newJob(parts, slot)
	if err == nil && l.opt.Resume {
		err = reuseSaved(ctx, job, l.stored)
	}
	return job, err
}

// newJob returns the job of a slot as if it had never been tried.
func (l *launch) newJob(parts *project.Parts, slot Slot) (*Job, error) {
	c, answer, err := l.plan.Case(slot.Position, slot.Index)
	if err != nil {
		return nil, err
	}
	graders, err := l.suite.GradersOf(c)
	if err != nil {
		return nil, err
	}
	parts = parts.ForTrial(slot.Index)
	job := &Job{
		Case:     c,
		Number:   l.plan.Header.Plan[slot.Position].Trials[slot.Index],
		Answer:   answer,
		Checks:   graders.Checks,
		Criteria: parts.Graders(graders.Criteria),
		Prefer:   l.preferrer(parts),
	}
	job.Unrecorded = c.Split == eval.Holdout && parts.LeavesHoldoutUnrecorded(l.opt.Reveal)
	return job, nil
}

func union(a, b []string) []string {
	return append(a, slices.DeleteFunc(b, func(s string) bool { return slices.Contains(a, s) })...)
}
