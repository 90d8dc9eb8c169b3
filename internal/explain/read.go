package explain

import (
	"cmp"
	"context"
	"hash/maphash"
	"iter"
	"math"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/summary"
)

// A limit says how much of a run is read: all of one that has at most whole cases, and else a sample.
type limit struct{ whole, failed, passed int }

var (
	everything = limit{whole: math.MaxInt}
	sampled    = limit{whole: 1000, failed: 300, passed: 150}
)

// A failure is what is kept of a case that did not pass. It holds no transcript.
type failure struct {
	id, bucket string
	trial      int
	// grader is the first that the trial did not pass, and said its explanation, cut short.
	grader, explanation string
	// isJudged is set where a criterion failed it, so that the explanation is in a judge's or a rater's own words.
	isJudged bool
	// retrieved is set where the app had the documents that the case expects.
	retrieved bool
	// tools is nil where the app does not report its calls.
	tools []string
	fault *Fault

	groups []*group
	cause  *Cause
}

// An analysis holds the signs of a run's cases.
type analysis struct {
	run *project.Run
	// failed and passed are the cases to read. Each stands for as many as its weight.
	failed, passed             []*summary.Case
	failedWeight, passedWeight float64
	allFailed, heldOut         int
	baseline                   func() eval.Run

	failures     []*failure
	notAppsFault int
	// groups has the signs that some failure shows, in the order in which they were met.
	groups []*group
	seed   maphash.Seed
	seen   map[uint64]tally
	// tried counts, by rank, the signs that enough cases show for a test.
	tried [signTypes]int
	paths map[string]*usualPath
}

// A tally is the cases that show a sign. Of a sign that only passing cases show, no text is kept.
type tally struct {
	passed int
	group  *group
}

func newAnalysis(run *project.Run, most limit) *analysis {
	r := &analysis{run: run, seed: maphash.MakeSeed(), failedWeight: 1, passedWeight: 1}
	r.seen, r.paths = map[uint64]tally{}, map[string]*usualPath{}
	if total := run.Summary.Total; total.Fail+total.Error+total.Unknown == 0 {
		return r
	}
	for c := range run.Summary.In(eval.Scope{}) {
		switch isFailure := isFailure(c); {
		case isFailure && c.Split == eval.Holdout:
			r.heldOut++
		case isFailure:
			r.failed = append(r.failed, c)
		case c.Split != eval.Holdout && c.Outcome() == eval.Pass:
			r.passed = append(r.passed, c)
		}
	}
	r.allFailed = len(r.failed)
	if len(r.failed)+len(r.passed) > most.whole {
		r.failed, r.failedWeight = sample(r.failed, most.failed)
		r.passed, r.passedWeight = sample(r.passed, most.passed)
	}
	return r
}

// isFailure leaves out a case that only waits for a person, since nothing is known to be wrong with it.
func isFailure(c *summary.Case) bool {
	return slices.ContainsFunc(c.Results, func(t summary.Result) bool {
		if t.Outcome != eval.Unknown {
			return t.Outcome == eval.Fail || t.Outcome == eval.Error
		}
		return !c.HighStakes &&
			slices.ContainsFunc(t.Marks, func(m summary.Mark) bool { return m.Judged() == eval.Unknown })
	})
}

// sample takes one case from each of n equal stretches. Its place there is by a hash, so that no period in the cases'
// order can bias it.
func sample(cases []*summary.Case, n int) (drawn []*summary.Case, weight float64) {
	if len(cases) <= n {
		return cases, 1
	}
	for i := range n {
		stretch := cases[i*len(cases)/n : (i+1)*len(cases)/n]
		drawn = append(drawn, stretch[int(eval.UniformHash("explain", stretch[0].ID)*float64(len(stretch)))])
	}
	return drawn, float64(len(cases)) / float64(n)
}

func (r *analysis) isWhole() bool { return r.failedWeight == 1 && r.passedWeight == 1 }

