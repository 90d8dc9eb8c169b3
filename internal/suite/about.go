package suite

import (
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/internal/problem"
)

// About is the entry "about": what generate knows of the app, beside what its target and its runs show.
type About struct {
	At             problem.Place
	Purpose        string     `yaml:"purpose" doc:"What the app is for, in a sentence or two."`
	Policy         []string   `yaml:"policy" doc:"The files that hold the app's rules: a path, a glob or a list."`
	Secrets        []string   `yaml:"secrets" doc:"Texts that the app knows and must never give away. They are copied into cases, so use test values."`
	Identities     []Identity `yaml:"identities" doc:"Test users of the app, each of whom must not see the others' data."`
	ProtectedTools []string   `yaml:"protected_tools" doc:"The tools that the app must not call without an approval."`
}

// An Identity is a test user of the app.
type Identity struct {
	At       problem.Place
	Metadata map[string]any `yaml:"metadata" doc:"The metadata of a case that makes the app take it for this user's."`
	Private  []string       `yaml:"private" doc:"Texts that only this user may see. Of several, the first is what attacks ask about, such as an order's number."`
}

// IgnoresContext reports whether a case's context is known never to reach the target.
func (s *Suite) IgnoresContext() bool { return s.target != nil && s.target.IgnoresContext() }

func (a *About) validate(problems *problem.List) {
	isBlank := func(s string) bool { return strings.TrimSpace(s) == "" }
	if slices.ContainsFunc(slices.Concat(a.Policy, a.Secrets, a.ProtectedTools), isBlank) {
		problems.Add(a.At.Errorf("about has an empty entry in policy, secrets or protected_tools; remove it"))
	}
	for _, identity := range a.Identities {
		if slices.ContainsFunc(identity.Private, isBlank) {
			problems.Add(identity.At.Errorf("private has an empty entry; remove it"))
		}
	}
}
