package project

import (
	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/problem"
)

// PairReviews returns people's decisions on pairs of answers, as a header keeps them.
func PairReviews(files *label.Files) (reviews []eval.Label, err error) {
	items, err := files.Items(label.Review)
	for _, it := range items {
		if it.IsPair() && (it.Reference.Decided() || it.Split()) {
			reviews = append(reviews, it.Grade(new(eval.Header)))
		}
	}
	return reviews, err
}

// RecordPairReview writes a decision on a pair. Its verdict is old, new or tie. The receipt is for
// [label.Files.Undo].
func RecordPairReview(files *label.Files, pair *eval.PairTexts, d Review) (receipt string, err error) {
	choice := map[string]label.Choice{"old": label.A, "new": label.B, "tie": label.Tie}[d.Verdict]
	switch {
	case choice == "":
		return "", problem.Errorf("the preference is %q; give old, new or tie", d.Verdict)
	case pair == nil || pair.Old == nil || pair.New == nil:
		return "", problem.Errorf("there are no two answers to choose between")
	case eval.CompareAnswers(pair.Old, pair.New) == 0:
		return "", problem.Errorf("the two answers say and do the same, so there is nothing to choose")
	}
	return appendReview(files, &label.Label{
		Subject: label.Subject{
			Case:      pair.Case,
			Criterion: d.Criterion,
			Answer:    pair.Old,
			AnswerB:   pair.New,
		},
		Verdict: label.Verdict{Choice: choice},
		Rater:   d.Rater,
		Note:    d.Note,
		Origin:  label.Review,
		Settles: d.Settles,
	})
}
