package project

import (
	"context"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/summary"
)

// SteadyRuns is the number of runs in a row in which a case must have passed every trial.
const SteadyRuns = 5

// lookBack bounds the search, since runs of part of the suite may lack a case.
const lookBack = 20

// SteadyCases returns the ids of the steady cases, in the order of the plan. latest must be the suite's
// newest stored run: an older one suggests nothing.
//
// An edit to a case or to its graders starts its count again. Replays and answers that were graded
// again are no new evidence, so they add nothing to it. The holdout is never suggested.
func (p *Project) SteadyCases(ctx context.Context, run *Run) ([]string, error) {
	stored, ok := run.source.(*store.Run)
	if !ok {
		return nil, nil
	}
	latest := run.Summary
	passes := candidates(latest)
	if len(passes) == 0 {
		return nil, nil
	}
	headers, err := stored.Store().Runs(ctx, latest.Header.Suite, lookBack, 0)
	if err != nil || len(headers) < SteadyRuns || headers[0].UID != latest.Header.UID {
		return nil, err
	}
	var found []string
	for i := 0; i < len(headers) && len(passes) > 0; i++ {
		s := latest
		if i > 0 {
			earlier, err := p.Open(ctx, ByUID(headers[i].UID), OpenOptions{Lenient: true})
			if err != nil {
				return nil, err
			}
			s = earlier.Summary
		}
		for id := range passes {
			switch c := s.Case(id); {
			case c == nil || c.Counts("").NotRun == len(c.Trials):
			case !passed(c) || !unedited(s, latest, id):
				delete(passes, id)
			case s.Header.Replay == "" && s.Header.AnswersFrom == "":
				passes[id]++
				if passes[id] == SteadyRuns {
					found = append(found, id)
					delete(passes, id)
				}
			}
		}
	}
	slices.SortFunc(found, func(a, b string) int {
		i, _ := latest.Header.Position(a)
		j, _ := latest.Header.Position(b)
		return i - j
	})
	return found, nil
}

func candidates(s *summary.Summary) map[string]int {
	blocks := map[string]bool{}
	for _, rule := range s.Header.Rules {
		for _, bucket := range rule.Scope.Buckets {
			blocks[bucket] = blocks[bucket] || rule.Blocking
		}
	}
	passes := map[string]int{}
	for c := range s.In(eval.Scope{}) {
		if !blocks[c.Bucket] && c.Split != eval.Holdout && passed(c) {
			passes[c.ID] = 0
		}
	}
	return passes
}

func passed(c *summary.Case) bool { return c.Counts("").Pass == len(c.Trials) }

func unedited(then, now *summary.Summary, id string) bool {
	a, b := then.Case(id), now.Case(id)
	return a.Fingerprint == b.Fingerprint && slices.EqualFunc(a.Graders, b.Graders, func(x, y string) bool {
		before, after := then.Header.Grader(x), now.Header.Grader(y)
		return before != nil && after != nil && before.Fingerprint == after.Fingerprint
	})
}
