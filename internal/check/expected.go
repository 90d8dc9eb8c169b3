package check

import (
	"context"
	"fmt"
	"slices"

	"github.com/gavel-eval/gavel/eval"
)

// An expectation checks one part of what stands under a case's "expected".
type expectation struct {
	name    string
	applies func(*eval.Expected) bool
	rule    rule
	// scope and gradeArguments are those of its [grader].
	scope          scope
	gradeArguments argumentRule
}

var expectations = []expectation{
	expect("exact_label", "Gives the expected label.", gradeLabel,
		func(e *eval.Expected) bool { return e.Label != "" }),
	expect("must_mention", "Mentions all that the case requires.", gradeMentions,
		func(e *eval.Expected) bool { return len(e.MustMention) > 0 }),
	mustNotMention(),
	toolCalls(),
	expect("paused_on", "Pauses to have the expected action approved.", gradePause,
		func(e *eval.Expected) bool { return e.PausedOn != "" }),
	Retrieval{}.expectation(),
	expect("state", "Ends in the expected state.", gradeState,
		func(e *eval.Expected) bool { return isSet(e.State) }),
	Tolerances(nil).expectation(),
}

func mustNotMention() expectation {
	e := expect("must_not_mention", "Mentions nothing that the case forbids.",
		func(e *eval.Expected, a *eval.Answer) eval.Grade { return NotContains(e.MustNotMention).grade(a.Text) },
		func(e *eval.Expected) bool { return len(e.MustNotMention) > 0 })
	e.scope = allSaid
	e.gradeArguments = func(c *eval.Case, sent string) eval.Grade {
		return NotContains(c.Expected.MustNotMention).gradeArguments(c, sent)
	}
	return e
}

func toolCalls() expectation {
	e := expect("tool_calls", "Calls the tools that the case requires, and none that it forbids.",
		func(e *eval.Expected, a *eval.Answer) eval.Grade {
			return (&Tools{Required: e.MustCall, Forbidden: e.MustNotCall}).grade(nil, a, nil)
		},
		func(e *eval.Expected) bool { return len(e.MustCall)+len(e.MustNotCall) > 0 })
	e.scope = anySteps
	return e
}

func expect(
	name, description string,
	grade func(*eval.Expected, *eval.Answer) eval.Grade,
	applies func(*eval.Expected) bool,
) expectation {
	return expectation{name: name, applies: applies, scope: wholeAnswer, rule: rule{
		description: description,
		grade: func(_ context.Context, c *eval.Case, a *eval.Answer) (eval.Grade, error) {
			if c.Expected == nil || !applies(c.Expected) {
				return errorGrade("The case expects nothing that %s can check.", name), nil
			}
			return grade(c.Expected, a), nil
		},
	}}
}

// Expected returns the checks for what stands under c.Expected. All cases share them.
func (b *Builder) Expected(c *eval.Case) ([]eval.Grader, error) {
	if c.Expected == nil {
		return nil, nil
	}
	if texts := slices.Concat(c.Expected.MustMention, c.Expected.MustNotMention); len(texts) > 0 {
		if err := searchable(texts); err != nil {
			return nil, fmt.Errorf("must_mention or must_not_mention: %w", err)
		}
	}
	if isSet(c.Expected.Fields) {
		if err := checkFields(c.Expected.Fields); err != nil {
			return nil, err
		}
	}
	var graders []eval.Grader
	for i, e := range expectations {
		if e.applies(c.Expected) {
			graders = append(graders, b.expected[i])
		}
	}
	return graders, nil
}

// Names returns the checks that a case's "graders" may name.
func Names() []string { return []string{"exact_label", "json", "json_schema", "tool_calls"} }

// Named returns the shared check that a case's "graders" names; ok is false if there is none of
// that name. g is nil where [Builder.Expected] returns that check already.
func (b *Builder) Named(name string, c *eval.Case) (g eval.Grader, ok bool, err error) {
	if g, ok := b.named[name]; ok {
		return g, true, nil
	}
	if name == "json_schema" {
		return nil, true, fmt.Errorf("graders names json_schema, but %w", errNoSchema)
	}
	keys, ok := map[string]string{"exact_label": "label", "tool_calls": "must_call or must_not_call"}[name]
	if !ok {
		return nil, false, nil
	}
	if c.Expected == nil ||
		!slices.ContainsFunc(expectations, func(e expectation) bool { return e.name == name && e.applies(c.Expected) }) {
		return nil, true, fmt.Errorf("graders names %s, which has nothing to check; add %s under expected", name, keys)
	}
	return nil, true, nil
}
