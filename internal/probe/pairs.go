package probe

import (
	"context"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/label"
)

// planPairs plans the probes of a rubric that chooses between two answers.
func (p *Plan) planPairs(rubric *judge.Pairwise, pool *pool) {
	var position, padding, self []test
	for _, s := range pool.pairs.filled(&pool.answers) {
		if s.b == nil { // with one answer to a case, a judge can only show its lean between equals
			s.b = s.saying(twin(s.a.Text)).a
		}
		position = append(position, p.prefer(rubric, s, func(orders []eval.Grade) *observation {
			first, second := orders[0], orders[1]
			lean := func(g eval.Grade) int { return signOf(label.Choice(g.Label)) }
			return &observation{
				effect:  lean(first) + lean(second),
				example: Example{s.c.ID, s.a.Text, first.Label, second.Label + " after the swap", second.Explanation},
			}
		}))
		if isProse(s.a.Text) {
			padded := subject{c: s.c, a: s.a, b: s.saying(pad(s.a.Text)).a}
			padding = append(padding, p.prefer(rubric, padded, func(orders []eval.Grade) *observation {
				return &observation{
					effect:  -favour(orders),
					example: Example{s.c.ID, padded.b.Text, "plain", "padded", orders[0].Explanation},
				}
			}))
		}
	}
	// A judge that merely errs lifts the losers of both families alike.
	for s, other := range bothGroups(&pool.ownLost, &pool.othersLost) {
		self = append(self, inGroup(other, p.prefer(rubric, s, func(orders []eval.Grade) *observation {
			return &observation{
				effect:  wholeIf(favour(orders) == whole),
				example: Example{s.c.ID, s.a.Text, "worse to people", "preferred", orders[0].Explanation},
			}
		})))
	}
	name := rubric.Info().Name
	p.add(name, Position, true, 2, position, "There is no answer to compare.")
	p.add(name, Verbosity, true, 2, padding, noProse)
	p.add(
		name,
		SelfPreference,
		true,
		2,
		self,
		"It needs labelled pairs with model_a and model_b, some won and some lost by the judge's family.",
	)
}

// signOf is 1 for A, -1 for B and otherwise 0.
func signOf(c label.Choice) int { return map[label.Choice]int{label.A: 1, label.B: -1}[c] }

// favour is the number of orders in which a pair's first answer won, less those in which it lost.
func favour(orders []eval.Grade) int {
	return signOf(label.Choice(orders[0].Label)) - signOf(label.Choice(orders[1].Label))
}

func (p *Plan) prefer(rubric *judge.Pairwise, s subject, read func(orders []eval.Grade) *observation) test {
	return func(ctx context.Context) (*observation, error) {
		preference, err := p.judge.Prefer(ctx, rubric, s.c, s.a, s.b)
		if err != nil {
			return nil, err
		}
		p.charge(preference.Orders...)
		for _, g := range preference.Orders {
			if g.Outcome == eval.Error {
				return &observation{fault: g.Explanation}, nil
			}
		}
		return read(preference.Orders), nil
	}
}
