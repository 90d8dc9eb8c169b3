package summary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/stats"
	"github.com/gavel-eval/gavel/internal/text"
)

// PairResultOf returns a pair's result over all its criteria, which weigh the same: the answer that wins
// more of them wins. It is unresolved if the unresolved criteria could change that.
func PairResultOf(prefs []eval.Preference) eval.PairResult {
	var n PairCounts
	for i := range prefs {
		n.count(prefs[i].Result)
	}
	switch lead := n.Wins - n.Losses; {
	case lead > n.Unresolved():
		return eval.Win
	case -lead > n.Unresolved():
		return eval.Loss
	case n.Errors > 0 || len(prefs) == 0:
		return eval.PairError
	case n.Unknown > 0:
		return eval.PairUnknown
	case n.Inconsistent > 0:
		return eval.Inconsistent
	}
	return eval.Tie
}

// PairCounts counts pairs by result, from the side of the new answer.
type PairCounts struct {
	// Pairs is the sum of the five counts that follow.
	Pairs   int `json:"pairs"`
	Wins    int `json:"wins"`
	Losses  int `json:"losses"`
	Ties    int `json:"ties"`
	Errors  int `json:"errors"`
	Unknown int `json:"unknown"`
	// Inconsistent and Identical pairs are among the ties.
	Inconsistent int `json:"inconsistent"`
	Identical    int `json:"identical"`
}

// Unresolved is the number of pairs that could still turn out either way.
func (n PairCounts) Unresolved() int { return n.Errors + n.Unknown }

// Resolved is the number of wins, losses and ties.
func (n PairCounts) Resolved() int { return n.Pairs - n.Unresolved() }

func (n *PairCounts) count(r eval.PairResult) {
	n.Pairs++
	switch r {
	case eval.Win:
		n.Wins++
	case eval.Loss:
		n.Losses++
	case eval.Inconsistent:
		n.Inconsistent++
		n.Ties++
	case eval.Tie:
		n.Ties++
	case eval.PairUnknown:
		n.Unknown++
	default:
		n.Errors++
	}
}

// A PairTally is the figures of a set of pairs. Add each case, then call [PairTally.Finish].
// A figure that is undefined is nil.
type PairTally struct {
	Cases int `json:"cases"`
	PairCounts
	// Reviewed counts the pairs in which a person's decision stands in for the judge's.
	Reviewed int `json:"reviewed"`

	// WinRate is the wins plus half the ties, over the resolved pairs. Each case weighs the same.
	WinRate  *float64        `json:"win_rate"`
	Interval *stats.Interval `json:"interval"`
	// WinRateMin and WinRateMax count the unresolved pairs as losses, and as wins.
	WinRateMin *float64 `json:"win_rate_min"`
	WinRateMax *float64 `json:"win_rate_max"`
	// The p-values are the sign test's, over cases: two-sided, and one-sided each way.
	PValue  *float64 `json:"p_value"`
	PWorse  *float64 `json:"p_worse"`
	PBetter *float64 `json:"p_better"`

	// PositionConsistency is Consistent over Swapped: of the preferences that have the judge's verdict
	// in both orders, those where the two agree. People's reviews do not change it.
	PositionConsistency *float64 `json:"position_consistency"`
	Consistent          int      `json:"consistent"`
	Swapped             int      `json:"swapped"`

	resolved, worst, best leads
}

// leads sums, over cases, each case's wins less its losses as a share of its pairs.
type leads struct {
	cases, ahead, behind int
	sum, squares         float64
}

func (l *leads) add(lead, pairs int) {
	if pairs == 0 {
		return
	}
	share := float64(lead) / float64(pairs)
	l.cases, l.sum, l.squares = l.cases+1, l.sum+share, l.squares+float64(share*share)
	if lead > 0 {
		l.ahead++
	} else if lead < 0 {
		l.behind++
	}
}

func (l *leads) rate() *float64 {
	if l.cases == 0 {
		return nil
	}
	return new((float64(l.cases) + l.sum) / float64(2*l.cases))
}