func (r *analysis) read(ctx context.Context, p *project.Project) error {
	var trials iter.Seq2[*eval.Trial, error]
	if r.isWhole() {
		trials = r.run.Trials(ctx)
	} else {
		trials = r.run.TrialsOf(ctx, slices.Concat(r.failed, r.passed))
		p = nil // a large baseline is slow to open
	}
	r.baseline = baselineOf(ctx, p, r.run.Header)
	var ofCase []*eval.Trial
	for t, err := range trials {
		if err != nil {
			return err
		}
		if len(ofCase) > 0 && ofCase[0].CaseID != t.CaseID {
			r.addCase(ctx, ofCase)
			ofCase = ofCase[:0]
		}
		ofCase = append(ofCase, t)
	}
	if len(ofCase) > 0 {
		r.addCase(ctx, ofCase)
	}
	r.addSkips()
	return nil
}

func (r *analysis) addCase(ctx context.Context, trials []*eval.Trial) {
	c := r.run.Summary.Case(trials[0].CaseID)
	switch {
	case c == nil || c.Split == eval.Holdout:
	case isFailure(c):
		t := worstOf(trials)
		r.addFailure(c, t, r.findPassingTrial(ctx, t, trials))
	case c.Outcome() == eval.Pass:
		o := observe(r.run.Header, c, trials[0])
		r.notePath(c.Bucket, o.tools())
		for _, s := range o.sharedSigns() {
			r.count(s, nil)
		}
	}
}

// worstOf returns the trial that stands for a case: the first of those with its worst outcome.
func worstOf(trials []*eval.Trial) *eval.Trial {
	worst := trials[0]
	for _, t := range trials[1:] {
		if eval.Worse(worst.Outcome, t.Outcome) != worst.Outcome {
			worst = t
		}
	}
	return worst
}

func (r *analysis) addFailure(c *summary.Case, t *eval.Trial, passing *passingTrial) {
	o := observe(r.run.Header, c, t)
	o.passing = passing
	f := &failure{id: c.ID, bucket: c.Bucket, trial: t.Number, fault: o.fault(), retrieved: t.Missed == eval.ModelMissed}
	f.grader, f.explanation = cmp.Or(t.Fault, "app"), clip(t.Error, maxExplanationLength)
	if g := o.grade(); g != nil {
		f.grader, f.explanation = g.Name, clip(wordsOf(g), maxExplanationLength)
		f.isJudged = g.Outcome == eval.Fail && o.isCriterion(g)
	}
	signs := o.failureSigns()
	if o.isAppsFault() {
		f.tools, signs = o.tools(), append(signs, o.sharedSigns()...)
	} else {
		r.notAppsFault++
	}
	for _, s := range signs {
		r.count(s, f)
	}
	r.failures = append(r.failures, f)
}

// count notes that a failure, or with nil a passing case, shows a sign.
func (r *analysis) count(s sign, f *failure) {
	key := r.hash(s)
	t := r.seen[key]
	switch {
	case f == nil:
		t.passed++
	case t.group == nil:
		t.group = &group{sign: s.detached()}
		r.groups = append(r.groups, t.group)
	case slices.Contains(f.groups, t.group):
		return
	}
	cases := t.passed
	if f != nil {
		t.group.failed, f.groups = append(t.group.failed, f), append(f.groups, t.group)
	}
	if t.group != nil {
		t.group.passed, cases = t.passed, cases+len(t.group.failed)
	}
	if cases == minTested {
		r.tried[s.typ]++
	}
	r.seen[key] = t
}

func (r *analysis) hash(s sign) uint64 {
	return maphash.Comparable(r.seed, [3]string{string(rune(s.typ)), s.subject, s.detail})
}

// wordsOf returns a grade's reason. Where a person agreed with the judge, it has the words of both.
func wordsOf(g *eval.Grade) string {
	if o := g.Override; o != nil && o.By == eval.ByReview && o.Outcome == g.Outcome {
		return g.Explanation + " " + o.Explanation
	}
	return g.Explanation
}
