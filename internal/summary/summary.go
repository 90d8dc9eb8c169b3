// Package summary turns a run's trials into figures. The figures depend on the header and the set
// of trials alone: not on their order, the machine or the time.
package summary

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/problem"
)

// A Summary holds a run's outcomes, without any text, and the figures made from them.
type Summary struct {
	Header *eval.Header `json:"-"`
	// Cases is parallel to the header's plan.
	Cases []Case `json:"-"`

	Total    *Tally            `json:"total"`
	Buckets  map[string]*Tally `json:"buckets"`
	Locales  map[string]*Tally `json:"locales"`
	Criteria map[string]*Tally `json:"criteria"`
	Checks   map[string]*Tally `json:"checks"`
	Tags     map[string]*Tally `json:"tags"`
	Sources  map[string]*Tally `json:"sources"`
	Splits   map[string]*Tally `json:"splits"`
	// CriteriaByLocale is by criterion, then by locale.
	CriteriaByLocale map[string]map[string]*Tally `json:"criteria_by_locale"`
	// Metrics holds those that this run has the data for: over all cases, and by bucket.
	Metrics       map[string]*float64            `json:"metrics"`
	BucketMetrics map[string]map[string]*float64 `json:"bucket_metrics"`
	// Fields holds the accuracy of each field that cases have under expected.fields.
	Fields map[string]Field `json:"fields,omitempty"`
	// Corrected is, by criterion, the pass rate that people would have found, where it can be told.
	Corrected map[string]*Corrected `json:"corrected"`
	// Cascades is, by criterion, who decided in a cascade of judges.
	Cascades map[string]*Cascade `json:"cascades"`
	// Panels is, by criterion, the agreement among the judges of a panel.
	Panels  map[string]*Panel `json:"panels"`
	Usage   Usage             `json:"usage"`
	Reviews Reviews           `json:"reviews"`

	// notPassed holds the cases that have a failure, an error or an unknown.
	notPassed []*Case
	// sample holds the labels of the header's sample, by [eval.LabelKey.ByText].
	sample map[eval.LabelKey][]eval.Label
	// plainMarks holds the lists that results share: see [Summary.marksOf].
	plainMarks map[string][]Mark
}

// A Case is a planned case with its results.
type Case struct {
	*eval.Planned
	// Results is parallel to Planned.Trials.
	Results []Result
}

// A Result is a trial reduced to what figures need. Its Outcome is empty if it was not run.
type Result struct {
	Outcome eval.Outcome
	// Marks is parallel to Planned.Graders, or nil if the trial was not run. Results may share it.
	Marks    []Mark
	Digest   string
	AppError bool
	// AppAtFault marks an error of the app's own, in a trial that had not failed by then.
	AppAtFault bool
	// Unreported marks a trial whose only errors are for want of something that the target does not report.
	Unreported bool
	// MetMaxTurns marks a simulated conversation that ended before its user was done.
	MetMaxTurns bool
	// App is nil when the target reports no usage, and ToolCalls is -1 when it reports no tools.
	App       *eval.Usage
	ToolCalls int
	LatencyMS float64
	// JudgeLatencyMS is that of the slowest criterion, as they are judged at once.
	JudgeLatencyMS float64
	// Judge includes what the simulator consumed. It is nil when neither consumed anything.
	Judge *eval.Usage
	// Preferences are the trial's, without texts.
	Preferences []eval.Preference
	// gist and input are hashes of what the app said and was asked. Both are 0 where it gave no whole answer.
	gist, input uint64
}

// Of summarises a run.
func Of(ctx context.Context, run eval.Run) (*Summary, error) {
	return Build(run.Header(), run.Briefs(ctx))
}

// New returns a summary with no trial yet. It has its cases, for [Summary.Add] and [Summary.Tally],
// and none of the other fields.
func New(h *eval.Header) *Summary {
	s := &Summary{
		Header:   h,
		Cases:    make([]Case, len(h.Plan)),
		Panels:   map[string]*Panel{},
		Cascades: map[string]*Cascade{},

		plainMarks: map[string][]Mark{},
	}
	trials := 0
	for i := range h.Plan {
		trials += len(h.Plan[i].Trials)
	}
	results := make([]Result, trials)
	for i := range h.Plan {
		n := len(h.Plan[i].Trials)
		s.Cases[i], results = Case{&h.Plan[i], results[:n:n]}, results[n:]
	}
	return s
}

