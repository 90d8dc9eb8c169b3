package setup

import (
	"context"
	"fmt"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/target"
	"github.com/gavel-eval/gavel/internal/text"
)

// A need is a part of an answer, with the checks that can only be errors without it.
type need struct {
	part       target.Part
	words, fix string
	checks     []string
	isIn       func(*eval.Answer) bool
}

var needs = []need{
	{
		target.ToolCalls, "tool calls", "Add traces: true to the target, or say under paths where its reply has tool_calls.",
		[]string{"tool_calls", "tools"}, func(a *eval.Answer) bool { return a.ToolCalls != nil },
	},
	{
		target.Documents, "retrieved documents",
		"Add traces: true to the target, or say under paths where its reply has documents.",
		[]string{eval.RetrievalCheck, "citations"}, func(a *eval.Answer) bool { return a.Documents != nil },
	},
	{
		target.State, "a final state", "Add read_state to the target, or say under paths where its reply has state.",
		[]string{"state"}, func(a *eval.Answer) bool { return a.State != nil },
	},
}

// unreported finds the expectations that the target cannot report, by its settings or by its latest answers.
func (l *linter) unreported(ctx context.Context, p *project.Project) {
	cfg := l.suite.Target
	if cfg == nil {
		return
	}
	answers := l.latestAnswers(ctx, p)
	for _, n := range needs {
		cases, checks := l.casesThatNeed(n)
		if cases == 0 {
			continue
		}
		lead := fmt.Sprintf(
			"%s, in %s, can be graded only with %s",
			text.Names(checks, 3),
			text.Count(cases, "case"),
			n.words,
		)
		switch can, isSure := cfg.Reports(n.part); {
		case isSure && !can:
			l.add("unreported", cfg.At, n.fix, "The check %s, which the target cannot report.", lead)
		case isSure || slices.ContainsFunc(answers, n.isIn):
		case answers != nil:
			l.add("unreported", cfg.At, n.fix, "The check %s, which the target did not report in its latest run.", lead)
		case cfg.HTTP != nil:
			l.Notes = append(
				l.Notes,
				fmt.Sprintf("The check %s, so the service's reply must list them. If not: %s", lead, n.fix),
			)
		}
	}
}

func (l *linter) casesThatNeed(n need) (cases int, checks []string) {
	for _, c := range l.plan.Header.Plan {
		isNeeded := false
		for _, name := range n.checks {
			if slices.Contains(c.Graders, name) {
				isNeeded, checks = true, append(checks, name)
			}
		}
		if isNeeded {
			cases++
		}
		checks = slices.Compact(slices.Sorted(slices.Values(checks)))
	}
	return cases, checks
}

// latestAnswers returns the first whole answers of the latest run, if that had the same target.
func (l *linter) latestAnswers(ctx context.Context, p *project.Project) (answers []*eval.Answer) {
	const enough = 200
	run, err := p.Open(ctx, "latest", project.OpenOptions{Lenient: true})
	if err != nil || run.Header.Target.Fingerprint != l.plan.Header.Target.Fingerprint {
		return nil // there may well be no run yet
	}
	for t, err := range run.Trials(ctx) {
		if err != nil || len(answers) == enough {
			break
		}
		if t.Answered() && !t.Concealed {
			answers = append(answers, t.Answer)
		}
	}
	return answers
}
