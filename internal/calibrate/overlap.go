package calibrate

import (
	"cmp"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/stats"
	"github.com/gavel-eval/gavel/internal/text"
)

// Overlap holds a judge against the simplest rival: the share of an answer's words that are in its context.
// Each figure is the chance of ranking an answer that people passed above one that they failed.
type Overlap struct {
	AUC      float64 `json:"auc"`
	JudgeAUC float64 `json:"judge_auc"`
}

func (s *labelledSet) needsContext() bool {
	return s.rubric != nil && slices.Contains(s.rubric.Config().Needs, "context")
}

// overlap is nil unless the criterion needs a context, and the judge decided answers of both classes.
func (s *labelledSet) overlap(answers []*labelledAnswer) *Overlap {
	if !s.needsContext() {
		return nil
	}
	words, judge := map[bool][]float64{}, map[bool][]float64{}
	for _, a := range answers {
		if passed := a.Reference.Outcome == eval.Pass; a.verdict.Decided() {
			words[passed] = append(words[passed], a.overlap)
			judge[passed] = append(judge[passed], *cmp.Or(a.chance, a.score, new(side(a.verdict))))
		}
	}
	byWords, defined := stats.AUC(words[true], words[false])
	if !defined {
		return nil
	}
	byJudge, _ := stats.AUC(judge[true], judge[false])
	return &Overlap{byWords, byJudge}
}

func wordsInContext(c *eval.Case, a *eval.Answer) float64 {
	known := map[string]bool{}
	for _, d := range eval.Context(c, a) {
		for _, word := range text.Words(d.Text) {
			known[word] = true
		}
	}
	var found stats.Share
	for _, word := range text.Words(a.Text) {
		found.Add(known[word], 1)
	}
	return found.Pass / max(found.Of, 1)
}
