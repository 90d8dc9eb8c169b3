package summary

import (
	"hash/fnv"
	"math/bits"
	"slices"

	"github.com/gavel-eval/gavel/eval"
)

const (
	// fewestAlike is how many different questions must get one answer before that means something.
	fewestAlike = 3
	// fewestEach is how many must get each answer, where there are two. With more, that is too common in a living app.
	fewestEach = 2
	// mostStockAnswers is how many different errors a dead app may give, as a gateway does in front of several servers.
	mostStockAnswers = 4
)

// A Repeat is one answer that several different questions got.
type Repeat struct {
	Questions int
	// Cases are in the order of the plan, and Trials has the number of a trial of each that gave the answer.
	Cases  []*Case
	Trials []int
}

// hashOf keeps results small. It is 0 for "".
func hashOf(s string) uint64 {
	if s == "" {
		return 0
	}
	h := fnv.New64a()
	_, _ = h.Write([]byte(s)) // it cannot fail
	return h.Sum64()
}

// LooksDead reports whether the run's passes show nothing. See [Summary.StockAnswers].
func (s *Summary) LooksDead() bool { return s.StockAnswers() > 0 }

// StockAnswers returns how many different answers a dead app gave, or 0 if the app shows life. A dead app has only a
// few, gives each to several different questions, and passes only cases that ask for nothing.
func (s *Summary) StockAnswers() int {
	inputs := s.inputsOfFewAnswers()
	for _, asked := range inputs {
		if len(asked) < fewestFor(len(inputs)) {
			return 0
		}
	}
	return len(inputs)
}

// fewestFor returns how many different questions must get each of so many answers.
func fewestFor(answers int) int {
	if answers == 2 {
		return fewestEach
	}
	return fewestAlike
}

// MayBeDead reports whether the run could look dead after more trials.
func (s *Summary) MayBeDead() bool { return s.inputsOfFewAnswers() != nil }

// inputsOfFewAnswers returns, by gist, up to three of the questions that got an answer. It is nil if the app shows life,
// or nothing has passed.
func (s *Summary) inputsOfFewAnswers() map[uint64][]uint64 {
	inputs := map[uint64][]uint64{}
	hasPass, hasFailure := false, false
	for i := range s.Cases {
		c := &s.Cases[i]
		for j := range c.Results {
			r := &c.Results[j]
			if r.Outcome == eval.Pass && (!c.OnlyForbids || r.gist == 0) {
				return nil
			}
			if r.gist == 0 {
				continue
			}
			hasPass, hasFailure = hasPass || r.Outcome == eval.Pass, hasFailure || r.Outcome == eval.Fail
			if asked := inputs[r.gist]; len(asked) < fewestAlike && !slices.Contains(asked, r.input) {
				inputs[r.gist] = append(asked, r.input)
			}
			// Where graders fail some of several answers, they tell the answers apart, and the rules can decide.
			if len(inputs) > mostStockAnswers || len(inputs) > 1 && hasFailure {
				return nil
			}
		}
	}
	if !hasPass {
		return nil
	}
	return inputs
}

// Repeats returns each of a dead app's answers. Of another app, it returns the answer with which the most different
// questions passed cases that only forbid, if three did.
func (s *Summary) Repeats() (repeats []*Repeat) {
	passes := 0
	s.eachEmptyPass(func(*Case, int, *Result) { passes++ })
	seen, questions := make(map[uint64]struct{}, passes), map[uint64]int{}
	stock := s.StockAnswers()
	var gists []uint64
	s.eachEmptyPass(func(_ *Case, _ int, r *Result) {
		before := len(seen)
		seen[r.gist^bits.RotateLeft64(r.input, 1)] = struct{}{} // both are hashes, so this is one of the pair
		if len(seen) > before {
			if questions[r.gist]++; questions[r.gist] == fewestFor(stock) {
				gists = append(gists, r.gist)
			}
		}
	})
	slices.SortStableFunc(gists, func(a, b uint64) int { return questions[b] - questions[a] })
	for _, gist := range gists[:min(len(gists), max(1, stock))] {
		n := questions[gist]
		repeat := &Repeat{Questions: n, Cases: make([]*Case, 0, n), Trials: make([]int, 0, n)}
		s.eachEmptyPass(func(c *Case, trial int, r *Result) {
			if last := len(repeat.Cases) - 1; r.gist == gist && (last < 0 || repeat.Cases[last] != c) {
				repeat.Cases, repeat.Trials = append(repeat.Cases, c), append(repeat.Trials, trial)
			}
		})
		repeats = append(repeats, repeat)
	}
	return repeats
}

// eachEmptyPass visits the whole answers that passed a case which only forbids.
func (s *Summary) eachEmptyPass(visit func(c *Case, trial int, r *Result)) {
	for i := range s.Cases {
		c := &s.Cases[i]
		for j := range c.Results {
			if r := &c.Results[j]; c.OnlyForbids && r.Outcome == eval.Pass && r.gist != 0 {
				visit(c, c.Trials[j], r)
			}
		}
	}
}
