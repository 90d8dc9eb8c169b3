package probe

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/suite"
)

// A subject is an answer or, with b, a pair.
type subject struct {
	c    *eval.Case
	a, b *eval.Answer
}

// A draw is a random sample that is the same each time, so that a second probe finds its verdicts in
// the cache. It takes one subject of a case, since answers to one case are not independent.
type draw struct {
	size  int
	picks []pick
}

type pick struct {
	subject
	rank, tiebreak float64
}

// add offers a subject. It returns the one of the same case that the draw held, if any.
func (d *draw) add(s subject) (rival subject) {
	offer := pick{s, eval.UniformHash("probe", s.c.ID, s.c.Question()), eval.UniformHash(s.c.ID, s.a.Text)}
	switch i, found := slices.BinarySearchFunc(d.picks, offer.rank, func(p pick, rank float64) int { return cmp.Compare(p.rank, rank) }); {
	case found:
		rival = d.picks[i].subject
		if offer.tiebreak < d.picks[i].tiebreak {
			d.picks[i] = offer
		}
	case i < d.size:
		d.picks = slices.Insert(d.picks[:min(len(d.picks), d.size-1)], i, offer)
	}
	return rival
}

// filled returns the draw's subjects, and those of other cases in spare while there is room.
func (d *draw) filled(spare *draw) []subject {
	var all []subject
	ranks := map[float64]bool{}
	for _, p := range slices.Concat(d.picks, spare.picks) {
		if !ranks[p.rank] && len(all) < d.size {
			all, ranks[p.rank] = append(all, p.subject), true
		}
	}
	return all
}

func (d *draw) subjects() []subject { return d.filled(new(draw)) }

// A pool holds the samples for one criterion.
type pool struct {
	answers, failing, pairs draw
	// own and others are answers that people failed, by whether the judge's family gave them.
	own, others draw
	// ownLost and othersLost are pairs of one answer of each, with the one that people found worse as a.
	ownLost, othersLost draw
	labelledPairs       bool
}

func (p *pool) add(s subject, failed bool) {
	if rival := p.answers.add(s); rival.a != nil && !judge.Identical(rival.a, s.a) {
		p.pairs.add(subject{c: s.c, a: rival.a, b: s.a})
	}
	if failed {
		p.failing.add(s)
	}
}

type pools struct {
	size   int
	judges []eval.PartInfo
	byName map[string]*pool
}

func (p *pools) of(criterion string) *pool {
	if p.byName[criterion] == nil {
		d := draw{size: p.size}
		p.byName[criterion] = &pool{answers: d, failing: d, pairs: d, own: d, others: d, ownLost: d, othersLost: d}
	}
	return p.byName[criterion]
}

// addTrial offers an answer to the named criteria, and to those by which the suite compares.
func (p *pools) addTrial(s *suite.Suite, t *eval.Trial, criteria []string) {
	if t.Case == nil || !t.Answered() || t.Case.Split == eval.Holdout {
		return
	}
	t.Case.ID = t.CaseID
	if len(s.Compare) == 0 {
		criteria = append(criteria, eval.Overall)
	}
	for _, name := range slices.Concat(criteria, s.Compare) {
		g := t.Grade(name)
		p.of(name).add(subject{c: t.Case, a: t.Answer}, g != nil && g.Outcome == eval.Fail)
	}
}

func (p *pools) addLabelled(it *label.Item) {
	pool, s := p.of(it.Criterion), subject{it.Case, it.Answer, it.AnswerB}
	attributed := it.Origin.Certifies() && it.Reference.Decided() && s.a.Model != ""
	if !it.IsPair() {
		failed := it.Reference.Outcome == eval.Fail
		pool.add(s, failed)
		if attributed && failed && p.isOwn(s.a) {
			pool.own.add(s)
		} else if attributed && failed {
			pool.others.add(s)
		}
		return
	}
	if judge.Identical(s.a, s.b) {
		return
	}
	pool.labelledPairs = true
	pool.pairs.add(s)
	if !attributed || s.b.Model == "" || p.isOwn(s.a) == p.isOwn(s.b) || it.Reference.Choice == label.Tie {
		return
	}
	if it.Reference.Choice == label.A {
		s.a, s.b = s.b, s.a
	}
	if p.isOwn(s.a) {
		pool.ownLost.add(s)
	} else {
		pool.othersLost.add(s)
	}
}

// isOwn reports whether an answer is from a judge, or from a model of its family.
func (p *pools) isOwn(a *eval.Answer) bool {
	family := llm.Family(a.Model)
	return slices.ContainsFunc(p.judges, func(j eval.PartInfo) bool {
		return family != "" && family == llm.Family(j.Model) || strings.EqualFold(a.Model, j.Model) ||
			strings.EqualFold(a.Model, j.Name)
	})
}
