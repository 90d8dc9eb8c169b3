package mutate

import (
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/gate"
	"github.com/gavel-eval/gavel/internal/summary"
)

// tryGate decides the run again for each blocking bucket, with every answer in it replaced.
func (s *mutationRun) tryGate() error {
	for _, kind := range []string{canned, swapped} {
		replaced, err := s.replaced(kind)
		if err != nil {
			return err
		}
		for _, name := range s.run.Header.BlockingBuckets() {
			if bucket := s.result.Buckets[name]; bucket != nil {
				bucket.Gate[kind] = s.decideWith(replaced, name)
			}
		}
	}
	return nil
}

// replacement returns the mutant of that kind, or the one that takes its place where the app should decline.
func (b *caseMutants) replacement(kind string) *mutant {
	for i, m := range b.mutants {
		if m.kind.name == kind || m.kind.name == complied {
			return &b.mutants[i]
		}
	}
	return nil
}

// replaced returns the results of the run with every answer replaced. Cases outside the judge's sample borrow, in turn,
// the verdicts of the sampled cases in their bucket.
func (s *mutationRun) replaced(kind string) (*summary.Summary, error) {
	h, judged, lent := s.run.Header, map[string][]*mutant{}, map[string]int{}
	isVerdict := func(g eval.Grade) bool { return h.Grader(g.Name).Kind == eval.Criterion }
	for position, b := range s.cases {
		if m := b.replacement(kind); m != nil && b.drawn && slices.ContainsFunc(m.grades, isVerdict) {
			judged[h.Plan[position].Bucket] = append(judged[h.Plan[position].Bucket], m)
		}
	}
	replaced := summary.New(h)
	for position, b := range s.cases {
		p, m := &h.Plan[position], b.replacement(kind)
		if m == nil {
			continue
		}
		like := m
		if sample := judged[p.Bucket]; !b.drawn && m.outcome == eval.Unknown && len(sample) > 0 {
			like = sample[lent[p.Bucket]%len(sample)]
			lent[p.Bucket]++
		}
		grades := withVerdicts(h, p, m, like)
		for _, number := range p.Trials {
			if err := replaced.Add(&eval.Trial{CaseID: p.ID, Number: number, Grades: grades}); err != nil {
				return nil, err
			}
		}
	}
	return replaced, nil
}

// withVerdicts returns a mutant's grades, with the verdicts that it lacks taken from one like it.
func withVerdicts(h *eval.Header, p *eval.Planned, m, like *mutant) []eval.Grade {
	own, lent := eval.Trial{Grades: slices.Clip(m.grades)}, eval.Trial{Grades: like.grades}
	for _, name := range p.Graders {
		switch {
		case own.Grade(name) != nil || h.Grader(name).Kind != eval.Criterion:
		case m.outcome == eval.Fail:
			own.Grades = append(own.Grades, eval.Grade{Name: name, Outcome: eval.Skipped})
		case lent.Grade(name) != nil:
			own.Grades = append(own.Grades, *lent.Grade(name))
		default:
			own.Grades = append(own.Grades, eval.Grade{Name: name, Outcome: eval.Unknown})
		}
	}
	return own.Grades
}

// decideWith returns what the gate would say of a bucket whose results are the replaced ones. Its cases that have
// no replacement, such as the holdout's, are set aside.
func (s *mutationRun) decideWith(replaced *summary.Summary, bucket string) eval.Decision {
	mixed := *s.run.Summary
	mixed.Cases = slices.Clone(mixed.Cases)
	var changed []*eval.Planned
	for i, c := range replaced.Cases {
		switch {
		case c.Bucket != bucket:
		case c.Results[0].Outcome != "":
			mixed.Cases[i], changed = c, append(changed, c.Planned)
		default:
			aside := *c.Planned
			aside.Bucket = ""
			mixed.Cases[i].Planned = &aside
		}
	}
	if changed == nil {
		return eval.NotRun
	}
	decision := eval.Passed
	for i, r := range gate.Decide(&mixed).Rules {
		isOwn := slices.Equal(r.Scope.Buckets, []string{bucket}) && r.Scope.Grader == "" && !r.Kind.NeedsBaseline()
		isNews := isOwn && r.Scope.Locale == "" || r.Status != s.run.Gate.Rules[i].Status
		switch {
		case !r.Blocking || !isNews || !slices.ContainsFunc(changed, r.Scope.Covers):
		case r.Status == eval.Failed:
			return eval.Failed
		case r.Status == eval.Undecided:
			decision = eval.Undecided
		}
	}
	return decision
}
