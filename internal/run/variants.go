package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/gate"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// An experiment is the launches of several variants, which share their connections.
type experiment struct {
	launches []*launch
	// parts is parallel to launches. They differ only in their targets.
	parts []*project.Parts
	race  *gate.Race // nil unless variants may be dropped
}

// Variants runs the named variants of the suite's target side by side, each as a run of its own. With Quick, a
// variant is dropped once it is surely behind. Errors are as for [Suite].
func Variants(ctx context.Context, p *project.Project, names []string, opt Options) (runs []*project.Run, err error) {
	began, e := time.Now(), new(experiment)
	defer e.close()
	if err := e.prepare(ctx, p, names, opt); err != nil {
		return nil, err
	}
	shared, err := e.launches[0].connect(ctx)
	if err != nil {
		return nil, err
	}
	if err := e.open(ctx, shared); err != nil {
		return nil, errors.Join(err, shared.Close())
	}
	stopped := errors.Join(e.trials(ctx), shared.Close())
	for i, l := range e.launches {
		l.dropped = e.race != nil && e.race.Dropped(i)
		r, err := l.conclude(ctx, began, shared.Warnings(), stopped)
		if err != nil {
			return nil, err
		}
		runs = append(runs, r)
	}
	return runs, nil
}

// ImpliedVariants returns the variants of the experiment that the options resume, grade again or take the failures
// of. It is nil if they name none.
func ImpliedVariants(ctx context.Context, p *project.Project, opt Options) (names []string, err error) {
	ref := cmp.Or(opt.Answers, opt.Failed)
	if opt.Resume {
		ref = cmp.Or(opt.ResumeRun, "latest")
	}
	variants, err := p.Experiment(ctx, ref)
	for _, h := range variants {
		names = append(names, h.Variant.Name)
	}
	return names, err
}

func (l *launch) useVariant(name string) (err error) {
	l.suite, err = l.suite.Variant(name)
	l.project.Suite, l.variant = l.suite, name
	return err
}

// ownRun returns this variant's run in the experiment that ref names. Any other ref is left as it is.
func (l *launch) ownRun(ctx context.Context, ref string) (string, error) {
	variants, err := l.project.Experiment(ctx, ref)
	for _, h := range variants {
		if h.Variant.Name == l.variant {
			return strconv.FormatInt(h.ID, 10), nil
		}
	}
	if len(variants) > 0 && l.variant != "" {
		return "", problem.Errorf("%s has no run of the variant %s; leave that variant out, or name one run by its id",
			ref, l.variant)
	}
	return ref, err
}

func (e *experiment) close() {
	for _, l := range e.launches {
		l.close()
	}
}

func (e *experiment) prepare(ctx context.Context, p *project.Project, names []string, opt Options) error {
	names, err := p.Suite.VariantNames(names)
	switch {
	case err != nil:
		return err
	case opt.Remote != nil || opt.Risk != 0:
		return problem.Errorf("variants cannot go with --distributed or --risk; leave that out, or name one run by its id")
	case opt.Resume:
		return e.resume(ctx, p, names, opt)
	}
	race, began := opt.Quick, time.Now()
	opt.Quick = false // a race decides which variants go on, and each of those is run whole
	var uids []string
	for _, name := range names {
		l := newLaunch(p, opt)
		e.launches = append(e.launches, l)
		if err := l.useVariant(name); err != nil {
			return err
		}
		if err := l.prepare(ctx, began); err != nil {
			return err
		}
		if l.answers != nil && l.answers.Header().VariantName() != name {
			return problem.Errorf("--variants cannot go with --answers %s, which has no answers of %s; leave one out",
				opt.Answers, name)
		}
		if n := p.Suite.VariantCount(); n > suite.MaxVariants {
			return p.Suite.At.Errorf(
				"%.0f variants are more than the limit of %d, and would make %.0f calls; try fewer at a time",
				n,
				suite.MaxVariants,
				n*float64(mostCalls(l.header())),
			)
		}
		uids = append(uids, l.header().UID)
	}
	for i, l := range e.launches {
		l.header().Variant = &eval.Variant{Name: names[i], Runs: uids, Race: race}
	}
	return nil
}

// mostCalls counts a call of the app for each trial, and one of each judge for each of its criteria.
func mostCalls(h *eval.Header) (calls int) {
	for _, c := range h.Plan {
		perTrial := 1
		for _, name := range c.Graders {
			if g := h.Grader(name); g.Kind == eval.Criterion {
				perTrial += len(g.JudgesOf(h.Judges))
			}
		}
		calls += perTrial * len(c.Trials)
	}
	return calls
}

// resume continues the named variants of the experiment that a run belongs to.
func (e *experiment) resume(ctx context.Context, p *project.Project, names []string, opt Options) error {
	h, err := p.Identify(ctx, cmp.Or(opt.ResumeRun, "latest"))
	if err != nil {
		return err
	}
	if h.Variant == nil {
		return problem.Errorf("run %d is no variant's; leave out --variants", h.ID)
	}
	opt.Quick = false
	for _, uid := range h.Variant.Runs {
		opt.ResumeRun = project.ByUID(uid)
		sibling, err := p.Identify(ctx, opt.ResumeRun)
		if err != nil {
			return err
		}
		if !slices.Contains(names, sibling.Variant.Name) {
			continue
		}
		l := newLaunch(p, opt)
		e.launches = append(e.launches, l)
		if err := l.prepare(ctx, time.Now()); err != nil {
			return err
		}
	}
	if len(e.launches) == 0 {
		return problem.Errorf("none of these variants ran beside run %d; give --variants all", h.ID)
	}
	return nil
}

