package run

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/gate"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
)

// defaultRisk is the chance, unless another is asked for, that a quick run decides otherwise than a full one.
const defaultRisk = 0.01

// addQuick puts a quick run's order and risk in the plan's header.
func (l *launch) addQuick() error {
	switch risk := l.opt.Risk; {
	case risk != 0 && !l.opt.Quick:
		return problem.Errorf("--risk is that of a quick run; add --quick")
	case !(risk >= 0 && risk <= 0.5):
		return problem.Errorf("--risk is %v; write a chance of at most 0.5, such as 0.01", risk)
	case l.opt.Quick:
		l.plan.Header.Quick = &eval.Quick{Seed: strings.ToLower(rand.Text()), Risk: cmp.Or(risk, defaultRisk)}
	}
	return nil
}

var errDecided = errors.New("the run has failed")

// quickTrials makes the trials that the decision needs, and drops those under way once it is a failure.
func (l *launch) quickTrials(ctx context.Context, runner Runner, parts *project.Parts) error {
	draw, wanted := gate.NewDraw(l.header()), map[int][]Slot{}
	for _, slot := range l.backlog.Slots {
		wanted[slot.Position] = append(wanted[slot.Position], slot)
	}
	for t, err := range l.stored.Briefs(ctx) { // those that a resumed run keeps
		if err == nil && !t.HasError() {
			_, err = draw.Add(t)
		}
		if err != nil {
			return err
		}
	}
	var mu sync.Mutex
	save := runner.Save
	runner.Save = func(t *eval.Trial) error {
		if err := save(t); err != nil || t.Outcome == "" {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		failed, err := draw.Add(t)
		if failed {
			return errDecided
		}
		return err
	}
	slots := func(yield func(Slot) bool) {
		for {
			mu.Lock()
			position, ok := draw.Next()
			mu.Unlock()
			if !ok || slices.ContainsFunc(wanted[position], func(s Slot) bool { return !yield(s) }) {
				return
			}
		}
	}
	// Trials that only wait for a free connection would be drawn too early, and wasted.
	err := runner.All(ctx, l.jobs(ctx, parts, slots), quickLoop(parts))
	if errors.Is(err, errDecided) {
		return nil
	}
	return err
}

// quickLoop is the loop for work that may end early, which has fewer trials under way and smaller batches.
func quickLoop(parts *project.Parts) call.Loop {
	const inOneBatch = 100
	if parts.Batch {
		return call.Loop{Workers: inOneBatch}
	}
	return call.Loop{Workers: parts.Workers() / 2}
}