// Build summarises the trials of the run that has the header h.
func Build(h *eval.Header, trials iter.Seq2[*eval.Trial, error]) (*Summary, error) {
	s := New(h)
	for t, err := range trials {
		if err != nil {
			return nil, err
		}
		if err := s.Add(t); err != nil {
			return nil, err
		}
	}
	s.Usage.total(s.Cases)
	s.finishPanels()
	s.figure()
	return s, nil
}

// figure works out, from the results, every figure that a review or a label can change.
func (s *Summary) figure() {
	s.tally()
	s.Usage.countErrors(s.Cases)
	s.measure()
	s.measureFields()
	s.correct()
	s.countReviews()
}

// Case returns the case with this id, or nil.
func (s *Summary) Case(id string) *Case {
	if position, ok := s.Header.Position(id); ok {
		return &s.Cases[position]
	}
	return nil
}

// Add puts a finished trial among its case's results.
func (s *Summary) Add(t *eval.Trial) error {
	c, i := s.Case(t.CaseID), -1
	if c != nil {
		i = slices.Index(c.Trials, t.Number)
	}
	if i < 0 || c.Results[i].Outcome != "" {
		return problem.Errorf(
			"trial %d of case %q is repeated, or is not in the run's plan; the run is damaged",
			t.Number,
			t.CaseID,
		)
	}
	t = t.Brief() // a copy to settle, which holds no text in memory
	s.Header.Resolve(t)
	r := Result{
		Preferences: t.Preferences,
		Outcome:     eval.Skipped,
		Marks:       s.marksOf(c, t),
		Digest:      t.Digest,
		AppError:    t.Error != "",
		AppAtFault:  t.Error != "" && t.Fault == "" && t.Outcome != eval.Fail,
		Unreported:  onlyLacksReports(t),
		ToolCalls:   -1,
	}
	if t.Gist != "" {
		r.gist, r.input = hashOf(t.Gist), hashOf(eval.InputDigest(t.Digest))
	}
	for _, m := range r.Marks {
		r.Outcome = eval.Worse(r.Outcome, m.Outcome)
	}
	if r.Outcome == eval.Skipped || r.AppError {
		r.Outcome = eval.Worse(r.Outcome, eval.Error)
	}
	var judge eval.Usage
	if a := t.Answer; a != nil {
		r.App, r.LatencyMS, r.MetMaxTurns = a.Usage, a.LatencyMS, a.MetMaxTurns
		judge.Add(a.Simulator)
		if a.ToolCalls != nil {
			r.ToolCalls = len(a.ToolCalls)
		}
	}
	for j := range t.Grades {
		judge.Add(t.Grades[j].Usage)
		r.JudgeLatencyMS = max(r.JudgeLatencyMS, t.Grades[j].LatencyMS)
	}
	for _, p := range t.Preferences {
		for j := range p.Orders {
			judge.Add(p.Orders[j].Usage)
		}
	}
	if judge != (eval.Usage{}) {
		r.Judge = new(judge)
	}
	s.Usage.note(t)
	s.notePanels(c, t)
	s.noteCascades(t)
	c.Results[i] = r
	return nil
}

// Marks yields, for each planned trial, the named grader's mark. A trial that was not run has the
// empty outcome. It yields nothing if the grader does not grade this case.
func (c *Case) Marks(grader string) iter.Seq[Mark] {
	return func(yield func(Mark) bool) {
		j := slices.Index(c.Graders, grader)
		for i := 0; j >= 0 && i < len(c.Results); i++ {
			var m Mark
			if marks := c.Results[i].Marks; marks != nil {
				m = marks[j]
			}
			if !yield(m) {
				return
			}
		}
	}
}

// Counts returns the outcomes of the case's trials or, unless grader is "", of that one's grades.
func (c *Case) Counts(grader string) (n Counts) {
	if grader != "" {
		for m := range c.Marks(grader) {
			n.count(m.Outcome)
		}
		return n
	}
	for i := range c.Results {
		n.count(c.Results[i].Outcome)
	}
	return n
}