// open connects each variant's target, and only then stores the runs.
func (e *experiment) open(ctx context.Context, shared *project.Parts) error {
	e.parts = []*project.Parts{shared}
	for _, l := range e.launches[1:] {
		if l.answers != nil {
			parts := *shared
			parts.Target = storedAnswers{l.answers}
			e.parts = append(e.parts, &parts)
			continue
		}
		parts, err := shared.WithTargetOf(ctx, l.suite, l.header().Simulator != nil)
		if err != nil {
			return err
		}
		e.parts = append(e.parts, parts)
	}
	return storeRuns(ctx, e.launches...)
}

// A variantSlot is one variant's trial.
type variantSlot struct {
	variant int
	slot    Slot
}

// trials takes the variants in turn, case by case, so that they meet the same conditions and can be compared
// at any time.
func (e *experiment) trials(ctx context.Context) error {
	slots, loop := e.slots(), loopOf(e.parts...)
	if e.launches[0].header().Variant.Race {
		if err := e.startRace(ctx, slots); err != nil {
			return err
		}
		// Trials that only wait for a connection may be of a variant that is dropped meanwhile.
		loop = quickLoop(e.parts[0])
	}
	for len(slots) > 0 {
		left, err := e.round(ctx, slots, loop)
		if err != nil || left == nil {
			return err
		}
		summaries, err := e.summaries(ctx)
		if err != nil || !e.race.Recall(summaries) {
			return err
		}
		slots = left
	}
	return nil
}

// summaries returns each variant's, as its run stands now.
func (e *experiment) summaries(ctx context.Context) (summaries []*summary.Summary, err error) {
	for _, l := range e.launches {
		r, err := l.project.OpenFrom(ctx, l.stored, project.OpenOptions{Lenient: true})
		if err != nil {
			return nil, err
		}
		summaries = append(summaries, r.Summary)
	}
	return summaries, nil
}

// round takes the slots, and returns those of the variants that were dropped.
func (e *experiment) round(ctx context.Context, slots []variantSlot, loop call.Loop) (left []variantSlot, err error) {
	first, progress := e.launches[0].header(), e.parts[0].Progress
	progress.Start(fmt.Sprintf(
		"%s of %s, from run %d: %s.",
		text.Count(len(e.launches), "variant"), first.Suite, first.ID, text.Count(len(slots), "trial"),
	), len(slots))
	defer progress.End()
	due := func(yield func(variantSlot, error) bool) {
		for _, t := range slots {
			if e.race != nil && e.race.Dropped(t.variant) {
				left = append(left, t)
				progress.Step("")
			} else if !yield(t, nil) {
				return
			}
		}
	}
	var finishers []func(error) error
	for i, l := range e.launches {
		l.late = l.followTraces(e.parts[i])
		finishers = append(finishers, l.late.start(ctx))
	}
	stopped := each(ctx, due, loop, e.trial)
	for _, finish := range finishers {
		stopped = finish(stopped)
	}
	return left, stopped
}

func (e *experiment) slots() (slots []variantSlot) {
	for i, l := range e.launches {
		for _, slot := range l.backlog.Slots {
			slots = append(slots, variantSlot{i, slot})
		}
	}
	slices.SortStableFunc(slots, func(a, b variantSlot) int { return a.slot.Position - b.slot.Position })
	return slots
}

// startRace puts the slots in the race's order, and tells it of the trials that a resumed run keeps.
func (e *experiment) startRace(ctx context.Context, slots []variantSlot) error {
	var headers []*eval.Header
	for _, l := range e.launches {
		headers = append(headers, l.header())
	}
	e.race = gate.NewRace(headers)
	slices.SortStableFunc(
		slots,
		func(a, b variantSlot) int { return e.race.Place(a.slot.Position) - e.race.Place(b.slot.Position) },
	)
	for i, l := range e.launches {
		for t, err := range l.stored.Briefs(ctx) {
			if err == nil && !t.HasError() {
				err = e.race.Add(i, t)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *experiment) trial(ctx context.Context, t variantSlot) error {
	l, parts := e.launches[t.variant], e.parts[t.variant]
	job, err := l.job(ctx, parts, t.slot)
	if err != nil {
		return err
	}
	runner := l.runner(parts)
	finished, err := runner.Trial(ctx, job)
	if err != nil || e.race == nil {
		return err
	}
	return e.race.Add(t.variant, finished)
}

// ListVariants is [List] for an experiment. Each rule is named after its variant too.
func ListVariants(ctx context.Context, p *project.Project, names []string, opt Options) (rules []Listed, err error) {
	e := new(experiment)
	defer e.close()
	if err := e.prepare(ctx, p, names, opt); err != nil {
		return nil, err
	}
	for _, l := range e.launches {
		for _, rule := range l.header().Rules {
			rules = append(rules, Listed{Name: report.InVariant(l.header(), rule.Name), Blocking: rule.Blocking})
		}
	}
	return rules, nil
}
