package improve

import (
	"context"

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
func (f *fit) propose(ctx context.Context, r *round, plain verdicts) ([]wording, error) {
	var proposed []wording
	for _, parent := range r.Parents {
		known := verdicts(parent.Results)
		if parent.Candidate.isPlain() { // it has been run on more than the race knows
			known = plain
		}
		taught, err := f.taught(ctx, r, parent.Candidate, known.at(known.bestThreshold()))
		if err != nil {
			return nil, err
		}
		proposed = f.untried(r, append(append(proposed, taught...), shorter(parent.Candidate)...))
		if len(proposed) >= f.fieldSize() {
			break
		}
	}
	return proposed[:min(len(proposed), f.fieldSize())], nil
}

// untried drops the candidates that would ask the judge what an earlier one has asked.
func (f *fit) untried(r *round, candidates []wording) (fresh []wording) {
	asked := map[string]bool{}
	for _, e := range r.Tried {
		asked[e.Candidate.key()] = true
	}
	for _, w := range candidates {
		if !asked[w.key()] {
			asked[w.key()], fresh = true, append(fresh, w)
		}
	}
	return fresh
}

// taught returns what a wording can become by its verdicts.
func (f *fit) taught(ctx context.Context, r *round, w wording, known verdicts) (taught []wording, err error) {
	known = known.where(func(v judged) bool { return v.verdict.Outcome.Resolved() && !v.isShown })
	mistakes := known.where(judged.missed)
	if len(mistakes) == 0 {
		return nil, nil
	}
	guided := w
	guided.Guidance, err = f.draft(ctx, r, judge.GuidanceDraft, w, mistakes)
	if guided.Guidance != "" {
		taught = append(taught, guided)
	}
	return append(taught, w.withAnchors(mistakes), w.withAnchors(known)), err
}

// shorter returns the wording without each of its parts.
func shorter(w wording) []wording {
	unguided, bare := w, w
	unguided.Guidance = ""
	bare.Examples, bare.shown = nil, nil
	return []wording{bare, unguided}
}

// draft has the judge's model write a text from a wording's mistakes. It is "" if no call is left, or no usable reply comes.
func (f *fit) draft(ctx context.Context, r *round, d judge.Draft, w wording, mistakes verdicts) (string, error) {
	lessons := mistakes.lessons()
	if len(lessons) == 0 || !r.Spend(1) {
		return "", nil
	}
	criterion, err := f.current.Aligned(w.Alignment)
	if err != nil {
		return "", err
	}
	written, usage, err := f.parts.Judge.Write(ctx, d, criterion, lessons)
	f.charge(eval.Grade{Usage: usage})
	if len(written) > longestDraft {
		return "", err
	}
	return written, err
}
