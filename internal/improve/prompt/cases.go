package prompt

import (
	"cmp"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/text"
)

// The shares of the cases, and of the calls.
const (
	// unseenShare of all questions is kept for the test, whatever the budget, so no search of the suite ever sees them.
	unseenShare = 1.0 / 3
	// testCalls is the most that either prompt takes in the test, and raceCalls the most that one takes in the race.
	testCalls = 0.15
	raceCalls = 0.12
	// guardCalls is the most that is set aside for the cases that [division.guarded] names.
	guardCalls = 0.2
)

const (
	// fewestCases is the least that the race and the test each need. A test of fewer could hardly be beyond chance.
	fewestCases = 8
	// smallGroup is the number of a bucket's or a locale's cases under which the test alone could miss a drop.
	smallGroup = 20
	// mostSpare bounds the cases that are read as possible examples.
	mostSpare = 400
)

// An item is a planned case.
type item struct {
	*eval.Planned
	position int
	// question is the same for cases that ask the same, and draw is a number from 0 to 1 that depends only on it.
	question  string
	draw      float64
	mostCalls int
	isVetoed  bool
	// c and graders are set once the case is loaded.
	c       *eval.Case
	graders *suite.Graders
}

// groups names the bucket and the locale of the case.
func (it *item) groups() []string {
	if it.Locale == "" {
		return []string{"bucket " + it.Bucket}
	}
	return []string{"bucket " + it.Bucket, "locale " + it.Locale}
}

// scopes adds the case's graders to its groups, since a rule may be about any of them.
func (it *item) scopes() []string { return append(it.groups(), it.Graders...) }

// A division gives each case one use. No question has two uses.
type division struct {
	// unseen are for the test, raced for the race, and spare may become examples.
	unseen, raced, spare []*item
	// guarded has the cases outside the test that the winner must run too: those of small buckets and locales, and then
	// those under a veto. unguarded counts the further ones, which no budget like this one could cover.
	guarded   []*item
	unguarded int
	// reserve is the calls that the search leaves for those.
	reserve int
	// sizes counts all the cases of each scope, and tested those in the test.
	sizes, tested map[string]int
}

func divide(p *project.Project, plan *suite.Plan, maxCalls int) (*division, error) {
	all, err := itemsOf(p, plan)
	if err != nil {
		return nil, err
	}
	kept := slices.IndexFunc(all, func(it *item) bool { return it.draw >= unseenShare })
	if kept < 0 {
		kept = len(all)
	}
	askers := map[string]int{}
	for _, it := range all {
		askers[it.question]++
	}
	forTest, others := all[:kept], all[kept:]
	forRace := others[:(len(others)+1)/2]
	if min(len(forTest), len(forRace)) < fewestCases {
		return nil, problem.Errorf("the cases ask %s outside the holdout, which is too few to tell a better prompt from "+
			"chance; about 40 are needed, and 200 do well. %s drafts more",
			text.Count(len(askers), "different question"), hint.Gavel("generate"))
	}
	d := &division{unseen: within(forTest, testCalls, maxCalls), raced: within(forRace, raceCalls, maxCalls)}
	if min(len(d.unseen), len(d.raced)) < fewestCases {
		needed := max(float64(callsOf(forTest[:fewestCases]))/testCalls, float64(callsOf(forRace[:fewestCases]))/raceCalls)
		return nil, problem.Errorf("%s are too few to try a prompt and test it on this suite; set --max-calls to %d or more",
			text.Count(maxCalls, "call"), int(needed)+1)
	}
	// An example of a question that two cases ask would give away the other's answer.
	d.spare = slices.DeleteFunc(
		slices.Clone(others[len(d.raced):]),
		func(it *item) bool { return askers[it.question] > 1 },
	)
	d.spare = d.spare[:min(len(d.spare), mostSpare)]
	d.guard(all, maxCalls)
	return d, load(p.Suite, plan, slices.Concat(d.unseen, d.raced, d.spare, d.guarded))
}

// itemsOf returns the planned cases in the order of their draws. The plan lacks the holdout, and this also leaves out
// a case that asks what one of the holdout asks.
func itemsOf(p *project.Project, plan *suite.Plan) (all []*item, err error) {
	h, isHeld := plan.Header, p.Holdout()
	for position := range h.Plan {
		c, _, err := plan.Case(position, 0)
		if err != nil {
			return nil, err
		}
		if isHeld(c) {
			continue
		}
		graders, err := p.Suite.GradersOf(c)
		if err != nil {
			return nil, err
		}
		it := &item{Planned: &h.Plan[position], position: position}
		it.question = eval.Fingerprint(text.Words(c.QuestionWithFiles())...)
		it.draw = eval.UniformHash("improve", it.question)
		it.mostCalls = len(it.Trials) * mostCallsOfTrial(p.Suite, c, graders)
		it.isVetoed = slices.ContainsFunc(it.Graders, func(name string) bool { return h.Grader(name).Veto })
		all = append(all, it)
	}
	slices.SortFunc(all, func(a, b *item) int { return cmp.Or(cmp.Compare(a.draw, b.draw), cmp.Compare(a.ID, b.ID)) })
	return all, nil
}

func load(s *suite.Suite, plan *suite.Plan, items []*item) (err error) {
	for _, it := range items {
		if it.c != nil {
			continue
		}
		if it.c, _, err = plan.Case(it.position, 0); err != nil {
			return err
		}
		if it.graders, err = s.GradersOf(it.c); err != nil {
			return err
		}
	}
	return nil
}

func (d *division) guard(all []*item, maxCalls int) {
	d.sizes, d.tested = countScopes(all), countScopes(d.unseen)
	var small, vetoed []*item
	for _, it := range all[len(d.unseen):] {
		if d.isInSmallGroup(it) {
			small = append(small, it)
		} else if it.isVetoed {
			vetoed = append(vetoed, it)
		}
	}
	d.guarded = within(append(small, vetoed...), 1, maxCalls)
	d.unguarded = len(small) + len(vetoed) - len(d.guarded)
	d.reserve = min(2*callsOf(d.guarded), int(guardCalls*float64(maxCalls)))
	d.reserve += d.raced[0].mostCalls // for the call that tells a broken candidate from an outage
}

// isInSmallGroup is false for a group that is the whole suite, since the test itself speaks for that.
func (d *division) isInSmallGroup(it *item) bool {
	return slices.ContainsFunc(it.groups(), func(group string) bool {
		return d.tested[group] < min(smallGroup, len(d.unseen))
	})
}

func countScopes(items []*item) map[string]int {
	counts := map[string]int{}
	for _, it := range items {
		for _, scope := range it.scopes() {
			counts[scope]++
		}
	}
	return counts
}

// within returns the first items, as far as a share of the calls covers them.
func within(items []*item, share float64, calls int) []*item {
	left := int(share * float64(calls))
	for i, it := range items {
		if left -= it.mostCalls; left < 0 {
			return items[:i]
		}
	}
	return items
}

func callsOf(items []*item) (calls int) {
	for _, it := range items {
		calls += it.mostCalls
	}
	return calls
}
