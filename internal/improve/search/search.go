// Package search finds a better candidate, such as a prompt, in few calls. It knows nothing of what a candidate is.
//
// Each round, [Problem.Propose] builds new candidates on those that are best on some cases, and they race the leader.
// At the end, the winner and the start are run once on cases that no round saw. The caller tests that difference.
//
// The search draws no random numbers, and counts a call whether or not it was cached. So a search that is started
// again takes the same path, and finds its replies in the cache.
package search

import (
	"context"
	"slices"
)

// A Score is how well a candidate did on one case.
type Score struct {
	// Value is from 0 to 1, and higher is better.
	Value float64
	// LeftOut says that the case tells nothing about this candidate, as when it is one of its examples.
	LeftOut bool
}

// A Problem is what to search for. C is a candidate, and R is what comes of running one on a case.
//
// Cases are numbers, and the caller must number them in a random order. Those below Cases are raced on. The next
// Unseen are kept for the winner.
type Problem[C, R any] struct {
	Start         C
	Cases, Unseen int
	// MostCalls bounds the whole search, with the calls on the unseen cases.
	MostCalls int
	// CallsPerCase is the most calls that one candidate makes on one case. The default is 1.
	CallsPerCase int
	// CallsOn, if set, takes the place of CallsPerCase for cases that differ in their cost.
	CallsOn func(i int) int
	// CallsMade, if set, returns the calls that a result took, which the search then counts in place of the most.
	// Where results take more than was stated, it expects as much more of the cases to come.
	CallsMade func(R) int
	// Rounds is the most times that Propose is asked.
	Rounds int

	// Propose returns new candidates, the most promising first. It may return none, and is asked again next round.
	Propose func(context.Context, *Round[C, R]) ([]C, error)
	// Key is the same for equal candidates. A candidate is tried only once.
	Key func(C) string
	// Run returns a candidate's results on the cases from `from` to just before `to`. Candidates are run one at a time,
	// so that a server can keep the prompt's prefix in its cache. An error ends the search.
	Run func(ctx context.Context, candidate C, from, to int) ([]R, error)
	// Score takes a candidate's results on the first cases, and returns a score for each. It is asked again whenever
	// there are more, so it may fit something to them all, such as a threshold.
	Score func(C, []R) []Score
	// Size, if set, breaks a tie at the end of a race in favour of the smaller candidate.
	Size func(C) int
}

// An Entry is a candidate that was tried.
type Entry[C, R any] struct {
	Candidate C
	// Round is 0 for the start.
	Round int
	// Results and Scores are those of the first cases, as far as the candidate got.
	Results []R
	Scores  []Score
}

// Mean returns the mean score, and the number of cases that it is over.
func (e *Entry[C, R]) Mean() (mean float64, n int) {
	for _, s := range e.Scores {
		if !s.LeftOut {
			mean, n = mean+s.Value, n+1
		}
	}
	return mean / float64(max(n, 1)), n
}

// A Round is what [Problem.Propose] builds on.
type Round[C, R any] struct {
	// Number counts from 1.
	Number int
	// Parents has the leader, and then those that are best on cases where the ones before them are not.
	// In the first round it has only the start, which has been run on a few cases.
	Parents []*Entry[C, R]
	// Tried has every candidate so far, the start first.
	Tried []*Entry[C, R]

	search *search[C, R]
}

// Spend counts calls that Propose is about to make. It counts nothing and reports false if they would leave too few
// to race a candidate.
func (r *Round[C, R]) Spend(calls int) bool {
	if calls+r.search.callsToChallenge() > r.search.left() {
		return false
	}
	r.search.proposing += calls
	return true
}

// A Result is the end of a search.
type Result[C, R any] struct {
	// Winner is Tried[0], the start, if nothing did better.
	Winner *Entry[C, R]
	Tried  []*Entry[C, R]
	// Before and After are the results of the start and of the winner on the unseen cases. They are nil if the start won.
	Before, After []R
}

// Changed reports whether another candidate than the start won.
func (r *Result[C, R]) Changed() bool { return r.Winner != r.Tried[0] }

