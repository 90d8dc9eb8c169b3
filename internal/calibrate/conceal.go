package calibrate

import (
	"context"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/project"
)

// A screen returns the context in which to ask the judge about a case.
type screen func(context.Context, *eval.Case) context.Context

// holdoutScreen keeps what is said of holdout cases out of an outage's cause, and out of a recording.
func holdoutScreen(p *project.Project, parts *project.Parts, reveal bool) screen {
	inHoldout := p.Holdout()
	return func(ctx context.Context, c *eval.Case) context.Context {
		if !inHoldout(c) {
			return ctx
		}
		call.HideCause(ctx)
		if parts.LeavesHoldoutUnrecorded(reveal) {
			return llm.Unrecorded(ctx)
		}
		return ctx
	}
}

// concealExamples takes the texts of holdout cases out of the answers to look at.
func concealExamples(p *project.Project, criteria map[string]*Criterion) {
	inHoldout := p.Holdout()
	for _, c := range criteria {
		for _, list := range [][]Example{c.Disagreements, c.Unresolved, c.Splits} {
			for i, e := range list {
				if inHoldout(&eval.Case{ID: e.ID, Split: e.Split, Input: eval.Ask(e.Question)}) {
					list[i] = e.conceal()
				}
			}
		}
	}
}

// conceal keeps where the example is, and the verdicts. A field that is not named here is hidden.
func (e Example) conceal() Example {
	return Example{
		ID: e.ID, Kind: e.Kind, Place: e.Place, Origin: e.Origin, Bucket: e.Bucket, Locale: e.Locale, Split: e.Split,
		Label: e.Label, Ratings: e.Ratings, Verdict: e.Verdict, Also: e.Also, Concealed: true,
	}
}