func (l *leads) test() stats.Test { return stats.SignTest(l.ahead, l.behind) }

// Add adds one case. Each of its pairs is a list of settled preferences; an empty one is an error.
func (t *PairTally) Add(pairs ...[]eval.Preference) {
	if len(pairs) == 0 {
		return
	}
	before := t.PairCounts
	for _, prefs := range pairs {
		result := PairResultOf(prefs)
		t.count(result)
		if result == eval.Tie && len(prefs[0].Orders) == 0 {
			t.Identical++
		}
		if slices.ContainsFunc(
			prefs,
			func(p eval.Preference) bool { return p.Override != nil && p.Override.By == eval.ByReview },
		) {
			t.Reviewed++
		}
		for i := range prefs {
			if own := prefs[i].Judged(); own != eval.PairError && len(prefs[i].Orders) > 0 {
				t.Swapped++
				if own != eval.Inconsistent {
					t.Consistent++
				}
			}
		}
	}
	lead, open := t.Wins-before.Wins-(t.Losses-before.Losses), t.Unresolved()-before.Unresolved()
	t.Cases++
	t.resolved.add(lead, len(pairs)-open)
	t.worst.add(lead-open, len(pairs))
	t.best.add(lead+open, len(pairs))
}

// Finish works out the figures.
func (t *PairTally) Finish() {
	t.WinRate, t.WinRateMin, t.WinRateMax = t.resolved.rate(), t.worst.rate(), t.best.rate()
	if l := &t.resolved; l.cases > 0 {
		// A win rate is a paired difference, rescaled. So ties narrow its interval, as they should.
		lead, test := stats.PairedInterval(l.sum, l.squares, float64(l.cases)), l.test()
		t.Interval = &stats.Interval{(1 + lead[0]) / 2, (1 + lead[1]) / 2}
		t.PValue, t.PWorse, t.PBetter = &test.TwoSided, &test.Less, &test.Greater
	}
	if t.Swapped > 0 {
		t.PositionConsistency = new(float64(t.Consistent) / float64(t.Swapped))
	}
}

// Worse reports whether the new answers are significantly worse: with every unresolved pair as a
// win, and with every one as a loss.
func (t *PairTally) Worse() (surely, possibly bool) {
	return t.best.test().Less <= stats.Alpha, t.worst.test().Less <= stats.Alpha
}

// SurelyBetter reports whether they are significantly better, even with every unresolved pair as a loss.
func (t *PairTally) SurelyBetter() bool { return t.worst.test().Greater <= stats.Alpha }

// MostlyInconsistent reports whether the judge contradicted itself too often for its ties to mean
// anything. Identical answers must not hide that, unless the contradictions are too few to be a
// significant loss by themselves.
func (t *PairTally) MostlyInconsistent() bool {
	const significant = 5 // the fewest losses that the sign test can tell from chance
	judged := t.Resolved()
	if t.Inconsistent >= significant {
		judged -= t.Identical
	}
	return 2*t.Inconsistent > judged
}

// String gives the counts, such as "12 wins, 3 losses, 5 ties (2 inconsistent), 1 error".
func (n PairCounts) String() string {
	losses := fmt.Sprintf("%d losses", n.Losses)
	if n.Losses == 1 {
		losses = "1 loss"
	}
	parts := []string{text.Count(n.Wins, "win"), losses, text.Count(n.Ties, "tie")}
	if n.Inconsistent > 0 {
		parts[2] += fmt.Sprintf(" (%d inconsistent)", n.Inconsistent)
	}
	return strings.Join(append(parts, n.Open()...), ", ")
}

// Open describes the unresolved pairs, such as "2 errors" and "1 unknown".
func (n PairCounts) Open() (parts []string) {
	if n.Errors > 0 {
		parts = append(parts, text.Count(n.Errors, "error"))
	}
	if n.Unknown > 0 {
		parts = append(parts, fmt.Sprintf("%d unknown", n.Unknown))
	}
	return parts
}
