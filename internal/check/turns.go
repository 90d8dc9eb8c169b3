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
	t, all := a.Steps(), skipped()
	var reasons []string
	for turn := 1; turn <= len(t.Turns); turn++ {
		one, offset := t.Turn(turn)
		g, err := grade(turn-1, c.AtTurn(t, turn, t.User(turn)), one.Answer())
		if err != nil {
			return g, err
		}
		if g.Outcome != eval.Pass && g.Outcome != eval.Skipped {
			reasons = append(reasons, fmt.Sprintf("Turn %d: %s", turn, g.Explanation))
		}
		if g.Outcome == eval.Fail {
			all.At = append(all.At, placesIn(turn, offset, g.At)...)
		}
		all.Outcome, all.Values = eval.Worse(all.Outcome, g.Outcome), g.Values
	}
	all.Explanation = strings.Join(firstFew(reasons), " ")
	return all, nil
}

// placesIn returns where places of one turn are in its conversation. With none, the turn as a whole is at fault.
func placesIn(turn, offset int, own []eval.Place) (places []eval.Place) {
	for _, place := range own {
		if place.Step != 0 {
			places = append(places, eval.Place{Turn: turn, Step: place.Step + offset})
		}
	}
	if places == nil {
		return []eval.Place{{Turn: turn}}
	}
	return places
}

// allReplies returns all that the app answered, for what may be said in any turn.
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
	someTurnAsks := false
	for i, turn := range c.UserTurns {
		own := &eval.Case{Input: eval.Ask(turn.Text), Expected: expectedOfTurn(c, i), Checks: turn.Checks}
		checks, err := ofTurn(own)
		if err != nil {
			return nil, fmt.Errorf("user_turns: turn %d: %w", i+1, err)
		}
		someTurnAsks = someTurnAsks || RequiresContent(checks, own)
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
			g.scope, g.info.Veto = anySteps, i == 1
			g.requiresContent = func(*eval.Case) bool { return someTurnAsks }
			graders = append(graders, g)
		}
	}
	return graders, nil
}

func byTurn(checks [][]eval.Grader) gradeFunc {
	return func(ctx context.Context, whole *eval.Case, a *eval.Answer) (eval.Grade, error) {
		if len(a.Turns) > len(checks) || len(a.Turns) < len(checks) && a.Failure() == nil {
			return errorGrade("The answer has %s, and the case %d.", text.Count(len(a.Turns), "turn"), len(checks)), nil
		}
		return gradeTurns(whole, a, func(i int, c *eval.Case, reply *eval.Answer) (eval.Grade, error) {
			c.Expected = expectedOfTurn(whole, i)
			if i == len(checks)-1 {
				reply.SetState(finalState(a))
			}
			if failure := reply.Failure(); failure != nil && failure.Name != "" { // this turn itself is whole
				reply = reply.Edit(func(t *eval.Transcript) { t.Steps = t.Steps[:len(t.Steps)-1] })
			}
			turn := pass()
			for _, check := range checks[i] {
				g, err := check.Grade(ctx, c, reply)
				if err != nil {
					return g, err
				}
				turn.Outcome, turn.At = eval.Worse(turn.Outcome, g.Outcome), append(turn.At, g.At...)
				turn.Explanation = strings.TrimSpace(turn.Explanation + " " + g.Explanation)
			}
			return turn, nil
		})
	}
}
