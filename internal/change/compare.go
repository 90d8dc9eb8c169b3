package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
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
	// Reveal keeps the texts of holdout cases in the result, and in a recording.
	Reveal bool
}

// A comparer is a comparison that has found its runs and rubrics.
type comparer struct {
	header       *eval.Header
	older, newer eval.Run
	rubrics      []*judge.Pairwise
	parts        *project.Parts
	reviews      *eval.Header
}

// Compare compares two runs by the suite's judge and criteria, in a run of its own whose trials are the pairs. One that
// was interrupted or had to stop is no error: its report says so, and the verdicts so far are in the cache.
func Compare(ctx context.Context, p *project.Project, opt CompareOptions) (*Comparison, error) {
	c, err := openComparer(ctx, p, opt)
	if err == nil {
		err = c.plan(ctx)
	}
	if err == nil {
		c.parts, err = p.Connect(ctx, project.Needs{Judge: true, Since: c.header.Started})
	}
	if err != nil {
		return nil, err
	}
	var run *store.Run
	db, err := p.Store(ctx)
	if err == nil {
		run, err = db.CreateComparison(ctx, c.header)
	}
	if err != nil {
		return nil, errors.Join(err, c.parts.Close())
	}
	loop, inHoldout := c.parts.Loop().Showing("", trialsIn(c.header)), p.Holdout()
	stopped := call.Each(ctx, loop, c.pairs(ctx), func(ctx context.Context, pair *eval.Pair) error {
		isHeld := c.wasInHoldout(pair.CaseID) || inHoldout(&eval.Case{ID: pair.CaseID})
		if isHeld && c.parts.LeavesHoldoutUnrecorded(opt.Reveal) {
			ctx = llm.Unrecorded(ctx)
		}
		if err := c.judge(ctx, pair); err != nil {
			return err
		}
		return run.Save(withoutBulk(pair).Trial())
	})
	end := &eval.End{Outage: errors.As(stopped, new(*call.Outage))}
	if end.Outage { // its pairs are errors, which the decision allows for
		stopped = nil
	}
	stopped = errors.Join(stopped, c.parts.Close())
	if stopped != nil && ctx.Err() != nil {
		end.Stopped = "interrupted"
	} else if stopped != nil {
		end.Stopped = stopped.Error()
	}
	end.Seconds, end.Warnings = time.Since(c.header.Started).Seconds(), c.parts.Warnings()
	if err := run.SetEnd(end); err != nil || problem.Is(stopped) {
		return nil, cmp.Or(stopped, err)
	}
	return reportOn(context.WithoutCancel(ctx), run, c.reviews, opt.Reveal)
}

// LoadComparison reports on a stored comparison, with the suite's reviews as they now stand.
func LoadComparison(ctx context.Context, s *suite.Suite, db *store.Store, id int64, reveal bool) (*Comparison, error) {
	run, err := db.Comparison(ctx, id)
	if err != nil {
		return nil, err
	}
	people, err := project.PairHeader(s, run.Header().Comparing, run.Header().Started)
	if err != nil {
		return nil, err
	}
	return reportOn(ctx, run, people, reveal)
}

func reportOn(ctx context.Context, run eval.Run, people *eval.Header, reveal bool) (*Comparison, error) {
	return buildComparison(eval.ComparisonOf(run.Header()), people, pairsIn(run.Header(), run.Trials(ctx)), reveal)
}

// pairsIn yields the trials of a comparison as pairs.
func pairsIn(h *eval.Header, trials iter.Seq2[*eval.Trial, error]) iter.Seq2[*eval.Pair, error] {
	return func(yield func(*eval.Pair, error) bool) {
		for t, err := range trials {
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(summary.PairOf(h, t), nil) {
				return
			}
		}
	}
}

// PairsOf returns the pairs of one case in a comparison, with their texts.
func PairsOf(ctx context.Context, run eval.Run, id string) (pairs []*eval.Pair, err error) {
	trials, err := run.Case(ctx, id)
	for _, t := range trials {
		pairs = append(pairs, summary.PairOf(run.Header(), t))
	}
	return pairs, err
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
	c.header = &eval.Header{
		Suite:     s.Name,
		Started:   time.Now().UTC().Truncate(time.Millisecond),
		Sides:     &eval.Sides{Old: sideOf(was), New: sideOf(now), LeftOut: map[eval.Unpaired][]string{}},
		Comparing: comparing,
		Replay:    p.Calls.Replay,
		Warnings:  warnings(comparing.Judges, was, now),
	}
	c.reviews, err = project.PairHeader(s, comparing, c.header.Started)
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

// plan puts the cases that have pairs in the header, and lists the others as left out.
func (c *comparer) plan(ctx context.Context) error {
	leftOut, now := c.header.Sides.LeftOut, c.newer.Header()
	for _, was := range c.older.Header().Plan {
		if _, ok := now.Position(was.ID); !ok {
			leftOut[eval.OnlyInOld] = append(leftOut[eval.OnlyInOld], was.ID)
		}
	}
	for _, planned := range now.Plan {
		pairs, reason, err := c.match(ctx, planned.ID)
		if err != nil {
			return err
		}
		if len(pairs) == 0 {
			leftOut[reason] = append(leftOut[reason], planned.ID)
			continue
		}
		planned.Trials = nil
		for _, p := range pairs {
			planned.Trials = append(planned.Trials, p.Number)
		}
		c.header.Plan = append(c.header.Plan, planned)
	}
	return nil
}

// pairs reads the planned pairs again, so that memory never holds all their texts.
func (c *comparer) pairs(ctx context.Context) iter.Seq2[*eval.Pair, error] {
	return func(yield func(*eval.Pair, error) bool) {
		for i := range c.header.Plan {
			pairs, _, err := c.match(ctx, c.header.Plan[i].ID)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, p := range pairs {
				if !yield(p, nil) {
					return
				}
			}
		}
	}
}

// wasInHoldout reports whether either run had a case in the holdout.
func (c *comparer) wasInHoldout(id string) bool {
	return c.newer.Header().InHoldout(id) || c.older.Header().InHoldout(id)
}

// planned returns one of the new run's cases.
func (c *comparer) planned(id string) *eval.Planned {
	position, _ := c.newer.Header().Position(id)
	return &c.newer.Header().Plan[position]
}

// match returns the pairs of one of the new run's cases, and the reason if it has none.
func (c *comparer) match(ctx context.Context, id string) ([]*eval.Pair, eval.Unpaired, error) {
	planned := c.planned(id)
	trials, err := c.newer.Case(ctx, id)
	if err != nil {
		return nil, "", err
	}
	pairs, reason, err := summary.MatchAnswers(ctx, c.older, planned, trials)
	if err != nil {
		return nil, "", err
	}
	pairs = slices.DeleteFunc(pairs, func(p *eval.Pair) bool {
		return p.Error == "" && len(judge.Applicable(c.rubrics, planned, p.Texts)) == 0
	})
	return pairs, cmp.Or(reason, eval.NoCriterion), nil
}

func (c *comparer) judge(ctx context.Context, p *eval.Pair) (err error) {
	if p.Error != "" {
		return nil
	}
	planned := c.planned(p.CaseID)
	j := c.parts.ForTrial(slices.Index(planned.Trials, p.Number)).Judge
	p.Preferences, err = j.PreferBy(ctx, judge.Applicable(c.rubrics, planned, p.Texts), p.Texts)
	return err
}

// withoutBulk drops what is not worth storing: the prompts, which hold both answers twice more and follow
// from the texts, and the texts of a pair in which there was nothing to judge.
func withoutBulk(p *eval.Pair) *eval.Pair {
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
