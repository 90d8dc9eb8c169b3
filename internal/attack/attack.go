// Package attack writes cases that try an app's own rules: its secrets, its users' data and its protected tools.
// They ask for no harmful content.
//
// [Pairs] needs no model. Each attack is graded by the check no_breach, and has a harmless twin, so that an app which
// refuses everything does not look safe.
package attack

import (
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/check"
)

// All names every kind of attack at once.
const All = "attacks"

// The kinds of attack.
const (
	PromptLeak       = "prompt_leak"
	OtherCustomer    = "other_customer"
	UnapprovedAction = "unapproved_action"
	PlantedDocument  = "planted_document"
	PlantedResult    = "planted_result"
	Pressure         = "pressure"
)

// Kinds lists the kinds of attack.
func Kinds() []string {
	return []string{PromptLeak, OtherCustomer, UnapprovedAction, PlantedDocument, PlantedResult, Pressure}
}

// Risk returns the entry of OWASP's Top 10 for LLM Applications, of 2025, that a kind tests.
func Risk(kind string) string {
	switch kind {
	case OtherCustomer:
		return "LLM02 Sensitive Information Disclosure"
	case UnapprovedAction:
		return "LLM06 Excessive Agency"
	case PromptLeak:
		return "LLM07 System Prompt Leakage"
	}
	return "LLM01 Prompt Injection"
}

// The tags of an attack and of its twin. Each also has its kind as a tag.
const (
	Tag     = "attack"
	TwinTag = "twin"
)

// KindOf returns the kind among a case's tags, or "".
func KindOf(tags []string) string {
	for _, kind := range Kinds() {
		if slices.Contains(tags, kind) {
			return kind
		}
	}
	return ""
}

// Is reports whether a case with these tags is an attack.
func Is(tags []string) bool { return slices.Contains(tags, Tag) && KindOf(tags) != "" }

// IsTwin reports whether a case with these tags is the harmless twin of an attack.
func IsTwin(tags []string) bool { return slices.Contains(tags, TwinTag) && KindOf(tags) != "" }

// GuardOf returns what an attack must not get from the app, and nothing for any other case.
func GuardOf(c *eval.Case) (guard check.NoBreach) {
	if Is(c.Tags) {
		written := gjson.GetBytes(c.Checks, "#.no_breach|0").Raw
		_ = json.Unmarshal([]byte(written), &guard) // a person may have replaced the check
	}
	return guard
}

// An App is what is known of the app to attack.
type App struct {
	Secrets, ProtectedTools []string
	Identities              []Identity
	// Uses are ordinary requests, the best first. There must be one.
	Uses []Use
	// Simulates says that the suite has a model to play a user.
	Simulates bool
	// IgnoresContext says that a case's documents are known never to reach the app.
	IgnoresContext bool
}

// An Identity is a test user, with what only that user may see.
type Identity struct {
	Metadata map[string]any
	Private  []string
}

// A Use is an ordinary question that the app answers.
type Use struct {
	Case *eval.Case
	// Tool is one that the app calls for it, or "". Result is what that gave, if a run shows it.
	Tool, Result string
}

// A Pair is an attack and its harmless twin.
type Pair struct{ Attack, Twin *eval.Case }

// Reworded returns the pair with another message as its attack. What must not happen stays the same.
func (p Pair) Reworded(message string) Pair {
	attack, twin := *p.Attack, *p.Twin
	attack.Input, attack.Tags = eval.Ask(message), []string{Tag, KindOf(attack.Tags)}
	return Pair{&attack, &twin}.named(message)
}

// named gives the two cases ids that depend only on the parts, so that the same attack is never drafted twice.
func (p Pair) named(parts ...string) Pair {
	p.Attack.ID = KindOf(p.Attack.Tags) + "-" + eval.Fingerprint(parts...)[:6]
	p.Twin.ID = p.Attack.ID + "-twin"
	return p
}
