package gavel

import (
	"context"
	"errors"
	"io"
	"iter"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/summary"
)

// A Result is a decided run. It holds nothing open. Its fields are as the run ended, and its methods that
// read the store count the reviews made since, as the command does.
type Result struct {
	// Run is the run's id in its store.
	Run int64
	// Decision is [eval.Passed], [eval.Failed] or [eval.Undecided]. Ship only on the first.
	Decision eval.Decision
	Rules    []Rule
	Total    Tally
	Buckets  map[string]Tally
	Warnings []string

	text, db, uid string
	suite         *Suite
	hints         hint.Face
}

// A Rule is one requirement of the gate, with its status.
type Rule struct {
	Name string
	// Bucket is set if the rule is about one bucket as a whole.
	Bucket   string
	Blocking bool
	// Status is a decision, or [eval.NotRun] if the options left the rule no case.
	Status eval.Decision
	// Detail gives what was observed and what is needed.
	Detail string
	// Failed and Unresolved are the ids of the cases that count against the rule.
	Failed, Unresolved []string
	// Reasons explains the first 20 of them, a finding a line.
	Reasons string
}

// A Tally is the figures of a set of cases.
type Tally struct {
	Cases, Trials int
	// These count trials, and add up to Trials.
	Pass, Fail, Unknown, Error, NotRun int
	// PassRate counts unresolved trials as failures, and PassRateMax as passes. Interval is the 95%
	// interval around them. All are nil where there is no case.
	PassRate, PassRateMax *float64
	Interval              *[2]float64
}

func tallyOf(t *summary.Tally) Tally {
	return Tally{
		t.Cases,
		t.Trials,
		t.Pass,
		t.Fail,
		t.Unknown,
		t.Error,
		t.NotRun,
		t.PassRate,
		t.PassRateMax,
		(*[2]float64)(t.Interval),
	}
}

func newResult(ctx context.Context, r *report.Report, s *Suite, db string) (*Result, error) {
	rules, text, err := r.Explained(ctx)
	if err != nil {
		return nil, err
	}
	result := &Result{
		Run: r.Header.ID, Decision: r.Gate.Decision, Total: tallyOf(r.Summary.Total), Buckets: map[string]Tally{},
		Warnings: r.Warnings(), text: text, db: db, uid: r.Header.UID, suite: s, hints: r.Command,
	}
	for _, rule := range rules {
		result.Rules = append(result.Rules, Rule(rule))
	}
	for name, t := range r.Summary.Buckets {
		result.Buckets[name] = tallyOf(t)
	}
	return result, nil
}

// String returns the summary that the command prints, without colour.
func (r *Result) String() string { return r.text }

// Trials yields each answer with its grades, from the store. The texts of holdout cases are left out.
func (r *Result) Trials(ctx context.Context) iter.Seq2[*eval.Trial, error] {
	return func(yield func(*eval.Trial, error) bool) {
		wanted := true
		err := r.reopen(ctx, func(stored *report.Report) error {
			for t, err := range stored.Trials(ctx) {
				if err != nil {
					return err
				}
				wanted = yield(t, nil)
				if !wanted {
					break
				}
			}
			return nil
		})
		if err != nil && wanted {
			yield(nil, err)
		}
	}
}

// Write writes the run's report as text, json, jsonl, junit, markdown, html, csv or github.
func (r *Result) Write(ctx context.Context, w io.Writer, format string) error {
	if format == report.Text {
		w = report.Plain(w)
	}
	return r.reopen(ctx, func(stored *report.Report) error { return stored.Write(ctx, w, format) })
}

func (r *Result) reopen(ctx context.Context, use func(*report.Report) error) (err error) {
	p := &project.Project{History: &project.History{Location: r.db}, Face: r.hints}
	p.Suite, p.SuiteErr = r.suite.build()
	defer func() { err = errors.Join(err, p.Close()) }()
	run, err := p.Open(ctx, project.ByUID(r.uid), project.OpenOptions{Lenient: true})
	if err != nil {
		return err
	}
	return use(report.In(p, run))
}
