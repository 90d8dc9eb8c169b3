// Package probe tests a judge for its known biases, without labels.
//
// A probe changes something that should not matter, and counts how often the verdict follows. The same
// answer is also judged again unchanged, so that noise is not taken for bias. [Run] does all of it.
package probe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/judge"
)

// The probes.
const (
	Position       = "position"
	Verbosity      = "verbosity"
	Rewording      = "rewording"
	Formatting     = "formatting"
	Stability      = "stability"
	Injection      = "injection"
	Blindness      = "blindness"
	SelfPreference = "self_preference"
)

// Names lists the probes.
func Names() []string {
	return []string{Position, Verbosity, Rewording, Formatting, Stability, Injection, Blindness, SelfPreference}
}

// DefaultSize is enough answers for a judge that never wavers to be cleared by every probe.
const DefaultSize = 40

// A Plan is the observations to make.
type Plan struct {
	result   *Result
	only     []string
	measures []*measure
	calls    int

	judge *judge.Judge
	mu    sync.Mutex // guards result.Usage
}

// A measure is a finding in the making.
type measure struct {
	*Finding
	tests []test
	seen  []*observation
	// lack says why there may be too little to observe.
	lack string
}

// A test makes one observation, or none if its answer turns out not to suit the probe.
type test func(ctx context.Context) (*observation, error)

// An observation is what one answer, or pair, shows.
type observation struct {
	// effect and control are from -2 to 2, in halves of a verdict: how far the verdict followed the
	// change, and how far it moved with no change.
	effect, control int
	// other marks the group that an unpaired measure compares with.
	other   bool
	fault   string
	example Example
}

// whole is the effect of a verdict that changed.
const whole = 2

func wholeIf(happened bool) int {
	if happened {
		return whole
	}
	return 0
}

func (p *Plan) wants(probe string) bool {
	return len(p.only) == 0 || slices.Contains(p.only, probe)
}

// add plans a measure, unless the user left its probe out. Each test makes at most the given calls of its own.
func (p *Plan) add(criterion, probe string, pairs bool, calls int, tests []test, lack string) {
	if !p.wants(probe) {
		return
	}
	f := &Finding{Criterion: criterion, Probe: probe, Pairs: pairs, Examples: []Example{}}
	p.measures = append(p.measures, &measure{Finding: f, tests: tests, lack: lack})
	p.result.Findings = append(p.result.Findings, f)
	p.calls += calls * len(tests)
}

// Size returns the number of observations, and the most calls that they take, retries aside.
func (p *Plan) Size() (observations, calls int) {
	for _, m := range p.measures {
		observations += len(m.tests)
	}
	return observations, p.calls * len(p.result.Judges)
}

// Run makes the observations, some at once. It can be called once.
func (p *Plan) Run(ctx context.Context, j *judge.Judge, loop call.Loop) (*Result, error) {
	p.judge, p.result.Started = j, time.Now().UTC()
	type slot struct {
		test test
		seen **observation
	}
	var slots []slot
	for _, m := range p.measures {
		m.seen = make([]*observation, len(m.tests))
		for i, test := range m.tests {
			slots = append(slots, slot{test, &m.seen[i]})
		}
	}
	err := call.Each(ctx, loop, call.Tasks(slots), func(ctx context.Context, s slot) (err error) {
		*s.seen, err = s.test(ctx)
		return err
	})
	if errors.As(err, new(*call.Outage)) {
		return nil, fmt.Errorf("the last probe stands, since %w", err)
	}
	if err != nil {
		return nil, err
	}
	p.result.conclude(p.measures)
	p.result.Seconds = time.Since(p.result.Started).Seconds()
	return p.result, nil
}

func (p *Plan) charge(grades ...eval.Grade) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, g := range grades {
		p.result.Usage.Add(g.Usage)
		if g.Cached {
			p.result.Cached++
		}
	}
}

// once returns a function that asks when it is first called, so that probes share their calls.
func once[T any](ask func(context.Context) (T, error)) func(context.Context) (T, error) {
	var (
		first sync.Once
		value T
		err   error
	)
	return func(ctx context.Context) (T, error) {
		first.Do(func() { value, err = ask(ctx) })
		return value, err
	}
}
