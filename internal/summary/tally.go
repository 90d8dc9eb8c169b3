package summary

import (
	"math/big"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/stats"
)

// Counts counts trials, or one grader's grades, by outcome.
type Counts struct {
	// Trials is the sum of the five counts that follow. It leaves out Skipped.
	Trials  int `json:"trials"`
	Pass    int `json:"pass"`
	Fail    int `json:"fail"`
	Unknown int `json:"unknown"`
	Error   int `json:"error"`
	NotRun  int `json:"not_run"`
	Skipped int `json:"skipped,omitempty"`
}

// Unresolved is the number that could still turn out either way.
func (n Counts) Unresolved() int { return n.Unknown + n.Error + n.NotRun }

func (n *Counts) count(o eval.Outcome) {
	switch o {
	case eval.Skipped:
		n.Skipped++
		return
	case eval.Pass:
		n.Pass++
	case eval.Fail:
		n.Fail++
	case eval.Unknown:
		n.Unknown++
	case eval.Error:
		n.Error++
	default:
		n.NotRun++
	}
	n.Trials++
}

// A Tally is the figures of a set of cases. Its rates are nil when it has none.
type Tally struct {
	Cases int `json:"cases"`
	Counts
	// PassRate is the mean over cases of the case's share of passes. PassRateMax also counts the
	// unresolved trials as passes, and Interval reaches from the low end of one to the high end of
	// the other.
	PassRate    *float64        `json:"pass_rate"`
	PassRateMax *float64        `json:"pass_rate_max"`
	Interval    *stats.Interval `json:"interval"`
	// PassAtK and PassHatK count unresolved trials as failures, for each k that every case allows.
	PassAtK  map[int]float64 `json:"pass_at_k"`
	PassHatK map[int]float64 `json:"pass_hat_k"`
	// Unstable counts the cases with both a passing and a failing trial.
	Unstable int `json:"unstable"`
	// Mean is a scale's mean level: the mean over cases of the mean of the levels given.
	Mean *float64 `json:"mean,omitempty"`

	// Cases with the same counts weigh the same in every figure, so exact sums stay cheap.
	alike map[share]int
	// single counts the cases of one trial, parallel to singleShares, until finish adds them to alike. A map is slower.
	single    [3]int
	levels    float64
	withLevel int
}

type share struct{ pass, unresolved, trials int }

// maxK bounds the k of pass@k and pass^k that a tally lists.
const maxK = 20

// singleShares are those of a case whose one trial failed, passed or is unresolved.
var singleShares = [3]share{{0, 0, 1}, {1, 0, 1}, {0, 1, 1}}

// A score is what one case adds to a tally.
type score struct {
	Counts
	// levels is the sum of a scale's levels, and given their number.
	levels, given int
}

// score is that of the case's trials or, unless grader is "", of that one's grades.
func (c *Case) score(grader string) (s score) {
	if grader == "" {
		return score{Counts: c.Counts("")}
	}
	for m := range c.Marks(grader) {
		s.count(m.Outcome)
		if m.Level != nil && m.Outcome.Resolved() {
			s.levels, s.given = s.levels+*m.Level, s.given+1
		}
	}
	return s
}

func (t *Tally) add(c *Case, grader string) {
	n := c.score(grader)
	t.addScore(&n)
}

func (t *Tally) addScore(n *score) {
	t.Skipped += n.Skipped
	if n.Trials == 0 {
		return
	}
	t.Cases++
	t.Trials += n.Trials
	t.Pass += n.Pass
	t.Fail += n.Fail
	t.Unknown += n.Unknown
	t.Error += n.Error
	t.NotRun += n.NotRun
	if n.Pass > 0 && n.Fail > 0 {
		t.Unstable++
	}
	if n.Trials == 1 {
		t.single[n.Pass+2*n.Unresolved()]++
	} else {
		t.addAlike(share{n.Pass, n.Unresolved(), n.Trials}, 1)
	}
	if n.given > 0 {
		t.levels += float64(n.levels) / float64(n.given)
		t.withLevel++
	}
}

func (t *Tally) addAlike(s share, cases int) {
	if t.alike == nil {
		t.alike = map[share]int{}
	}
	t.alike[s] += cases
}

func (t *Tally) finish() {
	for i, cases := range t.single {
		if cases > 0 {
			t.addAlike(singleShares[i], cases)
		}
	}
	t.single = [3]int{}
	t.PassAtK, t.PassHatK = map[int]float64{}, map[int]float64{}
	if t.Cases == 0 {
		return
	}
	worst, best := t.AllPass(1)
	low, high, n := stats.Float(worst), stats.Float(best), float64(t.Cases)
	t.PassRate, t.PassRateMax = &low, &high
	t.Interval = &stats.Interval{stats.Wilson(low, n)[0], stats.Wilson(high, n)[1]}
	for k := 1; k <= min(maxK, t.FewestTrials()); k++ {
		t.PassAtK[k] = stats.Float(t.mean(func(s share) *big.Rat { return stats.PassAtK(s.pass, s.trials, k) }))
		t.PassHatK[k] = stats.Float(t.mean(func(s share) *big.Rat { return stats.PassHatK(s.pass, s.trials, k) }))
	}
	if t.withLevel > 0 {
		t.Mean = new(t.levels / float64(t.withLevel))
	}
}

// FewestTrials returns the least number of trials that a case has.
func (t *Tally) FewestTrials() int {
	fewest := t.Trials
	for s := range t.alike {
		fewest = min(fewest, s.trials)
	}
	return fewest
}

// AllPass returns pass^k exactly, with the unresolved trials as failures and as passes.
// For k = 1 that is the pass rate. The tally must have a case, and k trials of each.
func (t *Tally) AllPass(k int) (worst, best *big.Rat) {
	return t.mean(func(s share) *big.Rat { return stats.PassHatK(s.pass, s.trials, k) }),
		t.mean(func(s share) *big.Rat { return stats.PassHatK(s.pass+s.unresolved, s.trials, k) })
}

func (t *Tally) mean(of func(share) *big.Rat) *big.Rat {
	sum := new(big.Rat)
	for s, cases := range t.alike {
		value := of(s)
		sum.Add(sum, value.Mul(value, big.NewRat(int64(cases), int64(t.Cases))))
	}
	return sum
}
