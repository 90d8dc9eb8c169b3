package summary

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// MatchAnswers pairs each planned trial of a new run's case with one of the older run's: the first with the
// first, and so on, starting over if the older has fewer. trials are those that the new run has
// finished. If the answers are not to the same case, it returns no pairs and says why.
func MatchAnswers(
	ctx context.Context,
	older eval.Run,
	c *eval.Planned,
	trials []*eval.Trial,
) ([]*eval.Pair, eval.Unpaired, error) {
	position, ok := older.Header().Position(c.ID)
	if !ok {
		return nil, eval.OnlyInNew, nil
	}
	was := &older.Header().Plan[position]
	if !eval.SameLocale(was.Locale, c.Locale) {
		return nil, eval.OtherLocale, nil
	}
	oldTrials, err := older.Case(ctx, c.ID)
	if err != nil {
		return nil, "", err
	}
	asked, askedBefore := caseOf(trials), caseOf(oldTrials)
	switch {
	case concealed(trials) || concealed(oldTrials):
		return nil, eval.NoTexts, nil
	case len(trials) == 0 || len(oldTrials) == 0: // every pair is an error
	case was.Fingerprint != c.Fingerprint && !sameRequest(askedBefore, asked):
		return nil, eval.OtherInput, nil
	case asked == nil && askedBefore == nil:
		return nil, eval.NoTexts, nil
	}
	pairs := make([]*eval.Pair, len(c.Trials))
	for i, number := range c.Trials {
		texts := &eval.PairTexts{Case: cmp.Or(asked, askedBefore)}
		var oldLacks, newLacks string
		texts.Old, oldLacks = answerOf(oldTrials, was.Trials[i%len(was.Trials)], "old")
		texts.New, newLacks = answerOf(trials, number, "new")
		pairs[i] = newPair(c, number, cmp.Or(newLacks, oldLacks), texts)
	}
	return pairs, "", nil
}

// PairOf returns one of a comparison's trials as a pair. It has no texts if the trial has no case.
func PairOf(h *eval.Header, t *eval.Trial) *eval.Pair {
	var texts *eval.PairTexts
	if t.Case != nil {
		texts = &eval.PairTexts{Case: t.Case, Old: t.Against, New: t.Answer}
	}
	position, _ := h.Position(t.CaseID)
	p := newPair(&h.Plan[position], t.Number, t.Error, texts)
	p.Preferences = t.Preferences
	return p
}

func newPair(c *eval.Planned, number int, lacks string, texts *eval.PairTexts) *eval.Pair {
	p := &eval.Pair{
		CaseID: c.ID, Number: number, Bucket: c.Bucket, Locale: c.Locale, Split: c.Split, Error: lacks, Texts: texts,
	}
	if lacks == "" && texts != nil && texts.New.Text != texts.Old.Text {
		p.Longer = cmp.Compare(text.Length(texts.New.Text), text.Length(texts.Old.Text))
	}
	return p
}

func caseOf(trials []*eval.Trial) *eval.Case {
	if len(trials) == 0 {
		return nil
	}
	return trials[0].Case
}

func concealed(trials []*eval.Trial) bool { return len(trials) > 0 && trials[0].Concealed }

// sameRequest reports whether the app was given the same. An edited expectation does not matter:
// both answers are held to the new one.
func sameRequest(a, b *eval.Case) bool {
	return a != nil && b != nil && a.AsksTheSame(b) && slices.Equal(a.Context, b.Context)
}

func answerOf(trials []*eval.Trial, number int, side string) (_ *eval.Answer, lacks string) {
	i := slices.IndexFunc(trials, func(t *eval.Trial) bool { return t.Number == number })
	switch {
	case i < 0:
		return nil, fmt.Sprintf("The %s run did not get to this trial.", side)
	case !trials[i].Answered():
		return nil, fmt.Sprintf("The app gave no answer in the %s run: %s", side, trials[i].Error)
	}
	return trials[i].Answer, ""
}
