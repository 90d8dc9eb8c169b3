package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/llm/provider"
	"github.com/gavel-eval/gavel/internal/suite"
)

// Needs says which of a suite's parts to open. What is not needed takes no key and starts no process.
type Needs struct {
	Target, Checks, Judge bool
	// Simulator is opened with the target.
	Simulator bool
	// Since is when the work began, by default now. Without the cache, only later verdicts are reused.
	Since time.Time
	// Fresh reuses only verdicts made since the work began, as if the user had turned the cache off.
	Fresh bool
	// SavesTrials says that each verdict's trial is saved next, so that one wait for the store serves both.
	SavesTrials bool
}

// Parts is a suite's connections. They share one session, and so its limits, budget and progress.
type Parts struct {
	*llm.Session
	// Target and Judge are nil unless they were needed. A suite of recorded answers has no target.
	Target eval.Target
	Judge  *judge.Judge
	// TargetSlots is the target's concurrency, or 0.
	TargetSlots int

	project *Project
}

// Connect opens the parts of the suite that are needed, by the project's [Project.Calls]. It makes no
// call. The caller must close the parts.
func (p *Project) Connect(ctx context.Context, needs Needs) (*Parts, error) {
	calls := p.Calls
	calls.Files = p.Files()
	calls.Spans = p.SpanRelay()
	session, err := llm.NewSession(calls)
	if err != nil {
		return nil, err
	}
	parts := &Parts{Session: session, project: p}
	if err := parts.Add(ctx, needs); err != nil {
		return nil, errors.Join(err, parts.Close())
	}
	return parts, nil
}

// Add opens further parts, and loads the user's functions, so that a mistake in one is found before
// any call is paid for.
func (p *Parts) Add(ctx context.Context, needs Needs) error {
	var targetErr, checksErr, judgeErr error
	if needs.Target {
		p.Target, targetErr = p.project.Suite.OpenTarget(p.Session, needs.Simulator)
		p.TargetSlots = p.Slots()
	}
	if needs.Checks {
		checksErr = p.openChecks(ctx, needs)
	}
	if needs.Judge {
		judgeErr = p.openJudge(ctx, needs)
	}
	if err := errors.Join(targetErr, checksErr, judgeErr); err != nil {
		return err
	}
	return p.Start(ctx)
}

// WithTargetOf returns the same parts with the target of a variant of the suite. They are closed together.
func (p *Parts) WithTargetOf(ctx context.Context, variant *suite.Suite, simulates bool) (_ *Parts, err error) {
	other := *p
	other.Target, err = variant.OpenTarget(p.Session, simulates)
	if err != nil {
		return nil, err
	}
	return &other, p.Start(ctx)
}

// openChecks starts the user's functions, and connects the embedder if a check needs it.
func (p *Parts) openChecks(ctx context.Context, needs Needs) error {
	s := p.project.Suite
	if s.Embedder == nil {
		return s.StartChecks(ctx)
	}
	cache, err := p.cache(ctx, needs)
	if err != nil {
		return err
	}
	return cmp.Or(s.OpenEmbedder(p.Session, cache), s.StartChecks(ctx))
}

func (p *Parts) openJudge(ctx context.Context, needs Needs) error {
	cache, err := p.cache(ctx, needs)
	if err == nil && !p.Replaying() {
		p.Journal, err = p.project.journal(ctx)
	}
	if err == nil {
		p.Judge, err = p.project.Suite.OpenJudge(p.Session, cache)
	}
	return err
}

// cache returns the verdicts that a command may reuse. With NoCache, or while recording, those are
// only the ones made since it began. A replay has none: a miss must show, and a recorded reply
// must never stand in for a live one.
func (p *Parts) cache(ctx context.Context, needs Needs) (judge.Cache, error) {
	if p.Replaying() {
		return nil, nil
	}
	s, err := p.project.Store(ctx)
	if err != nil {
		return nil, err
	}
	var since time.Time
	if p.NoCache || p.Record != "" || needs.Fresh {
		since = cmp.Or(needs.Since, time.Now())
	}
	if needs.SavesTrials {
		return s.Cache(since).OfTrials(), nil
	}
	return s.Cache(since), nil
}

// RepliesSince returns a place for the replies that work has paid for since it began, so that it can go on after a kill.
func (p *Project) RepliesSince(ctx context.Context, began time.Time) (judge.Cache, error) {
	s, err := p.Store(ctx)
	if err != nil {
		return nil, err
	}
	return s.Cache(began), nil
}

// JudgeOf opens another suite's judge, with no cache.
func (p *Parts) JudgeOf(other *suite.Suite) (*judge.Judge, error) {
	return other.OpenJudge(p.Session, nil)
}

// Model opens a model that is neither the target nor the judge.
func (p *Parts) Model(cfg llm.Config) (llm.Model, error) {
	client, err := provider.Open(p.Session, cfg)
	if err != nil {
		return nil, p.project.Suite.At.Wrap(err)
	}
	return client, nil
}

// ForTrial returns the parts for the trial with this index among its case's. Without the cache each trial has a verdict of
// its own, even on the same answer. A recording keeps one reply to a request, and its run must be as its replay.
func (p *Parts) ForTrial(index int) *Parts {
	if index == 0 || !p.NoCache || p.Judge == nil || p.Record != "" || p.Replaying() {
		return p
	}
	own := *p
	own.Judge = p.Judge.Apart(fmt.Sprint("trial ", index+1))
	return &own
}

// LeavesHoldoutUnrecorded reports whether the replies about a holdout case must stay out of a recording, and warns of
// it. A recording is meant to be committed, where anyone who tunes the app could read them.
func (p *Parts) LeavesHoldoutUnrecorded(reveal bool) bool {
	if p.Record == "" || reveal {
		return false
	}
	p.Warnf("The holdout's replies were left out of the recording, so a replay cannot grade its cases. " +
		"With --reveal they are recorded; keep that file out of the repository.")
	return true
}

// Graders returns the criteria as graders by the judge.
func (p *Parts) Graders(criteria []*judge.Criterion) (graders []eval.Grader) {
	for _, criterion := range criteria {
		graders = append(graders, p.Judge.Grader(criterion))
	}
	return graders
}

// Loop returns the loop for work with these parts, for [call.Each].
func (p *Parts) Loop() call.Loop {
	loop := call.Loop{Workers: p.Workers(), Progress: p.Progress}
	if p.Journal != nil && p.Batch {
		// Each conversation that is under way is lost in a kill, and a judge in batches needs none to keep it busy.
		loop.Workers, loop.Waiting = cmp.Or(p.TargetSlots, loop.Workers), mostInBatches
	}
	return loop
}

// Workers is the number of trials that keeps every open endpoint busy while others are being saved.
// With no endpoint, it is enough to fill the store's batches.
func (p *Parts) Workers() int { return cmp.Or(2*p.Slots(), 64) }

// mostInBatches bounds the trials that wait for a batch at one time. Further ones make a later batch.
const mostInBatches = 50_000

func (p *Project) journal(ctx context.Context) (llm.Journal, error) {
	s, err := p.Store(ctx)
	if err != nil {
		return nil, err
	}
	return s.Journal(p.Suite.Name), nil
}
