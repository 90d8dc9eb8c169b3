package judge_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/problem"
)

func criterion(name, yaml, dir string) (*judge.Criterion, error) {
	var cfg judge.CriterionConfig
	if err := config.Decode(yaml, problem.Place{File: "gavel.yaml"}, &cfg); err != nil {
		return nil, err
	}
	return judge.NewCriterion(name, cfg, dir)
}

func folder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(content), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	return dir
}

func TestBuiltins(t *testing.T) {
	if len(judge.Builtins()) != 15 {
		t.Errorf("got %v", judge.Builtins())
	}
	full := &eval.Case{Context: []eval.Document{{Text: "a"}}, Reference: []string{"b"}, ExpectedBehavior: "c"}
	for _, name := range judge.Builtins() {
		c := must(criterion(name, "{}", ""))
		rubric, prompt := c.Info().RubricFor(""), c.Info().Instructions[""]
		if !strings.Contains(rubric, "Verdict: pass") || !strings.Contains(rubric, "Verdict: fail") {
			t.Errorf("%s needs an anchor of each kind:\n%s", name, rubric)
		}
		if !c.Form().Ask || len(prompt) > 1800 {
			t.Errorf("%s needs a question, after a prompt short enough for a small model:\n%s", name, prompt)
		}
		needy := slices.Contains([]string{"groundedness", "correctness", "expected_behavior"}, name)
		if c.Lacks(full, false) != nil || (c.Lacks(hello, false) != nil) != needy ||
			(c.Lacks(hello, true) != nil) != (needy && name != "groundedness") {
			t.Errorf("%s has the wrong needs", name)
		}
	}
}

func TestSettingsOverABuiltin(t *testing.T) {
	plain := must(criterion("privacy", "{}", "")).Info()
	veto := must(criterion("privacy", "{veto: true, min_pass_rate: 0.9}", "")).Info()
	if !veto.Veto || veto.Fingerprint != plain.Fingerprint {
		t.Errorf("got %+v", veto)
	}
	c := must(criterion("privacy", "fail: Names anyone.", ""))
	if len(c.Examples()) == 0 || !strings.Contains(c.Info().Description, "fail: Names anyone.") {
		t.Errorf("got %+v", c.Info())
	}
	if c := must(criterion("groundedness", scale, "")); len(c.Examples()) > 0 || c.Lacks(hello, false) == nil {
		t.Errorf("a new rubric keeps the needs and drops the anchors; got %+v", c.Info())
	}
	if err := must(criterion("groundedness", "needs: []", "")).Lacks(hello, false); err != nil {
		t.Error(err)
	}
}

func TestFingerprintFollowsTheRubric(t *testing.T) {
	dir := folder(t, map[string]string{"a.txt": "A {answer}", "b.txt": "B {answer}"})
	seen := map[string]string{}
	for _, yaml := range []string{
		"{}", "pass: a", "fail: a", "description: a", "needs: context", "examples: []", "locales: {sk: {pass: a}}", "locales: {cs: {pass: a}}",
		scale, strings.Replace(scale, "pass_at: 3", "pass_at: 4", 1), "prompt_file: a.txt", "prompt_file: b.txt",
	} {
		fingerprint := must(criterion("privacy", yaml, dir)).Info().Fingerprint
		if other, ok := seen[fingerprint]; ok {
			t.Errorf("%s and %s share a fingerprint", yaml, other)
		}
		seen[fingerprint] = yaml
	}
}

func TestLocaleWording(t *testing.T) {
	m := says("pass")
	g := grader(
		m,
		nil,
		"{pass: Is kind., fail: Is unkind., locales: {sk: {pass: Vyká., examples: {answer: Ahoj, verdict: FAIL}}}}",
	)
	must(g.Grade(t.Context(), &eval.Case{Locale: "sk"}, hi))
	must(g.Grade(t.Context(), &eval.Case{Locale: "de"}, hi))
	sk, de := m.requests[0].System, m.requests[1].System
	if !strings.Contains(sk, "pass: Vyká.\nfail: Is unkind.") || !strings.Contains(sk, "Answer: Ahoj\nVerdict: fail") ||
		de != g.Info().Instructions[""] {
		t.Errorf("got %s\n\n%s", sk, de)
	}
}

func TestOwnFileAndPrompt(t *testing.T) {
	dir := folder(t, map[string]string{
		"criteria/style.yaml": "prompt_file: style.txt\nmin_pass_rate: 0.5",
		"criteria/style.txt":  "\ufeffQ: {question} [{context}]\r\nA: {answer}\r\nThink, then {{\"verdict\": \"pass\"}}",
	})
	c := must(criterion("style", "{file: criteria/style.yaml, veto: true}", dir))
	m := &model{replies: []llm.Reply{{Text: "Fine.\n{\"verdict\": \"pass\"}", Finish: llm.Done}}}
	got := must(
		judge.New([]judge.Member{{Model: m}}, nil).
			Grader(c).
			Grade(t.Context(), hello, &eval.Answer{Text: "{question} {{x}}"}),
	)
	if got.Outcome != eval.Pass || got.Explanation != "Fine." ||
		got.Prompt != "Q: Hello? []\nA: {question} {{x}}\nThink, then {\"verdict\": \"pass\"}" {
		t.Errorf("got %+v", got)
	}
	if req := m.requests[0]; req.System != "" || req.Schema != nil || !c.Info().Veto || *c.Config().MinPassRate != 0.5 {
		t.Errorf("got %+v from %+v", req, c.Config())
	}
}

func TestMistakes(t *testing.T) {
	dir := folder(t, map[string]string{"typo.txt": "{anwser}", "blind.txt": "{question}", "ok.txt": "{answer}"})
	for yaml, want := range map[string]string{
		"veto: true":                                      `gavel.yaml:1: criterion privcy: there is no rubric, and no built-in criterion of this name; did you mean "privacy"?`,
		"pass: a":                                         "one-sided",
		"levels: {0: a, 1: b}":                            "pass_at must name",
		"{levels: {0: a, 1: b}, pass_at: 0}":              "use one of 1",
		"{levels: {0: a}, pass_at: 0}":                    "at least two",
		"{levels: {0: a, 1: ''}, pass_at: 1}":             "no description",
		"{levels: {0: a, 1: b}, pass_at: 1, pass: a}":     "no pass or fail",
		"{pass: a, fail: b, min_mean: 1}":                 "for a scale",
		"{pass: a, fail: b, needs: contxt}":               `did you mean "context"`,
		"{pass: a, fail: b, examples: [{verdict: good}]}": `verdict is "good"`,
		"{prompt_file: ok.txt, pass: a}":                  "whole prompt",
		"prompt_file: typo.txt":                           `did you mean "answer"`,
		"prompt_file: blind.txt":                          "blind.txt: the judge would not see the answer",
		"file: none.yaml":                                 "none.yaml: cannot be read",
	} {
		if _, err := criterion("privcy", yaml, dir); !problem.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", yaml, err, want)
		}
	}
}
