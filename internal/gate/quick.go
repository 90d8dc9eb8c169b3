package gate

import (
	"fmt"
	"math"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/stats"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// passRisk is the part of a quick run's risk that goes to passing wrongly. Each rule may use all of
// it, since a run passes wrongly only if the very rule that should hold it back does. One rule is
// enough to fail wrongly, so the rules share the rest.
const passRisk = 0.75

// allowsNoFailure reports whether one failure in its scope fails the rule.
func allowsNoFailure(r *eval.Rule) bool {
	return r.Kind == eval.Veto ||
		r.Limit == 1 && (r.Kind == eval.PassRate || r.Kind == eval.PassHatK || r.Kind == eval.CaseRate)
}

// isSampled reports whether a quick run may decide the rule from some of its cases.
func isSampled(r *eval.Rule) bool {
	return r.Blocking && !allowsNoFailure(r) &&
		(r.Kind == eval.PassRate || r.Kind == eval.LowerBound || r.Kind == eval.PassHatK)
}

// decideFromSample decides a rule of a quick run from the cases drawn so far, if they are enough. It returns the
// present evidence that the rule fails, where 1 is none.
func decideFromSample(s *summary.Summary, r *RuleResult) (doubt float64) {
	if r.Status != eval.Undecided || r.Tally.NotRun == 0 || !isSampled(&r.Rule) || r.Tally.FewestTrials() < r.K {
		return 1
	}
	n, limit := r.Tally.Cases, r.Limit
	if r.Kind == eval.LowerBound { // the rate whose Wilson interval starts at the limit
		limit += stats.Z95 * math.Sqrt(limit*(1-limit)/float64(n))
	}
	passes, failures, n := drawn(s, &r.Rule, limit)
	forIt, _ := stats.Audit(passes, n, limit)
	against, doubt := stats.Audit(failures, n, 1-limit)

	sharing := 0
	for i := range s.Header.Rules {
		if isSampled(&s.Header.Rules[i]) {
			sharing++
		}
	}
	verdict := "too few to tell whether all would meet"
	if risk := s.Header.Quick.Risk; against >= float64(sharing)/(risk*(1-passRisk)) {
		r.Status, verdict = eval.Failed, "enough to tell that all would miss"
	} else if forIt >= 1/(risk*passRisk) {
		r.Status, verdict = eval.Passed, "enough to tell that all would meet"
	}
	made := r.Tally.Counts
	made.NotRun = 0
	r.Detail = fmt.Sprintf(
		"%d/%d drawn passed, of %d: %s %s%s",
		made.Pass,
		made.Trials-r.Tally.NotRun,
		made.Trials,
		verdict,
		text.Threshold(r.Limit),
		unresolvedSuffix(made),
	)
	return doubt
}

// drawn returns lower bounds on each case's share of passes and of failures. They are in the drawn order, up to the
// last case with a result: the order of finishing would be biased, since failures may be slower. n counts all the
// rule's cases.
func drawn(s *summary.Summary, r *eval.Rule, limit float64) (passes, failures []float64, n int) {
	seen := 0
	for _, position := range s.Header.Order() {
		c := &s.Cases[position]
		if !r.Scope.Covers(c.Planned) {
			continue
		}
		counts := c.Counts(r.Scope.Grader)
		worst, best := limit, limit // a skipped case tips the rate neither way
		if counts.Trials > 0 {
			worst, best = allPass(counts.Pass, counts.Trials, r.K), allPass(counts.Trials-counts.Fail, counts.Trials, r.K)
		}
		passes, failures = append(passes, worst), append(failures, 1-best)
		if counts.NotRun < len(c.Results) {
			seen = len(passes)
		}
	}
	return passes[:seen], failures[:seen], len(passes)
}

func allPass(passes, trials, k int) float64 {
	if k <= 1 || passes == 0 || passes == trials {
		return float64(passes) / float64(trials)
	}
	return stats.Float(stats.PassHatK(passes, trials, k))
}

func quickReason(s *summary.Summary) string {
	return fmt.Sprintf(
		"a quick run: %d of %d trials were not run, and the chance that the full run decides otherwise is at most %s",
		s.Total.NotRun,
		s.Total.Trials,
		text.Threshold(s.Header.Quick.Risk),
	)
}
