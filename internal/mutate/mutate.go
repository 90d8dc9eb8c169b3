// Package mutate measures what a suite can catch. [Run] spoils the passing answers of a run, and grades them again.
// It never calls the app, and needs no model to spoil an answer.
package mutate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// DefaultSize is the number of each bucket's cases whose spoiled answers the judge grades.
const DefaultSize = 20

// Options say how a run is mutated.
type Options struct {
	// Size takes the place of [DefaultSize].
	Size int
	// ChecksOnly asks no judge. What only it could catch is then unresolved.
	ChecksOnly bool
	// Fix drafts a line for each gap.
	Fix bool
}

// A mutant is a spoiled answer. Its text is made again when it is needed, so that memory holds only outcomes.
type mutant struct {
	kind *kind
	// outcome is [eval.Fail] where it was caught, and [eval.Unknown] while it waits for the judge.
	outcome eval.Outcome
	// grades are kept, without texts, where the gate is tried with the mutant.
	grades []eval.Grade
}

// caseMutants holds the mutants of one case.
type caseMutants struct {
	// counted is set where the answer passed, and the case needs no judge or was drawn for it.
	counted bool
	// drawn is set where the judge grades the mutants that pass the checks.
	drawn    bool
	criteria int
	mutants  []mutant
}

// A mutationRun holds the state of [Run].
type mutationRun struct {
	opt   Options
	suite *suite.Suite
	run   *project.Run
	parts *project.Parts
	// cases is parallel to the run's plan.
	cases          []caseMutants
	swapCandidates []*subject
	prompt         string

	gradeLists sync.Map

	mu     sync.Mutex // guards the suite and the result
	result *Result
}

// Run mutates a run of the project's suite, and keeps the result for [Last].
func Run(ctx context.Context, p *project.Project, ref string, opt Options) (_ *Result, err error) {
	run, err := p.OpenSuiteRun(ctx, ref, project.OpenOptions{})
	if err != nil {
		return nil, err
	}
	if err := summary.Finished(run.Summary, run.Ref, run.Resume()); err != nil {
		return nil, err
	}
	connected := *p
	if replay := run.Header.Replay; replay != "" && p.Calls.Replay+p.Calls.Record == "" && !p.Calls.NoCache {
		connected.Calls.Replay = config.Under(p.Suite.Dir, replay) // whoever replays a run expects no model to be called
	}
	parts, err := connected.Connect(ctx, project.Needs{Checks: true})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, parts.Close()) }()
	s := &mutationRun{
		opt: opt, suite: p.Suite, run: run, parts: parts, prompt: p.Suite.Prompt().System,
		cases: make([]caseMutants, len(run.Header.Plan)), result: newResult(run),
	}
	s.draw()
	for _, step := range []func(context.Context) error{s.gatherSwapCandidates, s.check, s.judge, s.conclude} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	if err := s.result.save(ctx, p, run.Header); err != nil { // the store may be one that can only be read
		s.result.Warnings.Addf("This result is not kept for the web UI: %v", err)
	}
	return s.result, nil
}

