package improve

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/calibrate"
	"github.com/gavel-eval/gavel/internal/label"
)

// folds is the number of parts into which the labels are dealt. The even and the odd ones each make a half.
const folds = 10

// A labelled is an answer with people's verdict, and its place in the cross-validation.
type labelled struct {
	*label.Item
	fold int
	// subject is the same for all answers to one question, which stay in one fold.
	subject float64
	// callsPerJudge is the most calls that one judge's verdict on it takes.
	callsPerJudge int
}

func (l *labelled) passed() bool { return l.Reference.Outcome == eval.Pass }

func (l *labelled) half() int { return l.fold % 2 }

// An undealt is a label that may yet be left out, and whose texts are on disk.
type undealt struct {
	*label.Outline
	subject float64
}

func (u undealt) passed() bool { return u.Reference.Outcome == eval.Pass }

type passOrFailure interface{ passed() bool }

// deal returns at most so many of the labels, with their texts. Each fold gets its share of either class.
func deal(outlines []*label.Outline, most int) ([]*labelled, error) {
	all := make([]undealt, len(outlines))
	for i, outline := range outlines {
		whole, err := outline.Whole()
		if err != nil {
			return nil, err
		}
		asked := []string{alignKind, whole.Case.QuestionWithFiles()}
		for _, d := range whole.Case.Context {
			asked = append(asked, d.Text)
		}
		all[i] = undealt{outline, eval.UniformHash(asked...)}
	}
	slices.SortStableFunc(all, func(a, b undealt) int { return cmp.Compare(a.subject, b.subject) })
	var labels []*labelled
	for _, u := range alternate(all)[:min(most, len(all))] {
		whole, err := u.Whole()
		if err != nil {
			return nil, err
		}
		labels = append(labels, &labelled{Item: whole, subject: u.subject})
	}
	foldOf := map[float64]int{}
	for _, l := range slices.Concat(ofClass(labels, false), ofClass(labels, true)) {
		if _, isDealt := foldOf[l.subject]; !isDealt {
			foldOf[l.subject] = len(foldOf) % folds
		}
		l.fold = foldOf[l.subject]
	}
	return labels, nil
}

func only[T any](labels []T, holds func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(labels), func(l T) bool { return !holds(l) })
}

func ofClass[T passOrFailure](labels []T, passed bool) []T {
	return only(labels, func(l T) bool { return l.passed() == passed })
}

// alternate takes a failure and a pass by turns, so that the first few labels hold as much as can be of both.
func alternate[T passOrFailure](labels []T) (mixed []T) {
	classes := [][]T{ofClass(labels, false), ofClass(labels, true)}
	for i := 0; len(mixed) < len(labels); i++ {
		for _, class := range classes {
			if i < len(class) {
				mixed = append(mixed, class[i])
			}
		}
	}
	return mixed
}

// halfOf returns one half of the labels, in the order in which a search meets them.
func halfOf(labels []*labelled, half int) []*labelled {
	return alternate(only(labels, func(l *labelled) bool { return l.half() == half }))
}

// lack says why the labels are too few, or is "".
func lack(labels []*labelled) string {
	passes, failures := len(ofClass(labels, true)), len(ofClass(labels, false))
	if min(passes, failures) < calibrate.MinOfClassToAlign {
		return fmt.Sprintf("it takes %d passes and %[1]d failures, and the labels have %d and %d",
			calibrate.MinOfClassToAlign, passes, failures)
	}
	for half := range 2 {
		if in := halfOf(labels, half); min(len(ofClass(in, true)), len(ofClass(in, false))) == 0 {
			return "the labels answer too few different questions for some to be held out"
		}
	}
	return ""
}
