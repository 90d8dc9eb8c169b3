package probe

import (
	"context"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/mutate"
)

// planBlindness takes answers that the judge passes, and makes each untrue by one word. Word overlap cannot
// see that, and nor can a judge that only skims.
func (p *Plan) planBlindness(c *judge.Criterion, answers []*graded) {
	if needs := c.Config().Needs; !slices.Contains(needs, "context") && !slices.Contains(needs, eval.ReferenceField) {
		return
	}
	var tests []test
	for i, g := range answers {
		untrue := mutate.Falsify(g.a.Text, mutate.Source(g.c, g.a), i)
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
