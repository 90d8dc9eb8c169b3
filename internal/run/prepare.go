package run

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/repo"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/version"
)

// prepare makes the plan and the backlog. It calls nothing and stores nothing.
func (l *launch) prepare(ctx context.Context, began time.Time) (err error) {
	if l.opt.Resume {
		err = l.adopt(ctx)
	} else {
		err = l.findVariant(ctx)
	}
	if err != nil {
		return err
	}
	if err := l.suite.CheckTarget(); err != nil {
		return err
	}
	git := make(chan *eval.Git, 1)
	go func(ignore []string) { git <- repo.State(ctx, l.suite.Dir, ignore) }(notAppFiles(l.suite, l.outputs()...))

	planning, err := l.planOptions(ctx)
	if err != nil {
		return err
	}
	l.plan, err = l.suite.Plan(ctx, planning)
	if err != nil {
		return err
	}
	h := l.plan.Header
	h.UID, h.Started, h.Version = strings.ToLower(rand.Text()), began.UTC().Truncate(time.Millisecond), version.String()
	h.Note, h.Meta, h.Git, h.NoCache = l.opt.Note, l.opt.Meta, <-git, l.project.Calls.NoCache
	h.Batch = l.project.Calls.Batch
	h.Record, h.Replay = l.fromSuite(l.project.Calls.Record), l.fromSuite(l.project.Calls.Replay)
	if l.answers != nil {
		h.AnswersFrom, h.AnswersUID = l.lastingRef(l.opt.Answers, l.answers), l.answers.Header().UID
	}
	if l.variant != "" { // an experiment adds the others
		h.Variant = &eval.Variant{Name: l.variant, Runs: []string{h.UID}}
	}
	if l.failed != nil {
		h.FailedIn = l.lastingRef(l.opt.Failed, l.failed)
	}
	if err := cmp.Or(l.addQuick(), l.addBaseline(ctx), l.addComparing(), l.addLabels()); err != nil {
		return err
	}
	if err := l.freezeBaseline(ctx); err != nil {
		return err
	}
	if !l.opt.Resume {
		l.backlog = fullBacklog(h)
		l.backlog.putChangedFirst(h, l.opt.After)
	} else if err = sameVersion(l.stored.Header(), h); err == nil {
		l.backlog, err = backlogOf(ctx, l.stored)
	}
	return err
}

// findVariant selects the variant whose run's failures are to be tried again, in place of the target.
func (l *launch) findVariant(ctx context.Context) error {
	if l.variant != "" || l.opt.Failed == "" {
		return nil
	}
	h, err := l.project.Identify(ctx, l.opt.Failed)
	if err != nil || h.Variant == nil {
		return err
	}
	if _, err := l.openEarlier(ctx, l.opt.Failed); err != nil { // it refuses a whole experiment
		return err
	}
	return l.useVariant(h.Variant.Name)
}

// addLabels puts the judge's calibration and people's reviews in the header.
func (l *launch) addLabels() error {
	if l.stored != nil {
		return l.project.PrepareResumed(l.stored.Header())
	}
	return l.project.Prepare(l.plan.Header)
}

// openEarlier opens a run that an option names. Its holdout is revealed to the graders alone.
func (l *launch) openEarlier(ctx context.Context, ref string) (*project.Run, error) {
	ref, err := l.ownRun(ctx, ref)
	if err != nil {
		return nil, err
	}
	return l.project.OpenSuiteRun(ctx, ref, project.OpenOptions{Reveal: true})
}

// lastingRef returns a name for a run that still finds it once there are newer ones.
func (l *launch) lastingRef(ref string, run eval.Run) string {
	if store.IsRef(ref) {
		return strconv.FormatInt(run.Header().ID, 10)
	}
	return l.fromSuite(ref)
}

// refOf undoes lastingRef.
func (l *launch) refOf(lasting string) string {
	if store.IsRef(lasting) {
		return lasting
	}
	return l.toSuite(lasting)
}

func (l *launch) planOptions(ctx context.Context) (opt suite.PlanOptions, err error) {
	opt.Selection, opt.CasesMayBeGone = l.opt.Selection, l.opt.Resume
	if l.opt.Failed != "" && !l.opt.Resume {
		failed, err := l.failedCases(ctx)
		if err != nil {
			return opt, err
		}
		opt.CasesMayBeGone = len(opt.Selection.Cases) == 0
		opt.Selection.Cases = slices.Concat(opt.Selection.Cases, failed.Cases)
		if len(opt.Selection.Splits) == 0 {
			opt.Selection.Splits = failed.Splits
		}
	}
	if l.opt.Answers == "" {
		return opt, nil
	}
	answers, err := l.openEarlier(ctx, l.opt.Answers)
	if err != nil {
		return opt, err
	}
	l.answers = answers.Recorded()
	opt.Answers = l.answers.Header()
	if !isFiltered(opt.Selection) { // a run of part of the suite has answers for that part alone
		trials := opt.Selection.Trials
		opt.Selection, opt.CasesMayBeGone = opt.Answers.Selection, true
		opt.Selection.Trials = trials
	}
	return opt, nil
}

func isFiltered(sel eval.Selection) bool {
	return len(sel.Buckets)+len(sel.Tags)+len(sel.Locales)+len(sel.Sources)+len(sel.Cases)+len(sel.Splits) > 0
}

// failedCases selects, of an experiment, the cases that failed in any variant, so that all can still be compared.
func (l *launch) failedCases(ctx context.Context) (sel eval.Selection, err error) {
	variants, err := l.project.Experiment(ctx, l.opt.Failed)
	if err != nil {
		return sel, err
	}
	var refs []string
	for _, h := range variants {
		refs = append(refs, project.ByUID(h.UID))
	}
	if refs == nil {
		refs = []string{l.opt.Failed}
	}
	selected := map[string]bool{}
	for _, ref := range refs {
		failed, err := l.openEarlier(ctx, ref)
		if err != nil {
			return sel, err
		}
		l.failed, sel.Splits = failed.Recorded(), failed.Header.Selection.Splits
		for _, c := range failed.Summary.Cases {
			if n := c.Counts(""); n.Fail+n.Error > 0 && !selected[c.ID] {
				selected[c.ID], sel.Cases = true, append(sel.Cases, c.ID)
			}
		}
	}
	if len(sel.Cases) == 0 {
		return sel, problem.Errorf("no case is selected: none failed in run %d", l.failed.Header().ID)
	}
	return sel, nil
}
