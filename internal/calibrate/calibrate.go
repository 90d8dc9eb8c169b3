// Package calibrate finds out how far a judge can be trusted.
//
// [Run] measures a judge against people's labels, and writes the record that runs read. [Rank]
// compares candidate judges.
package calibrate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/summary"
)

const resultKind = "calibrate"

// Options are the choices of one calibration.
type Options struct {
	// Criteria, unless it is empty, are the only ones to calibrate.
	Criteria []string
	// Threshold is the lowest numeric judge_verdict that is a pass.
	Threshold *float64
	// AcceptControl takes the control set, and the judge's results on it and on its past mistakes, as the new reference.
	AcceptControl bool
	// Reveal keeps the texts of holdout cases in the examples, and in a recording.
	Reveal bool
}

// A Result is one calibration.
type Result struct {
	// Decision is fail if a criterion is rejected, if only in one locale, or has drifted or regressed. Otherwise it is
	// undecided if one is insufficient or stale.
	Decision eval.Decision   `json:"decision"`
	Suite    string          `json:"suite"`
	Started  time.Time       `json:"started"`
	Judges   []eval.PartInfo `json:"judges"`
	// Criteria is by name. A criterion that has both kinds of label has its pairs under [eval.Pairs].
	Criteria map[string]*Criterion `json:"criteria"`
	// Recorded names the criteria that were written to the record.
	Recorded []string           `json:"recorded"`
	Replay   string             `json:"replay,omitempty"`
	Usage    summary.JudgeUsage `json:"usage"`
	Warnings document.Warnings  `json:"warnings"`

	// isFresh says that no verdict of an earlier command was used.
	isFresh bool
}

// Run has the suite's judge grade the labelled answers, blind to the labels. It updates the record
// and keeps the result in the store. After an error neither has changed, and the verdicts are cached.
func Run(ctx context.Context, p *project.Project, opt Options) (*Result, error) {
	s := p.Suite
	r := &Result{
		Suite:    s.Name,
		Started:  time.Now().UTC().Truncate(time.Millisecond),
		Judges:   s.JudgeInfos(),
		Replay:   p.Calls.Replay,
		Recorded: []string{},
	}
	spool, err := dataset.NewSpool()
	if err != nil {
		return nil, err
	}
	defer spool.Close()
	record, recordErr := project.ReadCalibrations(s.Dir) // before any call is paid for
	items, setAside, err := readItems(s, spool, opt.Criteria)
	if err = cmp.Or(recordErr, err); err != nil {
		return nil, err
	}
	sets, err := newSets(s, items)
	if err != nil {
		return nil, err
	}
	for _, set := range sets {
		set.useGiven(opt.Threshold, s.HasJudge())
		set.recall(s, record, r.Started)
		if err := set.allowForFit(s); err != nil {
			return nil, err
		}
	}
	if err := r.ask(ctx, p, sets, opt.Reveal); err != nil {
		return nil, err
	}
	if err := r.assess(sets); err != nil {
		return nil, err
	}
	if err := r.outage(); err != nil {
		return nil, err
	}
	r.addCoverage(s, sets)
	r.Warnings.Add(setAside...)
	r.Warnings.Add(gaps(s, sets, len(opt.Criteria) == 0)...)
	if err := r.record(s, sets, opt); err != nil {
		return nil, err
	}
	r.decide()
	db, err := p.Store(ctx)
	if err != nil {
		return nil, err
	}
	err = db.SaveResult(s.Name, resultKind, r)
	if !opt.Reveal {
		concealExamples(p, r.Criteria)
	}
	return r, err
}

// outage returns an error if most replies were no verdicts, as from a broken gateway. Such a calibration must not replace a good one.
func (r *Result) outage() error {
	labels, failed := 0, 0
	var cause error
	for _, name := range r.Names() {
		c := r.Criteria[name]
		labels += c.Labels
		for _, e := range c.Unresolved {
			if e.Kind != Error || !e.Origin.Certifies() {
				continue
			}
			failed++
			if cause == nil && e.Split != eval.Holdout { // an error may quote the case
				cause = errors.New(e.Explanation)
			}
		}
	}
	if 2*failed <= labels {
		return nil
	}
	return noVerdicts(failed, labels, cause)
}

// Latest returns the suite's latest result in this store, with the holdout concealed, or nil.
// How far the judge is trusted now is the record's to say: see [project.CalibrationRecord.Trust].
func Latest(ctx context.Context, p *project.Project) (*Result, error) {
	db, err := p.StoreIfAny(ctx)
	if db == nil {
		return nil, err
	}
	r := new(Result)
	if found, err := db.Result(ctx, p.Suite.Name, resultKind, r); !found {
		return nil, err
	}
	concealExamples(p, r.Criteria)
	return r, nil
}

// ask connects only if some label needs a verdict, so that given ones need no key.
func (r *Result) ask(ctx context.Context, p *project.Project, sets []*labelledSet, reveal bool) error {
	jobs, err := jobsOf(sets)
	r.Warnings = nil
	if err != nil || len(jobs) == 0 {
		return err
	}
	isDue := slices.ContainsFunc(sets, func(s *labelledSet) bool { return s.isDue })
	r.isFresh = isDue || p.Calls.NoCache || p.Calls.Record != ""
	parts, err := p.Connect(ctx, project.Needs{Judge: true, Since: r.Started, Fresh: r.isFresh})
	if err != nil {
		return err
	}
	screen := holdoutScreen(p, parts, reveal)
	err = askAll(ctx, parts.Loop().Showing(judging(len(jobs)), len(jobs)), parts.Judge, jobs, screen)
	if err == nil {
		err = confirmChanges(ctx, parts, sets, screen)
	}
	err = errors.Join(err, parts.Close())
	r.Warnings.Add(parts.Warnings()...)
	return err
}

func (r *Result) assess(sets []*labelledSet) (err error) {
	r.Criteria = map[string]*Criterion{}
	var spent eval.Usage
	for _, set := range sets {
		r.Criteria[set.name], err = set.criterion()
		if err != nil {
			return err
		}
		spent.Add(&set.asked.spent)
		r.Usage.CachedVerdicts += set.asked.cached
	}
	r.Usage.SetSpent(spent)
	return nil
}

func (r *Result) decide() {
	r.Decision = eval.Passed
	for _, c := range r.Criteria {
		if c.rejected() || c.drifted() || c.regressed() {
			r.Decision = eval.Failed
		} else if c.undecided() && r.Decision == eval.Passed {
			r.Decision = eval.Undecided
		}
	}
}
