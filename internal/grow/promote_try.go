package grow

import (
	"context"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/run"
)

// try runs the case once, as a run would, and returns its outcome. A case that gets no verdict is an error, since it
// would leave every later run undecided. The error calls it by name.
func (p *promoter) try(ctx context.Context, parts *project.Parts, name string) (eval.Outcome, error) {
	t, err := p.trial(ctx, parts)
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err != nil:
		return "", problem.Errorf("%s %w: %s", name, ErrNotTried, clause(err.Error()))
	case t.Error != "" && p.brokeOff: // that is the very failure which the case is to catch
		return eval.Error, nil
	}
	cause := t.Error
	for _, g := range t.Grades {
		if cause == "" && (g.Outcome == eval.Error || g.Outcome == eval.Unknown) {
			cause = g.Name + ": " + g.Explanation
		}
	}
	if cause == "" && t.Outcome.Resolved() {
		return t.Outcome, nil
	}
	return "", problem.Errorf("%s %w: %s. %s", name, ErrUndecidable, clause(cause), p.advice(t))
}

func (p *promoter) trial(ctx context.Context, parts *project.Parts) (*eval.Trial, error) {
	graders, err := p.suite.GradersOf(p.c)
	if err != nil {
		return nil, err
	}
	needs := project.Needs{Target: p.suite.Target != nil, Checks: true, Judge: len(graders.Criteria) > 0}
	if err := parts.Add(ctx, needs); err != nil {
		return nil, err
	}
	runner := run.Runner{Target: parts.Target, Save: func(*eval.Trial) error { return nil }}
	criteria := parts.Graders(graders.Criteria)
	t, err := runner.Trial(
		ctx,
		&run.Job{Case: p.c, Number: 1, Answer: p.answer, Checks: graders.Checks, Criteria: criteria},
	)
	if err != nil || t.Error != "" ||
		!slices.ContainsFunc(t.Grades, func(g eval.Grade) bool { return g.Outcome == eval.Skipped }) {
		return t, err
	}
	// A failed check spares the judge today, but the criteria must be able to decide once the app is mended.
	judged, err := runner.Trial(
		ctx,
		&run.Job{Case: p.c, Number: 1, Answer: t.Answer, Grades: t.Grades, Criteria: criteria},
	)
	if err == nil {
		t.Grades = append(t.Grades, judged.Grades...)
	}
	return t, err
}

// advice names what a person can change about a case that got no verdict.
func (p *promoter) advice(t *eval.Trial) string {
	switch {
	case p.opt.Whole && p.c.IsConversation():
		return "Promote the last exchange alone, which keeps the earlier turns as history"
	case t.Error != "":
		return "Promote it again once the app answers"
	case len(p.c.Context) == 0:
		return "Give it the context that the answer must rest on, or choose another bucket"
	}
	return "Say more of what a good answer does, or choose another bucket"
}

func clause(sentence string) string { return strings.TrimRight(sentence, ". ") }
