// Package report turns a run into text, for people and for programs.
package report

import (
	"context"
	"iter"
	"strconv"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/gate"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/summary"
)

// A Report is a run with its figures and its decision.
type Report struct {
	Run     eval.Run
	Header  *eval.Header
	Summary *summary.Summary
	Gate    *gate.Result
	// Shown holds the figures that people see: the summary's or, for a quick run, those of its draw.
	Shown *summary.Summary
	// Steady lists the capability cases that could move to a blocking bucket: see [Report.FindSteady].
	Steady []string

	// Ref names the run in hints, and Command turns arguments into a command that works from where
	// the user is.
	Ref     string
	Command func(args string) string
	// Full lists every failure and slice in the text format, not just the first few.
	Full bool
	// Reveal shows the texts of holdout cases.
	Reveal bool
}

// Of summarises and decides a run.
func Of(ctx context.Context, run eval.Run) (*Report, error) {
	s, err := summary.Of(ctx, run)
	if err != nil {
		return nil, err
	}
	return decided(run, s), nil
}

// Amended decides the run again under h, a copy of its header with other labels. The run's own
// header stays as it was.
func (r *Report) Amended(ctx context.Context, h *eval.Header) (*Report, error) {
	s, err := r.Summary.Amended(ctx, r.Run, h)
	if err != nil {
		return nil, err
	}
	amended := decided(r.Run, s)
	amended.Ref, amended.Command = r.Ref, r.Command
	return amended, nil
}

func decided(run eval.Run, s *summary.Summary) *Report {
	r := &Report{
		Run: run, Header: s.Header, Summary: s, Shown: s, Gate: gate.Decide(s),
		Ref: strconv.FormatInt(s.Header.ID, 10), Command: func(args string) string { return "gavel " + args },
	}
	if r.partlyDrawn() {
		r.Shown = s.Drawn()
	}
	return r
}

// FindSteady fills in [Report.Steady] from the earlier runs in the store, if the run is a stored one.
func (r *Report) FindSteady(ctx context.Context) (err error) {
	if stored, ok := r.Run.(*store.Run); ok {
		r.Steady, err = project.SteadyCases(ctx, stored.Store(), r.Summary)
	}
	return err
}

// partlyDrawn reports whether this is a quick run that left trials out.
func (r *Report) partlyDrawn() bool { return r.Header.Quick != nil && r.Summary.Total.NotRun > 0 }

// stoppedEarly reports whether such a run needed no more trials to be decided.
func (r *Report) stoppedEarly() bool { return r.partlyDrawn() && r.Gate.Decision != eval.Undecided }

// each yields trials as a reader may see them and, with settle, as they count.
func (r *Report) each(trials iter.Seq2[*eval.Trial, error], settle bool) iter.Seq2[*eval.Trial, error] {
	return func(yield func(*eval.Trial, error) bool) {
		for t, err := range trials {
			if err == nil && settle {
				r.Header.Resolve(t)
			}
			if err == nil && !r.Reveal {
				t = r.Header.Conceal(t)
			}
			if !yield(t, err) {
				return
			}
		}
	}
}

// All yields every finished trial, whole and settled, in the order of the plan.
func (r *Report) All(ctx context.Context) iter.Seq2[*eval.Trial, error] {
	return r.each(r.Run.Trials(ctx), true)
}

// Trials is like [Report.All], for the given cases.
func (r *Report) Trials(ctx context.Context, cases []*summary.Case) iter.Seq2[*eval.Trial, error] {
	return r.each(func(yield func(*eval.Trial, error) bool) {
		for _, c := range cases {
			trials, err := r.Run.Case(ctx, c.ID)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, t := range trials {
				if !yield(t, nil) {
					return
				}
			}
		}
	}, true)
}
