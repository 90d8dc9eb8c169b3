package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/gavel-eval/gavel/internal/gate"
)

const (
	// firstHeat is the number of cases that every candidate runs. Each later heat doubles the count.
	firstHeat = 16
	// dropRisk is the chance of dropping a candidate that is as good as the best. It is higher than an experiment's,
	// since a wrong drop only loses a candidate: what is adopted is decided on the unseen cases.
	dropRisk = 0.1
	// mostParents bounds the candidates that a round builds on.
	mostParents = 3
)

// race runs the challengers and the leader on more and more cases, and makes the one that is left the leader.
// After each heat it drops those that are surely behind, and then the weaker half of the challengers.
func (s *search[C, R]) race(ctx context.Context, challengers []*Entry[C, R]) error {
	holder, proven := s.leader, len(s.leader.Results)
	field := append([]*Entry[C, R]{holder}, challengers...)
	reached := 0
	for len(field) > 1 && reached < s.Cases {
		n := s.nextHeat(reached)
		field = s.affordable(field, n, proven)
		if len(field) < 2 {
			break
		}
		for _, e := range field {
			if err := s.extend(ctx, e, n); err != nil {
				return err
			}
		}
		reached = n
		field = survivors(field, holder, n)
	}
	// The leader keeps its place against one that the calls ran out on, unless it was surely behind.
	if reached >= proven || !slices.Contains(field, holder) {
		s.leader = s.best(field, reached)
	}
	return nil
}

// nextHeat returns how many cases will have been run after the next heat. A few that are left over join it.
func (s *search[C, R]) nextHeat(reached int) int {
	n := max(firstHeat, 2*reached)
	if n+n/4 >= s.Cases {
		return s.Cases
	}
	return n
}

// affordable cuts the field from its end, until the calls cover a heat of n cases and then take one challenger
// as far as the leader has been proven.
func (s *search[C, R]) affordable(field []*Entry[C, R], n, proven int) []*Entry[C, R] {
	calls := s.mostCalls(n, proven)
	for i, e := range field {
		calls += s.mostCalls(len(e.Results), n)
		if calls > s.left() {
			return field[:max(i, 1)]
		}
	}
	return field
}

// survivors returns those that go on after a heat of n cases: the holder of the lead if it does, and then the others
// from the best down. Of two that are level, the one that was proposed first is ahead.
func survivors[C, R any](field []*Entry[C, R], holder *Entry[C, R], n int) []*Entry[C, R] {
	ranked := rank(field, n)
	var kept, challengers []*Entry[C, R]
	for _, e := range ranked {
		switch {
		case gate.IsBehind(leads(ranked[0], e, n), dropRisk):
		case e == holder:
			kept = append(kept, e)
		default:
			challengers = append(challengers, e)
		}
	}
	entered := len(field)
	if slices.Contains(field, holder) {
		entered--
	}
	return append(kept, challengers[:min(len(challengers), (entered+1)/2)]...)
}

// best returns the winner of a race that ended after n cases.
func (s *search[C, R]) best(field []*Entry[C, R], n int) *Entry[C, R] {
	totals := totals(field, n)
	return slices.MinFunc(field, func(a, b *Entry[C, R]) int {
		if totals[a] == totals[b] && s.Size != nil {
			return cmp.Compare(s.Size(a.Candidate), s.Size(b.Candidate))
		}
		return cmp.Compare(totals[b], totals[a])
	})
}

func rank[C, R any](field []*Entry[C, R], n int) []*Entry[C, R] {
	totals := totals(field, n)
	return slices.SortedStableFunc(slices.Values(field), func(a, b *Entry[C, R]) int {
		return cmp.Compare(totals[b], totals[a])
	})
}

// totals sums each one's scores over those of the first n cases that count for them all.
func totals[C, R any](field []*Entry[C, R], n int) map[*Entry[C, R]]float64 {
	sums := map[*Entry[C, R]]float64{}
	for i := range n {
		if slices.ContainsFunc(field, func(e *Entry[C, R]) bool { return e.Scores[i].LeftOut }) {
			continue
		}
		for _, e := range field {
			sums[e] += e.Scores[i].Value
		}
	}
	return sums
}

// leads returns how far a is ahead of b on each of the first n cases that counts for both.
func leads[C, R any](a, b *Entry[C, R], n int) (leads []float64) {
	for i := range n {
		if !a.Scores[i].LeftOut && !b.Scores[i].LeftOut {
			leads = append(leads, a.Scores[i].Value-b.Scores[i].Value)
		}
	}
	return leads
}

// front returns the leader, and then each time the candidate that beats all those before it on the most cases.
// One that lost its race may still know something that the leader does not.
func (s *search[C, R]) front() []*Entry[C, R] {
	front := []*Entry[C, R]{s.leader}
	for len(front) < mostParents {
		next := slices.MaxFunc(s.tried, func(a, b *Entry[C, R]) int { return winsOver(front, a) - winsOver(front, b) })
		if winsOver(front, next) == 0 {
			break
		}
		front = append(front, next)
	}
	return front
}

// winsOver counts the cases that the leader, front[0], has run, and on which e beats all of the front.
func winsOver[C, R any](front []*Entry[C, R], e *Entry[C, R]) (wins int) {
	for i, score := range e.Scores[:min(len(e.Scores), len(front[0].Scores))] {
		isMatched := slices.ContainsFunc(front, func(f *Entry[C, R]) bool {
			return i < len(f.Scores) && (f.Scores[i].LeftOut || f.Scores[i].Value >= score.Value)
		})
		if !score.LeftOut && !isMatched {
			wins++
		}
	}
	return wins
}
