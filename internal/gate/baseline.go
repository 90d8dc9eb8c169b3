package gate

import (
	"fmt"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/stats"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// isPaired reports whether rules of this kind compare cases with the baseline's outcomes.
func isPaired(kind eval.RuleKind) bool { return kind.NeedsBaseline() && kind != eval.WinRate }

// decidePaired decides such rules together, since their tests are corrected for their number.
func decidePaired(s *summary.Summary, rules []*RuleResult) {
	var tested []*RuleResult
	var changes []*summary.Change
	var worst, best []float64
	for _, r := range rules {
		if r.Kind == eval.NewVeto {
			r.set(newVeto(s, r))
			continue
		}
		c := summary.ChangeIn(s, r.Scope)
		switch {
		case c.Pairs == 0:
			r.set(r.undecidedByBaseline("no pair: the baseline has no pass or fail for any of these cases as they now stand"))
			continue
		case r.Kind == eval.MaxDrop:
			r.Change = c.Points()
			r.set(maxDrop(r, c))
		case r.Kind == eval.Better: // every such rule must hold, so their number needs no correction
			r.Change = change(c, c.Worst.Greater)
			r.set(finding{c.Worst.Greater <= stats.Alpha, c.Best.Greater <= stats.Alpha,
				fmt.Sprintf("%s: %s for a rise, needs %v or less", c, pRange(c.Best.Greater, c.Worst.Greater), stats.Alpha)})
		default:
			tested, changes = append(tested, r), append(changes, c)
			worst, best = append(worst, c.Worst.Less), append(best, c.Best.Less)
			continue
		}
		requirePairs(s, r, c.Pairs, r.Tally.Cases)
	}
	weights := holmWeights(tested)
	worst, best = stats.WeightedHolm(worst, weights), stats.WeightedHolm(best, weights)
	for i, r := range tested {
		c := changes[i]
		// The rule tests only for a drop, but a clear rise is no noise either. Its p is two-sided, and allows for every test.
		rise := 2 * float64(len(tested)) * c.Worst.Greater
		r.Change = change(c, min(best[i], rise))
		detail := c.String()
		if c.Broken+c.Unresolved > 0 {
			detail += ": " + pRange(worst[i], best[i]) + " for a drop"
		}
		// A few pairs can show no significant drop, but with no result at all that would pass by absence.
		r.set(finding{worst[i] > stats.Alpha && r.Tally.Pass+r.Tally.Fail > 0, best[i] > stats.Alpha, detail})
		requirePairs(s, r, c.Pairs, r.Tally.Cases)
	}
}

// minLostCases is how many cases a locale must lose before max_drop holds in it. In a small one, a single case
// would be more than any limit allows.
const minLostCases = 3

func maxDrop(r *RuleResult, c *summary.Change) finding {
	allowed := strings.TrimSuffix(text.Threshold(r.Limit), "%")
	f := finding{
		atWorst: *c.Change >= -r.Limit-epsilon,
		atBest:  *c.ChangeMax >= -r.Limit-epsilon,
		detail:  fmt.Sprintf("%s: %s points, allows a drop of %s", c, c.Points(), allowed),
	}
	if r.Scope.Locale != "" {
		f.atWorst = f.atWorst || c.Broken+c.Unresolved < minLostCases
		f.atBest = f.atBest || c.Broken < minLostCases
		f.detail += fmt.Sprintf(", or of fewer than %d cases", minLostCases)
	}
	return f
}

// holmWeights gives the test of all buckets together a third of the chance of a false alarm. It alone can see a
// drop that is spread thin, and an equal share among many tests would leave it too weak.
func holmWeights(tested []*RuleResult) []float64 {
	weights := make([]float64, len(tested))
	for i, r := range tested {
		weights[i] = 1
		if len(r.Scope.Buckets) > 1 && r.Scope.Locale == "" {
			weights[i] = max(1, float64(len(tested)-1)/2)
		}
	}
	return weights
}

// requirePairs keeps a rule from passing if the baseline has fewer than half of its cases, or lacks some because it was
// filtered. The pairs are then no fair sample.
func requirePairs(s *summary.Summary, r *RuleResult, pairs, cases int) {
	isThin := 2*pairs < cases || s.Header.Baseline.Filtered && pairs < cases
	if r.Status == eval.Passed && isThin {
		r.set(r.undecidedByBaseline("only %d of %d cases can be compared with the baseline", pairs, cases))
	}
}

// undecidedByBaseline is [undecided] for a rule that a baseline with today's cases would decide.
func (r *RuleResult) undecidedByBaseline(format string, args ...any) finding {
	r.NeedsNewBaseline = true
	return undecided(format, args...)
}

func change(c *summary.Change, p float64) string {
	if p > stats.Alpha {
		return text.NoChange
	}
	return fmt.Sprintf("%s (%s)", c.Points(), text.P(p))
}

func pRange(low, high float64) string {
	if text.P(low) == text.P(high) {
		return text.P(low)
	}
	return text.P(low) + " to " + text.P(high)
}

func newVeto(s *summary.Summary, r *RuleResult) finding {
	var failed []string
	var doubtful summary.Counts
	known := 0
	for c := range s.In(r.Scope) {
		n := c.Counts(r.Scope.Grader)
		if !summary.Blames(s, c, &r.Rule) {
			known += min(n.Fail, 1)
			continue
		}
		if n.Fail > 0 {
			failed = append(failed, c.ID)
		}
		doubtful.Error, doubtful.Unknown, doubtful.NotRun = doubtful.Error+n.Error, doubtful.Unknown+n.Unknown, doubtful.NotRun+n.NotRun
	}
	detail := text.Count(len(failed), "case") + " with a new failure"
	if len(failed) > 0 {
		detail += " (" + text.Names(failed, 3) + ")"
	}
	return finding{len(failed)+doubtful.Unresolved() == 0, len(failed) == 0,
		fmt.Sprintf("%s, none allowed; %d failed in the baseline too%s", detail, known, unresolvedSuffix(doubtful))}
}
