package run

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/config"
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
	go func(ignore []string) { git <- repo.State(ctx, l.suite.Dir, ignore) }(unversioned(l.suite, l.outputs()...))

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
		l.backlog.putNewsFirst(h, l.opt.After)
	} else if err = sameVersion(l.stored.Header(), h); err == nil {
		l.backlog, err = backlogOf(ctx, l.stored)
	}
	return err
}

// findVariant has the failures of one variant's run put to that variant, and not to the target.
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
	if !filters(opt.Selection) { // a run of part of the suite has answers for that part alone
		trials := opt.Selection.Trials
		opt.Selection, opt.CasesMayBeGone = opt.Answers.Selection, true
		opt.Selection.Trials = trials
	}
	return opt, nil
}

func filters(sel eval.Selection) bool {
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

// unversioned lists the tracked files whose change is not a new version of the app: those that runs
// and raters write, and the suite file, which is compared by meaning so that a time-out can be raised.
func unversioned(s *suite.Suite, outputs ...string) []string {
	return slices.Concat([]string{filepath.Base(s.Path), project.CalibrationFile}, s.Labels, outputs)
}

// outputs lists the files that the command writes, relative to the suite's folder.
func (l *launch) outputs() (paths []string) {
	for _, path := range append([]string{l.project.Calls.Record}, l.opt.Outputs...) {
		if path != "" {
			paths = append(paths, l.fromSuite(path))
		}
	}
	return paths
}

// fromSuite makes a path relative to the suite's folder, so that a header means the same from anywhere.
func (l *launch) fromSuite(path string) string {
	dir, _ := filepath.Abs(l.suite.Dir)
	abs, _ := filepath.Abs(path)
	relative, err := filepath.Rel(dir, abs)
	if path == "" || err != nil {
		return path
	}
	return filepath.ToSlash(relative)
}

// toSuite undoes fromSuite.
func (l *launch) toSuite(path string) string {
	if path == "" {
		return ""
	}
	return config.Under(l.suite.Dir, path)
}

// adopt takes over the options of the run to resume. Repeating them is fine; changing them is not.
func (l *launch) adopt(ctx context.Context) (err error) {
	l.stored, err = l.project.Continue(ctx, cmp.Or(l.opt.ResumeRun, "latest"))
	if errors.Is(err, store.ErrNoRun) && l.opt.ResumeRun == "" {
		return problem.Errorf("suite %s has no run to resume; leave out --resume", l.suite.Name)
	}
	if err != nil {
		return err
	}
	h, opt := l.stored.Header(), &l.opt
	if h.Suite != l.suite.Name {
		return problem.Errorf("run %d is of the suite %s; name that with --suite", h.ID, h.Suite)
	}
	if h.Variant != nil {
		if err := l.useVariant(h.Variant.Name); err != nil {
			return err
		}
	}
	l.release, err = l.stored.Store().Claim(ctx, h)
	if err != nil {
		return err
	}
	if flag := l.otherFlag(ctx, h); flag != "" {
		return problem.Errorf("run %d was started with other flags (%s); give --resume alone, or start a new run", h.ID, flag)
	}
	calls := &l.project.Calls
	calls.NoCache, calls.Record, calls.Replay = h.NoCache, l.toSuite(h.Record), l.toSuite(h.Replay)
	calls.Batch = calls.Batch || h.Batch
	opt.Selection, opt.Answers = h.Selection, l.refOf(h.AnswersFrom)
	if h.Baseline != nil {
		opt.Baseline = l.refOf(h.Baseline.Ref)
	}
	return nil
}
