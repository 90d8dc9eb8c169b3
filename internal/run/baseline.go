package run

import (
	"context"
	"fmt"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/summary"
)

// addBaseline finds the baseline, and puts its rules in the plan's header.
func (l *launch) addBaseline(ctx context.Context) (err error) {
	if l.opt.Baseline == "" {
		cfg, h := l.suite.Gate.Baseline, l.plan.Header
		if cfg.MaxDrop != nil || cfg.MinWinRate != nil || len(cfg.Criteria) > 0 {
			h.Warnings = append(h.Warnings, "The rules under gate.baseline were not applied; they need --baseline RUN.")
		}
		return nil
	}
	l.baselineRun, err = l.openEarlier(ctx, l.opt.Baseline)
	if err != nil {
		return err
	}
	l.baseline = l.baselineRun.Recorded()
	h, was := l.plan.Header, l.baseline.Header()
	h.Baseline = &eval.Baseline{Run: was.ID, UID: was.UID, Ref: l.lastingRef(l.opt.Baseline, l.baseline)}
	if l.opt.Resume && l.header().Baseline.UID != was.UID {
		return problem.Errorf(
			"run %d cannot be resumed: its baseline, %s, is another run by now; put it back, or start a new run",
			l.header().ID,
			l.opt.Baseline,
		)
	}
	return l.suite.AddBaselineRules(h)
}

// freezeBaseline copies the baseline's outcomes into a new run's header. That must have its reviews already.
func (l *launch) freezeBaseline(ctx context.Context) error {
	defer func() { l.baselineRun = nil }()
	if l.baseline == nil || l.opt.Resume {
		return nil
	}
	h, was := l.plan.Header, l.baseline.Header()
	ref := l.refOf(h.Baseline.Ref) // "latest" would name another run after the command that is advised
	baseline, err := l.baselineRun.SharingReviews(ctx, h)
	if err != nil {
		return err
	}
	s := baseline.Summary
	if err := summary.Finished(s, ref, baseline.Resume()); err != nil {
		return err
	}
	m := summary.MatchCases(was, h)
	if obstacle := m.Obstacle(); obstacle != "" {
		fix := hint.Sayf(
			"grade its answers again with %s, and take that run as the baseline",
			hint.Gavel("run").With("answers", ref),
		)
		if m.Uneven != nil && len(m.Regraded) == 0 {
			fix = hint.Sayf(
				"run as many, with %s, or make a new baseline",
				hint.Gavel("run").With("baseline", ref).With("trials", len(m.Uneven[0].Trials)),
			)
		}
		return problem.Errorf("run %s cannot be the baseline: %s; %s", ref, obstacle, fix)
	}
	b := h.Baseline
	b.Outcomes, b.Edited, b.Added = m.Outcomes(s), summary.CaseIDs(m.Edited), len(m.Added)
	b.Filtered = suite.FilteredOut(was, m.Added)
	b.Digests, b.Levels = m.Answers(s)
	b.Removed = slices.DeleteFunc(summary.CaseIDs(m.Missing), l.plan.Has)
	if n := s.Total.Unresolved(); n > 0 {
		h.Warnings = append(
			h.Warnings,
			fmt.Sprintf("%d of the baseline's %d trials are unresolved, so no rule compares them.", n, s.Total.Trials),
		)
	}
	return nil
}
