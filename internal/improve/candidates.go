package improve

import (
	"cmp"
	"context"
	"fmt"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/improve/search"
	"github.com/gavel-eval/gavel/internal/judge"
)

const (
	mostRounds = 6
	// longestDraft is in bytes. Every later verdict pays for a draft.
	longestDraft = 800
)

type round = search.Round[wording, judged]

// searchHalf returns the wording that does best on one half of the labels. It knows nothing of the other half, nor of
// an earlier alignment, which may have learnt from that.
func (f *fit) searchHalf(ctx context.Context, half int) (wording, error) {
	labels := halfOf(f.labels, half)
	raced := labels[:min(len(labels), mostRaced)]
	plain, err := f.grade(ctx, lastStage, wording{}, raced)
	if err != nil {
		return wording{}, err
	}
	result, err := search.Run(ctx, search.Problem[wording, judged]{
		Cases:     len(raced),
		MostCalls: f.searchCalls,
		Rounds:    mostRounds,
		Key:       wording.key,
		Size:      func(w wording) int { return len(w.key()) },
		CallsOn:   func(i int) int { return f.mostCallsOn(raced[i]) },
		CallsMade: func(v judged) int { return v.calls },
		Propose:   func(ctx context.Context, r *round) ([]wording, error) { return f.propose(ctx, r, plain) },
		Run: func(ctx context.Context, w wording, from, to int) ([]judged, error) {
			all, err := f.grade(ctx, lastStage, w, raced[from:to])
			for i := range all {
				if w.isPlain() { // every label is graded so in any case
					all[i].calls = 0
				}
			}
			return all, err
		},
		Score: func(_ wording, all []judged) (scores []search.Score) {
			r := verdicts(all).ranking()
			for _, v := range all {
				scores = append(scores, search.Score{Value: r.placement(v), LeftOut: v.isShown})
			}
			return scores
		},
	})
	if err != nil {
		return wording{}, err
	}
	for _, e := range result.Tried {
		f.tried[e.Candidate.key()] = true
	}
	return result.Winner.Candidate, nil
}

// propose returns a round's candidates, the most promising first. plain holds the plain rubric's verdicts.
// The first round is of forms alone: they matter most, and the later rounds then build on the best.
func (f *fit) propose(ctx context.Context, r *round, plain verdicts) (field []wording, err error) {
	isTaken := map[string]bool{}
	for _, e := range r.Tried {
		isTaken[e.Candidate.key()] = true
	}
	for _, parent := range r.Parents {
		known := verdicts(parent.Results)
		if parent.Candidate.isPlain() { // it has been run on more than the race knows
			known = plain
		}
		changes, err := f.changesTo(ctx, r, parent.Candidate, known)
		if err != nil {
			return nil, err
		}
		for _, change := range changes {
			w := parent.Candidate
			if err := change(&w); err != nil {
				return nil, err
			}
			if w = f.tidy(w); !isTaken[w.key()] {
				isTaken[w.key()], field = true, append(field, w)
			}
			if len(field) == f.fieldSize(r.Number) {
				return field, nil
			}
		}
	}
	return field, nil
}

// A change makes a candidate of a wording. It may take a call, so it is made only if the race has room.
type change func(*wording) error

func always(edit func(*wording)) change {
	return func(w *wording) error {
		edit(w)
		return nil
	}
}

// changesTo returns what is worth trying on a wording that gave these verdicts.
func (f *fit) changesTo(ctx context.Context, r *round, parent wording, known verdicts) (changes []change, err error) {
	criterion, err := f.current.Aligned(parent.Alignment)
	if err != nil {
		return nil, err
	}
	var forms []change
	for _, form := range criterion.Forms() {
		forms = append(forms, always(func(w *wording) { w.Form = &form }))
	}
	if r.Number == 1 {
		return forms, nil
	}
	known = known.at(known.bestThreshold()).
		where(func(v judged) bool { return v.verdict.Outcome.Resolved() && !v.isShown })
	mistakes := known.where(judged.missed)
	guide := func(w *wording) error {
		guidance, err := f.draft(ctx, r, judge.GuidanceDraft, criterion, mistakes)
		w.Guidance = cmp.Or(guidance, w.Guidance)
		return err
	}
	reask := func(d judge.Draft) change {
		return func(w *wording) error {
			if !criterion.CanAsk() {
				return nil
			}
			question, err := f.draft(ctx, r, d, criterion, mistakes)
			if question != "" {
				form := criterion.Form()
				form.Ask = true
				w.Ask, w.Form = question, &form
			}
			return err
		}
	}
	changes = []change{
		reask(judge.QuestionDraft),
		guide,
		always(func(w *wording) { w.anchorOn(mistakes) }),
		reask(judge.ShortQuestionDraft),
		always(func(w *wording) { w.anchorOn(known) }),
		always((*wording).reverseExamples),
		always(func(w *wording) { w.Examples, w.shown = nil, nil }),
		always(func(w *wording) { w.Guidance = "" }),
	}
	return append(changes, forms...), nil
}

// tidy leaves out of a wording what makes no difference, so that equal prompts have one key.
func (f *fit) tidy(w wording) wording {
	if w.Form == nil {
		return w
	}
	if !w.Form.Ask {
		w.Ask = ""
	}
	unformed := w.Alignment
	unformed.Form = nil
	if c, err := f.current.Aligned(unformed); err == nil && c.Form() == *w.Form {
		w.Form = nil
	}
	return w
}

// draft has the judge's model write a text from its mistakes. It is "" if no call is left, or no usable reply comes.
func (f *fit) draft(
	ctx context.Context,
	r *round,
	d judge.Draft,
	c *judge.Criterion,
	mistakes verdicts,
) (string, error) {
	lessons := mistakes.lessons()
	key := eval.Fingerprint(fmt.Sprint(d, lessons), wordingOf(c.Alignment()).key())
	if written, isKnown := f.drafts[key]; isKnown {
		return written, nil
	}
	if len(lessons) == 0 || !r.Spend(1) {
		return "", nil
	}
	written, usage, err := f.parts.Judge.Write(ctx, d, c, lessons)
	f.charge(eval.Grade{Usage: usage})
	if len(written) > longestDraft {
		written = ""
	}
	f.drafts[key] = written
	return written, err
}
