// Package judge grades answers by asking a model, one criterion a call. [NewCriterion] builds a
// rubric, and [Judge.Grader] puts it to a model or a panel of them.
package judge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/shape"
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

	verdictFirst, classifies bool
	// mayOnlyScore is set for a function, whose score may stand in for a verdict.
	mayOnlyScore bool
	// stage is the member's name in a cascade, whose last member holds the cheaper ones.
	stage   string
	cheaper []Member
}

// UseBatches has the member's models collect earlier batches, and make new ones where the session asks for that.
func (m Member) UseBatches() (err error) {
	for _, stage := range append([]Member{m}, m.cheaper...) {
		if client, ok := stage.Model.(*llm.Client); ok {
			err = cmp.Or(err, client.UseBatches())
		}
	}
	return err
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
	flights   *singleflight.Group
	// own holds, by criterion, the judges that take this one's place.
	own         map[string]*Judge
	unexplained bool
}

// New returns a judge. Several members are a panel, whose majority decides. With a nil cache every
// call is fresh; with one, equal requests are made once, even while the first is in flight.
func New(members []Member, cache Cache) *Judge {
	j := &Judge{cache: cache, flights: new(singleflight.Group), own: map[string]*Judge{}}
	seen := map[string]int{}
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
	return j.Apart(key).changed(func(fresh *Judge) { fresh.cache = nil })
}

// Apart returns the same judge, which shares its verdicts only with those that have the same key.
func (j *Judge) Apart(key string) *Judge {
	return j.changed(func(fresh *Judge) {
		fresh.panelists = slices.Clone(fresh.panelists)
		for i, s := range fresh.panelists {
			fresh.panelists[i].key = strings.TrimSpace(s.key + " " + key)
		}
	})
}

// changed returns a copy of the judge, with the same change made to each criterion's own.
func (j *Judge) changed(change func(*Judge)) *Judge {
	copied := *j
	change(&copied)
	copied.own = map[string]*Judge{}
	for name, own := range j.own {
		copied.own[name] = own.changed(change)
	}
	return &copied
}

// Assign gives a criterion a judge of its own, before the first call.
func (j *Judge) Assign(criterion string, members []Member) {
	j.own[criterion] = New(members, j.cache)
}

func (j *Judge) of(criterion string) *Judge { return cmp.Or(j.own[criterion], j) }

// poll puts a question to every member.
func (j *Judge) poll(ctx context.Context, questionFor func(Member) *question) ([]vote, error) {
	votes := make([]vote, len(j.panelists))
	ask := func(ctx context.Context, i int) (err error) {
		q := questionFor(j.panelists[i].Member)
		votes[i], err = j.ask(ctx, j.panelists[i], q)
		votes[i].prompt = q.prompt
		return err
	}
	if len(votes) == 1 {
		return votes, ask(ctx, 0)
	}
	group, ctx := errgroup.WithContext(ctx)
	for i := range votes {
		group.Go(func() error { return ask(ctx, i) })
	}
	return votes, group.Wait()
}

// Grader returns a grader that has j judge answers by c.
func (j *Judge) Grader(c *Criterion) eval.Grader { return grader{c, j.of(c.info.Name)} }

type grader struct {
	*Criterion
	judge *Judge
}

func (g grader) Grade(ctx context.Context, c *eval.Case, a *eval.Answer) (eval.Grade, error) {
	if cause := g.obstacle(c, a); cause != "" {
		return eval.Grade{Outcome: eval.Error, Explanation: cause}, nil
	}
	if g.cfg.Field != "" {
		var lack string
		a, lack = shape.SelectField(a, g.cfg.Field)
		if a == nil {
			return eval.Grade{Outcome: eval.Fail, Explanation: lack}, nil
		}
	}
	if absent := g.absentFile(c, a); absent != "" {
		return eval.Grade{Outcome: eval.Unknown, Explanation: absent}, nil
	}
	g.Criterion = g.forOneGrade()
	judge := g.gradeWhole
	if g.itemised {
		judge = g.gradeItems
	}
	grade, err := judge(ctx, c, a)
	return g.noteUnseen(grade, c, a), err
}

func (g grader) gradeWhole(ctx context.Context, c *eval.Case, a *eval.Answer) (eval.Grade, error) {
	grade, err := g.gradeInStages(ctx, c, a)
	if err != nil || !g.guarded() || grade.Outcome != eval.Pass {
		return grade, err
	}
	passage, hasSuspects := inspect(c, a)
	if passage != "" {
		return withheld(grade, eval.Unknown, heldBecause(passage)), nil
	}
	if g.checksAsides() {
		grade, err = g.passWithoutAsides(ctx, c, a, grade)
	}
	if err != nil || !hasSuspects || grade.Outcome != eval.Pass {
		return grade, err
	}
	return g.confirm(ctx, c, a, grade)
}

// poll returns the members' own grade, before any threshold.
func (g grader) poll(ctx context.Context, c *eval.Case, a *eval.Answer) (eval.Grade, error) {
	votes, err := g.judge.poll(ctx, func(m Member) *question { return g.questionFor(m, c, a) })
	if err != nil {
		return eval.Grade{}, err
	}
	grades := make([]eval.Grade, len(votes))
	for i, v := range votes {
		grades[i] = g.gradeOf(v)
	}
	grade := decide(grades)
	grade.Prompt, grade.DecidedBy = votes[0].prompt, g.judge.panelists[0].stage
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
	case slices.Contains(g.cfg.Needs, needsToolCalls) && lacksCalls(a) != 0:
		return fmt.Sprintf("The criterion needs all tool calls, and the target did not report those of turn %d. "+
			"A turn with no calls gives an empty list.", lacksCalls(a))
	case len(g.judge.panelists) == 0:
		return "No judge is set."
	}
	return ""
}

// lacksCalls returns the first turn in which the app spoke and may have made calls that it did not report, or 0.
func lacksCalls(a *eval.Answer) int {
	t := a.Steps()
	turn := t.Unreported(eval.ToolStep)
	if t.IsCutShort(turn) && t.Reply(turn) == 0 {
		return 0
	}
	return turn
}

// SuppliesContext reports whether an answer brings context of its own. That is also true of an app that reports having retrieved nothing: its context is empty.
func SuppliesContext(a *eval.Answer) bool {
	return hasResults(a) || len(a.Turns) > 0 && a.ToolCalls != nil ||
		a.Documents != nil && (len(a.Documents) == 0 || slices.ContainsFunc(a.Documents, hasText))
}

func (c *Criterion) gradeOf(v vote) eval.Grade {
	grade := v.grade
	grade.Outcome = cmp.Or(c.outcomeOf(v.verdict), grade.Outcome)
	grade.Score = cmp.Or(grade.Score, c.chanceOfPass(v.chances))
	if level, err := strconv.Atoi(v.verdict); err == nil {
		grade.Level = &level
	}
	return grade
}

func (c *Criterion) outcomeOf(verdict string) eval.Outcome {
	switch level, err := strconv.Atoi(verdict); {
	case err != nil:
		return eval.Outcome(verdict)
	case level >= c.info.PassAt:
		return eval.Pass
	}
	return eval.Fail
}
