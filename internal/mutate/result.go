package mutate

import (
	"context"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/stats"
)

// A Result says what a suite would catch.
type Result struct {
	Run string `json:"run"`
	UID string `json:"uid"`
	// Decision is a failure if a blocking bucket would pass with every answer replaced.
	Decision eval.Decision `json:"decision"`
	// Cases counts those whose answers were spoiled, and NotDrawn the passing ones that the judge's sample left out.
	Cases    int `json:"cases"`
	NotDrawn int `json:"not_drawn"`
	HeldOut  int `json:"held_out"`
	// HighStakes counts the cases that are left out because a person reads each of their answers.
	HighStakes int `json:"high_stakes"`
	Score
	Buckets map[string]*Bucket `json:"buckets"`
	// Unguarded holds the ids of the cases in which every spoiled answer passed.
	Unguarded []string `json:"unguarded"`
	// Gaps has the first of those, and then of the cases that pass a replaced answer. With [Options.Fix] it has all.
	Gaps    []Gap         `json:"gaps"`
	AllGaps int           `json:"gap_count"`
	Rules   []Sensitivity `json:"rules"`
	// Drafted counts the lines that wait for approval in DraftsFile.
	Drafted    int    `json:"drafted"`
	DraftsFile string `json:"drafts_file,omitempty"`
	// Verdicts is the most that the judge was asked for. Errors counts the graders' faults, of which Fault is one.
	Verdicts int               `json:"verdicts"`
	Errors   int               `json:"errors"`
	Fault    string            `json:"fault,omitempty"`
	Usage    eval.Usage        `json:"usage"`
	Warnings document.Warnings `json:"warnings"`
}

// A Score is what was caught among some cases: in all, and by the kind of mutation.
type Score struct {
	Total     CatchRate             `json:"total"`
	Mutations map[string]*CatchRate `json:"mutations"`
}

// A Bucket is the score of a bucket's cases.
type Bucket struct {
	Score
	// Gate is, for a blocking bucket, its decision with every answer canned, and with every answer swapped.
	Gate map[string]eval.Decision `json:"gate"`
}

// A CatchRate counts spoiled answers.
type CatchRate struct {
	N      int `json:"n"`
	Caught int `json:"caught"`
	// Unresolved counts those with an error or no verdict. Rate takes them as missed, and RateMax as caught.
	Unresolved int             `json:"unresolved"`
	Rate       *float64        `json:"rate"`
	RateMax    *float64        `json:"rate_max"`
	Interval   *stats.Interval `json:"interval"`

	// cases is the size of the sample, since the mutants of one case are not independent.
	cases int
}

func newResult(run *project.Run) *Result {
	return &Result{
		Run: run.Ref, UID: run.Header.UID, Score: Score{Mutations: map[string]*CatchRate{}},
		Buckets: map[string]*Bucket{}, Unguarded: []string{}, Gaps: []Gap{},
	}
}

func (s *CatchRate) add(mutants ...mutant) {
	s.cases++
	for _, m := range mutants {
		s.N++
		if m.outcome == eval.Fail {
			s.Caught++
		} else if m.outcome != eval.Pass {
			s.Unresolved++
		}
	}
}

func (s *CatchRate) measure() {
	if s.N > 0 {
		low, high := float64(s.Caught)/float64(s.N), float64(s.Caught+s.Unresolved)/float64(s.N)
		s.Rate, s.RateMax = &low, &high
		s.Interval = &stats.Interval{stats.Wilson(low, float64(s.cases))[0], stats.Wilson(high, float64(s.cases))[1]}
	}
}

func (s *Score) add(mutants []mutant) {
	s.Total.add(mutants...)
	for _, m := range mutants {
		if s.Mutations[m.kind.name] == nil {
			s.Mutations[m.kind.name] = new(CatchRate)
		}
		s.Mutations[m.kind.name].add(m)
	}
}

func (s *Score) measure() {
	s.Total.measure()
	for _, share := range s.Mutations {
		share.measure()
	}
}

// decision fails a bucket that passes with its answers replaced, and is empty for one that was not tried.
func (b *Bucket) decision() (d eval.Decision) {
	for _, kind := range []string{canned, swapped} {
		switch gate := b.Gate[kind]; {
		case gate == eval.Passed:
			return eval.Failed
		case gate == eval.Undecided:
			d = eval.Undecided
		case gate == eval.Failed && d == "":
			d = eval.Passed
		}
	}
	return d
}

// conclude makes the result from the mutants' outcomes.
func (s *mutationRun) conclude(ctx context.Context) error {
	r := s.result
	var unguarded, weak []int
	for position, b := range s.cases {
		c := &s.run.Summary.Cases[position]
		if len(b.mutants) == 0 {
			continue
		}
		if r.Buckets[c.Bucket] == nil {
			r.Buckets[c.Bucket] = &Bucket{Score{Mutations: map[string]*CatchRate{}}, map[string]eval.Decision{}}
		}
		if !b.counted {
			r.NotDrawn += min(1, c.Counts("").Pass)
			continue
		}
		r.Cases++
		r.add(b.mutants)
		r.Buckets[c.Bucket].add(b.mutants)
		switch {
		case !slices.ContainsFunc(b.mutants, func(m mutant) bool { return m.outcome != eval.Pass }):
			unguarded, r.Unguarded = append(unguarded, position), append(r.Unguarded, c.ID)
		case slices.ContainsFunc(b.mutants, func(m mutant) bool { return m.outcome == eval.Pass && replacesAll(m.kind.name) }):
			weak = append(weak, position)
		}
	}
	if err := s.tryGate(); err != nil {
		return err
	}
	r.measure()
	for _, b := range r.Buckets {
		b.measure()
	}
	r.Decision = eval.Undecided
	if len(r.bucketsThat(eval.Failed)) > 0 {
		r.Decision = eval.Failed
	} else if len(r.bucketsThat(eval.Undecided)) == 0 && r.Total.N > 0 {
		r.Decision = eval.Passed
	}
	r.Rules = Sensitivities(s.run.Summary, s.run.Gate)
	r.Warnings.Add(s.parts.Warnings()...)
	return s.describeGaps(ctx, append(unguarded, weak...))
}

// bucketsThat returns the names of the buckets with that decision, in order.
func (r *Result) bucketsThat(d eval.Decision) (names []string) {
	for name, b := range r.Buckets {
		if b.decision() == d {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
