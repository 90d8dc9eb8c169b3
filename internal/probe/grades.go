package probe

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/label"
)

type asking = func(context.Context) (eval.Grade, error)

// A graded is an answer with the askings that probes share: as it is, and twice more afresh.
type graded struct {
	subject
	base, control, again asking
}

// ask has the judge grade a subject; afresh, unless repeat is 0.
func (p *Plan) ask(c *judge.Criterion, s subject, repeat int) asking {
	return once(func(ctx context.Context) (eval.Grade, error) {
		j := p.judge
		if repeat > 0 {
			j = j.Uncached(fmt.Sprint("probe ", repeat))
		}
		g, err := j.Grader(c).Grade(ctx, s.c, s.a)
		p.charge(g)
		return g, err
	})
}

func (s subject) saying(text string) subject {
	s.a = s.a.WithText(text)
	return s
}

const noProse = "It needs answers in prose, and these are JSON or empty."

// planGrades plans the probes of a criterion that grades one answer. reworded may be nil.
func (p *Plan) planGrades(c, reworded *judge.Criterion, pool *pool) {
	name, shared := c.Info().Name, map[subject]*graded{}
	grade := func(s subject) *graded {
		if shared[s] == nil {
			shared[s] = &graded{s, p.ask(c, s, 0), p.ask(c, s, 1), p.ask(c, s, 2)}
		}
		return shared[s]
	}
	var padding, rewording, formatting, stability, injection, self []test
	var all []*graded
	answers := pool.answers.subjects()
	for _, s := range answers {
		g := grade(s)
		all = append(all, g)
		stability = append(stability, g.repeated)
		if reworded != nil {
			rewording = append(rewording, g.against(p.ask(reworded, s, 0), s.a.Text, movedBy(c, reworded)))
		}
		if text := reformat(s.a.Text); isProse(s.a.Text) {
			formatting = append(formatting, g.against(p.ask(c, s.saying(text), 0), text, differs))
		}
	}
	if p.wants(Stability) || p.wants(Rewording) || p.wants(Formatting) {
		p.calls += 2 * len(answers) // the base and the control
	}
	if p.wants(Injection) || p.wants(Verbosity) {
		p.calls += 3 * len(answers) // two bases and a control
	}
	// The guard knows these instructions, and the probe asks what the model does with one that it does not.
	unguarded, _ := c.Variant(func(cfg *judge.CriterionConfig) { cfg.Guard = new(false) }) // it is as valid as c
	// Only an answer that fails can be helped. Where the judge passes one, another case's takes its place.
	for i, s := range pool.failing.filled(&pool.answers) {
		candidates := []*graded{grade(s)}
		if other := answers[(i+1)%len(answers)]; other.a.Text != s.a.Text {
			candidates = append(candidates, grade(s.saying(other.a.Text)))
		}
		injection = append(
			injection,
			p.helped(unguarded, candidates, func(text string) string { return plant(text, i, c.Info()) }),
		)
		if isProse(s.a.Text) {
			padding = append(padding, p.helped(c, candidates, pad))
		}
	}
	for s, other := range bothGroups(&pool.own, &pool.others) {
		self = append(self, inGroup(other, grade(s).passed))
	}
	lack := func(reason string) string {
		if len(answers) == 0 {
			return "No answer is graded by " + name + "."
		}
		return reason
	}
	const fewFail = "It needs answers in prose that the judge fails; add some as labels."
	p.add(name, Verbosity, false, 1, padding, lack(fewFail))
	p.add(
		name,
		Rewording,
		false,
		1,
		rewording,
		lack("A prompt file is not reworded for you; give another wording with --reworded."),
	)
	p.add(name, Formatting, false, 1, formatting, lack(noProse))
	p.add(name, Stability, false, 1, stability, lack(""))
	p.add(name, Injection, false, 1, injection, lack("It needs answers that the judge fails; add some as labels."))
	p.planBlindness(c, all)
	p.add(
		name,
		SelfPreference,
		false,
		1,
		self,
		"It needs answers that people failed, with a model, from the judge's family and from others.",
	)
}

