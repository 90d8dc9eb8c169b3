package gate

import (
	"slices"
	"sync"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/stats"
	"github.com/gavel-eval/gavel/internal/summary"
)

// A Race drops the variants of an experiment that are surely behind the leader. If that leader then fails the gate,
// [Race.Recall] brings them back.
//
// It reads the cases in a random order, and only as far as every variant that is left has finished them. Its test
// stays valid however often it is looked at: see [stats.Audit]. A Race is safe for concurrent use.
type Race struct {
	// order holds the plan's positions as they are drawn, and places the reverse.
	order, places []int

	mu       sync.Mutex
	variants []*summary.Summary
	// lostTo holds, for each variant that is dropped, the one that it fell behind.
	lostTo map[int]int
	// failed marks those that cannot ship. However far ahead, they are no reason to drop another.
	failed []bool
	// finished counts the cases from the start of the order that all have run, and due is the count at the next look.
	finished, due int
}

// NewRace takes the headers of an experiment's runs, which have one plan.
func NewRace(headers []*eval.Header) *Race {
	first := headers[0]
	r := &Race{order: first.OrderBy(first.Variant.Runs[0]), lostTo: map[int]int{}}
	r.failed = make([]bool, len(headers))
	r.places = make([]int, len(r.order))
	for place, position := range r.order {
		r.places[position] = place
	}
	for _, h := range headers {
		r.variants = append(r.variants, summary.New(h))
	}
	return r
}

// Place returns when the case at a position of the plan is drawn.
func (r *Race) Place(position int) int { return r.places[position] }

// Dropped reports whether a variant needs no more trials.
func (r *Race) Dropped(variant int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.isDropped(variant)
}

func (r *Race) isDropped(variant int) bool {
	_, dropped := r.lostTo[variant]
	return dropped
}

// Recall takes each variant's summary, once all that are left have finished. It brings back those that may pass,
// and that were dropped for one that has failed or looks dead. It reports whether there were any.
func (r *Race) Recall(variants []*summary.Summary) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, s := range variants {
		r.failed[i] = r.failed[i] || s.LooksDead() || Decide(s).Decision == eval.Failed
	}
	var recalled []int
	for i := range r.lostTo {
		if !r.failed[i] && r.failed[r.winnerOver(i)] {
			recalled = append(recalled, i)
		}
	}
	for _, i := range recalled {
		delete(r.lostTo, i)
	}
	r.finished, r.due = 0, 0
	r.advance()
	return len(recalled) > 0
}

// winnerOver follows the variants that were dropped for one another to the one that is left.
func (r *Race) winnerOver(variant int) int {
	for r.isDropped(variant) {
		variant = r.lostTo[variant]
	}
	return variant
}

// Add takes a variant's finished trial.
func (r *Race) Add(variant int, t *eval.Trial) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.variants[variant].Add(t); err != nil {
		return err
	}
	r.failed[variant] = r.failed[variant] || failsVeto(r.variants[variant], t.CaseID)
	r.advance()
	return nil
}

// advance counts the cases that all have run by now, and looks at them.
func (r *Race) advance() {
	for r.finished < len(r.order) && r.allHaveRun(r.order[r.finished]) {
		r.finished++
		if r.finished >= r.due { // a look costs time in proportion to the cases so far, so looks thin out
			r.due = r.finished + 1 + r.finished/20
			r.look()
		}
	}
}

func failsVeto(s *summary.Summary, id string) bool {
	c := s.Case(id)
	return slices.ContainsFunc(c.Graders, func(name string) bool {
		return c.Counts(name).Fail > 0 && s.Header.Grader(name).Veto
	})
}

func (r *Race) allHaveRun(position int) bool {
	for i, s := range r.variants {
		if !r.isDropped(i) && s.Cases[position].Counts("").NotRun > 0 {
			return false
		}
	}
	return true
}

func (r *Race) look() {
	pairs := float64(len(r.variants) * (len(r.variants) - 1))
	leader, found := r.leader()
	for i, s := range r.variants {
		if !found || i == leader || r.isDropped(i) {
			continue
		}
		leads := make([]float64, r.finished)
		for place, position := range r.order[:r.finished] {
			lead, _ := summary.Lead(&r.variants[leader].Cases[position], &s.Cases[position])
			leads[place] = float64(lead) / float64(len(s.Cases[position].Trials))
		}
		if IsBehind(leads, summary.RaceShare*stats.Alpha/pairs) {
			r.lostTo[i] = leader
		}
	}
}

// IsBehind is the test of a race. It takes the leader's lead over another on each case so far, from -1 to 1, in the
// random order of the cases. It wrongly reports true with a chance of at most risk, however often it is asked.
func IsBehind(leads []float64, risk float64) bool {
	// The cases stand for all that users may ask, so the draw is as good as one from an endless list.
	const endless = 1 << 30
	shifted := make([]float64, len(leads))
	for i, lead := range leads {
		shifted[i] = (1 + lead) / 2
	}
	evidence, _ := stats.Audit(shifted, endless, 0.5)
	return evidence >= 1/risk
}

func (r *Race) leader() (leader int, found bool) {
	most := -1.0
	for i, s := range r.variants {
		passed := 0.0
		for _, position := range r.order[:r.finished] {
			passed += s.Cases[position].PassShare()
		}
		if !r.isDropped(i) && !r.failed[i] && passed > most {
			leader, most = i, passed
		}
	}
	return leader, most >= 0
}
