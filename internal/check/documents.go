package check

import (
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/text"
)

// Retrieval says how what the app retrieved is held against a case's expected documents.
type Retrieval struct {
	At        problem.Place `json:"-"`
	K         *int          `yaml:"k" doc:"Only the first k documents count. By default, all do."`
	MinRecall *float64      `yaml:"min_recall" doc:"The share of its expected documents that a trial must retrieve. The default is 1."`
}

func (r Retrieval) validate() error {
	switch {
	case r.K != nil && *r.K < 1:
		return r.At.Errorf("k is %d; write a number of documents above 0", *r.K)
	case r.MinRecall != nil && (*r.MinRecall < 0 || *r.MinRecall > 1):
		return r.At.Errorf("min_recall is %v; write a share from 0 to 1", *r.MinRecall)
	}
	return nil
}

func (r Retrieval) expectation() expectation {
	e := expect(
		eval.RetrievalCheck,
		"Retrieves the expected documents.",
		r.grade,
		func(e *eval.Expected) bool { return len(e.Documents) > 0 },
	)
	e.rule.settings = settingsOf(r)
	return e
}

func (r Retrieval) grade(e *eval.Expected, a *eval.Answer) eval.Grade {
	ranked := idsOf(a.Documents)
	if a.Documents == nil || lacksRetrievals(a.Steps()) || len(ranked) > 0 && slices.Max(ranked) == "" {
		return unreported("the ids of retrieved documents")
	}
	counted := "it returned"
	if r.K != nil && len(ranked) > *r.K {
		ranked, counted = ranked[:*r.K], "the results that count are"
	}
	expected := slices.Compact(slices.Sorted(slices.Values(e.Documents)))
	found, missing := split(expected, ranked)
	recall, reciprocal := float64(len(found))/float64(len(expected)), 0.0
	if first := slices.IndexFunc(ranked, func(id string) bool { return slices.Contains(found, id) }); first >= 0 {
		reciprocal = 1 / float64(first+1)
	}
	grade := pass()
	if missing != nil && (r.MinRecall == nil || recall < *r.MinRecall) {
		grade = fail("Retrieval missed %s; %s %s.", text.Quote(missing...), counted, listOrNone(firstFew(ranked)))
	}
	grade.Values = map[string]float64{eval.RecallAtK: recall, eval.MRR: reciprocal}
	return grade
}

// lacksRetrievals reports whether the documents are only what a trace shows of a prompt, or of a part of the searches.
func lacksRetrievals(t *eval.Transcript) bool {
	reports := func(turn eval.TurnInfo) bool { return slices.Contains(turn.Reports, eval.RetrievalStep) }
	isPartial := func(turn eval.TurnInfo) bool { return turn.Gap != "" && !reports(turn) }
	return !slices.ContainsFunc(t.Turns, reports) || slices.ContainsFunc(t.Turns, isPartial)
}

func idsOf(documents []eval.Document) []string {
	ids := make([]string, len(documents))
	for i, d := range documents {
		ids[i] = d.ID
	}
	return ids
}
