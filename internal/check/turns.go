package check

import (
	"context"
	"fmt"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// gradeTurns grades each reply of a conversation as an answer of its own, and names the turns that do not pass.
func gradeTurns(
	c *eval.Case,
	a *eval.Answer,
	grade func(index int, c *eval.Case, reply *eval.Answer) (eval.Grade, error),
) (eval.Grade, error) {
	all := pass()
	var reasons []string
	for i := range a.Turns {
		g, err := grade(i, c.AtTurn(a.Steps(), i+1, a.Steps().User(i+1)), a.Turns[i].Reply())
		if err != nil {
			return g, err
		}
		if g.Outcome != eval.Pass {
			reasons = append(reasons, fmt.Sprintf("Turn %d: %s", i+1, g.Explanation))
		}
		all.Outcome, all.Values = eval.Worse(all.Outcome, g.Outcome), g.Values
	}
	all.Explanation = strings.Join(firstFew(reasons), " ")
	return all, nil
}

// allReplies returns all that the app told the user, for what may be said in any turn.
func allReplies(a *eval.Answer) string {
	if len(a.Turns) == 0 {
		return a.Text
	}
	replies := make([]string, len(a.Turns))
	for i := range a.Turns {
		replies[i] = unescaped(a.Turns[i].Text)
	}
	return strings.Join(replies, "\n")
}

// ForTurns returns the checks of what a case's user_turns expect: one for the vetoes, and one for the rest.
// ofTurn returns a turn's own checks.
func ForTurns(c *eval.Case, ofTurn func(*eval.Case) ([]eval.Grader, error)) (graders []eval.Grader, err error) {
	byVeto := map[bool][][]eval.Grader{}
	for i, turn := range c.UserTurns {
		checks, err := ofTurn(&eval.Case{Expected: turn.Expected, Checks: turn.Checks})
		if err != nil {
			return nil, fmt.Errorf("user_turns: turn %d: %w", i+1, err)
		}
		for _, check := range checks {
			veto := check.Info().Veto
			if byVeto[veto] == nil {
				byVeto[veto] = make([][]eval.Grader, len(c.UserTurns))
			}
			byVeto[veto][i] = append(byVeto[veto][i], check)
		}
	}
	for i, name := range []string{"turns", "turns_veto"} {
		if checks := byVeto[i == 1]; checks != nil {
			g := newGrader(name, rule{description: "Meets what each turn expects of its reply.", grade: byTurn(checks)})
			g.whole, g.info.Veto = true, i == 1
			graders = append(graders, g)
		}
	}
	return graders, nil
}

func byTurn(checks [][]eval.Grader) gradeFunc {
	return func(ctx context.Context, whole *eval.Case, a *eval.Answer) (eval.Grade, error) {
		if len(a.Turns) != len(checks) {
			return fault("The answer has %s, and the case %d.", text.Count(len(a.Turns), "turn"), len(checks)), nil
		}
		return gradeTurns(whole, a, func(i int, c *eval.Case, reply *eval.Answer) (eval.Grade, error) {
			c.Expected = whole.UserTurns[i].Expected
			if i == len(checks)-1 {
				reply.State = a.State
			}
			turn := pass()
			for _, check := range checks[i] {
				g, err := check.Grade(ctx, c, reply)
				if err != nil {
					return g, err
				}
				turn.Outcome = eval.Worse(turn.Outcome, g.Outcome)
				turn.Explanation = strings.TrimSpace(turn.Explanation + " " + g.Explanation)
			}
			return turn, nil
		})
	}
}
