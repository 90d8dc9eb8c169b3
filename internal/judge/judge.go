// Package judge grades answers by asking a model, one criterion a call. [NewCriterion] builds a
// rubric, and [Judge.Grader] puts it to a model or a panel of them.
package judge

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
)

// A Cache keeps readable replies. An error from it stops the run.
type Cache interface {
	Verdict(ctx context.Context, key string) (value []byte, ok bool, err error)
	SaveVerdict(ctx context.Context, key string, value []byte) error
}

// A Member is a model that judges.
type Member struct {
	Model llm.Model
	// Identity is a hash of the endpoint, model and parameters. If it is "", nothing is cached,
	// though equal requests in flight are still made once.
	Identity string
}

// A panelist is a member's place on a panel. Its key keeps apart the votes of a model that sits twice.
type panelist struct {
	Member
	key string
}

// A Judge is one model or a panel. It is safe for concurrent use.
type Judge struct {
	panelists []panelist
	cache     Cache
	flights   singleflight.Group
}

// New returns a judge. Several members are a panel, whose majority decides. With a nil cache every
// call is fresh; with one, equal requests are made once, even while the first is in flight.
func New(members []Member, cache Cache) *Judge {
	j, seen := &Judge{cache: cache}, map[string]int{}
	for _, m := range members {
		s := panelist{Member: m}
		seen[m.Identity]++
		if seen[m.Identity] > 1 {
			s.key = "seat " + strconv.Itoa(seen[m.Identity])
		}
		j.panelists = append(j.panelists, s)
	}
	return j
}

// Uncached returns the same judge without its cache. Its requests carry key, so that a recording
// keeps apart the replies to one question that is asked several times.
func (j *Judge) Uncached(key string) *Judge {
	fresh := &Judge{panelists: slices.Clone(j.panelists)}
	for i, s := range fresh.panelists {
		fresh.panelists[i].key = strings.TrimSpace(s.key + " " + key)
	}
	return fresh
}

// poll puts a question to every member.
func (j *Judge) poll(ctx context.Context, q *question) ([]vote, error) {
	if len(j.panelists) == 1 {
		v, err := j.ask(ctx, j.panelists[0], q)
		return []vote{v}, err
	}
	votes := make([]vote, len(j.panelists))
	group, ctx := errgroup.WithContext(ctx)
	for i, s := range j.panelists {
		group.Go(func() (err error) {
			votes[i], err = j.ask(ctx, s, q)
			return err
		})
	}
	return votes, group.Wait()
}

// Grader returns a grader that has j judge answers by c.
func (j *Judge) Grader(c *Criterion) eval.Grader { return grader{c, j} }

type grader struct {
	*Criterion
	judge *Judge
}

func (g grader) Grade(ctx context.Context, c *eval.Case, a *eval.Answer) (eval.Grade, error) {
	if cause := g.obstacle(c, a); cause != "" {
		return eval.Grade{Outcome: eval.Error, Explanation: cause}, nil
	}
	if g.itemised {
		return g.gradeItems(ctx, c, a)
	}
	return g.gradeWhole(ctx, c, a)
}

func (g grader) gradeWhole(ctx context.Context, c *eval.Case, a *eval.Answer) (eval.Grade, error) {
	q := g.question(c, a)
	votes, err := g.judge.poll(ctx, q)
	if err != nil {
		return eval.Grade{}, err
	}
	grades := make([]eval.Grade, len(votes))
	for i, v := range votes {
		grades[i] = g.score(v)
	}
	grade := decide(grades)
	grade.Prompt = q.prompt
	return grade, nil
}

// obstacle says why an answer cannot be judged, or is "".
func (g grader) obstacle(c *eval.Case, a *eval.Answer) string {
	if err := g.Lacks(c, true); err != nil {
		return err.Error()
	}
	switch {
	case g.Lacks(c, SuppliesContext(a)) != nil:
		return "The criterion needs context, but the case has none and the target reported no document's text."
	case len(g.judge.panelists) == 0:
		return "No judge is set."
	}
	return ""
}

// SuppliesContext reports whether an answer brings context of its own. That is also true of an app that reports having retrieved nothing: its context is empty.
func SuppliesContext(a *eval.Answer) bool {
	return hasResults(a) || len(a.Turns) > 0 && a.ToolCalls != nil || a.Documents != nil && (len(a.Documents) == 0 || slices.ContainsFunc(a.Documents, hasText))
}

// score turns a vote's verdict into an outcome.
func (c *Criterion) score(v vote) eval.Grade {
	grade := v.grade
	if level, err := strconv.Atoi(v.verdict); err == nil {
		grade.Level, grade.Outcome = &level, eval.Fail
		if level >= c.info.PassAt {
			grade.Outcome = eval.Pass
		}
	} else if v.verdict != "" {
		grade.Outcome = eval.Outcome(v.verdict)
	}
	return grade
}
