package calibrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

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

// A tally adds up what the judge was asked about a set.
type tally struct {
	sync.Mutex
	spent  eval.Usage
	cached int
	// models are those that gave a verdict on people's labels.
	models []string
	// decidedBy counts, on people's labels, the verdicts of each judge of a cascade.
	decidedBy map[string]int
}

// jobsOf refuses people's labels that lack what their criterion needs: no retry would help.
func jobsOf(sets []*labelledSet) ([]job, error) {
	var jobs []job
	var problems problem.List
	for _, s := range sets {
		for _, a := range s.where(func(a *labelledAnswer) bool { return !a.given }) {
			jobs = append(jobs, job{s, a})
			if a.Origin.Certifies() {
				problems.Add(s.lacks[a])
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
		job.chance = grade.Score
		job.conclude(grade)
		return err
	}
	pref, err := j.Prefer(ctx, job.pairwise, it.Case, it.Answer, it.AnswerB)
	orders := []label.Verdict{{Choice: label.Tie}, {Choice: label.Tie}}
	job.explanation = "The answers are identical."
	for i, grade := range pref.Orders {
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
	job.conclude(pref.Orders...)
	return err
}

// conclude counts the grades behind the job's verdict.
func (job job) conclude(grades ...eval.Grade) {
	if job.kind() == "" {
		job.explanation = ""
	}
	asked := &job.asked
	asked.Lock()
	defer asked.Unlock()
	for _, g := range grades {
		asked.spent.Add(g.Usage)
		if job.repeat > 0 {
			continue
		}
		if g.Cached {
			job.isCached = true
			asked.cached++
		}
		if job.Origin.Certifies() && job.pairwise == nil && g.DecidedBy != "" {
			asked.decidedBy[g.DecidedBy]++
		}
		for _, model := range g.Models() {
			if job.Origin.Certifies() && job.verdict.Decided() && !slices.Contains(asked.models, model) {
				asked.models = append(asked.models, model)
			}
		}
	}
}
