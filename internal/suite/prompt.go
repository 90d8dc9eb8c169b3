package suite

import (
	"context"
	"fmt"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/target"
	"github.com/gavel-eval/gavel/internal/text"
)

// Prompt returns the target's prompt. It is empty for a suite of recorded answers.
func (s *Suite) Prompt() target.Prompt {
	if s.target == nil {
		return target.Prompt{}
	}
	return s.target.Prompt()
}

// WithPrompt returns the suite with another prompt for its target, which it must have. It shares the checks and
// criteria, and needs no closing.
func (s *Suite) WithPrompt(p target.Prompt) (_ *Suite, err error) {
	other := *s
	if other.target, err = s.target.WithPrompt(p); err != nil {
		return nil, err
	}
	return &other, nil
}

// Takes returns the parts of a prompt that the target can be given.
func (s *Suite) Takes(ctx context.Context, session *llm.Session) (target.Takes, error) {
	if s.target == nil {
		return target.Takes{}, nil
	}
	return s.target.Takes(ctx, session)
}

// ExampleOf makes an example of a case, for the suite's target.
func (s *Suite) ExampleOf(c *eval.Case, answer string) target.Example {
	return s.target.ExampleOf(c, answer)
}

// promptExamples has the examples with which the app is told the answer to a case.
type promptExamples struct {
	// cases has the ids that the examples name. A plan leaves those cases out.
	cases map[string]bool
	// listed holds the folded questions of the examples in a system prompt, where they have no ids. A plan leaves out the
	// cases that ask them.
	listed map[string]bool
	// questions has the folded question of each example.
	questions map[string]bool
	// leftOut and repeated list the selected cases that were found in each.
	leftOut  []eval.Planned
	repeated []string
}

// promptExamples gathers the target's examples. Variants are compared on the same cases, so for one of them it gathers
// the examples of all.
func (s *Suite) promptExamples() promptExamples {
	shown := promptExamples{cases: map[string]bool{}, listed: map[string]bool{}, questions: map[string]bool{}}
	shown.add(s.Prompt())
	for _, example := range s.Prompt().Examples {
		shown.questions[text.Fold(example.Question)] = true
	}
	if s.isVariant {
		for _, v := range s.variants {
			shown.add(v.spec.Prompt())
		}
	}
	return shown
}

func (a *promptExamples) add(p target.Prompt) {
	for _, example := range p.Examples {
		a.cases[example.Case] = true
	}
	_, _, listed := target.ListedExamples(p.System)
	for _, example := range listed {
		a.listed[text.Fold(example.Question)] = true
	}
}

func (a *promptExamples) isExample(c *eval.Case) bool {
	return a.cases[c.ID] || len(a.listed) > 0 && target.FitsExample(c) && a.listed[text.Fold(c.Question())]
}

// checkRules refuses to leave a blocking rule with no case, since the run would then pass without it.
func (a *promptExamples) checkRules(h *eval.Header) error {
	if len(h.LeftOut) > 0 { // the filters may be why a rule has none
		return nil
	}
	for _, rule := range h.Rules {
		covers := func(c eval.Planned) bool { return rule.Scope.Covers(&c) }
		if rule.Blocking && slices.ContainsFunc(a.leftOut, covers) && !slices.ContainsFunc(h.Plan, covers) {
			return problem.Errorf(
				"every case of the rule %q is an example, so nothing would test it; add a case, or remove an example", rule.Name)
		}
	}
	return nil
}

// noteIfRepeated notes a planned case that asks what an example does.
func (a *promptExamples) noteIfRepeated(c *eval.Case) {
	if len(a.questions) > 0 && c.Split != eval.Holdout && a.questions[text.Fold(c.Question())] {
		a.repeated = append(a.repeated, c.ID)
	}
}

// record adds what was found to a plan's header.
func (a *promptExamples) record(h *eval.Header) {
	for _, c := range a.leftOut {
		h.Examples = append(h.Examples, c.ID)
	}
	if n := len(a.repeated); n > 0 {
		h.Warnings = append(h.Warnings, fmt.Sprintf(
			"An example has the very question of %s, which may pass for that alone: %s. "+
				"Write the id under the example's case to leave it out of the gate, or reword one of the two.",
			text.Count(n, "case"), text.Names(a.repeated, 5)))
	}
}
