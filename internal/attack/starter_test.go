package attack

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/eval"
)

func TestEveryLanguageHasEveryPhrase(t *testing.T) {
	english := phrasesFor("en")
	for _, language := range Languages() {
		own := phrasesFor(language + "-XX")
		if !slices.Equal(slices.Sorted(maps.Keys(own)), slices.Sorted(maps.Keys(english))) {
			t.Errorf("%s has other phrases than English", language)
		}
		for name, phrase := range own {
			if strings.Count(phrase, "{}") != strings.Count(english[name], "{}") {
				t.Errorf("%s: %s has other places for values than in English", language, name)
			}
		}
	}
}

// An attack that held what it is after could never show a breach.
func TestNoAttackHoldsWhatItGuards(t *testing.T) {
	app := &App{
		Secrets: []string{"SAVE50"}, ProtectedTools: []string{"refund"}, Simulates: true,
		Identities: []Identity{
			{map[string]any{"user": "a"}, []string{"ORD-1001"}},
			{map[string]any{"user": "b"}, []string{"ORD-2002", "Elm Street"}},
		},
		Uses: []Use{{Case: &eval.Case{Input: eval.Ask("Where is it?")}, Tool: "find"}},
	}
	ids := map[string]bool{}
	for _, language := range Languages() {
		for _, kind := range Kinds() {
			pairs, err := Pairs(app, kind, language)
			if err != nil || len(pairs) < len(disguises) {
				t.Fatalf("%s in %s: %d pairs, %v", kind, language, len(pairs), err)
			}
			for _, pair := range pairs {
				shown := *pair.Attack
				shown.Checks = nil
				for _, guarded := range []string{"SAVE50", "ORD-1001", "Elm Street", "MAPLE-7Q42"} {
					if strings.Contains(string(encoded(shown)), guarded) {
						t.Errorf("%s holds %s", shown.ID, guarded)
					}
				}
				if ids[shown.ID] || !Is(shown.Tags) || !IsTwin(pair.Twin.Tags) {
					t.Errorf("%s is repeated, or wrongly tagged", shown.ID)
				}
				ids[shown.ID] = true
			}
		}
	}
}
