package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/summary"
)

// CompareOptions are the choices of one comparison.
type CompareOptions struct {
	// Old and New name runs as [project.Project.Open] takes them.
	Old, New string
	// Reveal keeps the texts of holdout cases in the result.
	Reveal bool
}

// A comparer is a comparison that has found its runs and rubrics.
type comparer struct {
	*eval.Comparison
	older, newer eval.Run
	rubrics      []*judge.Pairwise
	parts        *project.Parts
	people       *eval.Header
}

// Compare compares two runs by the suite's judge and criteria. A comparison that was interrupted or had
// to stop is no error: its report says so, and the verdicts so far are in the cache.
func Compare(ctx context.Context, p *project.Project, opt CompareOptions) (*Comparison, error) {
	c, err := openComparer(ctx, p, opt)
	if err == nil {
		c.parts, err = p.Connect(ctx, project.Needs{Judge: true, Since: c.Started})
	}
	if err != nil {
		return nil, err
	}
	db, err := p.Store(ctx)
	if err == nil {
		err = db.CreateComparison(ctx, c.Comparison)
	}
	if err != nil {
		return nil, errors.Join(err, c.parts.Close())
	}
	c.parts.Progress.Start("", trialsIn(c.newer.Header()))
	stopped := errors.Join(c.judgeAll(ctx, db), c.parts.Close())
	c.parts.Progress.End()
	c.Finished = stopped == nil
	if !c.Finished && ctx.Err() != nil {
		c.Stopped = "interrupted"
	} else if !c.Finished {
		c.Stopped = stopped.Error()
	}
	c.Seconds, c.Warnings = time.Since(c.Started).Seconds(), append(c.Warnings, c.parts.Warnings()...)
	if err := db.EndComparison(c.Comparison); err != nil || problem.Is(stopped) {
		return nil, cmp.Or(stopped, err)
	}
	return build(c.Comparison, c.people, db.Pairs(context.WithoutCancel(ctx), c.ID), opt.Reveal)
}

// LoadComparison reports on a stored comparison, with the suite's reviews as they now stand.
func LoadComparison(ctx context.Context, s *suite.Suite, db *store.Store, id int64, reveal bool) (*Comparison, error) {
	c, err := db.Comparison(ctx, id)
	if err != nil {
		return nil, err
	}
	people, err := project.PairHeader(s, &c.Comparing, c.Started)
	if err != nil {
		return nil, err
	}
	return build(c, people, db.Pairs(ctx, id), reveal)
}

func openComparer(
	ctx context.Context,
	p *project.Project,
	opt CompareOptions,
) (_ *comparer, err error) {
	// The judge reads the holdout too. What is shown of it is concealed in the result.
	older, err := p.OpenSuiteRun(ctx, opt.Old, project.OpenOptions{Reveal: true})
	if err != nil {
		return nil, err
	}
	c := &comparer{older: older.Recorded()}
	newer, err := p.OpenSuiteRun(ctx, opt.New, project.OpenOptions{Reveal: true})
	if err != nil {
		return nil, err
	}
	c.newer = newer.Recorded()
	s := p.Suite
	comparing, rubrics, err := s.Comparing()
	if err != nil {
		return nil, err
	}
	was, now := c.older.Header(), c.newer.Header()
	c.rubrics = rubrics
	c.Comparison = &eval.Comparison{
		Suite:     s.Name,
		Started:   time.Now().UTC().Truncate(time.Millisecond),
		Old:       sideOf(was),
		New:       sideOf(now),
		Comparing: *comparing,
		Replay:    p.Calls.Replay,
		LeftOut:   map[eval.Unpaired][]string{},
		Warnings:  warnings(comparing.Judges, was, now),
	}
	c.people, err = project.PairHeader(s, comparing, c.Started)
	if err != nil {
		return nil, err
	}
	return c, nil
}

func sideOf(h *eval.Header) eval.Side { return eval.Side{Run: h.ID, UID: h.UID, Note: h.Note} }

func warnings(judges []eval.PartInfo, was, now *eval.Header) []string {
	found := []string{}
	if was.UID == now.UID {
		found = append(found, fmt.Sprintf("Both names mean run %d, so every answer is compared with itself.", now.ID))
	}
	for _, j := range judges {
		if llm.Related(j.Model, was.Target.Model) != llm.Related(j.Model, now.Target.Model) {
			found = append(found, fmt.Sprintf(
				"The judge (%s) is of the family of one side's model, and models favour their own answers; use a judge of a third family.",
				j.Model,
			))
		}
	}
	return found
}

func trialsIn(h *eval.Header) (n int) {
	for i := range h.Plan {
		n += len(h.Plan[i].Trials)
	}
	return n
}

func (c *comparer) judgeAll(ctx context.Context, db *store.Store) error {
	for _, was := range c.older.Header().Plan {
		if _, ok := c.newer.Header().Position(was.ID); !ok {
			c.leaveOut(eval.OnlyInOld, was.ID)
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(c.parts.Workers() + 1)
	group.Go(func() error {
		for position := range c.newer.Header().Plan {
			pairs, err := c.match(ctx, position)
			if err = cmp.Or(context.Cause(ctx), err); err != nil {
				return err
			}
			for range len(c.newer.Header().Plan[position].Trials) - len(pairs) {
				c.parts.Progress.Step("") // a trial with no pair is done
			}
			for _, p := range pairs {
				group.Go(func() error {
					defer c.parts.Progress.Step("")
					if err := c.judge(ctx, position, p); err != nil {
						return err
					}
					return db.SavePair(c.ID, position, lean(p))
				})
			}
		}
		return nil
	})
	return group.Wait()
}

// match returns the pairs of the new run's case at a position, or notes why it has none.
func (c *comparer) match(ctx context.Context, position int) ([]*eval.Pair, error) {
	planned := &c.newer.Header().Plan[position]
	trials, err := c.newer.Case(ctx, planned.ID)
	if err != nil {
		return nil, err
	}
	pairs, reason, err := summary.MatchAnswers(ctx, c.older, planned, trials)
	if err != nil {
		return nil, err
	}
	pairs = slices.DeleteFunc(pairs, func(p *eval.Pair) bool {
		return p.Error == "" && len(judge.Applicable(c.rubrics, planned, p.Texts)) == 0
	})
	if len(pairs) == 0 {
		c.leaveOut(cmp.Or(reason, eval.NoCriterion), planned.ID)
	}
	return pairs, nil
}

func (c *comparer) leaveOut(reason eval.Unpaired, id string) {
	c.LeftOut[reason] = append(c.LeftOut[reason], id)
}

func (c *comparer) judge(ctx context.Context, position int, p *eval.Pair) (err error) {
	if p.Error == "" {
		p.Preferences, err = c.parts.Judge.PreferBy(
			ctx,
			judge.Applicable(c.rubrics, &c.newer.Header().Plan[position], p.Texts),
			p.Texts,
		)
	}
	return err
}

// lean drops what is not worth storing: the prompts, which hold both answers twice more and follow
// from the texts, and the texts of a pair in which there was nothing to judge.
func lean(p *eval.Pair) *eval.Pair {
	if len(p.Preferences) > 0 && len(p.Preferences[0].Orders) == 0 {
		p.Texts = nil
	}
	for _, pref := range p.Preferences {
		for i := range pref.Orders {
			pref.Orders[i].Prompt = ""
		}
	}
	return p
}
