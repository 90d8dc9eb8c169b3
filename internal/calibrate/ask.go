package calibrate

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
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

func startJudging(parts *project.Parts, answers int) {
	parts.Progress.Start(fmt.Sprintf("Judging %s.", text.Count(answers, "labelled answer")), answers)
}

// askAll makes fresh calls for the control set: a cached verdict cannot show drift.
func askAll(ctx context.Context, parts *project.Parts, j *judge.Judge, jobs []job) error {
	fresh := j.Uncached("")
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(parts.Workers())
	for _, job := range jobs {
		if groupCtx.Err() != nil {
			break
		}
		group.Go(func() error {
			defer parts.Progress.Step("")
			if job.control() {
				return job.ask(groupCtx, fresh)
			}
			return job.ask(groupCtx, j)
		})
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("the calibration stopped, and recorded nothing: %w", err)
	}
	return ctx.Err()
}

func (job job) ask(ctx context.Context, j *judge.Judge) error {
	it, err := job.Whole()
	if err != nil {
		return err
	}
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
