package setup

import (
	"context"
	"fmt"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/monitor"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/suite"
)

// A LintResult is what [Lint] found.
type LintResult struct {
	Suite string `json:"suite"`
	// Cases counts those of a plain run, and Holdout the others.
	Cases   int `json:"cases"`
	Holdout int `json:"holdout"`
	// OnlyTraffic is set for a suite with no cases, which only watches traffic.
	OnlyTraffic bool      `json:"only_traffic,omitempty"`
	Findings    []Finding `json:"findings"`
	// Notes say what only a run can tell.
	Notes    []string `json:"notes,omitempty"`
	Estimate Estimate `json:"estimate"`
}

// A Finding is a weakness of the suite: it can run, but its verdict is worth less.
type Finding struct {
	// Code names the kind, such as "few_cases".
	Code    string `json:"code"`
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

type linter struct {
	*LintResult
	suite *suite.Suite
	// plan holds every case, the holdout's too.
	plan *suite.Plan
}

// Lint validates the suite's cases as a run would, and reviews the suite as of now.
func Lint(ctx context.Context, p *project.Project, now time.Time) (*LintResult, error) {
	s := p.Suite
	if err := monitor.Validate(s); err != nil {
		return nil, err
	}
	if _, err := s.TrafficHeader(); err == nil && !s.HasCases() && s.Target == nil && len(s.Buckets) == 0 {
		return lintWatching(s), nil
	}
	plan, err := s.Plan(ctx, suite.PlanOptions{Selection: eval.Selection{Splits: []string{"all"}}, Offline: true})
	if err != nil {
		return nil, err
	}
	defer plan.Close()
	l := &linter{&LintResult{Suite: s.Name, Findings: []Finding{}}, s, plan}
	for _, warning := range plan.Header.Warnings {
		l.add("suite", s.At, "", "%s", warning)
	}
	l.size()
	l.thresholds()
	if err := l.duplicates(ctx); err != nil {
		return nil, err
	}
	l.statedFields()
	l.unreported(ctx, p)
	if err := l.age(ctx, now); err != nil {
		return nil, err
	}
	l.rubrics()
	return l.LintResult, l.estimate(ctx, p)
}

// lintWatching reviews a suite that has no cases, and only watches traffic.
func lintWatching(s *suite.Suite) *LintResult {
	l := &linter{LintResult: &LintResult{Suite: s.Name, OnlyTraffic: true, Findings: []Finding{}}, suite: s}
	l.plan = &suite.Plan{Header: new(eval.Header)}
	l.Estimate = Estimate{Parts: []EstimatePart{}, Notes: []string{}, Cost: new(0.0)}
	l.rubrics()
	return l.LintResult
}

func (l *linter) add(code string, at problem.Place, fix, format string, args ...any) {
	if at.File == "" {
		at = l.suite.At
	}
	l.Findings = append(l.Findings, Finding{code, at.File, at.Line, fmt.Sprintf(format, args...), fix})
}
