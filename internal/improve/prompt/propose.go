package prompt

import (
	"context"
	"slices"
	"strconv"

	"github.com/gavel-eval/gavel/internal/improve/search"
	"github.com/gavel-eval/gavel/internal/target"
)

const (
	mostRounds = 12
	// mostIdleRounds is how many rounds in a row may bring no new leader. It lets each kind of change be tried once.
	mostIdleRounds = 3
	// firstExamples is how many examples the forms are compared with.
	firstExamples = 32
	// probedCases is how many spare cases a round runs, to find failures or answers that can be examples.
	probedCases = 32
)

type (
	round  = search.Round[*candidate, *play]
	parent = search.Entry[*candidate, *play]
	// A change makes a candidate, or returns nil where it does not apply.
	change func(context.Context, *round) (*candidate, error)
)

// A proposer makes each round's candidates.
type proposer struct {
	*study
	stock *stock
}

// propose tries the forms first, since they matter most. Later rounds each make a few changes to the leader.
func (p *proposer) propose(ctx context.Context, r *round) (proposed []*candidate, err error) {
	p.hasProposed = true
	if p.stock == nil {
		if p.stock, err = newStock(ctx, p.study); err != nil {
			return nil, err
		}
	}
	if r.Number-r.Parents[0].Round > mostIdleRounds+1 {
		return nil, nil
	}
	if err := p.findAnswers(ctx, r); err != nil {
		return nil, err
	}
	changes := []change{
		p.allExamples, p.inForm(target.AsTurns), p.inForm(target.ByAnswer), p.inForm(target.AsList),
		p.worded(addRules, 0), p.worded(rewrite, 0),
	}
	if r.Number > 1 {
		later := [][]change{
			{p.withFailures, p.worded(addRules, 0), p.merged, p.allExamples},
			{p.worded(rewrite, 0), p.reordered, p.worded(addRules, 1), p.withFailures},
			{p.worded(shorten, 0), p.halved, p.merged, p.inForm(target.AsTurns)},
		}
		changes = later[(r.Number-2)%len(later)]
	}
	for _, change := range changes {
		c, err := change(ctx, r)
		if err != nil {
			return nil, err
		}
		if c != nil && p.isValid(c) {
			proposed = append(proposed, c)
		}
	}
	return proposed, nil
}

// isValid reports whether the app can be given the candidate.
func (p *proposer) isValid(c *candidate) bool {
	prompt := c.prompt()
	if prompt.System != "" && !p.takes.System || len(prompt.Examples) > 0 && !p.takes.Examples {
		return false
	}
	_, err := p.suite.WithPrompt(prompt)
	return err == nil
}

// probe runs the leader on spare cases. It returns nil if the calls do not allow it.
func (p *proposer) probe(ctx context.Context, r *round, items []*item) ([]*play, error) {
	leader := r.Parents[0].Candidate
	known := p.played[leader.key()]
	fresh := slices.DeleteFunc(slices.Clone(items), func(it *item) bool { return known[it] != nil })
	if !r.Spend(p.overrun.callsFor(fresh...)) {
		return nil, nil
	}
	return p.play(ctx, leader, items)
}

// findAnswers has the leader answer cases that do not say their answers, while there are few examples.
func (p *proposer) findAnswers(ctx context.Context, r *round) error {
	if len(p.stock.examples) >= firstExamples {
		return nil
	}
	asked := within(p.stock.unanswered, raceCalls/2, p.maxCalls)
	plays, err := p.probe(ctx, r, asked[:min(len(asked), probedCases)])
	p.stock.addPassing(plays)
	p.stock.unanswered = p.stock.unanswered[len(plays):]
	return err
}

// formOf returns the form in which a candidate takes more examples.
func (p *proposer) formOf(c *candidate) target.Form {
	switch {
	case len(c.examples) > 0:
		return c.form
	case p.takes.Examples:
		return target.AsTurns
	}
	return target.AsList
}

// inForm gives the leader's examples a form, and adds some if it has few.
func (p *proposer) inForm(form target.Form) change {
	return func(_ context.Context, r *round) (*candidate, error) {
		leader := r.Parents[0].Candidate
		examples := grown(leader.examples, p.stock.unused(leader.examples), firstExamples)
		if form == target.ByAnswer && !sharesAnswers(examples) {
			return nil, nil
		}
		return leader.withExamples(examples, form, ""), nil
	}
}

func (p *proposer) allExamples(_ context.Context, r *round) (*candidate, error) {
	leader := r.Parents[0].Candidate
	examples := grown(leader.examples, p.stock.unused(leader.examples), mostExamples)
	return leader.withExamples(examples, p.formOf(leader), ""), nil
}

func (p *proposer) halved(_ context.Context, r *round) (*candidate, error) {
	leader := r.Parents[0].Candidate
	return leader.withExamples(grown(nil, leader.examples, len(leader.examples)/2), leader.form, ""), nil
}

func (p *proposer) reordered(_ context.Context, r *round) (*candidate, error) {
	leader := r.Parents[0].Candidate
	return leader.withExamples(mixed(leader.examples, strconv.Itoa(r.Number)), leader.form, "in another order"), nil
}

// withFailures adds the spare cases that the leader fails to its examples. A failure from the race would not do: the
// race would have to leave it out, and what remained would be the cases that the leader passes.
func (p *proposer) withFailures(ctx context.Context, r *round) (*candidate, error) {
	leader := r.Parents[0].Candidate
	unused := mixed(p.stock.unused(leader.examples), strconv.Itoa(r.Number))
	if len(grown(leader.examples, unused, mostExamples)) == len(leader.examples) {
		return nil, nil
	}
	var items []*item
	for _, e := range unused[:min(len(unused), probedCases)] {
		items = append(items, p.stock.items[e.Case])
	}
	plays, err := p.probe(ctx, r, within(items, raceCalls/2, p.maxCalls))
	var failures []target.Example
	for i, played := range plays {
		if played.failed > 0 {
			failures = append(failures, unused[i])
		}
	}
	examples := grown(leader.examples, failures, mostExamples)
	return leader.withExamples(examples, p.formOf(leader), "with its failures"), err
}

// merged gives the leader what another parent has and it lacks: that one's wording, or else its examples.
func (p *proposer) merged(_ context.Context, r *round) (*candidate, error) {
	leader := r.Parents[0].Candidate
	for _, other := range r.Parents[1:] {
		switch c := other.Candidate; {
		case c.wording != "" && c.instructions() != leader.instructions():
			return leader.withWordingOf(c), nil
		case len(leader.examples) == 0 && len(c.examples) > 0:
			return c.withWordingOf(leader), nil
		}
	}
	return nil, nil
}

// worded has the writer change the instructions of a parent, of which the leader is number 0.
func (p *proposer) worded(t task, number int) change {
	return func(ctx context.Context, r *round) (*candidate, error) {
		if p.writer == nil || number >= len(r.Parents) {
			return nil, nil
		}
		return p.writer.reword(ctx, r, r.Parents[number], t)
	}
}
