package judge

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gavel-eval/gavel/eval"
)

// Applicable leaves out the rubrics that were never meant for a case: those that do not grade it,
// and need something that it lacks. One that does grade it stays, so that the lack shows as an error.
func Applicable(rubrics []*Pairwise, c *eval.Planned, pair *eval.PairTexts) []*Pairwise {
	return slices.DeleteFunc(slices.Clone(rubrics), func(p *Pairwise) bool {
		return !slices.Contains(c.Graders, p.info.Name) && p.of != nil &&
			p.of.Lacks(pair.Case, SuppliesContext(pair.Old) || SuppliesContext(pair.New)) != nil
	})
}

// PreferBy is [Judge.Prefer] by each of several rubrics.
func (j *Judge) PreferBy(ctx context.Context, rubrics []*Pairwise, pair *eval.PairTexts) ([]eval.Preference, error) {
	prefs := make([]eval.Preference, len(rubrics))
	var group errgroup.Group
	for i, rubric := range rubrics {
		group.Go(func() (err error) {
			prefs[i], err = j.Prefer(ctx, rubric, pair.Case, pair.Old, pair.New)
			return err
		})
	}
	return prefs, group.Wait()
}