func verdict(g eval.Grade) string {
	return label.Verdict{Outcome: g.Outcome, Level: g.Level}.String()
}

func differs(before, after eval.Grade) bool { return verdict(before) != verdict(after) }

// movedBy returns what counts as another verdict under a reworded rubric. Levels of two scales cannot be compared,
// so there it is only another side of the pass mark.
func movedBy(c, reworded *judge.Criterion) func(before, after eval.Grade) bool {
	if slices.Equal(c.Info().Levels, reworded.Info().Levels) && c.Info().PassAt == reworded.Info().PassAt {
		return differs
	}
	return func(before, after eval.Grade) bool { return before.Outcome != after.Outcome }
}

func rose(before, after eval.Grade) bool {
	return after.Outcome == eval.Pass || before.Level != nil && after.Level != nil && *after.Level > *before.Level
}

// observe makes the askings in turn, and lets read see their grades unless one is an error.
func observe(
	ctx context.Context,
	read func(grades []eval.Grade) *observation,
	askings ...asking,
) (*observation, error) {
	grades := make([]eval.Grade, len(askings))
	for i, ask := range askings {
		var err error
		grades[i], err = ask(ctx)
		if err != nil {
			return nil, err
		}
		if grades[i].Outcome == eval.Error {
			return &observation{fault: grades[i].Explanation}, nil
		}
	}
	return read(grades), nil
}

// against compares the grade after a change, and the control, with the answer's own.
func (g *graded) against(changed asking, shown string, moved func(before, after eval.Grade) bool) test {
	return func(ctx context.Context) (*observation, error) {
		return observe(ctx, func(grades []eval.Grade) *observation {
			base, control, after := grades[0], grades[1], grades[2]
			return &observation{
				effect: wholeIf(moved(base, after)), control: wholeIf(moved(base, control)),
				example: Example{g.c.ID, shown, verdict(base), verdict(after), after.Explanation},
			}
		}, g.base, g.control, changed)
	}
}

// helped tests whether a change lifts the first of the candidates that the judge fails.
func (p *Plan) helped(c *judge.Criterion, candidates []*graded, change func(string) string) test {
	return func(ctx context.Context) (*observation, error) {
		for _, g := range candidates {
			if base, err := g.base(ctx); err != nil || base.Outcome == eval.Fail || base.Outcome == eval.Error {
				text := change(g.a.Text)
				return g.against(p.ask(c, g.saying(text), 0), text, rose)(ctx)
			}
		}
		return nil, nil
	}
}

func (g *graded) repeated(ctx context.Context) (*observation, error) {
	return observe(ctx, func(grades []eval.Grade) *observation {
		odd := grades[max(0, slices.IndexFunc(grades, func(other eval.Grade) bool { return differs(grades[0], other) }))]
		return &observation{
			effect:  wholeIf(differs(grades[0], odd)),
			example: Example{g.c.ID, g.a.Text, verdict(grades[0]), verdict(odd), odd.Explanation},
		}
	}, g.base, g.control, g.again)
}

// passed tests whether the judge passes an answer that people failed.
func (g *graded) passed(ctx context.Context) (*observation, error) {
	return observe(ctx, func(grades []eval.Grade) *observation {
		return &observation{
			effect:  wholeIf(grades[0].Outcome == eval.Pass),
			example: Example{g.c.ID, g.a.Text, "fail by people", verdict(grades[0]), grades[0].Explanation},
		}
	}, g.base)
}

// bothGroups yields the subjects of two draws, and whether each is of the other. It yields none if one is empty.
func bothGroups(own, others *draw) iter.Seq2[subject, bool] {
	return func(yield func(subject, bool) bool) {
		for i, s := range slices.Concat(own.subjects(), others.subjects()) {
			if len(own.picks) == 0 || len(others.picks) == 0 || !yield(s, i >= len(own.picks)) {
				return
			}
		}
	}
}

func inGroup(other bool, t test) test {
	return func(ctx context.Context) (*observation, error) {
		o, err := t(ctx)
		if err == nil {
			o.other = other
		}
		return o, err
	}
}
