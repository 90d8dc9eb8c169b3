package summary

import (
	"cmp"
	"math"
	"slices"

	"github.com/gavel-eval/gavel/internal/stats"
)

// A Ranking orders the variants of an experiment by their pass rates, and says which differences are real.
type Ranking struct {
	// Best is "" if every variant was dropped, or none has a result.
	Best string `json:"best"`
	// Tied are the other variants that are not significantly worse.
	Tied []string `json:"tied"`
	// Cheaper and Faster name a tied variant that is so by a tenth or more, if there is one.
	Cheaper string `json:"cheaper,omitempty"`
	Faster  string `json:"faster,omitempty"`
	// MoreCases is about how many more would separate the best from the tied variant that is nearest to it, 8 times in 10,
	// if the difference seen is real. It is nil if there is no such difference.
	MoreCases *int `json:"more_cases"`

	// Standings has the best first.
	Standings []*Standing `json:"-"`
}

// A Standing is one variant's place in a ranking.
type Standing struct {
	*Summary
	Name    string
	Dropped bool
	// P is the test of its being worse than the best, corrected for the number of variants. It is nil for the best.
	P *float64
	// Behind is the mean of what the best has over it, on the cases that both ran.
	Behind float64
}

// RaceShare is the part of the risk of a false difference that a race takes, which leaves the rest for the ranking.
const RaceShare = 0.5

// noticeableMS is the least that a variant must save to be called faster.
const noticeableMS = 10

// Rank takes the summaries of an experiment's runs.
func Rank(runs []*Summary) *Ranking {
	r := &Ranking{Tied: []string{}}
	for _, s := range runs {
		dropped := s.Header.End != nil && s.Header.End.Dropped && s.Total.NotRun > 0
		r.Standings = append(r.Standings, &Standing{Summary: s, Name: s.Header.Variant.Name, Dropped: dropped})
	}
	slices.SortStableFunc(r.Standings, func(a, b *Standing) int {
		return cmp.Or(cmp.Compare(a.lateness(), b.lateness()), cmp.Compare(*b.Total.PassRate, *a.Total.PassRate))
	})
	best := r.Standings[0]
	if best.Dropped || best.Total.Pass+best.Total.Fail == 0 {
		return r
	}
	r.Best = best.Name
	// The best was picked by the same results, so any of the ordered pairs could have been the one tested.
	tests := float64(len(runs) * (len(runs) - 1))
	if best.Header.Variant.Race {
		tests /= 1 - RaceShare
	}
	for _, s := range r.Standings[1:] {
		if s.Total.Pass+s.Total.Fail == 0 { // with no result, it is neither worse nor as good
			continue
		}
		g := gapBetween(best.Summary, s.Summary)
		s.P, s.Behind = new(min(1, tests*stats.PermutationTest(g.differences).Greater)), g.sum/max(g.n, 1)
		if *s.P <= stats.Alpha || s.Dropped {
			continue
		}
		r.Tied = append(r.Tied, s.Name)
		if r.MoreCases == nil && s.Behind > 0 {
			r.MoreCases = new(g.casesToShow(stats.Alpha / tests))
		}
	}
	r.Cheaper = r.tiedWithLess(0, func(s *Standing) float64 { return *cmp.Or(s.CostPerAnswer(), new(math.NaN())) })
	median := func(s *Standing) float64 { return cmp.Or(s.Usage.LatencyMS, &Latency{P50: math.NaN()}).P50 }
	r.Faster = r.tiedWithLess(noticeableMS, median)
	return r
}

func (s *Standing) lateness() int {
	if s.Dropped {
		return 1
	}
	return 0
}

// CostPerAnswer is the app's, in dollars. It is nil if that is not known.
func (s *Standing) CostPerAnswer() *float64 {
	answers := s.Total.Trials - s.Total.NotRun
	if s.Usage.App.Cost == nil || answers == 0 {
		return nil
	}
	return new(*s.Usage.App.Cost / float64(answers))
}

// tiedWithLess returns the tied variant with the least of something, if that is clearly less than the best has.
// What is not known is NaN, which is less than nothing.
func (r *Ranking) tiedWithLess(margin float64, amount func(*Standing) float64) (name string) {
	least := min(0.9*amount(r.Standings[0]), amount(r.Standings[0])-margin)
	for _, s := range r.Standings {
		if slices.Contains(r.Tied, s.Name) && s.Total.Unresolved() == 0 && amount(s) < least {
			name, least = s.Name, amount(s)
		}
	}
	return name
}

// A gap is what one variant has over another, case by case.
type gap struct {
	// differences counts the cases by their difference in passed trials.
	differences     map[int]int
	n, sum, squares float64
}

func gapBetween(ahead, behind *Summary) gap {
	g := gap{differences: map[int]int{}}
	for i := range ahead.Cases {
		other := behind.Case(ahead.Cases[i].ID)
		if lead, ok := Lead(&ahead.Cases[i], other); ok {
			share := float64(lead) / float64(len(other.Trials))
			g.differences[lead]++
			g.n, g.sum, g.squares = g.n+1, g.sum+share, g.squares+share*share
		}
	}
	return g
}

// Lead returns how many more trials of a case one variant has surely passed than another can have, so that no fault
// makes a difference. ok is false unless both have run the case.
func Lead(ahead, behind *Case) (lead int, ok bool) {
	if behind == nil {
		return 0, false
	}
	a, b := ahead.Counts(""), behind.Counts("")
	return a.Pass - (b.Trials - b.Fail), a.NotRun+b.NotRun == 0
}

// casesToShow returns how many further cases a one-sided test at a level needs, to show the gap 8 times in 10.
func (g gap) casesToShow(level float64) int {
	z := func(p float64) float64 { return math.Sqrt2 * math.Erfinv(2*p-1) }
	mean := g.sum / g.n
	needed := math.Pow((z(1-level)+z(0.8))/mean, 2) * g.squares / g.n
	return max(1, int(math.Ceil(needed-g.n)))
}

// Differing returns the ids of the cases on which the variants that ran them did not fare alike.
func (r *Ranking) Differing() (ids []string) {
	for _, c := range r.Standings[0].Cases {
		var seen []Counts
		for _, s := range r.Standings {
			if own := s.Case(c.ID); own != nil && own.Counts("").NotRun == 0 {
				seen = append(seen, own.Counts(""))
			}
		}
		if len(slices.Compact(seen)) > 1 {
			ids = append(ids, c.ID)
		}
	}
	return ids
}
