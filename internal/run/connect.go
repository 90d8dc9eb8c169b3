package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/project"
)

func (l *launch) connect(ctx context.Context) (*project.Parts, error) {
	if l.opt.Remote != nil {
		return l.reach(ctx)
	}
	limit, err := call.BudgetOf(l.opt.MaxCost)
	if err != nil {
		return nil, err
	}
	l.project.Calls.Budget = limit
	return l.open(ctx)
}

// open opens what the planned cases need, and nothing else: a filter that selects only checks
// needs no judge's key.
func (l *launch) open(ctx context.Context) (*project.Parts, error) {
	h := l.header()
	l.project.Calls.NoCache = h.NoCache
	parts, err := l.project.Connect(
		ctx,
		project.Needs{
			Target:    l.answers == nil,
			Simulator: h.Simulator != nil,
			Checks:    true,
			Judge:     judged(h),
			Since:     h.Started,

			SavesTrials: true,
		},
	)
	if err != nil {
		return nil, err
	}
	if l.answers != nil {
		parts.Target = storedAnswers{l.answers}
	}
	return parts, nil
}

func judged(h *eval.Header) bool {
	return slices.ContainsFunc(h.Plan, func(p eval.Planned) bool {
		return slices.ContainsFunc(p.Graders, func(name string) bool { return h.Grader(name).Kind == eval.Criterion })
	}) || slices.ContainsFunc(h.Rules, func(r eval.Rule) bool { return r.Kind == eval.WinRate })
}

// storedAnswers is an earlier run as a target. A case that it did not answer as it now stands is an
// error, not a case left out.
type storedAnswers struct{ eval.Run }

func (s storedAnswers) Answer(ctx context.Context, c *eval.Case, number int) (*eval.Answer, error) {
	trials, err := s.Case(ctx, c.ID)
	if err != nil {
		return nil, eval.Stop(err)
	}
	id, i := s.Header().ID, slices.IndexFunc(trials, func(t *eval.Trial) bool { return t.Number == number })
	switch {
	case i >= 0 && trials[i].Error != "" && trials[i].Answer == nil:
		return nil, errors.New(trials[i].Error)
	case i < 0 || trials[i].Case == nil || trials[i].Answer == nil:
		return nil, fmt.Errorf("run %d holds no answer to this case", id)
	case !trials[i].Case.AsksTheSame(c):
		return nil, fmt.Errorf("run %d answered another input: the case has been edited since", id)
	case trials[i].Error != "":
		return nil, eval.Unfinished{SoFar: trials[i].Answer, Cause: errors.New(trials[i].Error)}
	}
	return trials[i].Answer, nil
}
