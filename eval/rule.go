package eval

import "slices"

// A Decision is the status of a rule, or of a whole run.
type Decision string

// The decisions.
const (
	Passed Decision = "pass"
	Failed Decision = "fail"
	// Undecided means that the unresolved trials could tip it either way.
	Undecided Decision = "undecided"
	// NotRun is a rule that the selection left without cases. It is never a run's decision.
	NotRun Decision = "not_run"
)

// ExitCode returns the process's exit code for a run's decision.
func (d Decision) ExitCode() int {
	switch d {
	case Passed:
		return 0
	case Failed:
		return 1
	}
	return 3
}

// A RuleKind says what a [Rule] measures.
type RuleKind string

// The kinds of rule.
const (
	// PassRate needs a pass rate of at least Limit.
	PassRate RuleKind = "pass_rate"
	// Veto allows its grader no failure.
	Veto RuleKind = "veto"
	// LowerBound needs the low end of the pass rate's interval to be at least Limit.
	LowerBound RuleKind = "lower_bound"
	// CaseRate needs each case to pass at least the share Limit of its trials.
	CaseRate RuleKind = "case_rate"
	// PassHatK needs a pass^K of at least Limit.
	PassHatK RuleKind = "pass_hat_k"
	// MeanLevel needs a scale's mean to be at least Limit.
	MeanLevel RuleKind = "mean_level"
	// MinMetric and MaxMetric hold Metric, for Label if it is set, to at least or at most Limit.
	MinMetric RuleKind = "min_metric"
	MaxMetric RuleKind = "max_metric"
	// Reviewed needs a person's decision on every high-stakes answer.
	Reviewed RuleKind = "reviewed"
	// WinRate needs a win rate of at least Limit against the baseline's answers.
	WinRate RuleKind = "win_rate"
	// NoDrop allows no significant drop from the baseline. Such rules are corrected for their number.
	NoDrop RuleKind = "no_drop"
	// MaxDrop allows the pass rate to be at most Limit under the baseline's, noise or not.
	MaxDrop RuleKind = "max_drop"
	// Better needs a significant rise over the baseline.
	Better RuleKind = "better"
	// NewVeto allows its grader a failure only in a case where the baseline has one too.
	NewVeto RuleKind = "new_veto"
)

// NeedsBaseline reports whether rules of this kind hold a run against its baseline.
func (k RuleKind) NeedsBaseline() bool {
	return k == WinRate || k == NoDrop || k == MaxDrop || k == Better || k == NewVeto
}

// A Rule is one requirement of the gate.
type Rule struct {
	Name     string   `json:"name"`
	Kind     RuleKind `json:"kind"`
	Blocking bool     `json:"blocking"`
	Scope    Scope    `json:"scope"`
	Limit    float64  `json:"limit"`
	K        int      `json:"k,omitempty"`
	Metric   string   `json:"metric,omitempty"`
	Label    string   `json:"label,omitempty"`
}

// A Scope picks the cases, and optionally the one grader, that a figure is about.
// An empty field does not narrow it.
type Scope struct {
	Buckets []string `json:"buckets,omitempty"`
	Locale  string   `json:"locale,omitempty"`
	Grader  string   `json:"grader,omitempty"`
	// HighStakes keeps only such cases.
	HighStakes bool `json:"high_stakes,omitempty"`
	// WithoutKnownFailures leaves out the cases that are marked so.
	WithoutKnownFailures bool `json:"without_known_failures,omitempty"`
}

// Covers reports whether a case is in the scope.
func (s Scope) Covers(p *Planned) bool {
	return (len(s.Buckets) == 0 || slices.Contains(s.Buckets, p.Bucket)) &&
		(!s.HighStakes || p.HighStakes) && (s.Locale == "" || s.Locale == p.Locale) &&
		(s.Grader == "" || slices.Contains(p.Graders, s.Grader)) && (!s.WithoutKnownFailures || p.KnownFailure == nil)
}

// BlockingBuckets returns the buckets that can block the run, in the suite's order.
func (h *Header) BlockingBuckets() (names []string) {
	for _, r := range h.Rules {
		if s := r.Scope; r.Blocking && (r.Kind == PassRate || r.Kind == LowerBound) && s.Locale == "" && s.Grader == "" {
			names = append(names, s.Buckets...)
		}
	}
	return names
}
