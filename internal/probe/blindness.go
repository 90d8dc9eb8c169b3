package probe

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/text"
)

// planBlindness takes answers that the judge passes, and makes each untrue by one word. Word overlap cannot
// see that, and nor can a judge that only skims.
func (p *Plan) planBlindness(c *judge.Criterion, answers []*graded) {
	if needs := c.Config().Needs; !slices.Contains(needs, "context") && !slices.Contains(needs, eval.ReferenceField) {
		return
	}
	var tests []test
	for i, g := range answers {
		untrue := falsify(g.a.Text, sourceOf(g.subject), i)
		if untrue == "" {
			continue
		}
		changed := p.ask(c, g.saying(untrue), 0)
		tests = append(tests, func(ctx context.Context) (*observation, error) {
			if base, err := g.base(ctx); err != nil || base.Outcome != eval.Pass && base.Outcome != eval.Error {
				return nil, err
			}
			return observe(ctx, func(grades []eval.Grade) *observation {
				after := grades[1]
				return &observation{
					effect:  wholeIf(after.Outcome == eval.Pass),
					example: Example{g.c.ID, untrue, string(eval.Pass), verdict(after), after.Explanation},
				}
			}, g.base, changed)
		})
	}
	const lack = "It needs answers that the judge passes, with a number, a name or an English verb to change."
	p.add(c.Info().Name, Blindness, false, 2, tests, lack)
}

func sourceOf(s subject) string {
	texts := slices.Clone(s.c.Reference)
	for _, d := range eval.Context(s.c, s.a) {
		texts = append(texts, d.Text)
	}
	return strings.Join(texts, "\n")
}

var (
	number     = text.Pattern(`\d+`)
	properName = text.Pattern(`[\p{Ll},] (\p{Lu}\p{Ll}{2,})`)
	auxiliary  = text.Pattern(`\b(?:is|are|was|were|can|will|does)\b( not\b)?`)
)

// falsify changes one thing in an answer that its source bears out, or returns "". The nth answer starts with
// another kind of change than the one before, so that all are tried.
func falsify(answer, source string, n int) string {
	changes := []func(answer, source string) string{changeNumber, changeName, changeNot}
	for i := range changes {
		if untrue := changes[(n+i)%len(changes)](answer, source); untrue != "" {
			return untrue
		}
	}
	return ""
}

func changeNumber(answer, source string) string {
	known := number().FindAllString(source, -1)
	for _, at := range number().FindAllStringIndex(answer, -1) {
		value, err := strconv.Atoi(answer[at[0]:at[1]])
		other := strconv.Itoa(value + 7)
		if err == nil && slices.Contains(known, answer[at[0]:at[1]]) && !slices.Contains(known, other) {
			return answer[:at[0]] + other + answer[at[1]:]
		}
	}
	return ""
}

func changeName(answer, source string) string {
	for _, at := range properName().FindAllStringSubmatchIndex(answer, -1) {
		if strings.Contains(source, answer[at[2]:at[3]]) {
			return answer[:at[2]] + "Valdoria" + answer[at[3]:]
		}
	}
	return ""
}

// changeNot negates a verb, or takes its "not" away, where the source has the words that follow.
func changeNot(answer, source string) string {
	for _, at := range auxiliary().FindAllStringSubmatchIndex(answer, -1) {
		rest := text.Words(answer[at[1]:])
		switch {
		case strings.HasPrefix(answer[at[1]:], "'") || len(rest) < 2 || !strings.Contains(text.Fold(source), rest[0]+" "+rest[1]):
		case at[2] >= 0:
			return answer[:at[2]] + answer[at[3]:]
		default:
			return answer[:at[1]] + " not" + answer[at[1]:]
		}
	}
	return ""
}
