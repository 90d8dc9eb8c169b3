package suite

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// allSplits selects the holdout together with the rest.
const allSplits = "all"

type selector struct {
	eval.Selection
	ids map[string]bool
}

func newSelector(sel eval.Selection) selector {
	ids := map[string]bool{}
	for _, id := range sel.Cases {
		ids[id] = true
	}
	return selector{sel, ids}
}

func (s selector) takesSplit(c *eval.Case) bool {
	if len(s.Splits) == 0 {
		return c.Split != eval.Holdout
	}
	return slices.Contains(s.Splits, allSplits) || slices.Contains(s.Splits, cmp.Or(c.Split, summary.MainSplit))
}

func (s selector) takes(c *eval.Case) bool {
	return s.takesSplit(c) && (len(s.Cases) == 0 || s.ids[c.ID]) &&
		(len(s.Buckets) == 0 || slices.Contains(s.Buckets, c.Bucket)) &&
		(len(s.Locales) == 0 || slices.Contains(s.Locales, c.Locale)) &&
		(len(s.Sources) == 0 || slices.Contains(s.Sources, c.Source)) &&
		(len(s.Tags) == 0 || slices.ContainsFunc(c.Tags, func(tag string) bool { return slices.Contains(s.Tags, tag) }))
}

// checkSelected reports each wanted name that the suite lacks: a typo in one of several must not
// quietly narrow a run.
func checkSelected[T any](flag string, wanted []string, known map[string]T, problems *problem.List) {
	for _, name := range wanted {
		if _, ok := known[name]; !ok {
			names := slices.DeleteFunc(slices.Sorted(maps.Keys(known)), text.Blank)
			problems.Add(problem.Errorf("%s %q matches no case; %s", flag, name, problem.Suggest(name, names)))
		}
	}
}
