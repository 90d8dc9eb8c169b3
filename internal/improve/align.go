// Package improve searches for a change that does better, and adopts it only if it wins on data that the
// search never saw. [Align] does so for a judge, from people's labels.
package improve

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/calibrate"
	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

const alignKind = "align"

// AlignOptions are the choices of one alignment.
type AlignOptions struct {
	// Criteria, unless it is empty, are the only ones to align.
	Criteria []string
	// ScoresOnly fits thresholds and bands, and tries no other wording.
	ScoresOnly bool
	// MaxCalls, unless it is 0, bounds the calls. The search for a wording takes all that the rest leaves.
	MaxCalls int
	// DryRun writes nothing. [Adopt] can do so later.
	DryRun bool
}

// An AlignResult is one alignment of a suite's criteria.
type AlignResult struct {
	Suite    string              `json:"suite"`
	Started  time.Time           `json:"started"`
	Criteria map[string]*Aligned `json:"criteria"`
	Usage    summary.JudgeUsage  `json:"usage"`
	Warnings document.Warnings   `json:"warnings"`
}

// Aligned is what came of one criterion.
type Aligned struct {
	// Wins says that the change won on labels that it never saw, and Adopted that it was written to File.
	Wins    bool `json:"wins"`
	Adopted bool `json:"adopted"`
	// Outdated says that the rubric or the judge has changed since, so that the change no longer applies.
	Outdated bool   `json:"-"`
	File     string `json:"file,omitempty"`
	Reason   string `json:"reason"`
	// Fitted counts the labels that the change was made from, and Tried the wordings that it was chosen among.
	Fitted int `json:"fitted"`
	Tried  int `json:"tried"`
	// Before and After are on all those labels. After is cross-validated: no label had a part in its own verdict.
	Before *Errors `json:"before"`
	After  *Errors `json:"after"`
	// P is the chance of such a gain if the change had nothing to do with the labels.
	P *float64 `json:"p_value"`
	// Diff has the lines that the change takes out and puts in, each after - or +.
	Diff []string `json:"diff"`
	// Cascade is set where bands were fitted.
	Cascade *CascadeFit `json:"cascade,omitempty"`
	// Proposal is the alignment that won.
	Proposal *judge.Alignment `json:"proposal,omitempty"`
	// Next is nil unless a run has answers that are worth labelling.
	Next *Next `json:"label_next,omitempty"`
}

// Align improves the judge from people's labels, criterion by criterion. It adopts only what wins on labels that
// the fit did not see. After an error nothing is written, and the verdicts are cached.
func Align(ctx context.Context, p *project.Project, opt AlignOptions) (_ *AlignResult, err error) {
	r := &AlignResult{Suite: p.Suite.Name, Started: time.Now().UTC(), Criteria: map[string]*Aligned{}}
	fits, err := planFits(p, opt, r)
	if err != nil {
		return nil, err
	}
	if len(fits) > 0 {
		if err := r.run(ctx, p, fits); err != nil {
			return nil, fmt.Errorf("the alignment stopped, and wrote nothing: %w", err)
		}
	}
	r.addNext(ctx, p)
	if !opt.DryRun {
		if err := r.adopt(p, ""); err != nil {
			return nil, err
		}
	}
	return r, r.save(ctx, p)
}

func (r *AlignResult) run(ctx context.Context, p *project.Project, fits []*fit) (err error) {
	parts, err := p.Connect(ctx, project.Needs{Judge: true, Since: r.Started})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, parts.Close()) }()
	calls := 0
	for _, f := range fits {
		calls += f.mostCalls()
	}
	parts.Progress.Start(
		fmt.Sprintf("Aligning the judge of %s: at most %s, not counting retries.", r.Suite, text.Count(calls, "call")),
		calls,
	)
	defer parts.Progress.End()
	var spent eval.Usage
	for _, f := range fits {
		f.parts = parts
		r.Criteria[f.name()], err = f.run(ctx)
		if err != nil {
			return err
		}
		spent.Add(&f.spent)
		r.Usage.CachedVerdicts += f.cached
	}
	r.Usage.SetSpent(spent)
	r.Warnings.Add(parts.Warnings()...)
	return nil
}

// adopt writes the proposal for one criterion or, with "", for all.
func (r *AlignResult) adopt(p *project.Project, only string) error {
	for name, a := range r.Criteria {
		if !a.Wins || only != "" && name != only {
			continue
		}
		criterion, err := p.Suite.Criterion(name)
		if err != nil || !a.Proposal.Fits(criterion, p.Suite.Judge) {
			return problem.Errorf("the rubric or the judge of %s has changed since it was aligned; align it again", name)
		}
		a.File = judge.AlignmentFile(p.Suite.Dir, name)
		if err := a.Proposal.Write(a.File); err != nil {
			return err
		}
		a.Adopted = true
	}
	return nil
}

func (r *AlignResult) save(ctx context.Context, p *project.Project) error {
	db, err := p.Store(ctx)
	if err != nil {
		return err
	}
	return db.SaveResult(r.Suite, alignKind, r)
}

// LatestAlignment returns the suite's latest result in this store, or nil. Whether a change is adopted is
// for the suite's files to say, which may have been edited since.
func LatestAlignment(ctx context.Context, p *project.Project) (result *AlignResult, err error) {
	db, err := p.StoreIfAny(ctx)
	if db != nil {
		_, err = db.Result(ctx, p.Suite.Name, alignKind, &result)
	}
	if result == nil || err != nil {
		return nil, err
	}
	for name, a := range result.Criteria {
		if !a.Wins {
			continue
		}
		criterion, err := p.Suite.Criterion(name)
		a.Outdated = err != nil || !a.Proposal.Fits(criterion, p.Suite.Judge)
		a.Adopted, a.File = !a.Outdated && criterion.IsAlignedBy(*a.Proposal), judge.AlignmentFile(p.Suite.Dir, name)
	}
	return result, nil
}

// Adopt writes the change that won for a criterion in the latest alignment.
func Adopt(ctx context.Context, p *project.Project, criterion string) error {
	r, err := LatestAlignment(ctx, p)
	if err != nil {
		return err
	}
	if r == nil || r.Criteria[criterion] == nil || !r.Criteria[criterion].Wins {
		return problem.Errorf("no change to %s has won, so there is nothing to adopt; align it first", criterion)
	}
	if err := r.adopt(p, criterion); err != nil {
		return err
	}
	return r.save(ctx, p)
}

// planFits returns a fit for each criterion that has enough labels, and notes the others in r.
func planFits(p *project.Project, opt AlignOptions, r *AlignResult) (fits []*fit, err error) {
	if opt.MaxCalls < 0 {
		return nil, problem.Errorf("--max-calls is %d; give a number above 0", opt.MaxCalls)
	}
	spool, err := dataset.NewSpool()
	if err != nil {
		return nil, err
	}
	defer spool.Close()
	sets, warnings, err := calibrate.LearningSets(p, spool, opt.Criteria)
	if err != nil {
		return nil, err
	}
	r.Warnings.Add(warnings...)
	for _, set := range sets {
		f, err := newFit(p.Suite, set, labelsWithin(opt.MaxCalls, len(sets)))
		if err != nil {
			return nil, err
		}
		if lack := lack(f.labels); lack != "" {
			r.Criteria[f.name()] = &Aligned{Reason: lack, Diff: []string{}}
		} else {
			fits = append(fits, f)
		}
	}
	return fits, r.allot(fits, opt)
}