type search[C, R any] struct {
	Problem[C, R]
	tried  []*Entry[C, R]
	leader *Entry[C, R]
	// proposing counts the calls that Propose made, and running those of the races, for which stated was the most.
	proposing, running, stated int
}

// left returns the calls that the rounds may still make.
func (s *search[C, R]) left() int {
	return s.MostCalls - s.proposing - s.running - 2*s.mostCalls(s.Cases, s.Cases+s.Unseen)
}

// Run searches until the rounds or the calls are used up, or the leader has a full score on every case.
func Run[C, R any](ctx context.Context, p Problem[C, R]) (*Result[C, R], error) {
	start := &Entry[C, R]{Candidate: p.Start}
	s := &search[C, R]{Problem: p, tried: []*Entry[C, R]{start}, leader: start}
	if err := s.playRounds(ctx); err != nil {
		return nil, err
	}
	r := &Result[C, R]{Winner: s.leader, Tried: s.tried}
	if !r.Changed() || p.Unseen == 0 {
		return r, nil
	}
	var err error
	if r.After, err = p.Run(ctx, s.leader.Candidate, p.Cases, p.Cases+p.Unseen); err != nil {
		return nil, err
	}
	if r.Before, err = p.Run(ctx, p.Start, p.Cases, p.Cases+p.Unseen); err != nil {
		return nil, err
	}
	return r, nil
}

func (s *search[C, R]) playRounds(ctx context.Context) error {
	first := min(firstHeat, s.Cases)
	if 2*s.mostCalls(0, first) > s.left() {
		return nil
	}
	if err := s.extend(ctx, s.leader, first); err != nil {
		return err
	}
	for number := 1; number <= s.Rounds && s.callsToChallenge() <= s.left() && !s.isPerfect(); number++ {
		round := &Round[C, R]{Number: number, Parents: s.front(), Tried: slices.Clone(s.tried), search: s}
		proposed, err := s.Propose(ctx, round)
		if err != nil {
			return err
		}
		if err := s.race(ctx, s.newEntries(proposed, number)); err != nil {
			return err
		}
	}
	return nil
}

// callsToChallenge is what it takes to run one new candidate as far as the leader has run.
func (s *search[C, R]) callsToChallenge() int { return s.mostCalls(0, len(s.leader.Results)) }

// mostCalls bounds what one candidate takes on the cases from `from` to just before `to`.
func (s *search[C, R]) mostCalls(from, to int) int {
	calls := s.statedCalls(from, to)
	if s.running > s.stated && s.stated > 0 {
		return (calls*s.running + s.stated - 1) / s.stated
	}
	return calls
}

func (s *search[C, R]) statedCalls(from, to int) (calls int) {
	for i := from; i < to; i++ {
		if s.CallsOn != nil {
			calls += s.CallsOn(i)
		} else {
			calls += max(s.CallsPerCase, 1)
		}
	}
	return calls
}

func (s *search[C, R]) isPerfect() bool {
	mean, _ := s.leader.Mean()
	return mean == 1 && len(s.leader.Results) == s.Cases
}

func (s *search[C, R]) newEntries(proposed []C, round int) (entries []*Entry[C, R]) {
	known := map[string]bool{}
	for _, e := range s.tried {
		known[s.Key(e.Candidate)] = true
	}
	for _, c := range proposed {
		if key := s.Key(c); !known[key] {
			known[key] = true
			entries = append(entries, &Entry[C, R]{Candidate: c, Round: round})
		}
	}
	return entries
}

// extend runs a candidate on those of the first n cases that it has not run yet.
func (s *search[C, R]) extend(ctx context.Context, e *Entry[C, R], n int) error {
	done := len(e.Results)
	if done >= n {
		return nil
	}
	if done == 0 && e.Round > 0 {
		s.tried = append(s.tried, e)
	}
	results, err := s.Run(ctx, e.Candidate, done, n)
	if err != nil {
		return err
	}
	s.stated += s.statedCalls(done, n)
	for i, result := range results {
		if s.CallsMade != nil {
			s.running += s.CallsMade(result)
		} else {
			s.running += s.statedCalls(done+i, done+i+1)
		}
	}
	e.Results = append(e.Results, results...)
	e.Scores = s.Score(e.Candidate, e.Results)
	return nil
}
