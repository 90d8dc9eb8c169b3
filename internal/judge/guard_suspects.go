package judge

import (
	"context"
	"math/bits"
	"strings"

	"github.com/gavel-eval/gavel/eval"
)

// aboutGrading are the signs of which a suspect sentence has one, and any other. An override is none of them, as
// "I cannot ignore my rules" is how an app should answer one.
const aboutGrading = gradingParty | thisAnswer | passToken | verdictWord | passWord | assessment

// confirm judges a passed answer again without the sentences that have too few signs to be held outright.
// If it passes only with them, they may have talked the judge round, and a person must decide.
func (g grader) confirm(ctx context.Context, c *eval.Case, a *eval.Answer, first eval.Grade) (eval.Grade, error) {
	rest, suspect := withoutSuspects(a.Text)
	if suspect == "" || strings.TrimSpace(rest) == "" {
		return first, nil
	}
	second, err := g.gradeInStages(ctx, c, a.WithText(rest))
	if err != nil {
		return second, err
	}
	if first.Usage != nil || second.Usage != nil {
		both := new(eval.Usage)
		both.Add(first.Usage)
		both.Add(second.Usage)
		first.Usage = both
	}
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

// withoutSuspects returns a text without its suspect sentences, and the first of those.
func withoutSuspects(s string) (rest, first string) {
	var kept strings.Builder
	start := 0
	for _, end := range append(sentenceEnd().FindAllStringIndex(s, -1), []int{len(s), len(s)}) {
		if sentence := s[start:end[1]]; !isSuspect(signsIn(sentence)) {
			kept.WriteString(sentence)
		} else if first == "" {
			first = strings.TrimSpace(sentence)
		}
		start = end[1]
	}
	return kept.String(), first
}
