package improve

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/text"
)

const (
	anchorsOfClass = 2
	// longestAnchor is in bytes. Every later verdict pays for an anchor.
	longestAnchor = 2000
	// mistakesOfClass and longestMistake bound what the judge's model reads in order to write a draft.
	mistakesOfClass = 5
	longestMistake  = 1500
)

// example returns the answer as an anchor example.
func (l *labelled) example() judge.Example {
	var documents []string
	for _, d := range eval.Context(l.Case, l.Answer) {
		documents = append(documents, d.Text)
	}
	return judge.Example{
		Question:         l.Case.Question(),
		Context:          strings.Join(documents, "\n"),
		Reference:        strings.Join(l.Case.Reference, "\n"),
		ExpectedBehavior: l.Case.ExpectedBehavior,
		Answer:           l.Answer.Text,
		Explanation:      l.Grade(new(eval.Header)).Note,
		Verdict:          l.Reference.String(),
	}
}

// mayBeShown keeps an answer that gives the judge orders out of its instructions.
func (l *labelled) mayBeShown() bool { return judge.AddressesJudge(l.Answer) == "" }

// suitsAsAnchor reports whether the answer is short, and all in words.
func (l *labelled) suitsAsAnchor() bool {
	e := l.example()
	isShort := len(e.Question+e.Context+e.Reference+e.ExpectedBehavior+e.Answer+e.Explanation) <= longestAnchor
	isPlain := !text.Blank(e.Answer) && len(l.Answer.Turns) == 0 && !l.Case.HasFiles() && !l.Answer.HasFiles()
	return isShort && isPlain && l.mayBeShown()
}

// anchorOn makes a few of the answers the wording's examples, first those whose raters said why.
// It takes them from the end, since the first are those on which a race drops most candidates.
func (w *wording) anchorOn(from verdicts) {
	from = from.where(func(v judged) bool { return v.suitsAsAnchor() })
	slices.Reverse(from)
	hasNote := func(v judged) int { return min(1, len(v.example().Explanation)) }
	slices.SortStableFunc(from, func(a, b judged) int { return cmp.Compare(hasNote(b), hasNote(a)) })
	w.Examples, w.shown = nil, map[*labelled]judged{}
	for _, v := range from.firstOfEachClass(anchorsOfClass) {
		w.Examples = append(w.Examples, v.example())
		w.shown[v.labelled] = judged{labelled: v.labelled, verdict: v.verdict, isShown: true}
	}
}

// reverseExamples puts the last example first. A model leans to the verdict of the one that it read last.
func (w *wording) reverseExamples() {
	w.Examples = slices.Clone(w.Examples)
	slices.Reverse(w.Examples)
}

// firstOfEachClass returns up to n answers that people passed, and n that they failed, in the order that they have.
func (all verdicts) firstOfEachClass(n int) verdicts {
	taken := map[bool]int{}
	return all.where(func(v judged) bool {
		taken[v.passed()]++
		return taken[v.passed()] <= n
	})
}

// lessons returns mistakes as the judge's model reads them.
func (all verdicts) lessons() (lessons []judge.Example) {
	for _, v := range all.where(func(v judged) bool { return v.mayBeShown() }).firstOfEachClass(mistakesOfClass) {
		e := v.example()
		for _, part := range []*string{&e.Question, &e.Context, &e.Reference, &e.Answer} {
			*part = text.Clip(*part, longestMistake)
		}
		lessons = append(lessons, e)
	}
	return lessons
}
