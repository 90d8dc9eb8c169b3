package calibrate

import (
	"slices"
	"strconv"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/suite"
)

// MinOfClassToAlign is how many passes, and how many failures, an alignment needs.
const MinOfClassToAlign = 10

// A LearningSet holds the labels of one criterion that its judge may learn from.
type LearningSet struct {
	Rubric *judge.Criterion
	Items  []*label.Outline
}

// LearningSets returns a set for each criterion that people labelled, or only for those that are named.
// The warnings are of labels that are set aside.
func LearningSets(
	p *project.Project,
	spool *dataset.Spool,
	criteria []string,
) (learning []LearningSet, warnings []string, err error) {
	items, warnings, err := readItems(p.Suite, spool, criteria)
	if err != nil {
		return nil, nil, err
	}
	items, err = learnable(p, items)
	if err != nil {
		return nil, nil, err
	}
	sets, err := newSets(p.Suite, items)
	if err != nil {
		return nil, nil, err
	}
	if len(sets) == 0 {
		return nil, nil, p.Suite.At.Errorf(
			"aligning takes people's labels of single answers, outside the control set and the holdout; draw some with `%s`",
			p.Command(hint.Gavel("label", "latest")),
		)
	}
	if _, err := jobsOf(sets); err != nil {
		return nil, nil, err
	}
	for _, set := range sets {
		from := LearningSet{Rubric: set.rubric}
		for _, a := range set.answers {
			from.Items = append(from.Items, a.Outline)
		}
		learning = append(learning, from)
	}
	return learning, warnings, nil
}

// learnable returns people's labels of single answers, without the control set and the holdout.
func learnable(p *project.Project, items []*label.Outline) (kept []*label.Outline, err error) {
	inHoldout := p.Holdout()
	for _, it := range items {
		if it.IsPair || !it.Origin.IsBlind() || it.Split == label.Control {
			continue
		}
		whole, err := it.Whole()
		if err != nil {
			return nil, err
		}
		if !inHoldout(whole.Case) {
			kept = append(kept, it)
		}
	}
	return kept, nil
}

// alignable reports whether `gavel align` has enough labels, and enough mistakes, to be worth its calls.
func (c *Criterion) alignable() bool {
	m := c.Confusion
	return m != nil && !c.Given && c.Fitted+c.CrossValidated == 0 && m.FalsePass+m.FalseFail >= MinOfClassToAlign &&
		min(m.TruePass+m.FalseFail, m.TrueFail+m.FalsePass) >= MinOfClassToAlign
}

// allowForFit sees to it that an alignment is not flattered by the labels that it learnt from. Each gets the verdict
// that it had when it was held out. One for which any of the suites kept no such verdict is left out.
func (s *labelledSet) allowForFit(suites ...*suite.Suite) error {
	if s.rubric == nil {
		return nil
	}
	var fits []learnt
	for _, from := range suites {
		if c, err := from.Criterion(s.info.Name); err == nil && len(c.Alignment().FittedOn) > 0 {
			fits = append(fits, learntBy(c))
		}
	}
	if len(fits) == 0 {
		return nil
	}
	own := s.rubric.Alignment().UnseenVerdicts()
	var kept []*labelledAnswer
	for _, a := range s.answers {
		whole, err := a.Whole()
		if err != nil {
			return err
		}
		key, unseenKey := judge.LabelKey(whole.Case, whole.Answer), judge.UnseenKey(whole.Case, whole.Answer)
		if slices.ContainsFunc(fits, func(f learnt) bool { return f.labels[key] && f.unseen[unseenKey] == "" }) {
			continue
		}
		if unseen := s.verdictOf(own[unseenKey]); unseen.Decided() {
			a.unseen = &unseen
		}
		kept = append(kept, a)
	}
	s.fitted = len(s.answers) - len(kept)
	s.answers = kept
	return nil
}

// learnt is what an alignment knows of the labels that it was fitted on, by their keys.
type learnt struct {
	labels map[string]bool
	unseen map[string]string
}

func learntBy(c *judge.Criterion) learnt {
	l := learnt{labels: map[string]bool{}, unseen: c.Alignment().UnseenVerdicts()}
	for _, key := range c.Alignment().FittedOn {
		l.labels[key] = true
	}
	return l
}

// verdictOf reads a verdict as an alignment keeps it.
func (s *labelledSet) verdictOf(word string) label.Verdict {
	if level, err := strconv.Atoi(word); err == nil {
		return label.AtLevel(level, s.info)
	}
	return label.Verdict{Outcome: eval.Outcome(word)}
}

func (a *labelledAnswer) isLearnt() bool { return a.unseen != nil && !a.given }

// discountLearnt takes back each right verdict that was wrong while its label was held out. A verdict that is wrong
// today stays, so that a judge which has become worse still shows it.
func (s *labelledSet) discountLearnt() {
	for _, a := range s.answers {
		if a.isLearnt() && a.agreed() && a.unseen.Outcome != a.Reference.Outcome {
			a.verdict, a.isDiscounted = *a.unseen, true
			a.explanation = "This was its verdict while the label was held out. It agrees now that it has learnt from it."
		}
	}
}
