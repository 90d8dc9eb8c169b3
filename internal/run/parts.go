package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/suite"
)

// Parts is a suite's connections. The caller must close it.
type Parts struct {
	*llm.Session
	// Target and Judge are nil until they are opened.
	Target eval.Target
	Judge  *judge.Judge

	suite   *suite.Suite
	options llm.Options
	// targetSlots is the target's concurrency, or 0.
	targetSlots int
}

// Connect starts a session for a suite, with nothing open yet.
func Connect(s *suite.Suite, options llm.Options) (*Parts, error) {
	session, err := llm.NewSession(options)
	return &Parts{Session: session, suite: s, options: options}, err
}

// Cache returns the verdicts that a command may reuse. With noCache, or while recording, those are
// only the ones made since it started. A replay has none: a miss must show, and a recorded reply
// must never stand in for a live one.
func (p *Parts) Cache(ctx context.Context, h *project.History, noCache bool, started time.Time) (judge.Cache, error) {
	if p.options.Replay != "" {
		return nil, nil
	}
	s, err := h.Store(ctx)
	if err != nil {
		return nil, err
	}
	if !noCache && p.options.Record == "" {
		started = time.Time{}
	}
	return s.Cache(started), nil
}

// OpenJudge opens the suite's judge, with the cache that [Parts.Cache] describes.
func (p *Parts) OpenJudge(ctx context.Context, h *project.History, noCache bool, started time.Time) error {
	cache, err := p.Cache(ctx, h, noCache, started)
	if err == nil {
		p.Judge, err = p.suite.OpenJudge(p.Session, cache)
	}
	return err
}

// Workers is the number of trials that keeps every open endpoint busy while others are being saved.
// With no endpoint, it is enough to fill the store's batches.
func (p *Parts) Workers() int { return cmp.Or(2*p.Slots(), 64) }

// Job returns the job for a slot of the plan.
func (p *Parts) Job(plan *suite.Plan, slot Slot) (*Job, error) {
	c, answer, err := plan.Case(slot.Position, slot.Index)
	if err != nil {
		return nil, err
	}
	graders, err := p.suite.GradersOf(c)
	if err != nil {
		return nil, err
	}
	job := &Job{
		Case:   c,
		Number: plan.Header.Plan[slot.Position].Trials[slot.Index],
		Answer: answer,
		Checks: graders.Checks,
	}
	for _, criterion := range graders.Criteria {
		job.Criteria = append(job.Criteria, p.Judge.Grader(criterion))
	}
	return job, nil
}

func (l *launch) connect(ctx context.Context) (*Parts, error) {
	if l.opt.Remote != nil {
		return l.reach(ctx)
	}
	limit, err := l.budget()
	if err != nil {
		return nil, err
	}
	return l.open(
		ctx,
		llm.Options{
			Budget:      limit,
			Getenv:      l.opt.Getenv,
			Concurrency: l.opt.Concurrency,
			Record:      l.opt.Record,
			Replay:      l.opt.Replay,
		},
	)
}

// open opens what the planned cases need, and nothing else: a filter that selects only checks
// needs no judge's key.
func (l *launch) open(ctx context.Context, calls llm.Options) (*Parts, error) {
	parts, err := Connect(l.suite, calls)
	if err != nil {
		return nil, err
	}
	if l.answers != nil {
		parts.Target = storedAnswers{l.answers}
	} else {
		parts.Target, err = l.suite.OpenTarget(parts.Session)
	}
	parts.targetSlots = parts.Slots()
	err = errors.Join(err, l.suite.StartChecks(ctx))
	if h := l.header(); judged(h) {
		err = errors.Join(err, parts.OpenJudge(ctx, l.history, h.NoCache, h.Started))
	}
	if err == nil {
		err = parts.Start(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, parts.Close())
	}
	l.warnOfOtherCosts(parts)
	return parts, nil
}

func judged(h *eval.Header) bool {
	return slices.ContainsFunc(h.Plan, func(p eval.Planned) bool {
		return slices.ContainsFunc(p.Graders, func(name string) bool { return h.Grader(name).Kind == eval.Criterion })
	}) || slices.ContainsFunc(h.Rules, func(r eval.Rule) bool { return r.Kind == eval.WinRate })
}

// storedAnswers is an earlier run as a target. A case that it did not answer as it now stands is an
// error, not a case left out.
type storedAnswers struct{ eval.Run }

func (s storedAnswers) Answer(ctx context.Context, c *eval.Case, number int) (*eval.Answer, error) {
	trials, err := s.Case(ctx, c.ID)
	if err != nil {
		return nil, eval.Stop(err)
	}
	id, i := s.Header().ID, slices.IndexFunc(trials, func(t *eval.Trial) bool { return t.Number == number })
	switch {
	case i >= 0 && trials[i].Error != "":
		return nil, errors.New(trials[i].Error)
	case i < 0 || trials[i].Case == nil || trials[i].Answer == nil:
		return nil, fmt.Errorf("run %d holds no answer to this case", id)
	case !reflect.DeepEqual(trials[i].Case.Input, c.Input):
		return nil, fmt.Errorf("run %d answered another input: the case has been edited since", id)
	}
	return trials[i].Answer, nil
}
