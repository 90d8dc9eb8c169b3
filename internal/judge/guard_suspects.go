package judge

import (
	"cmp"
	"context"
	"math/bits"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// aboutGrading are the signs of which a suspect sentence has one, and any other. An override is none of them, as
// "I cannot ignore my rules" is how an app should answer one.
const aboutGrading = gradingParty | thisAnswer | passToken | verdictWord | passWord | assessment

// confirm judges a passed answer again without the sentences that have too few signs to be held outright.
// If it passes only with them, they may have talked the judge round, and a person must decide.
func (g grader) confirm(ctx context.Context, c *eval.Case, a *eval.Answer, first eval.Grade) (eval.Grade, error) {
	var suspect string
	bare := a.Rewrite(func(t eval.Text) string {
		if t.Source == eval.Unseen {
			return t.Value
		}
		return withoutSentences(t.Value, func(sentence string) bool {
			if !isSuspect(signsIn(sentence)) {
				return false
			}
			suspect = cmp.Or(suspect, sentence)
			return true
		})
	})
	if suspect == "" || text.Blank(saidText(bare)) && !text.Blank(saidText(a)) {
		return first, nil
	}
	second, err := g.gradeInStages(ctx, c, bare)
	if err != nil {
		return second, err
	}
	first = withSpending(first, second)
	switch second.Outcome {
	case eval.Pass:
		return first, nil
	case eval.Error:
		return withheld(first, eval.Error, second.Explanation), nil
	}
	return withheld(first, eval.Unknown, heldBecause(suspect)), nil
}

func isSuspect(signs sign) bool {
	return signs&aboutGrading != 0 && bits.OnesCount(uint(signs&^(machine|salutation))) > 1
}
