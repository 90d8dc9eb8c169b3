// Package report words and lays out a run, for people and for programs. It decides nothing.
package report

import (
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/summary"
)

// A Report is an open run, ready to be written.
type Report struct {
	*project.Run
	// Project, if set, adds the baseline's paths, the kinds and people's triage to the causes.
	Project *project.Project
	// Steady lists the capability cases that could move to a blocking bucket.
	Steady []string
	// Only, if set, picks the trials that a spreadsheet or a page lists. The figures stay those of the whole run.
	Only func(id string, trial int) bool
	// Full lists every failure and slice in the text format, not just the first few.
	Full bool
}

// Of returns the short report of a run.
func Of(run *project.Run) *Report { return &Report{Run: run} }

// In is [Of] for a run whose project is at hand.
func In(p *project.Project, run *project.Run) *Report { return &Report{Run: run, Project: p} }

func first[T any](list []T, n int) []T { return list[:min(n, len(list))] }

func idsOf(cases []*summary.Case) []string {
	ids := make([]string, len(cases))
	for i, c := range cases {
		ids[i] = c.ID
	}
	return ids
}
