package web

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/summary"
)

// A filter picks trials. An empty field does not narrow it. With a Grader, Outcome is that one's.
type filter struct{ Outcome, Bucket, Locale, Grader, Tag, Cause, Text string }

func filterOf(r *http.Request) filter {
	v := r.FormValue
	return filter{v("outcome"), v("bucket"), v("locale"), v("criterion"), v("tag"), v("cause"), strings.TrimSpace(v("q"))}
}

// filterBy returns the filter for a row of a table of rates, which is empty where there is none.
func filterBy(kind, name string) filter {
	return map[string]filter{
		"bucket": {Bucket: name}, "locale": {Locale: name}, "criterion": {Grader: name}, "check": {Grader: name},
		"tag": {Tag: name}, "attack": {Tag: name},
	}[kind]
}

func (f filter) pairs() []string {
	return []string{
		"outcome",
		f.Outcome,
		"bucket",
		f.Bucket,
		"locale",
		f.Locale,
		"criterion",
		f.Grader,
		"tag",
		f.Tag,
		"cause",
		f.Cause,
		"q",
		f.Text,
	}
}

func (f filter) url(run string, more ...string) string {
	return link(runURL(run), append(f.pairs(), more...)...) + "#trials"
}

// trialURL keeps the filter, so that the page can lead on to the next trial that matches.
func (f filter) trialURL(run string, c *summary.Case, i int) string {
	number := ""
	if len(c.Trials) > 1 {
		number = strconv.Itoa(c.Trials[i])
	}
	return link(runURL(run)+"/case", append(f.pairs(), "id", c.ID, "trial", number)...)
}

func (f filter) outcomeOf(c *summary.Case, i int) eval.Outcome {
	result := &c.Results[i]
	if j := slices.Index(c.Graders, f.Grader); j >= 0 && result.Marks != nil {
		return result.Marks[j].Outcome
	}
	return cmp.Or(result.Outcome, eval.Outcome(eval.NotRun))
}

// A trialRef is a case's position in the plan, and an index into its trials.
type trialRef struct{ position, trial int32 }

// orderOf puts failures first, the gravest at the top, then what is unresolved, passes and the rest.
func orderOf(run *Run) []trialRef {
	failed, unresolved := run.CasesNotPassed()
	positions, placed := make([]int, 0, len(run.Summary.Cases)), make([]bool, len(run.Summary.Cases))
	for _, c := range slices.Concat(failed, unresolved) {
		position, _ := run.Header.Position(c.ID)
		positions, placed[position] = append(positions, position), true
	}
	for position := range placed {
		if !placed[position] {
			positions = append(positions, position)
		}
	}
	order := make([]trialRef, 0, run.Summary.Total.Trials)
	for _, outcome := range []eval.Outcome{eval.Fail, eval.Error, eval.Unknown, eval.Pass, ""} {
		for _, position := range positions {
			for i := range run.Summary.Cases[position].Results {
				if run.Summary.Cases[position].Results[i].Outcome == outcome {
					order = append(order, trialRef{int32(position), int32(i)})
				}
			}
		}
	}
	return order
}

// matching returns the trials that f picks, and how many it would pick for each outcome.
func (s *Server) matching(
	ctx context.Context,
	run *Run,
	f filter,
) (matches []trialRef, counts map[eval.Outcome]int, err error) {
	var hasText func(trialRef) bool
	if f.Text != "" {
		index, err := s.indexing(run).waitBriefly(ctx, len(run.order))
		if err == nil {
			hasText, err = index.find(f.Text)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	isOfCause, err := s.ofCause(ctx, run, f.Cause)
	if err != nil {
		return nil, nil, err
	}
	scope := eval.Scope{Locale: f.Locale, Grader: f.Grader}
	if f.Bucket != "" {
		scope.Buckets = []string{f.Bucket}
	}
	counts = map[eval.Outcome]int{}
	for _, ref := range run.order {
		c := &run.Summary.Cases[ref.position]
		if !scope.Covers(c.Planned) || f.Tag != "" && !slices.Contains(c.Tags, f.Tag) || hasText != nil && !hasText(ref) {
			continue
		}
		if !isOfCause(ref) {
			continue
		}
		outcome := f.outcomeOf(c, int(ref.trial))
		counts[outcome]++
		if f.Outcome == "" || f.Outcome == string(outcome) {
			matches = append(matches, ref)
		}
	}
	return matches, counts, nil
}
