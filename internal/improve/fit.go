package improve

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/calibrate"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/stats"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/text"
)

// lastStage stands for the judge itself, where a number would be that of a cheap judge in its cascade.
const lastStage = -1

// A fit aligns one criterion. It searches each half of the labels for a wording, cross-validates the choice among
// those and their thresholds, and then makes that choice on all the labels.
type fit struct {
	current *judge.Criterion
	judges  []judge.Config
	subject string
	labels  []*labelled
	// searchCalls bounds the search of each half. With 0, the wording stays as it is.
	searchCalls int

	parts *project.Parts
	// asked holds every verdict so far, so that none is asked for twice, even of a judge that has no cache.
	asked map[asking]map[*labelled]judged
	// drafts holds likewise what the judge's model has written.
	drafts map[string]string
	// tried holds the key of each wording that raced.
	tried map[string]bool

	mu     sync.Mutex
	spent  eval.Usage
	cached int
}

// An asking is a wording, by its key, as it is put to one stage of the judge.
type asking struct {
	stage   int
	wording string
}

func newFit(s *suite.Suite, set calibrate.LearningSet, mostLabels int) (*fit, error) {
	labels, err := deal(set.Items, mostLabels)
	for _, l := range labels {
		l.callsPerJudge = set.Rubric.Calls(l.Case, l.Answer)
	}
	return &fit{
		current: set.Rubric,
		judges:  s.JudgeOf(set.Rubric),
		subject: set.Rubric.AlignmentSubject(s.Judge),
		labels:  labels,
		asked:   map[asking]map[*labelled]judged{},
		drafts:  map[string]string{},
		tried:   map[string]bool{},
	}, err
}

func (f *fit) name() string { return f.current.Info().Name }

// readsWording reports whether the judge is sent a prompt that Gavel words.
func (f *fit) readsWording() bool {
	return len(f.judges) > 0 && f.judges[0].Last().Classifier == "" && f.current.Config().PromptFile == ""
}