// In yields the cases that a scope covers.
func (s *Summary) In(scope eval.Scope) iter.Seq[*Case] {
	return func(yield func(*Case) bool) {
		for i := range s.Cases {
			if c := &s.Cases[i]; scope.Covers(c.Planned) && !yield(c) {
				return
			}
		}
	}
}

// NotPassed is [Summary.In] for the cases that have a failure, an error or an unknown. It does not look at the others.
func (s *Summary) NotPassed(scope eval.Scope) iter.Seq[*Case] {
	return func(yield func(*Case) bool) {
		for _, c := range s.notPassed {
			if scope.Covers(c.Planned) && !yield(c) {
				return
			}
		}
	}
}

// Tally returns the figures of one scope.
func (s *Summary) Tally(scope eval.Scope) *Tally {
	t := new(Tally)
	for c := range s.In(scope) {
		t.add(c, scope.Grader)
	}
	t.finish()
	return t
}

// Ran returns the figures of the cases that have had all their trials.
func (s *Summary) Ran() *Tally {
	t := new(Tally)
	for i := range s.Cases {
		if c := &s.Cases[i]; c.Counts("").NotRun == 0 {
			t.add(c, "")
		}
	}
	t.finish()
	return t
}

// MainSplit is the name, in figures and selections, of the cases that name no split.
const MainSplit = "main"

func (s *Summary) tally() {
	s.Total, s.CriteriaByLocale = new(Tally), map[string]map[string]*Tally{}
	for _, group := range []*map[string]*Tally{&s.Buckets, &s.Locales, &s.Criteria, &s.Checks, &s.Tags, &s.Sources, &s.Splits} {
		*group = map[string]*Tally{}
	}
	all := []*Tally{s.Total}
	s.notPassed = nil
	// n is nil for a case that the group lists and does not count.
	add := func(group map[string]*Tally, key string, n *score) {
		if key == "" {
			return
		}
		t := group[key]
		if t == nil {
			t = new(Tally)
			group[key], all = t, append(all, t)
		}
		if n != nil {
			t.addScore(n)
		}
	}
	for _, g := range s.Header.Graders {
		if g.Kind == eval.Criterion {
			s.CriteriaByLocale[g.Name] = map[string]*Tally{}
		}
	}
	for i := range s.Cases {
		c := &s.Cases[i]
		whole := new(c.score(""))
		s.Total.addScore(whole)
		if whole.Fail+whole.Error+whole.Unknown > 0 {
			s.notPassed = append(s.notPassed, c)
		}
		if c.KnownFailure != nil {
			whole = nil
		}
		add(s.Buckets, c.Bucket, whole)
		add(s.Locales, c.Locale, whole)
		add(s.Sources, c.Source, whole)
		add(s.Splits, cmp.Or(c.Split, MainSplit), whole)
		for _, tag := range c.Tags {
			add(s.Tags, tag, whole)
		}
		for _, name := range c.Graders {
			graded := new(c.score(name))
			if c.KnownFailure != nil && !s.Header.Grader(name).Veto {
				graded = nil
			}
			if byLocale, ok := s.CriteriaByLocale[name]; ok {
				add(s.Criteria, name, graded)
				add(byLocale, c.Locale, graded)
			} else {
				add(s.Checks, name, graded)
			}
		}
	}
	for _, t := range all {
		t.finish()
	}
}

// Errors counts the trials that met a fault, including those that failed for another reason.
func (s *Summary) Errors() (n int) {
	for _, c := range s.Cases {
		for i := range c.Results {
			if slices.ContainsFunc(c.Results[i].Marks, func(m Mark) bool { return m.Outcome == eval.Error }) {
				n++
			}
		}
	}
	return n
}

// PassShare returns the share of the case's planned trials that passed.
func (c *Case) PassShare() float64 { return float64(c.Counts("").Pass) / float64(len(c.Trials)) }

// NotRun stands where a trial that was not run would have its outcome.
const NotRun = eval.Outcome(eval.NotRun)

// Outcome returns the worst outcome among the case's trials. It passes only if all were run.
func (c *Case) Outcome() eval.Outcome {
	outcome := eval.Skipped
	for i := range c.Results {
		outcome = eval.Worse(outcome, c.Results[i].Outcome)
	}
	if (outcome == eval.Pass || outcome == eval.Skipped) && c.Counts("").NotRun > 0 {
		return NotRun
	}
	return outcome
}
