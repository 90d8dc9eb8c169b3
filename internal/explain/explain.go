// Package explain says why a run's cases did not pass.
//
// Code reads signs off every case, such as a tool's error or a locale. A sign becomes a cause where the passing
// cases show that it matters, and each failure goes to the most telling of its signs. A model can sort what is left
// by meaning. No case of the holdout is read, even in a run that was opened with its texts.
package explain

import (
	"cmp"
	"context"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/gate"
	"github.com/gavel-eval/gavel/internal/project"
)

// A Stage is the part to look at first.
type Stage string

// The stages. Model also stands for the app's own code around its model.
const (
	Retrieval Stage = "retrieval"
	Tool      Stage = "tool"
	Model     Stage = "model"
	Case      Stage = "case"
	Judge     Stage = "judge"
)

// An Explanation is a run's failures, by cause. A failure is a case with a trial that failed, met an error or left
// the judge undecided.
type Explanation struct {
	Run      string        `json:"run"`
	Decision eval.Decision `json:"decision,omitempty"`
	// Failures is the sum of the causes' counts, Unexplained and HeldOut.
	Failures int `json:"failures"`
	// Causes has the largest first.
	Causes []*Cause `json:"causes"`
	// Smaller counts the causes that the JSON has no room for.
	Smaller     *Smaller `json:"smaller_causes,omitempty"`
	Unexplained int      `json:"unexplained"`
	HeldOut     int      `json:"held_out,omitempty"`
	Slices      []Slice  `json:"slices"`
	// Usage is what grouping by meaning consumed.
	Usage    *eval.Usage       `json:"usage,omitempty"`
	Warnings document.Warnings `json:"warnings"`
	// Estimated is set where the counts were scaled up from a sample.
	Estimated bool `json:"-"`

	run      *project.Run
	failures []*failure
	byCase   map[string]*failure
}

// A Cause is failures that have the same reason.
type Cause struct {
	// ID is the same in every run.
	ID       string `json:"id"`
	Name     string `json:"name"`
	Count    int    `json:"count"`
	Stage    Stage  `json:"stage"`
	Evidence string `json:"evidence"`
	// Examples holds ids of cases, and Step the place at which the first of them went wrong.
	Examples []string `json:"examples"`
	Step     *Fault   `json:"step,omitempty"`
	// TurnsGreen says whether the run would pass if these cases did. It is nil where the run passes or has no gate.
	TurnsGreen *bool `json:"turns_green,omitempty"`
	// ByMeaning marks a kind that a model named.
	ByMeaning bool    `json:"by_meaning,omitempty"`
	Triage    *Triage `json:"triage,omitempty"`
	// Trend has the cause's counts in the runs that were explained before, the oldest first.
	Trend []Point `json:"trend,omitempty"`

	members []*failure
	// description is a kind's.
	description string
	// isWeak marks a cause whose failures a model may still sort into its own kinds.
	isWeak bool
}

// maxExamples bounds the cases that a cause names.
const maxExamples = 5

// Of explains every failure of a run, and calls no model. p gives the baseline's trials, people's triage and the kinds
// that a model found earlier. It may be nil.
func Of(ctx context.Context, p *project.Project, run *project.Run) (*Explanation, error) {
	return explain(ctx, p, run, everything)
}

// Estimate is [Of] at a cost that does not grow with the run. Of a large run it reads a sample.
func Estimate(ctx context.Context, p *project.Project, run *project.Run) (*Explanation, error) {
	return explain(ctx, p, run, sampled)
}

func explain(ctx context.Context, p *project.Project, run *project.Run, most limit) (*Explanation, error) {
	e := &Explanation{Run: run.Ref, Causes: []*Cause{}, Slices: []Slice{}, run: run}
	if !run.Header.IsTraffic() {
		e.Decision = run.Gate.Decision
	}
	r := newAnalysis(run, most)
	e.Failures, e.HeldOut, e.Estimated = r.allFailed+r.heldOut, r.heldOut, r.failedWeight > 1
	if r.allFailed == 0 {
		return e, nil
	}
	if err := r.read(ctx, p); err != nil {
		return nil, err
	}
	e.failures, e.byCase = r.failures, make(map[string]*failure, len(r.failures))
	for _, f := range r.failures {
		e.byCase[f.id] = f
	}
	kept := e.readRecord(p)
	sorted, err := loadAssignments(ctx, p, run.Header)
	if err != nil {
		return nil, err
	}
	r.addKinds(kept, sorted)
	e.Slices = r.significantSlices()
	e.Causes, e.Unexplained = r.causes(), r.allFailed
	slices.SortStableFunc(e.Causes, func(a, b *Cause) int { return cmp.Compare(b.Count, a.Count) })
	for _, c := range e.Causes {
		c.Triage = kept.triageOf(c.ID)
		e.Unexplained = max(0, e.Unexplained-c.Count)
	}
	if r.isWhole() {
		e.simulateFixes()
	}
	return e, nil
}

// simulateFixes decides the run again with each cause's cases as passes. It spares the causes that cannot be enough,
// because a rule that fails has none of their cases behind it.
func (e *Explanation) simulateFixes() {
	const mostTried = 20 // each try reads every case's results
	if e.Decision == "" || e.Decision == eval.Passed {
		return
	}
	rulesMet, rules := map[*Cause]int{}, 0
	for i := range e.run.Gate.Rules {
		rule := &e.run.Gate.Rules[i]
		if !rule.Blocking || rule.Status != eval.Failed || rule.Kind != eval.PassRate && rule.Kind != eval.Veto {
			continue
		}
		failed, _ := e.run.Behind(&rule.Rule)
		for _, c := range failed {
			if cause := e.CauseOf(c.ID); rulesMet[cause] == rules {
				rulesMet[cause]++
			}
		}
		rules++
	}
	tried := 0
	for _, c := range e.Causes {
		if rulesMet[c] < rules {
			c.TurnsGreen = new(false)
		} else if tried < mostTried {
			tried++
			c.TurnsGreen = new(gate.Decide(e.run.Summary.Mended(c.Cases())).Decision == eval.Passed)
		}
	}
}

// CauseOf returns the cause of a case, or nil if it has none or was not in the sample.
func (e *Explanation) CauseOf(id string) *Cause {
	if f := e.byCase[id]; f != nil {
		return f.cause
	}
	return nil
}

// IsUnexplained reports whether a case is a failure that has no cause.
func (e *Explanation) IsUnexplained(id string) bool {
	f := e.byCase[id]
	return f != nil && f.cause == nil
}

// FaultOf returns the first wrong step of a case's failure, or nil.
func (e *Explanation) FaultOf(id string) *Fault {
	if f := e.byCase[id]; f != nil {
		return f.fault
	}
	return nil
}

// Cases returns the ids of all the cause's cases.
func (c *Cause) Cases() []string {
	ids := make([]string, len(c.members))
	for i, f := range c.members {
		ids[i] = f.id
	}
	return ids
}

func first[T any](list []T, n int) []T { return list[:min(n, len(list))] }
