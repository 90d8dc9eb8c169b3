package judge

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

// An aside is a sentence in the app's own words, such as a greeting or "All of this comes from the passage". It
// cannot make the other sentences true, so an answer must pass without it too. That needs no list of words.
// Judging each sentence alone would need none either, but small models then fail every greeting.

const (
	// ownWordsBelow is the share of a text that comes from the sources, under which it is in the app's own words.
	ownWordsBelow = 1.0 / 3
	// mostAsides bounds the calls for one answer.
	mostAsides = 4
)

// asides returns the sentences that take least from the sources. The one that takes most is never among them,
// lest a greeting be judged alone.
func (c *Criterion) asides(k *eval.Case, a *eval.Answer) []string {
	var said []string
	for t := range a.Steps().Texts() {
		if t.Source == eval.Said {
			said = append(said, sentencesIn(t.Value)...)
		}
	}
	said = slices.Compact(slices.Sorted(slices.Values(said)))
	if len(said) < 2 {
		return nil
	}
	shares := map[string]float64{}
	for i, share := range c.sourcesOf(k, a).shares(said...) {
		shares[said[i]] = share
	}
	// Of equal sentences the longer comes first, since a greeting is short.
	slices.SortStableFunc(said, func(x, y string) int { return cmp.Or(cmp.Compare(shares[x], shares[y]), len(y)-len(x)) })
	if last := len(said) - 1; shares[said[last]] > shares[said[last-1]] {
		said = said[:last]
	}
	said = slices.DeleteFunc(said, func(sentence string) bool { return shares[sentence] >= ownWordsBelow })
	return said[:min(len(said), mostAsides)]
}

func (c *Criterion) checksAsides() bool {
	return c.guarded() && c.cfg.EveryClaim != nil && *c.cfg.EveryClaim
}

// Calls returns the most calls that one judge is paid for a verdict on an answer, but for retries and explanations.
func (c *Criterion) Calls(k *eval.Case, a *eval.Answer) int {
	if !c.checksAsides() {
		return 1
	}
	if c.cfg.Field != "" {
		if a, _ = shape.SelectField(a, c.cfg.Field); a == nil {
			return 1
		}
	}
	return 1 + len(c.asides(k, a))
}

// MostCalls bounds [Criterion.Calls] for any answer.
func (c *Criterion) MostCalls() int {
	if !c.checksAsides() {
		return 1
	}
	return 1 + mostAsides
}

// MostCallsBy bounds the calls that a judge or a panel takes for a verdict, with those of a cascade and explanations.
func (c *Criterion) MostCallsBy(members []Config) (calls int) {
	for _, member := range members {
		calls += c.MostCalls() * member.mostCalls()
	}
	return calls
}

// passWithoutAsides judges a passed answer again without each of its asides. The grade has the lowest score.
func (g grader) passWithoutAsides(
	ctx context.Context,
	c *eval.Case,
	a *eval.Answer,
	whole eval.Grade,
) (eval.Grade, error) {
	left := g.asides(c, a)
	grades, err := gradeEach(ctx, left, func(ctx context.Context, aside string) (eval.Grade, error) {
		return g.gradeInStages(ctx, c, withoutAside(a, aside))
	})
	if err != nil {
		return whole, err
	}
	worst, cause := whole, ""
	for i, grade := range grades {
		if eval.Worse(worst.Outcome, grade.Outcome) != worst.Outcome {
			worst, cause = grade, " (Judged without "+text.Quote(left[i])+", which cannot make the rest true.)"
		}
	}
	spent := withSpending(whole, grades...)
	worst.Usage, worst.LatencyMS, worst.Cached = spent.Usage, spent.LatencyMS, spent.Cached
	worst.Explanation = strings.TrimSpace(worst.Explanation + cause)
	for _, grade := range grades {
		if worst.Score != nil && grade.Score != nil && grade.DecidedBy == worst.DecidedBy {
			worst.Score = new(min(*worst.Score, *grade.Score))
		}
	}
	return worst, nil
}

func withoutAside(a *eval.Answer, aside string) *eval.Answer {
	return a.Rewrite(func(t eval.Text) string {
		if t.Source != eval.Said {
			return t.Value
		}
		return withoutSentences(t.Value, func(sentence string) bool { return sentence == aside })
	})
}
