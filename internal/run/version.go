package run

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/repo"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/version"
)

// A Version holds the fingerprints of all that must be the same for trials to belong in one run.
type Version struct {
	Name   string `json:"name"`
	Gavel  string `json:"gavel"`
	Suite  string `json:"suite"`
	Cases  string `json:"cases"`
	Trials string `json:"trials"`
	// Files is empty outside a git repository.
	Files string `json:"files"`
	// Code is that of the parts' functions, and Addresses is [suite.Suite.Addresses]. Only checkouts have them.
	Code      string            `json:"code,omitempty"`
	Addresses map[string]string `json:"addresses,omitempty"`
}

func versionOf(h *eval.Header) Version {
	trials := make([]string, len(h.Plan))
	for i := range h.Plan {
		trials[i] = fmt.Sprint(h.Plan[i].Trials)
	}
	v := Version{
		Name:   h.Suite,
		Gavel:  h.Version,
		Suite:  h.SuiteFingerprint(),
		Cases:  h.Cases,
		Trials: eval.Fingerprint(trials...),
	}
	if h.Git != nil {
		v.Files = h.Git.Files
	}
	return v
}

// Fingerprint is the same for equal versions.
func (v Version) Fingerprint() string {
	return eval.Fingerprint(v.Name, v.Gavel, v.Suite, v.Cases, v.Trials, v.Files, v.Code, fmt.Sprint(v.Addresses))
}

// Differences names what is not the same in another version of the suite, or is "".
func (v Version) Differences(other Version) string {
	var changed []string
	note := func(differs bool, what string) {
		if differs {
			changed = append(changed, what)
		}
	}
	note(v.Gavel != other.Gavel, "the release of Gavel")
	note(v.Suite != other.Suite, "the suite")
	note(v.Cases != other.Cases, "the cases")
	note(v.Cases == other.Cases && v.Trials != other.Trials, "the number of trials")
	note(v.Files != other.Files, "the repository's tracked files")
	note(v.Code != other.Code && v.Suite == other.Suite && v.Files == other.Files, "the code")
	for _, written := range slices.Sorted(maps.Keys(v.Addresses)) {
		note(eval.KnownToDiffer(v.Addresses[written], other.Addresses[written]), "the address "+written)
	}
	return strings.Join(changed, " and ")
}

// sameVersion refuses to put trials of two versions into one run.
func sameVersion(stored, planned *eval.Header) error {
	was, now := versionOf(stored), versionOf(planned)
	now.Gavel = was.Gavel
	if stored.Git == nil {
		now.Files = ""
	}
	if changed := was.Differences(now); changed != "" {
		return problem.Errorf(
			"run %d cannot be resumed without mixing two versions: %s changed since it started; undo that, or start a new run (cached verdicts are reused)",
			stored.ID,
			changed,
		)
	}
	return nil
}

// VersionOf returns the version of a whole suite as it is on disk, whatever a run selects of it.
func VersionOf(ctx context.Context, s *suite.Suite) (Version, error) {
	plan, v, err := PlanWhole(ctx, s)
	if err != nil {
		return v, err
	}
	return v, plan.Close()
}

// PlanWhole is [VersionOf] with the plan of all the cases, which the caller must close.
func PlanWhole(ctx context.Context, s *suite.Suite) (*suite.Plan, Version, error) {
	plan, err := s.Plan(ctx, suite.PlanOptions{Selection: eval.Selection{Splits: []string{"all"}}})
	if err != nil {
		return nil, Version{}, err
	}
	return plan, checkedOut(ctx, s, plan.Header), nil
}

// TrafficVersion returns the version of what grades a suite's traffic, in which the cases have no part.
func TrafficVersion(ctx context.Context, s *suite.Suite) (Version, error) {
	h, err := s.TrafficHeader()
	if err != nil {
		return Version{}, err
	}
	return checkedOut(ctx, s, h), nil
}

func checkedOut(ctx context.Context, s *suite.Suite, h *eval.Header) Version {
	h.Version, h.Git = version.String(), repo.State(ctx, s.Dir, notAppFiles(s))
	v, parts := versionOf(h), append(h.AllJudges(), h.Target)
	if h.Simulator != nil {
		parts = append(parts, *h.Simulator)
	}
	v.Code, v.Addresses = eval.CodeOf(parts...), s.Addresses(len(h.Plan) > 0) // traffic has no plan, and calls no app
	return v
}
