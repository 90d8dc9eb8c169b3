package gate

import (
	"fmt"
	"math/big"
	"strings"

	"github.com/gavel-eval/gavel/internal/stats"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

func atLeast(value *big.Rat, limit float64) bool { return value.Cmp(stats.Exact(limit)) >= 0 }

func passRate(r *RuleResult) finding {
	worst, best := r.Tally.AllPass(1)
	return finding{atLeast(worst, r.Limit), atLeast(best, r.Limit),
		fmt.Sprintf("%d/%d passed (%s), needs %s%s", r.Tally.Pass, r.Tally.Trials,
			text.Range(r.Tally.PassRate, r.Tally.PassRateMax), text.Threshold(r.Limit), unresolvedSuffix(r.Tally.Counts))}
}

func veto(r *RuleResult) finding {
	t := r.Tally
	return finding{t.Pass == t.Trials, t.Fail == 0,
		fmt.Sprintf("%s in %d, none allowed%s", text.Count(t.Fail, "failure"), t.Trials, unresolvedSuffix(t.Counts))}
}

func lowerBound(r *RuleResult) finding {
	t := r.Tally
	worst, best := t.Interval[0], stats.Wilson(*t.PassRateMax, float64(t.Cases))[0]
	return finding{worst >= r.Limit, best >= r.Limit,
		fmt.Sprintf("%d/%d passed, so the interval starts at %s, needs %s%s", t.Pass, t.Trials,
			text.Range(&worst, &best), text.Threshold(r.Limit), unresolvedSuffix(t.Counts))}
}

func caseRate(s *summary.Summary, r *RuleResult) finding {
	var short, doubtful []string
	limit := stats.Exact(r.Limit)
	for c := range s.In(r.Scope) {
		n := c.Counts("")
		if n.Pass == n.Trials {
			continue
		}
		name := fmt.Sprintf("%s (%d/%d)", c.ID, n.Pass, n.Trials)
		if big.NewRat(int64(n.Trials-n.Fail), int64(n.Trials)).Cmp(limit) < 0 {
			short = append(short, name)
		} else if big.NewRat(int64(n.Pass), int64(n.Trials)).Cmp(limit) < 0 {
			doubtful = append(doubtful, name)
		}
	}
	detail := fmt.Sprintf("each case needs %s of its trials", text.Threshold(r.Limit))
	if len(short) > 0 {
		detail += "; under it: " + text.Names(short, 3)
	}
	if len(doubtful) > 0 {
		detail += "; in doubt: " + text.Names(doubtful, 3)
	}
	return finding{len(short)+len(doubtful) == 0, len(short) == 0, detail}
}

func passHatK(r *RuleResult) finding {
	if fewest := r.Tally.FewestTrials(); fewest < r.K {
		return undecided("needs %d trials of each case, and one has %d; run with --trials %d", r.K, fewest, r.K)
	}
	worst, best := r.Tally.AllPass(r.K)
	return finding{
		atLeast(worst, r.Limit),
		atLeast(best, r.Limit),
		fmt.Sprintf(
			"%s, needs %s%s",
			text.Range(
				new(stats.Float(worst)),
				new(stats.Float(best)),
			),
			text.Threshold(r.Limit),
			unresolvedSuffix(r.Tally.Counts),
		),
	}
}

// reviewed never fails: what people decide counts in the other rules.
func reviewed(r *RuleResult) finding {
	t := r.Tally
	return finding{
		t.Unresolved() == 0,
		true,
		fmt.Sprintf("%d of %d decided; a person must decide each one", t.Pass+t.Fail, t.Trials),
	}
}

// Unresolved describes the unresolved trials, such as "2 errors, 1 unknown", or returns "".
func Unresolved(n summary.Counts) string {
	var parts []string
	if n.Error > 0 {
		parts = append(parts, text.Count(n.Error, "error"))
	}
	if n.Unknown > 0 {
		parts = append(parts, fmt.Sprintf("%d unknown", n.Unknown))
	}
	if n.NotRun > 0 {
		parts = append(parts, fmt.Sprintf("%d not run", n.NotRun))
	}
	return strings.Join(parts, ", ")
}

func unresolvedSuffix(n summary.Counts) string {
	if n.Unresolved() == 0 {
		return ""
	}
	return "; " + Unresolved(n)
}
