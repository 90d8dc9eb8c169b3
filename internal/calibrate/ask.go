package calibrate

import (
	"context"
	"errors"
	"fmt"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/text"
)

// A job is an answer that needs the judge's verdict.
type job struct {
	*labelledSet
	*labelledAnswer
}

// jobsOf refuses people's labels that lack what their criterion needs: no retry would help.
func jobsOf(sets []*labelledSet) ([]job, error) {
	var jobs []job
	var problems problem.List
	for _, s := range sets {
		for _, a := range s.where(func(a *labelledAnswer) bool { return !a.given }) {
			jobs = append(jobs, job{s, a})
			if a.Origin.Certifies() {
				problems.Add(a.Place.Wrap(a.lacks))
			}
		}
	}
	return jobs, problems.Err()
}

func judging(answers int) string {
	return fmt.Sprintf("Judging %s.", text.Count(answers, "labelled answer"))
}

// askAll makes fresh calls for the control set: a cached verdict cannot show drift.
func askAll(ctx context.Context, loop call.Loop, j *judge.Judge, jobs []job, screen screen) error {
	fresh := j.Uncached("")
	err := call.Each(ctx, loop, call.Tasks(jobs), func(ctx context.Context, job job) error {
		if job.repeat > 0 {
			return job.ask(ctx, j.Uncached(fmt.Sprint("again ", job.repeat)), screen)
		}
		if job.control() {
			return job.ask(ctx, fresh, screen)
		}
		return job.ask(ctx, j, screen)
	})
	if outage, ok := errors.AsType[*call.Outage](err); ok {
		return noVerdicts(outage.Unanswered, outage.Tasks, outage.Cause)
	}
	if err != nil {
		return fmt.Errorf("the calibration stopped, and recorded nothing: %w", err)
	}
	return nil
}

// noVerdicts is the error of a calibration that must not replace the last one. The cause may be nil.
func noVerdicts(failed, answers int, cause error) error {
	err := fmt.Errorf("the judge gave no verdict on %d of %d answers, so the last calibration stands", failed, answers)
	if cause == nil {
		return err
	}
	return fmt.Errorf("%w: %w", err, cause)
}

func (job job) ask(ctx context.Context, j *judge.Judge, screen screen) error {
	it, err := job.Whole()
	if err != nil {
		return err
	}
	ctx = screen(ctx, it.Case)
	if job.pairwise == nil {
		if job.Reference.Outcome == eval.Fail { // a failure that people agree with is never shown
			j = j.Unexplained()
		}
		grade, err := j.Grader(job.rubric).Grade(ctx, it.Case, it.Answer)
		job.verdict, job.explanation = label.Verdict{Outcome: grade.Outcome, Level: grade.Level}, grade.Explanation
		job.chance, job.decidedBy = grade.Score, grade.DecidedBy
		job.charge(grade)
		return err
	}
	pref, err := j.Prefer(ctx, job.pairwise, it.Case, it.Answer, it.AnswerB)
	orders := []label.Verdict{{Choice: label.Tie}, {Choice: label.Tie}}
	job.explanation = "The answers are identical."
	for i, grade := range pref.Orders {
		job.charge(grade)
		switch eval.PairResult(grade.Outcome) { // B is the newer answer
		case eval.Win:
			orders[i].Choice = label.B
		case eval.Loss:
			orders[i].Choice = label.A
		case eval.PairError:
			orders[i] = label.Verdict{Outcome: eval.Error}
		}
		if i == 0 || grade.Outcome == eval.Error {
			job.explanation = grade.Explanation
		}
	}
	job.setOrders(orders)
	if pref.Result == eval.Inconsistent {
		job.explanation = fmt.Sprintf(
			"It chose %s, then %s with the order swapped. %s",
			orders[0],
			orders[1],
			job.explanation,
		)
	}
	return err
}

func (a *labelledAnswer) charge(g eval.Grade) {
	a.usage.Add(g.Usage)
	a.models = append(a.models, g.Models()...)
	if g.Cached {
		a.cached++
	}
}
