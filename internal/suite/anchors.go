package suite

import (
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/text"
)

// Anchors holds a rubric's anchor examples by their answers, whatever their case and spacing.
type Anchors map[string][]judge.Example

func normalized(s string) string { return strings.Join(strings.Fields(text.Fold(s)), " ") }

// AnchorsOf returns the anchor examples that any of the suites has for a criterion.
func AnchorsOf(criterion string, suites ...*Suite) Anchors {
	index := Anchors{}
	for _, s := range suites {
		if rubric, err := s.Criterion(criterion); err == nil { // the overall preference has none
			for _, e := range rubric.Examples() {
				index[normalized(e.Answer)] = append(index[normalized(e.Answer)], e)
			}
		}
	}
	return index
}

// Shows reports whether a labelled answer is in the judge's prompt. It is a problem if one of the control set is.
func (index Anchors) Shows(s *label.Subject, at problem.Place) (bool, error) {
	if len(index) == 0 {
		return false, nil
	}
	examples := index[normalized(s.Answer.Text)]
	if s.IsPair() {
		examples = slices.Concat(examples, index[normalized(s.AnswerB.Text)])
	}
	i := slices.IndexFunc(examples, func(e judge.Example) bool {
		return e.Question == "" || normalized(e.Question) == normalized(s.Case.Question())
	})
	if i >= 0 && s.Case.Split == label.Control {
		return true, examples[i].At.Errorf(
			"this anchor example of %s is an answer of the control set (%s), which the judge must not be shown; choose another example",
			s.Criterion,
			at,
		)
	}
	return i >= 0, nil
}

// checkAnchors keeps the control set out of the suite's rubrics. A label that cannot be read is left
// to the commands that need it.
func (s *Suite) checkAnchors() error {
	anchors := map[string]Anchors{}
	for _, name := range s.CriterionNames() {
		if index := AnchorsOf(name, s); len(index) > 0 {
			anchors[name] = index
		}
	}
	if len(anchors) == 0 {
		return nil
	}
	for l, err := range s.LabelFiles().Read() {
		if err == nil && l.Case.Split == label.Control {
			if _, err := anchors[l.Criterion].Shows(&l.Subject, l.Place); err != nil {
				return err
			}
		}
	}
	return nil
}
