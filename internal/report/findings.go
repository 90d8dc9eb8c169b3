package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// A Finding is one reason why a trial did not pass.
type Finding struct {
	ID     string `json:"id"`
	Trial  int    `json:"trial"`
	Bucket string `json:"bucket"`
	Locale string `json:"locale,omitempty"`
	// Grader is the check or criterion, or "app" or "simulator" when there was no answer.
	Grader      string       `json:"grader"`
	Outcome     eval.Outcome `json:"outcome"`
	Veto        bool         `json:"veto,omitempty"`
	Explanation string       `json:"explanation"`
}

// Concealed stands in place of the texts of a holdout case.
const Concealed = "A holdout case: its texts are hidden unless you add --reveal."

// FindingsOf returns the reasons why a trial did not pass, failures first.
func (r *Report) FindingsOf(t *eval.Trial) []Finding {
	c := r.Summary.Case(t.CaseID)
	finding := Finding{
		ID:          c.ID,
		Trial:       t.Number,
		Bucket:      c.Bucket,
		Locale:      c.Locale,
		Grader:      cmp.Or(t.Fault, "app"),
		Outcome:     eval.Error,
		Explanation: t.Error,
	}
	targetError := finding
	var findings []Finding
	for _, outcome := range []eval.Outcome{eval.Fail, eval.Error, eval.Unknown} {
		if outcome == eval.Error && t.Error != "" {
			findings = append(findings, targetError)
		}
		for _, g := range t.Grades {
			if g.Outcome == outcome {
				info := r.Header.Grader(g.Name)
				finding.Grader, finding.Outcome, finding.Explanation = g.Name, outcome, g.Explanation
				finding.Veto = info != nil && info.Veto
				if t.Concealed {
					finding.Explanation = Concealed
				}
				findings = append(findings, finding)
			}
		}
	}
	return findings
}

// FlagsOf returns the reasons to doubt a trial's explanations, such as an invented quotation.
func (r *Report) FlagsOf(t *eval.Trial) (flags []Finding) {
	c := r.Summary.Case(t.CaseID)
	for _, g := range t.Grades {
		if len(g.Flags) > 0 {
			flags = append(
				flags,
				Finding{c.ID, t.Number, c.Bucket, c.Locale, g.Name, g.Outcome, false, strings.Join(flagsOf(&g), " ")},
			)
		}
	}
	return flags
}

// flagsOf names each flag once, though several judges of a panel may have earned it.
func flagsOf(g *eval.Grade) []string { return slices.Compact(slices.Sorted(slices.Values(g.Flags))) }

// Findings returns the findings of the given cases, in their order.
func (r *Report) Findings(ctx context.Context, cases []*summary.Case) ([]Finding, error) {
	return r.collectFindings(ctx, cases, r.FindingsOf)
}

func (r *Report) collectFindings(
	ctx context.Context,
	cases []*summary.Case,
	of func(*eval.Trial) []Finding,
) ([]Finding, error) {
	kept := make(map[string][]Finding, len(cases))
	for _, c := range cases {
		kept[c.ID] = nil
	}
	trials, total := r.TrialsOf(ctx, cases), 0
	if len(cases) > len(r.Summary.Cases)/lookUpCost {
		trials = r.Trials(ctx)
	}
	for t, err := range trials {
		if err != nil {
			return nil, err
		}
		if before, wanted := kept[t.CaseID]; wanted {
			found := of(t)
			kept[t.CaseID], total = append(before, found...), total+len(found)
		}
	}
	findings := make([]Finding, 0, total)
	for _, c := range cases {
		findings = append(findings, kept[c.ID]...)
	}
	return findings, nil
}

// lookUpCost is about how many cases can be read in order for the price of looking one up.
const lookUpCost = 8

// grader names the finding's grader for people.
func (f Finding) grader() string {
	if f.Veto {
		return f.Grader + " (veto)"
	}
	return f.Grader
}

// trialName names the finding's case, and its trial where the case has several.
func (r *Report) trialName(f Finding) string {
	if len(r.Summary.Case(f.ID).Trials) > 1 {
		return fmt.Sprintf("%s #%d", f.ID, f.Trial)
	}
	return f.ID
}

// distinct keeps the first finding of each case and grader.
func distinct(findings []Finding) []Finding {
	seen := map[[2]string]bool{}
	return slices.DeleteFunc(findings, func(f Finding) bool {
		key := [2]string{f.ID, f.Grader}
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// maxExamples bounds the cases that are explained beside a rule.
const maxExamples = 20

// examples picks the findings that explain the first of the cases behind a rule.
func examples(rule *eval.Rule, behind []*summary.Case, findings []Finding) []Finding {
	wanted, picked := map[string]bool{}, []Finding{}
	for _, c := range first(behind, maxExamples) {
		wanted[c.ID] = true
	}
	for _, f := range findings {
		if wanted[f.ID] && f.concerns(rule) {
			picked = append(picked, f)
		}
	}
	return distinct(picked)
}

func (f Finding) concerns(rule *eval.Rule) bool {
	only := rule.Scope.Grader
	return only == "" || f.Grader == only || f.Grader == "app" || f.Grader == eval.Simulator
}

// explain writes findings a line each, for formats that have one message for a case or a rule.
func (r *Report) explain(findings []Finding) string {
	var lines []string
	for _, f := range findings {
		lines = append(
			lines,
			fmt.Sprintf("%s %s  %s: %s", text.Symbol(string(f.Outcome)), r.trialName(f), f.grader(), f.Explanation),
		)
	}
	return Clean(strings.Join(lines, "\n"))
}

// byCase indexes findings that come case by case.
func byCase(findings []Finding) map[string][]Finding {
	index, start := map[string][]Finding{}, 0
	for i, f := range findings {
		if f.ID != findings[start].ID {
			start = i
		}
		index[f.ID] = findings[start : i+1]
	}
	return index
}
