package improve

import (
	"cmp"
	"context"
	"fmt"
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

// A fit aligns one criterion. It learns from one half of the labels, and tests the result once on the other.
type fit struct {
	current      *judge.Criterion
	judges       []judge.Config
	subject      string
	learn, check []*label.Item
	drafts       bool

	parts  *project.Parts
	mu     sync.Mutex
	spent  eval.Usage
	cached int
}

// newFit splits by the question, so that no case is in both halves, and a label stays in its half as others come.
func newFit(s *suite.Suite, set calibrate.LearningSet, opt AlignOptions) (*fit, error) {
	f := &fit{current: set.Rubric, judges: s.JudgeOf(set.Rubric), subject: set.Rubric.AlignmentSubject(s.Judge)}
	f.drafts = !opt.ScoresOnly && len(f.judges) > 0 && f.judges[0].Last().Classifier == "" &&
		f.current.Config().PromptFile == ""
	position := map[*label.Item]float64{} // from 0 to 1, and the same for every answer to one question
	for _, it := range set.Items {
		whole, err := it.Whole()
		if err != nil {
			return nil, err
		}
		position[it] = eval.UniformHash(alignKind, whole.Case.Question())
	}
	byPosition := func(a, b *label.Item) int { return cmp.Compare(position[a], position[b]) }
	for _, it := range slices.SortedStableFunc(slices.Values(set.Items), byPosition) {
		half, most := &f.learn, mostToFit
		if position[it] >= 0.5 {
			half, most = &f.check, mostToCheck
		}
		if len(*half) == most {
			continue
		}
		whole, err := it.Whole()
		if err != nil {
			return nil, err
		}
		*half = append(*half, whole)
	}
	return f, nil
}

func (f *fit) name() string { return f.current.Info().Name }

// lack says why there are too few labels, or is "".
func (f *fit) lack() string {
	for _, half := range [][]*label.Item{f.learn, f.check} {
		passes := len(slices.DeleteFunc(slices.Clone(half), func(it *label.Item) bool { return !peoplePass(it) }))
		if min(passes, len(half)-passes) < calibrate.MinOfClassToAlign {
			return fmt.Sprintf("each half of the labels needs %d passes and %[1]d failures, and one has %d and %d; label more",
				calibrate.MinOfClassToAlign, passes, len(half)-passes)
		}
	}
	return ""
}

func peoplePass(it *label.Item) bool { return it.Reference.Outcome == eval.Pass }

func (f *fit) cheapStages() int {
	if len(f.judges) == 0 {
		return 0
	}
	return max(0, len(f.judges[0].Cascade)-1)
}

func (f *fit) mostVerdicts() int {
	rounds := 1 + f.cheapStages()
	if f.drafts {
		rounds++
	}
	return rounds * (len(f.learn) + len(f.check))
}

func (f *fit) mostCalls() int {
	if f.drafts {
		return f.mostVerdicts()*len(f.judges) + 1
	}
	return f.mostVerdicts() * len(f.judges)
}

// grade has a judge grade answers by an alignment's wording, with no threshold or band.
func (f *fit) grade(ctx context.Context, j *judge.Judge, a judge.Alignment, items []*label.Item) (verdicts, error) {
	criterion, err := f.current.Aligned(judge.Alignment{Guidance: a.Guidance, Examples: a.Examples})
	if err != nil {
		return nil, err
	}
	grader, all := j.Unexplained().Grader(criterion), make(verdicts, len(items))
	err = call.Each(ctx, f.parts.Loop(), call.Indexes(len(items)), func(ctx context.Context, i int) (err error) {
		all[i].item = items[i]
		all[i].Grade, err = grader.Grade(ctx, items[i].Case, items[i].Answer)
		all[i].Prompt, all[i].Reply = "", ""
		f.charge(all[i].Grade)
		return err
	})
	return all, cmp.Or(err, all.outage())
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
	if f.cheapStages() > 0 {
		return stats.Alpha / 2
	}
	return stats.Alpha
}

func (f *fit) run(ctx context.Context) (*Aligned, error) {
	was := f.current.Alignment()
	learnt, err := f.grade(ctx, f.parts.Judge, was, f.learn)
	if err != nil {
		return nil, err
	}
	checked, err := f.grade(ctx, f.parts.Judge, was, f.check)
	if err != nil {
		return nil, err
	}
	before := candidate{was, learnt, checked}
	after, err := f.bestCandidate(ctx, before)
	if err != nil {
		return nil, err
	}
	r := f.compare(before, after)
	r.Diff = diff(was, after.Alignment)
	kept := before
	if r.Wins {
		kept = after
	}
	if f.cheapStages() > 0 {
		if err := f.addBands(ctx, &kept, r); err != nil {
			return nil, err
		}
	}
	if r.Wins {
		r.Proposal, r.Diff = f.proposal(kept.Alignment), diff(was, kept.Alignment)
	}
	return r, nil
}

// A candidate is an alignment with the grades that its wording gives each half.
type candidate struct {
	judge.Alignment
	learnt, checked verdicts
}

// bestCandidate chooses by the first half alone, so that the second can test it.
func (f *fit) bestCandidate(ctx context.Context, before candidate) (candidate, error) {
	best := before
	best.Threshold = best.learnt.bestThreshold()
	mistakes := best.learnt.at(best.Threshold).mistakes()
	if !f.drafts || len(mistakes) == 0 {
		return best, nil
	}
	var reworded candidate
	var err error
	reworded.Examples = anchorsFrom(mistakes)
	reworded.Guidance, err = f.draftGuidance(ctx, mistakes)
	if err != nil {
		return best, err
	}
	reworded.learnt, err = f.grade(ctx, f.parts.Judge, reworded.Alignment, f.learn)
	if err != nil {
		return best, err
	}
	// The judge is shown the anchors' verdicts, so getting those right earns nothing.
	unseen := reworded.learnt.without(reworded.Examples)
	reworded.Threshold = unseen.bestThreshold()
	if unseen.at(reworded.Threshold).harm() >= best.learnt.without(reworded.Examples).at(best.Threshold).harm() {
		return best, nil
	}
	reworded.checked, err = f.grade(ctx, f.parts.Judge, reworded.Alignment, f.check)
	return reworded, err
}

// compare lets a change win only if it tells passes from failures better, beyond chance, and does less harm.
// Harm alone would reward a judge that fails everything.
func (f *fit) compare(before, after candidate) *Aligned {
	was, now := before.checked.at(before.Threshold), after.checked.at(after.Threshold)
	r := &Aligned{Fitted: len(f.learn), Before: was.errors(), After: now.errors()}
	r.P = new(now.separation(func(i int) int { return lean(now[i].Outcome) - lean(was[i].Outcome) }))
	switch {
	case len(diff(before.Alignment, after.Alignment)) == 0:
		r.Reason = "no change did better on the labels that it was made from"
	case *r.P > f.level():
		r.Reason = fmt.Sprintf("its gain on unseen labels may be chance (%s); more labels would tell", text.P(*r.P))
	case now.harm() >= was.harm():
		r.Reason = "it adds more false passes than its fewer false fails are worth"
	default:
		r.Wins, r.Reason = true, fmt.Sprintf("it does better on unseen labels (%s)", text.P(*r.P))
	}
	return r
}

func (f *fit) proposal(a judge.Alignment) *judge.Alignment {
	a.ForCode = f.current.JudgeCode(f.judges)
	a.For, a.FittedOn = f.subject, slices.Clone(f.current.Alignment().FittedOn)
	for _, it := range f.learn {
		a.FittedOn = append(a.FittedOn, judge.LabelKey(it.Case, it.Answer))
	}
	a.FittedOn = slices.Compact(slices.Sorted(slices.Values(a.FittedOn)))
	return &a
}

// diff returns the lines that only one of two alignments has.
func diff(before, after judge.Alignment) []string {
	was, now, changed := describe(before), describe(after), []string{}
	for _, line := range was {
		if !slices.Contains(now, line) {
			changed = append(changed, "- "+line)
		}
	}
	for _, line := range now {
		if !slices.Contains(was, line) {
			changed = append(changed, "+ "+line)
		}
	}
	return changed
}

func describe(a judge.Alignment) (lines []string) {
	if a.Guidance != "" {
		lines = append(lines, "guidance: "+a.Guidance)
	}
	for _, e := range a.Examples {
		lines = append(lines, fmt.Sprintf("example of a %s: %s", e.Verdict, e.Answer))
	}
	if a.Threshold != 0 {
		lines = append(lines, fmt.Sprintf("threshold: a score of %.4g or more passes", a.Threshold))
	}
	for i, b := range a.Bands {
		lines = append(
			lines,
			fmt.Sprintf(
				"judge %d of the cascade fails a score under %.4g, and passes one over %.4g",
				i+1,
				b.FailBelow,
				b.PassAbove,
			),
		)
	}
	return lines
}
