package change

import (
	"cmp"
	"context"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/suite"
)

// ComparisonsOf returns the stored comparisons in which a run is the new side.
func ComparisonsOf(
	ctx context.Context,
	runs *project.History,
	h *eval.Header,
) (*store.Store, []*eval.Comparison, error) {
	db, err := runs.StoreIfAny(ctx)
	if db == nil {
		return nil, nil, err
	}
	all, err := db.Comparisons(ctx, h.UID)
	return db, all, err
}

// JudgedPairs returns a comparison's pairs that the judge was asked about, with only what [WaitingPairs] needs.
// The holdout's are left out, since their texts stay unread.
func JudgedPairs(ctx context.Context, db *store.Store, id int64) (pairs []*eval.Pair, err error) {
	run, err := db.Comparison(ctx, id)
	if err != nil {
		return nil, err
	}
	for p, err := range pairsIn(run.Header(), run.Briefs(ctx)) {
		if err != nil {
			return nil, err
		}
		p.Preferences = slices.DeleteFunc(
			p.Preferences,
			func(pref eval.Preference) bool { return len(pref.Orders) == 0 },
		)
		if len(p.Preferences) > 0 && p.Split != eval.Holdout {
			pairs = append(pairs, p)
		}
	}
	return pairs, nil
}

// WaitingPairs adds to a run's queue those of a comparison's pairs that wait for a person.
func WaitingPairs(
	queue []project.QueueItem,
	s *suite.Suite,
	c *eval.Comparison,
	pairs []*eval.Pair,
) ([]project.QueueItem, error) {
	people, err := project.PairHeader(s, &c.Comparing, c.Started)
	if err != nil {
		return nil, err
	}
	queue, seen := slices.Clone(queue), map[eval.LabelKey]bool{}
	for _, it := range queue {
		if it.Pair {
			seen[it.LabelKey] = true
		}
	}
	for _, p := range pairs {
		for _, pref := range p.Preferences {
			it, waits := project.PairItem(p.CaseID, p.Number, people.ResolvePreference(p.Planned(), pref))
			if waits && !seen[it.LabelKey] {
				it.Comparison, seen[it.LabelKey] = c.ID, true
				queue = append(queue, it)
			}
		}
	}
	project.SortQueue(queue)
	return queue, nil
}

// AllWaitingPairs is [WaitingPairs] for every stored comparison of a run.
func AllWaitingPairs(
	ctx context.Context,
	queue []project.QueueItem,
	proj *project.Project,
	h *eval.Header,
) ([]project.QueueItem, error) {
	db, comparisons, err := ComparisonsOf(ctx, proj.History, h)
	for _, c := range comparisons {
		pairs, readErr := JudgedPairs(ctx, db, c.ID)
		queue, err = WaitingPairs(queue, proj.Suite, c, pairs)
		if cmp.Or(readErr, err) != nil {
			return nil, cmp.Or(readErr, err)
		}
	}
	return queue, err
}
