package summary

import (
	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/stats"
)

// A Panel says how far the judges of a panel agree on one criterion. It is about their own votes,
// whatever overrode the grade.
type Panel struct {
	// Grades is the sum of the next four. Unanimous and Majority are passes or failures, with and
	// without every vote; Split is unknown, and Error is open because a vote met a fault.
	Grades    int `json:"grades"`
	Unanimous int `json:"unanimous"`
	Majority  int `json:"majority"`
	Split     int `json:"split"`
	Error     int `json:"error"`
	// Agreement is the mean over cases of the share of pairs of votes with the same outcome, and Kappa
	// is Fleiss's. A vote that met a fault is in neither. Kappa is nil if all the votes are the same.
	Agreement *float64        `json:"agreement"`
	Interval  *stats.Interval `json:"interval"`
	Kappa     *float64        `json:"kappa"`
	// Outvoted counts, for each of the header's judges, its votes against a pass or failure of the panel.
	Outvoted []int `json:"outvoted"`

	byCase map[*Case]ballots
}

// ballots counts the votes for pass, fail and unknown, their pairs, and the pairs that agree.
type ballots struct {
	votes        [3]int
	pairs, agree int
}

// notePanels counts the votes of a trial.
func (s *Summary) notePanels(c *Case, t *eval.Trial) {
	for i := range t.Grades {
		g := &t.Grades[i]
		if len(g.Votes) < 2 {
			continue
		}
		if s.Panels[g.Name] == nil {
			s.Panels[g.Name] = &Panel{byCase: map[*Case]ballots{}}
		}
		s.Panels[g.Name].add(c, markOf(g).Judged(), g.Votes)
	}
}

func (p *Panel) add(c *Case, outcome eval.Outcome, votes []eval.Grade) {
	count := map[eval.Outcome]int{}
	for i, v := range votes {
		count[v.Outcome]++
		if i == len(p.Outvoted) {
			p.Outvoted = append(p.Outvoted, 0)
		}
		if outcome.Resolved() && v.Outcome != outcome && v.Outcome != eval.Error {
			p.Outvoted[i]++
		}
	}
	p.Grades++
	switch {
	case outcome == eval.Error:
		p.Error++
	case !outcome.Resolved():
		p.Split++
	case count[outcome] == len(votes):
		p.Unanimous++
	default:
		p.Majority++
	}
	cast := count[eval.Pass] + count[eval.Fail] + count[eval.Unknown]
	if cast < 2 {
		return
	}
	b := p.byCase[c]
	b.pairs += cast * (cast - 1) / 2
	for i, o := range [...]eval.Outcome{eval.Pass, eval.Fail, eval.Unknown} {
		b.votes[i] += count[o]
		b.agree += count[o] * (count[o] - 1) / 2
	}
	p.byCase[c] = b
}

func (s *Summary) finishPanels() {
	for _, p := range s.Panels {
		cases := float64(len(p.byCase))
		if cases == 0 {
			continue
		}
		var agreement, chance float64
		var shares [3]float64
		for i := range s.Cases { // in the plan's order, so that the sums round the same way each time
			if b, ok := p.byCase[&s.Cases[i]]; ok {
				agreement += float64(b.agree) / float64(b.pairs)
				for j, n := range b.votes {
					shares[j] += float64(n) / float64(b.votes[0]+b.votes[1]+b.votes[2])
				}
			}
		}
		for _, share := range shares {
			chance += share * share / (cases * cases)
		}
		agreement /= cases
		p.Agreement, p.Interval, p.byCase = &agreement, new(stats.Wilson(agreement, cases)), nil
		if chance < 1 {
			p.Kappa = new((agreement - chance) / (1 - chance))
		}
	}
}
