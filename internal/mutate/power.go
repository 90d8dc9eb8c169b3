package mutate

import (
	"math"
	"slices"
	"sort"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/gate"
	"github.com/gavel-eval/gavel/internal/stats"
	"github.com/gavel-eval/gavel/internal/summary"
)

// power is how often a rule must catch a drop.
const power = 0.8

// A Sensitivity says how large a drop a rule would catch.
type Sensitivity struct {
	Rule  string `json:"rule"`
	Cases int    `json:"cases"`
	// Drop is the least fall of the pass rate that fails the rule four times in five, or nil if none would.
	Drop *float64 `json:"smallest_drop"`
	// More is the number of further cases that would halve it, or nil if only a stricter limit can.
	More *int `json:"cases_to_halve"`
}

// countsFailures lists the kinds of rule that rest on passes and failures alone.
var countsFailures = []eval.RuleKind{
	eval.PassRate, eval.LowerBound, eval.PassHatK, eval.CaseRate, eval.Veto, eval.NewVeto, eval.NoDrop, eval.MaxDrop,
}

// Sensitivities covers the blocking rules that count failures, and that the run passes. It supposes a change that
// breaks each passing case with the same chance, and leaves the others as they are.
func Sensitivities(s *summary.Summary, decided *gate.Result) []Sensitivity {
	all, order := []Sensitivity{}, shuffled(s.Header)
	for i, r := range decided.Rules {
		if !r.Blocking || r.Status != eval.Passed || !slices.Contains(countsFailures, r.Kind) {
			continue
		}
		passing := slices.DeleteFunc(slices.Clone(order), func(position int) bool {
			c := &s.Cases[position]
			return !r.Scope.Covers(c.Planned) || c.Counts(r.Scope.Grader).Pass == 0
		})
		// The gate itself says how many must break, so no rule is worked out twice.
		fatal := sort.Search(len(passing)+1, func(n int) bool {
			return gate.Decide(breaking(s, passing[:n], r.Scope.Grader)).Rules[i].Status == eval.Failed
		})
		found := Sensitivity{Rule: r.Name, Cases: r.Tally.Cases}
		if fatal <= len(passing) {
			found.Drop = new(*r.Tally.PassRate * breakChance(len(passing), fatal))
			found.More = casesToHalve(s, &r, len(passing), fatal)
		}
		all = append(all, found)
	}
	return all
}

// breaking returns the run with every trial of some cases failed, by the named grader if there is one.
func breaking(s *summary.Summary, positions []int, grader string) *summary.Summary {
	broken := *s
	broken.Cases = slices.Clone(s.Cases)
	for _, position := range positions {
		c := &broken.Cases[position]
		c.Results = slices.Clone(c.Results)
		for i := range c.Results {
			r := &c.Results[i]
			r.Outcome = eval.Fail
			if j := slices.Index(c.Graders, grader); j >= 0 && r.Marks != nil {
				r.Marks = slices.Clone(r.Marks)
				r.Marks[j].Outcome = eval.Fail
			}
		}
	}
	return &broken
}

// breakChance returns the least probability p such that, if each of n cases breaks with p, at least k break four times
// in five.
func breakChance(n, k int) float64 {
	const steps = 1_000_000
	return float64(
		sort.Search(steps, func(i int) bool { return i > 0 && atLeast(n, k, float64(i)/steps) >= power }),
	) / steps
}

// atLeast is the upper tail of the binomial distribution. It sums only the terms that are not negligible.
func atLeast(n, k int, chance float64) (tail float64) {
	logFactorial := func(x int) float64 {
		value, _ := math.Lgamma(float64(x + 1))
		return value
	}
	mean := float64(n) * chance
	reach := 8*math.Sqrt(mean*(1-chance)) + 8
	for j := max(k, int(mean-reach)); j <= min(n, int(mean+reach)); j++ {
		ways := logFactorial(n) - logFactorial(j) - logFactorial(n-j)
		tail += math.Exp(ways + float64(j)*math.Log(chance) + float64(n-j)*math.Log1p(-chance))
	}
	return tail
}

// casesToHalve supposes that further cases pass as often as the present ones. It gives up at a hundred times as many.
func casesToHalve(s *summary.Summary, r *gate.RuleResult, passing, fatal int) *int {
	cases, rate, goal := r.Tally.Cases, *r.Tally.PassRate, breakChance(passing, fatal)/2
	// slack is the share of the passing cases that the limit lets break, however many they are.
	var slack float64
	switch r.Kind {
	case eval.PassRate, eval.LowerBound:
		slack = (rate - r.Limit) / rate
	case eval.PassHatK:
		slack = 1 - r.Limit/r.Tally.PassHatK[r.K]
	case eval.MaxDrop:
		slack = (r.Limit + *summary.ChangeIn(s, r.Scope).Change) / rate
	default:
	}
	if slack >= goal {
		return nil
	}
	for total := cases + 1; total <= 100*cases; total += 1 + total/50 {
		n, k := passing*total/cases, fatal
		if r.Kind == eval.LowerBound {
			k = sort.Search(n, func(broken int) bool {
				return stats.Wilson(rate*float64(n-broken)/float64(n), float64(total))[0] < r.Limit
			})
		} else if slack > 0 {
			k = int(slack*float64(n)+1e-9) + 1
		}
		if atLeast(n, k, goal) >= power-1e-4 {
			return new(total - cases)
		}
	}
	return nil
}
