package summary

import (
	"hash/fnv"
	"slices"

	"github.com/gavel-eval/gavel/eval"
)

// fewestAlike is how many different questions must get one answer before that means something.
const fewestAlike = 3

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

// LooksDead reports whether the run's passes show nothing: three or more different questions were answered, all alike,
// and only cases that ask for nothing have passed.
func (s *Summary) LooksDead() bool {
	var gist uint64
	var inputs []uint64
	hasPass := false
	for i := range s.Cases {
		c := &s.Cases[i]
		for j := range c.Results {
			r := &c.Results[j]
			if r.Outcome == eval.Pass && (!c.OnlyForbids || r.gist == 0) || r.gist != 0 && gist != 0 && r.gist != gist {
				return false
			}
			if r.gist == 0 {
				continue
			}
			gist, hasPass = r.gist, hasPass || r.Outcome == eval.Pass
			if len(inputs) < fewestAlike && !slices.Contains(inputs, r.input) {
				inputs = append(inputs, r.input)
			}
		}
	}
	return hasPass && len(inputs) == fewestAlike
}

// MostRepeated returns the answer with which the most different questions passed cases that only forbid, or nil if
// none passed three.
func (s *Summary) MostRepeated() *Repeat {
	each := func(visit func(c *Case, trial int, r *Result)) {
		for i := range s.Cases {
			c := &s.Cases[i]
			for j := range c.Results {
				if r := &c.Results[j]; c.OnlyForbids && r.Outcome == eval.Pass && r.gist != 0 {
					visit(c, c.Trials[j], r)
				}
			}
		}
	}
	seen, questions, most := map[[2]uint64]bool{}, map[uint64]int{}, uint64(0)
	each(func(_ *Case, _ int, r *Result) {
		if pair := [2]uint64{r.gist, r.input}; !seen[pair] {
			seen[pair] = true
			questions[r.gist]++
		}
		if questions[r.gist] > questions[most] {
			most = r.gist
		}
	})
	if questions[most] < fewestAlike {
		return nil
	}
	repeat := &Repeat{Questions: questions[most]}
	each(func(c *Case, trial int, r *Result) {
		if last := len(repeat.Cases) - 1; r.gist == most && (last < 0 || repeat.Cases[last] != c) {
			repeat.Cases, repeat.Trials = append(repeat.Cases, c), append(repeat.Trials, trial)
		}
	})
	return repeat
}