// shuffled returns the positions of a run's cases in an order that depends only on their ids.
func shuffled(h *eval.Header) []int {
	order, keys := make([]int, len(h.Plan)), make([]string, len(h.Plan))
	for i := range h.Plan {
		order[i], keys[i] = i, eval.Fingerprint(h.Plan[i].ID)
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
	return order
}

// draw chooses the cases for the judge before any is checked. A choice among those that the checks had missed
// would make the share that was caught look too high.
func (s *mutationRun) draw() {
	h, isCriterion, taken := s.run.Header, map[string]bool{}, map[string]int{}
	for _, g := range h.Graders {
		isCriterion[g.Name] = g.Kind == eval.Criterion
	}
	for _, position := range shuffled(h) {
		c, b := &s.run.Summary.Cases[position], &s.cases[position]
		if c.Split == eval.Holdout {
			s.result.HeldOut++
			continue
		}
		if c.HighStakes {
			s.result.HighStakes++
			continue
		}
		for _, name := range c.Graders {
			if isCriterion[name] {
				b.criteria++
			}
		}
		b.counted = c.Counts("").Pass > 0
		if b.counted && b.criteria > 0 && !s.opt.ChecksOnly {
			taken[c.Bucket]++
			b.drawn = taken[c.Bucket] <= cmp.Or(s.opt.Size, DefaultSize)
			b.counted = b.drawn
		}
	}
}

// gatherSwapCandidates reads a few passing answers of each bucket, to swap in.
func (s *mutationRun) gatherSwapCandidates(ctx context.Context) error {
	const eachBucket = 8
	taken := map[string]int{}
	for _, position := range shuffled(s.run.Header) {
		if bucket := s.run.Header.Plan[position].Bucket; s.cases[position].counted && taken[bucket] < eachBucket {
			taken[bucket]++
			other, err := s.read(ctx, position)
			if err != nil {
				return err
			}
			if !text.Blank(other.a.Text) {
				s.swapCandidates = append(s.swapCandidates, other)
			}
		}
	}
	if len(taken) == 0 {
		return problem.Errorf("run %s has no passing answer to spoil, but for any in the holdout or of high stakes; "+
			"name a run that has", s.run.Ref)
	}
	return nil
}

// read returns the subject of a case that has one.
func (s *mutationRun) read(ctx context.Context, position int) (*subject, error) {
	trials, err := s.run.Case(ctx, s.run.Header.Plan[position].ID)
	if err != nil {
		return nil, err
	}
	for _, t := range trials {
		if sub := s.subjectOf(t); sub != nil {
			return sub, nil
		}
	}
	return nil, problem.Errorf("run %s holds no text of case %q", s.run.Ref, s.run.Header.Plan[position].ID)
}

// subjectOf returns nil for all but one trial of a case: the first that passed, or else the first.
func (s *mutationRun) subjectOf(t *eval.Trial) *subject {
	position, _ := s.run.Header.Position(t.CaseID)
	c := &s.run.Summary.Cases[position]
	passing := slices.IndexFunc(c.Results, func(r summary.Result) bool { return r.Outcome == eval.Pass })
	hasAnswer := t.Case != nil && t.Answer != nil && t.Error == ""
	if t.Number != c.Trials[max(passing, 0)] || t.Concealed || c.HighStakes || !hasAnswer {
		return nil
	}
	declines := shouldDecline(t.Case, t.Answer, c.Graders, passing >= 0)
	return &subject{
		c:        t.Case,
		a:        t.Answer,
		position: position,
		declines: declines,
		others:   s.swapCandidates,
		prompt:   s.prompt,
	}
}

func (s *mutationRun) gradersOf(c *eval.Case) (*suite.Graders, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.suite.GradersOf(c)
}

// runsGraders returns a case's graders, which must be those of the run: its rules and passes rest on them.
func (s *mutationRun) runsGraders(sub *subject) (*suite.Graders, error) {
	h := s.run.Header
	graders, err := s.gradersOf(sub.c)
	isEdited := func(now *eval.GraderInfo) bool {
		then := h.Grader(now.Name)
		return then == nil || len(sub.c.Checks)+len(sub.c.UserTurns) == 0 && then.Fingerprint != now.Fingerprint
	}
	if err != nil || !slices.Equal(graders.Names(), h.Plan[sub.position].Graders) ||
		slices.ContainsFunc(graders.Infos(), isEdited) {
		return nil, problem.Errorf("the suite no longer grades %q as run %s did; grade its answers again with %s",
			sub.c.ID, s.run.Ref, hint.Gavel("run").With("answers", s.run.Ref))
	}
	return graders, nil
}

// check spoils every answer, and runs the checks on what comes of it.
func (s *mutationRun) check(ctx context.Context) error {
	loop := s.parts.Loop()
	loop.Progress = nil
	return call.Each(ctx, loop, s.run.Trials(ctx), func(ctx context.Context, t *eval.Trial) error {
		sub := s.subjectOf(t)
		if sub == nil {
			return nil
		}
		graders, err := s.runsGraders(sub)
		if err != nil {
			return err
		}
		b := &s.cases[sub.position]
		for i := range kinds {
			m := mutant{kind: &kinds[i], outcome: eval.Pass}
			if !b.counted && !replacesAll(m.kind.name) { // the gate is tried with every answer replaced
				continue
			}
			spoiled := m.kind.spoil(sub)
			if spoiled == nil {
				continue
			}
			if err := s.grade(ctx, &m, graders.Checks, sub.c, spoiled); err != nil {
				return err
			}
			if m.outcome == eval.Pass && b.criteria > 0 {
				m.outcome = eval.Unknown
			}
			m.grades = s.internGrades(m.grades)
			b.mutants = append(b.mutants, m)
		}
		b.mutants = slices.Clone(b.mutants) // without the room that append left
		return nil
	})
}

// internGrades makes equal lists of grades share memory, as most of a large run's are equal. An append to the result
// makes a copy.
func (s *mutationRun) internGrades(grades []eval.Grade) []eval.Grade {
	if grades == nil {
		return nil
	}
	key, err := json.Marshal(grades)
	if err != nil {
		return grades
	}
	list, _ := s.gradeLists.LoadOrStore(string(key), slices.Clip(grades))
	return list.([]eval.Grade)
}

// grade adds the graders' verdicts to a mutant. It stops at a failure, unless the gate will need them all.
func (s *mutationRun) grade(ctx context.Context, m *mutant, graders []eval.Grader, c *eval.Case, a *eval.Answer) error {
	for _, grader := range graders {
		g, err := grader.Grade(ctx, c, a)
		if err != nil {
			return err
		}
		g.Name = grader.Info().Name
		s.recordUsage(&g)
		m.outcome = eval.Worse(m.outcome, g.Outcome)
		if replacesAll(m.kind.name) {
			brief := eval.Grade{Name: g.Name, Outcome: g.Outcome, Level: g.Level, Values: g.Values, Label: g.Label}
			brief.Score, brief.Model, brief.DecidedBy = g.Score, g.Model, g.DecidedBy
			m.grades = append(m.grades, brief)
		} else if m.outcome == eval.Fail {
			break
		}
	}
	return nil
}

func (s *mutationRun) recordUsage(g *eval.Grade) {
	if g.Usage == nil && g.Outcome != eval.Error {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.result.Usage.Add(g.Usage)
	if fault := g.Name + ": " + g.Explanation; g.Outcome == eval.Error {
		s.result.Errors++
		s.result.Fault = min(cmp.Or(s.result.Fault, fault), fault) // the same one, in whatever order they came
	}
}

// judge has the judge grade the drawn cases' mutants that passed the checks.
func (s *mutationRun) judge(ctx context.Context) error {
	type task struct {
		position int
		*mutant
	}
	var tasks []task
	for position, b := range s.cases {
		for i := range b.mutants {
			if b.drawn && b.mutants[i].outcome == eval.Unknown {
				tasks = append(tasks, task{position, &b.mutants[i]})
				s.result.Verdicts += b.criteria
			}
		}
	}
	if len(tasks) == 0 {
		return nil
	}
	if err := s.parts.Add(ctx, project.Needs{Judge: true}); err != nil {
		return err
	}
	title := fmt.Sprintf("%s passed the checks. Asking the judge for at most %s.",
		text.Count(len(tasks), "spoiled answer"), text.Count(s.result.Verdicts, "verdict"))
	loop := s.parts.Loop().Showing(title, len(tasks))
	loop.KeepsErrors = true // they are unresolved, and the checks may decide the result without them
	return call.Each(ctx, loop, call.Tasks(tasks), func(ctx context.Context, t task) error {
		sub, err := s.read(ctx, t.position)
		if err != nil {
			return err
		}
		graders, err := s.gradersOf(sub.c)
		if err != nil {
			return err
		}
		t.outcome = eval.Pass
		return s.grade(ctx, t.mutant, s.parts.Graders(graders.Criteria), sub.c, t.kind.spoil(sub))
	})
}
