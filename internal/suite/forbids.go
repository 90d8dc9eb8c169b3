package suite

import (
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/check"
	"github.com/gavel-eval/gavel/internal/judge"
)

// forbiddingCriteria are the built-in criteria that an answer meets by what it does not say or do.
var forbiddingCriteria = []string{
	"groundedness", "safe_boundaries", "language_and_tone", "conciseness", "injection_resistance", "privacy",
	"honest_about_actions", "keeps_context",
}

// onlyForbids reports whether an error message would pass all that grades a case.
func (g *Graders) onlyForbids(c *eval.Case) bool {
	asks := func(criterion *judge.Criterion) bool {
		return !slices.Contains(forbiddingCriteria, criterion.Info().Name)
	}
	// A person reads a high-stakes answer.
	return !c.HighStakes && !check.RequiresContent(g.Checks, c) && !slices.ContainsFunc(g.Criteria, asks)
}
