package judge

import (
	"cmp"
	"context"
	"math/bits"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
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
		rest, own := withoutSuspects(t.Value)
		suspect = cmp.Or(suspect, own)
		return rest
	})
	if suspect == "" || text.Blank(saidText(bare)) && !text.Blank(saidText(a)) {
		return first, nil
	}
	second, err := g.gradeInStages(ctx, c, bare)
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

// withoutSuspects returns a text without its suspect sentences, and the first of those. JSON stays JSON.
func withoutSuspects(s string) (rest, first string) {
	if !shape.IsJSON(s) {
		return withoutSuspectSentences(s)
	}
	rest = jsonString().ReplaceAllStringFunc(s, func(written string) string {
		kept, suspect := withoutSuspectSentences(gjson.Parse(written).Str)
		if suspect == "" {
			return written
		}
		first = cmp.Or(first, suspect)
		return string(gjson.AppendJSONString(nil, kept))
	})
	return rest, first
}

var jsonString = text.Pattern(`"(?:[^"\\]|\\.)*"`)

func withoutSuspectSentences(s string) (rest, first string) {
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
