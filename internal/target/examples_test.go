package target

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/script"
)

func TestExamplesAreReadAsTheyWereWritten(t *testing.T) {
	var examples []Example
	for _, s := range []string{
		"no", "007", "null", " a: b # c ", "two\n\nlines\n", `{"label": "x"}`, "{question} ${HOME}", "- \\ ' \" \t", "é 😀 \u2028 \x7f",
	} {
		examples = append(examples, Example{Question: s, Answer: s, Case: s, Metadata: map[string]any{"note": s}})
	}
	for _, name := range []string{"examples.yaml", "examples.json", "examples.JSONL"} {
		for _, want := range [][]Example{examples, nil} {
			path := filepath.Join(t.TempDir(), name)
			if err := os.WriteFile(path, MarshalExamples(path, want), 0o600); err != nil {
				t.Fatal(err)
			}
			got, err := readExamples(path)
			if err != nil || asJSON(append([]Example{}, got...)) != asJSON(append([]Example{}, want...)) {
				t.Errorf("%s: got %+v, %v from\n%s", name, got, err, MarshalExamples(path, want))
			}
		}
	}
}

func TestATableOfExamplesIsRefusedWithTheFormsThatAreRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "examples.csv")
	if err := os.WriteFile(path, []byte("question,answer\nHi,Hello\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := readExamples(path); err == nil || !strings.Contains(err.Error(), "YAML list") {
		t.Errorf("got %v", err)
	}
}

func TestEachPartOfAPromptIsPartOfTheIdentity(t *testing.T) {
	prompts := []Prompt{
		{}, {System: "A"}, {System: "B"}, {Template: "Q: {question}"},
		{Examples: []Example{{Question: "Q", Answer: "A"}}}, {Examples: []Example{{Question: "Q", Answer: "B"}}},
	}
	for kind, cfg := range map[string]Config{
		"model":   {Config: llm.Config{Model: "openai:app"}},
		"service": {HTTP: &HTTP{URL: "http://localhost/chat"}},
		"command": {Source: script.Source{Command: []string{"cat"}}, Stdin: "json"},
	} {
		spec, err := Load(cfg, t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		fingerprints := map[string]bool{}
		for i, p := range prompts {
			other, err := spec.WithPrompt(p)
			if err != nil {
				t.Fatal(err)
			}
			fingerprints[other.Info().Fingerprint] = true
			if changes := spec.Info().Changes(other.Info()); len(changes) != min(i, 1) {
				t.Errorf("%s with %+v: the changes are %v", kind, p, changes)
			}
		}
		if len(fingerprints) != len(prompts) || !fingerprints[spec.Info().Fingerprint] {
			t.Errorf("%s: %d prompts have %d fingerprints", kind, len(prompts), len(fingerprints))
		}
	}
}

func TestAnExampleKeepsWhatTheTemplateUses(t *testing.T) {
	spec, err := Load(
		Config{Config: llm.Config{Model: "openai:app"}, Prompt: "{context} {metadata.user.plan} {question}"},
		"",
	)
	if err != nil {
		t.Fatal(err)
	}
	user := map[string]any{"plan": "gold"}
	c := &eval.Case{
		ID: "a", Input: eval.Ask("Q"), Locale: "de", Context: []eval.Document{{Text: "D"}},
		Metadata: map[string]any{"user": user, "note": "private"},
	}
	got := spec.ExampleOf(c, "A")
	want := Example{Question: "Q", Answer: "A", Case: "a", Context: "D", Metadata: map[string]any{"user": user}}
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v", got)
	}
	other, err := spec.WithPrompt(Prompt{Template: spec.Prompt().Template, Examples: []Example{got}})
	if err != nil {
		t.Fatal(err)
	}
	if more := other.PromptSize(c) - spec.PromptSize(c); more != len("D gold Q")+len("A") {
		t.Errorf("the example adds %d bytes to the estimate", more)
	}
}

func TestWhatATargetTakes(t *testing.T) {
	session, err := llm.NewSession(call.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	const url = "http://localhost/chat"
	for want, cfg := range map[Takes]Config{
		{true, true, true}:   {HTTP: &HTTP{URL: url}},
		{true, false, false}: {HTTP: &HTTP{URL: url, Body: "{system} {case_id}"}},
		{false, true, false}: {Source: script.Source{Command: []string{"cat"}}},
	} {
		spec, err := Load(cfg, t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		if got, err := spec.Takes(t.Context(), session); got != want || err != nil {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	}
}