// grade returns a stage's verdicts by a wording, with no threshold or band.
func (f *fit) grade(ctx context.Context, stage int, w wording, labels []*labelled) (verdicts, error) {
	j := f.parts.Judge
	if stage != lastStage {
		j = j.Cheaper(f.current)[stage]
	}
	criterion, err := f.current.Aligned(w.Alignment)
	if err != nil {
		return nil, err
	}
	at := asking{stage, w.key()}
	if f.asked[at] == nil {
		f.asked[at] = map[*labelled]judged{}
	}
	missing := only(labels, func(l *labelled) bool { return f.asked[at][l].labelled == nil && !w.shown[l].isShown })
	grader, fresh := j.Unexplained().Grader(criterion), make(verdicts, len(missing))
	err = call.Each(ctx, f.loop(), call.Indexes(len(missing)), func(ctx context.Context, i int) error {
		grade, err := grader.Grade(ctx, missing[i].Case, missing[i].Answer)
		f.charge(grade)
		fresh[i] = judgedBy(grade, missing[i])
		fresh[i].calls = f.mostCallsOn(missing[i])
		for range fresh[i].calls {
			f.parts.Progress.Step("")
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	all := make(verdicts, len(labels))
	for _, v := range fresh {
		f.asked[at][v.labelled] = v
	}
	for i, l := range labels {
		if all[i] = w.shown[l]; !all[i].isShown {
			all[i] = f.asked[at][l]
		}
	}
	return all, nil
}

// loop is for work whose progress counts calls, of which a verdict may take several.
func (f *fit) loop() call.Loop {
	loop := f.parts.Loop()
	loop.Progress = nil
	return loop
}

func judgedBy(g eval.Grade, l *labelled) judged {
	v := judged{labelled: l, verdict: label.Verdict{Outcome: g.Outcome, Level: g.Level}}
	if g.Outcome == eval.Error {
		v.cause = g.Explanation
	}
	if v.heedsThreshold() {
		v.score = g.Score
	}
	return v
}

func (f *fit) charge(g eval.Grade) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.spent.Add(g.Usage)
	if g.Cached {
		f.cached++
	}
}

// level is the chance of a false win that each test may take. A cascade has two tests.
func (f *fit) level() float64 {
	if len(f.cheapStages()) > 0 {
		return stats.Alpha / 2
	}
	return stats.Alpha
}

func (f *fit) run(ctx context.Context) (*Aligned, error) {
	contenders, err := f.contenders(ctx)
	if err != nil {
		return nil, err
	}
	was := f.current.Alignment()
	before, after := asItIs(contenders[0], was), crossValidate(contenders)
	after.bands = before.bands // until they are fitted anew
	if err := cmp.Or(f.recheck(ctx, before), f.recheck(ctx, after)); err != nil {
		return nil, err
	}
	r := f.compare(before, after)
	kept := before
	if r.Wins {
		kept = after
	}
	if before.bands != nil {
		if r.Before, err = f.errorsWithBands(ctx, before); err != nil {
			return nil, err
		}
	}
	if len(f.cheapStages()) > 0 {
		if err := f.addBands(ctx, kept, r); err != nil {
			return nil, err
		}
	}
	if r.Wins {
		r.Proposal, r.Diff = f.proposal(kept), diff(was, kept.alignment())
	} else if len(r.Diff) == 0 {
		r.After = r.Before
	}
	return r, nil
}

// contenders returns the wordings that are graded on every label, first the one in force.
func (f *fit) contenders(ctx context.Context) ([]*contender, error) {
	was := f.current.Alignment()
	inForce := &contender{wording: wordingOf(was), saw: sawNothing}
	if !inForce.isPlain() {
		inForce.saw = fittedOn(was)
	}
	var all []*contender
	add := func(c *contender) (err error) {
		c.verdicts, err = f.grade(ctx, lastStage, c.wording, f.labels)
		all = append(all, c)
		return err
	}
	if err := add(inForce); err != nil {
		return nil, err
	}
	if err := inForce.verdicts.outage(); err != nil || f.searchCalls == 0 {
		return all, err
	}
	if err := add(&contender{saw: sawNothing}); err != nil {
		return nil, err
	}
	for half := range 2 {
		winner, err := f.searchHalf(ctx, half)
		if err != nil {
			return nil, err
		}
		if err := add(&contender{wording: winner, saw: func(l *labelled) bool { return l.half() == half }}); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// recheck grades again each answer that only its threshold passes. The guard asks more about a pass than about a
// failure, and a run would do so too.
func (f *fit) recheck(ctx context.Context, v *validated) error {
	return call.Each(ctx, f.loop(), call.Indexes(len(v.heldOut)), func(ctx context.Context, i int) error {
		held := &v.heldOut[i]
		isLifted := held.verdict.Outcome == eval.Pass && held.by.verdicts[i].verdict.Outcome == eval.Fail
		if !isLifted || held.callsPerJudge == 1 {
			return nil
		}
		a := held.by.Alignment
		a.Threshold = held.by.threshold
		criterion, err := f.current.Aligned(a)
		if err != nil {
			return err
		}
		grade, err := f.parts.Judge.Unexplained().Grader(criterion).Grade(ctx, held.Case, held.Answer)
		f.charge(grade)
		held.judged = judgedBy(grade, held.labelled)
		return err
	})
}

// compare lets a change win only if it tells passes from failures better, beyond chance, and does less harm.
func (f *fit) compare(before, after *validated) *Aligned {
	was, now := before.verdicts(), after.verdicts()
	r := &Aligned{
		Fitted: len(f.labels),
		Tried:  max(1, len(f.tried)),
		Before: was.errors(),
		After:  now.errors(),
		P:      new(now.separation(func(i int) float64 { return after.heldOut[i].leadOver(before.heldOut[i]) })),
		Diff:   diff(before.alignment(), after.alignment()),
	}
	switch {
	case len(r.Diff) == 0:
		r.Reason = "no change did better"
	case now.harm() >= was.harm() || now.typical().harm() > was.typical().harm():
		r.Reason = "the best change did no better on labels that it had not seen"
	case now.separation(func(i int) float64 { return lean(now[i].verdict.Outcome) }) > f.level():
		r.Reason = "even the best change may agree with the labels only by chance; check that they follow the rubric"
	case *r.P > f.level():
		r.Reason = fmt.Sprintf("its gain on unseen labels may be chance (%s); more labels would tell", text.P(*r.P))
	default:
		r.Wins, r.Reason = true, fmt.Sprintf("it does better on unseen labels (%s)", text.P(*r.P))
	}
	return r
}

// proposal returns the alignment to write, with what calibrate needs in order to count its labels.
func (f *fit) proposal(kept *validated) *judge.Alignment {
	was, a := f.current.Alignment(), kept.alignment()
	a.For, a.ForCode = f.subject, f.current.JudgeCode(f.judges)
	earlier, unseen := was.UnseenVerdicts(), map[string]string{}
	if kept.final.contender == kept.inForce { // what it learnt before is still in it
		a.FittedOn, unseen = slices.Clone(was.FittedOn), was.UnseenVerdicts()
	}
	for _, v := range kept.heldOut {
		a.FittedOn = append(a.FittedOn, judge.LabelKey(v.Case, v.Answer))
		key := judge.UnseenKey(v.Case, v.Answer)
		if unseen[key] = v.verdict.String(); v.isFlattered {
			unseen[key] = earlier[key]
		}
	}
	a.FittedOn, a.Unseen = slices.Compact(slices.Sorted(slices.Values(a.FittedOn))), map[string][]string{}
	for _, key := range slices.Sorted(maps.Keys(unseen)) {
		if verdict := unseen[key]; verdict != "" {
			a.Unseen[verdict] = append(a.Unseen[verdict], key)
		}
	}
	return &a
}
