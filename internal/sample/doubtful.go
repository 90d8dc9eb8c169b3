package sample

import (
	"cmp"
	"context"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/suite"
)

// DoubtfulCases returns the ids of the cases that [Draw] would put in a new sample of doubtful answers.
func DoubtfulCases(ctx context.Context, s *suite.Suite, run eval.Run, criterion string, size int) ([]string, error) {
	d, err := newSampler(s, run, Options{Size: size, Criterion: criterion, Doubtful: true})
	if err != nil {
		return nil, err
	}
	subjects, err := d.mostDoubtful(ctx, map[string]bool{})
	var ids []string
	for _, subject := range subjects {
		ids = append(ids, subject.Case.ID)
	}
	return ids, err
}

// A doubt is a grade that a label might overturn.
type doubt struct {
	caseID, criterion string
	trial             int
	// confidence is lowest for the most doubtful among one criterion's grades that have one outcome.
	confidence float64
	// place is the rank by confidence among those.
	place int
}

// mostDoubtful returns the unlabelled answers of which the judge was least sure, until those that the sample has make
// up its size. It takes as many that failed as passed, so a class that is scarce among the labels grows too.
func (d *sampler) mostDoubtful(ctx context.Context, have map[string]bool) (drawn []label.Subject, err error) {
	doubts, err := d.doubts(ctx)
	if err != nil {
		return nil, err
	}
	labels, err := ReadLabels(d.files)
	if err != nil {
		return nil, err
	}
	for _, doubt := range doubts {
		if len(have) >= d.Size {
			break
		}
		if have[doubt.caseID] {
			continue
		}
		trials, err := d.run.Case(ctx, doubt.caseID)
		if err != nil {
			return nil, err
		}
		for _, t := range trials {
			subject := label.Subject{Case: t.Case, Criterion: doubt.criterion, Answer: t.Answer}
			if t.Number == doubt.trial && hasQuestion(t.Case) && labels[subject.ID()] == nil {
				drawn, have[doubt.caseID] = append(drawn, subject), true
			}
		}
	}
	// In the order of the doubts, a rater could tell the judge's verdict from an answer's place.
	slices.SortFunc(
		drawn,
		func(a, b label.Subject) int { return cmp.Compare(d.tieBreak(a.Case.ID), d.tieBreak(b.Case.ID)) },
	)
	return drawn, nil
}

func (d *sampler) tieBreak(caseID string) float64 {
	return eval.UniformHash("doubtful", d.seed, caseID)
}

// doubts returns the run's grades, first the most doubtful of each criterion and outcome, then the next, and so on.
func (d *sampler) doubts(ctx context.Context) ([]doubt, error) {
	mayDraw := map[string]bool{}
	for _, c := range d.population() {
		mayDraw[c.ID] = true
	}
	kinds := map[[2]string][]doubt{}
	for t, err := range d.run.Briefs(ctx) {
		if err != nil {
			return nil, err
		}
		if !mayDraw[t.CaseID] || t.Error != "" || t.Answer == nil {
			continue
		}
		for _, name := range d.criteria {
			if g := t.Grade(name); g != nil && (g.Outcome.Resolved() || g.Outcome == eval.Unknown) {
				kind := [2]string{name, string(g.Outcome)}
				kinds[kind] = append(
					kinds[kind],
					doubt{caseID: t.CaseID, criterion: name, trial: t.Number, confidence: confidence(g)},
				)
			}
		}
	}
	byLot := func(a, b doubt) int {
		return cmp.Or(
			cmp.Compare(d.tieBreak(a.caseID), d.tieBreak(b.caseID)),
			cmp.Compare(a.criterion, b.criterion),
			a.trial-b.trial,
		)
	}
	var all []doubt
	for _, doubts := range kinds {
		slices.SortFunc(doubts, func(a, b doubt) int {
			if a.confidence != b.confidence {
				return cmp.Compare(a.confidence, b.confidence)
			}
			return byLot(a, b)
		})
		for i := range doubts {
			doubts[i].place = i
		}
		all = append(all, doubts...)
	}
	slices.SortFunc(all, func(a, b doubt) int {
		if a.place != b.place {
			return a.place - b.place
		}
		return byLot(a, b)
	})
	return all, nil
}

// confidence is the chance that the judge gives its own verdict. A flag or a divided panel is doubt enough by itself.
func confidence(g *eval.Grade) float64 {
	switch {
	case len(g.Flags) > 0 || slices.ContainsFunc(g.Votes, func(v eval.Grade) bool { return v.Outcome != g.Outcome }):
		return 0
	case g.Score == nil:
		return 1
	case g.Outcome == eval.Fail:
		return 1 - *g.Score
	}
	return *g.Score
}
