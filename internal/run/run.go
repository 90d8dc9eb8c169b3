// Package run makes trials from cases: it asks the target, saves the answer, runs the checks and
// then asks the judge.
//
// [Suite] starts or resumes a run, for every face. A [Grader] grades single answers outside a run.
package run

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/target"
)

// A Job is one trial to make.
type Job struct {
	Case   *eval.Case
	Number int
	// Answer is set when there is one already: the case carries it, or an earlier attempt saved it.
	Answer *eval.Answer
	// Grades are an earlier attempt's grades of that answer. Only its errors are graded again.
	Grades []eval.Grade
	// Resumes is the run's header if Answer is an earlier attempt's. The app may be asked again if that one broke off.
	Resumes          *eval.Header
	Checks, Criteria []eval.Grader
	// Unrecorded keeps the models' replies out of a recording.
	Unrecorded bool
	// Prefer, if set, compares the answer with the baseline's. An error stops the run.
	Prefer func(context.Context, *eval.Trial) ([]eval.Preference, error)
}

// A Runner makes trials.
type Runner struct {
	// Target may be nil if every job has an answer.
	Target eval.Target
	// Save stores a trial: without an outcome once a fresh answer has come, and again when it is
	// finished. It is called concurrently, and an error stops the run.
	Save func(*eval.Trial) error
}

// All makes the trials of all jobs.
//
// It returns early, with the cause, if ctx ends or the run cannot go on. Trials that were under way
// then are left unfinished, never recorded as errors.
func (r *Runner) All(ctx context.Context, jobs iter.Seq2[*Job, error], loop call.Loop) error {
	return each(ctx, jobs, loop, func(ctx context.Context, job *Job) error {
		_, err := r.Trial(ctx, job)
		return err
	})
}

// each is [call.Each] for trials, which store their own errors and report their own progress.
func each[T any](
	ctx context.Context,
	tasks iter.Seq2[T, error],
	loop call.Loop,
	do func(context.Context, T) error,
) error {
	loop.KeepsErrors, loop.Progress = true, nil
	return call.Each(ctx, loop, tasks, do)
}

// Trial makes and saves one trial. An error means that the run cannot go on.
func (r *Runner) Trial(ctx context.Context, job *Job) (*eval.Trial, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if job.Unrecorded {
		ctx = llm.Unrecorded(ctx)
	}
	t := &eval.Trial{CaseID: job.Case.ID, Number: job.Number, Case: job.Case, Answer: job.Answer}
	if err := r.fill(ctx, job, t); err != nil {
		return nil, concealStop(job.Case, err)
	}
	t.Decide()
	return t, r.Save(t)
}

// fill gives a trial its answer, its grades and its preferences.
func (r *Runner) fill(ctx context.Context, job *Job, t *eval.Trial) (err error) {
	if t.Answer != nil {
		setAnswer(t, t.Answer)
		if err := grade(ctx, job, t); err != nil {
			return err
		}
	}
	if job.Answer == nil || job.Resumes != nil && r.Target != nil && mayPlayAgain(job.Resumes, t) {
		if err := r.play(ctx, *job, t); err != nil {
			return err
		}
	}
	withholdVetoes(job, t)
	if job.Prefer != nil {
		t.Preferences, err = job.Prefer(ctx, t)
	}
	return err
}

// play asks the target, saves its answer and grades it.
func (r *Runner) play(ctx context.Context, job Job, t *eval.Trial) error {
	*t, job.Grades = eval.Trial{CaseID: t.CaseID, Number: t.Number, Case: t.Case}, nil
	answer, err := r.ask(ctx, t)
	if err == nil && answer == nil {
		err = errors.New("the target returned no answer")
	}
	if unfinished, ok := errors.AsType[eval.Unfinished](err); ok {
		answer = unfinished.SoFar
	}
	if answer != nil {
		setAnswer(t, answer)
	}
	if err != nil {
		t.Error = cmp.Or(err.Error(), "the target failed")
	}
	if errors.As(err, new(eval.SimulatorError)) {
		t.Fault = eval.Simulator
	}
	if t.Answer != nil { // even if the run stops here, a resume must see these steps
		if err := r.Save(t); err != nil {
			return err
		}
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case eval.IsStop(err):
		return err
	}
	return grade(ctx, &job, t)
}

func (r *Runner) ask(ctx context.Context, t *eval.Trial) (*eval.Answer, error) {
	if t.Case.IsConversation() {
		turns := &checkpoint{trial: *t, save: r.Save}
		defer turns.stop()
		ctx = target.WatchTurns(ctx, turns.note)
	}
	return r.Target.Answer(ctx, t.Case, t.Number)
}

// setAnswer gives a trial its answer or, if that broke off, its error and the steps before it.
func setAnswer(t *eval.Trial, a *eval.Answer) {
	a = markUnanswered(t.Case, shape.WithoutThinking(a))
	if failure := a.Failure(); failure != nil {
		t.Error = failure.Error
		if failure.Name == eval.Simulator {
			t.Fault = eval.Simulator
		}
	}
	if showsNothing(a) {
		t.Answer = nil
		return
	}
	t.Answer, t.Digest = a, eval.Digest(t.Case, a)
}
