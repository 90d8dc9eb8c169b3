package eval

import (
	"context"
	"iter"
	"slices"
)

// A Trial is one attempt at a case: an answer and its grades.
type Trial struct {
	CaseID string `json:"id"`
	Number int    `json:"trial"`
	// Outcome is empty while the answer waits for its grades.
	Outcome Outcome `json:"outcome,omitempty"`
	// Error says why the target gave no whole answer, or why its teardown failed.
	Error string `json:"error,omitempty"`
	// Fault is [Simulator] where the error is not the app's.
	Fault string `json:"fault,omitempty"`
	// Missed is [RetrievalMissed] or [ModelMissed] in a failed trial whose retrieval was measured.
	Missed string `json:"missed,omitempty"`
	// Digest identifies the answer with its case: see [Digest].
	Digest string `json:"digest,omitempty"`
	// Gist is the same for answers that differ only in ids, numbers and quotations of their questions. It is set only in
	// a trial whose texts were left out.
	Gist   string  `json:"gist,omitempty"`
	Case   *Case   `json:"case,omitempty"`
	Answer *Answer `json:"answer,omitempty"`
	Grades []Grade `json:"grades,omitempty"`
	// Preferences compare the answer with the baseline's, when a rule asks for a win rate.
	Preferences []Preference `json:"preferences,omitempty"`
	// Against is the old answer, in a trial of a comparison.
	Against *Answer `json:"against,omitempty"`
	// Concealed marks a holdout trial whose texts were taken out.
	Concealed bool `json:"concealed,omitempty"`
}

// Decide sets the trial's outcome from its grades. A trial that nothing graded is an error, and so is one that
// broke off, unless it had failed by then.
func (t *Trial) Decide() {
	t.Outcome = Skipped
	for i := range t.Grades {
		t.Outcome = Worse(t.Outcome, t.Grades[i].Outcome)
	}
	if t.Error != "" || t.Outcome == Skipped {
		t.Outcome = Worse(t.Outcome, Error)
	}
	t.Missed = t.missedBy()
}

// Grade returns the named grade, or nil.
func (t *Trial) Grade(name string) *Grade {
	for i := range t.Grades {
		if t.Grades[i].Name == name {
			return &t.Grades[i]
		}
	}
	return nil
}

// HasError reports whether a retry could help. That is so if any grader had an error, or if the target had one and the
// trial had not already failed.
func (t *Trial) HasError() bool {
	for i := range t.Grades {
		if t.Grades[i].Outcome == Error {
			return true
		}
	}
	return t.Error != "" && t.Outcome != Fail ||
		slices.ContainsFunc(t.Preferences, func(p Preference) bool { return p.Result == PairError })
}

// Brief returns the trial without its texts: all that figures are computed from.
func (t *Trial) Brief() *Trial {
	brief := *t
	brief.Gist = t.gist()
	brief.Case, brief.Against, brief.Grades = nil, nil, briefGrades(t.Grades)
	brief.Preferences = slices.Clone(t.Preferences)
	for i, p := range t.Preferences {
		brief.Preferences[i].Orders = briefGrades(p.Orders)
		brief.Preferences[i].Override = p.Override.conceal()
	}
	if t.Error != "" {
		brief.Error = string(Error)
	}
	if a := t.Answer; a != nil {
		brief.Answer = &Answer{Model: a.Model, Usage: a.Usage, LatencyMS: a.LatencyMS}
		brief.Answer.Simulator, brief.Answer.MetMaxTurns = a.Simulator, a.MetMaxTurns
		if a.ToolCalls != nil {
			brief.Answer.ToolCalls = make([]ToolCall, len(a.ToolCalls))
			for i, call := range a.ToolCalls {
				brief.Answer.ToolCalls[i].Name = call.Name
			}
		}
	}
	return &brief
}

// flagged stands for a grade's flags where its texts are left out.
const flagged = "flagged"

func briefGrades(grades []Grade) []Grade {
	if len(grades) == 0 {
		return nil
	}
	briefs := make([]Grade, len(grades))
	for i, g := range grades {
		g.Explanation, g.Prompt, g.Reply, g.At, g.Votes = "", "", "", nil, briefGrades(g.Votes)
		if g.Flags != nil { // they may quote the answer
			g.Flags = []string{flagged}
		}
		g.Override = g.Override.conceal()
		briefs[i] = g
	}
	return briefs
}

// A Run is a header and the trials finished so far, in a store or a run file.
type Run interface {
	Header() *Header
	// Trials yields the trials in the order of the plan.
	Trials(ctx context.Context) iter.Seq2[*Trial, error]
	// Briefs is like Trials but may leave out the texts (see [Trial.Brief]), and is much faster.
	Briefs(ctx context.Context) iter.Seq2[*Trial, error]
	// Case returns the trials of one case.
	Case(ctx context.Context, id string) ([]*Trial, error)
}
