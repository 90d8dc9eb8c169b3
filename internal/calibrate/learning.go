package calibrate

import (
	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/project"
)

// MinOfClassToAlign is how many passes, and how many failures, an alignment needs in each half of the labels.
const MinOfClassToAlign = 10

// A LearningSet holds the labels of one criterion that its judge may learn from.
type LearningSet struct {
	Rubric *judge.Criterion
	// Items are outlines, whose texts are in the spool: see [label.Item.Whole].
	Items []*label.Item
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
			from.Items = append(from.Items, a.Item)
		}
		learning = append(learning, from)
	}
	return learning, warnings, nil
}

// learnable returns people's labels of single answers, without the control set and the holdout.
func learnable(p *project.Project, items []*label.Item) (kept []*label.Item, err error) {
	inHoldout := p.Holdout()
	for _, it := range items {
		if it.IsPair() || !it.Origin.Certifies() || it.Case.Split == label.Control {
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
