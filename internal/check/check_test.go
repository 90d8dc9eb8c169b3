package check_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/check"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/problem"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// builder has an answer schema in a file, which refers to another that requires the given field.
func builder(t testing.TB, field string) *check.Builder {
	dir := filepath.Join(t.TempDir(), "my suite #1")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"answer.json": "\ufeff{\r\n\t\"$ref\": \"part.yaml\"\r\n}",
		"part.yaml":   "{type: object, required: [" + field + "]}",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return must(check.NewBuilder(check.Env{Dir: dir, AnswerSchema: "answer.json"}))
}

func build(b *check.Builder, yaml string) (eval.Grader, error) {
	var list []check.Config
	if err := config.Decode("\n- "+yaml, problem.Place{File: "gavel.yaml"}, &list); err != nil {
		return nil, err
	}
	return b.Build(list[0])
}

func wantGrade(t *testing.T, got eval.Grade, outcome eval.Outcome, says string) {
	t.Helper()
	if got.Outcome != outcome || !strings.Contains(got.Explanation, says) {
		t.Errorf("got %s %q, want %s %q", got.Outcome, got.Explanation, outcome, says)
	}
}

func TestChecks(t *testing.T) {
	b := builder(t, "label")
	for _, tt := range []struct{ check, answer, failure string }{
		{"contains: Café", "our CAFE\u0301", ""},
		{"contains: 30 днів", "протягом 30\u00a0днів", ""},
		{"contains: [a, zz, 007]", "a 7", `Lacks "zz", "007"; the answer is "a 7".`},
		{"not_contains: TODO", "done", ""},
		{"not_contains: don't", "DON’T", `Contains "don't"`},
		{`matches: '^\d+ днів$'`, "30\u00a0ДНІВ\n", ""},
		{`matches: '（注）don’t'`, "(注)don't", ""},
		{`matches: '(?-i)ORD-\d'`, "ord-1", `Does not match /(?-i)ORD-\d/`},
		{"equals: 1.50", " 1.5\n", ""},
		{`equals: ""`, " ", ""},
		{"equals: yes", "yes.", `Wanted "yes"; the answer is "yes.".`},
		{"max_length: 6", "привіт", ""},
		{"max_length: 5", "привіт", "Has 6 characters; the limit is 5."},
		{"json", ` {"a": 1} `, ""},
		{"json:", `{"a": 1} and more`, "Is not valid JSON"},
		{"json: true", "", "Is not valid JSON"},
		{"json", "```json\n{}\n```", "code fence"},
		{"json_schema", `{"label": 1}`, ""},
		{"json_schema: true", `{}`, "schema: missing property 'label'."},
		{"json_schema:", `{"label": 1} {}`, "Is not valid JSON"},
		{"json_schema: part.yaml", `[]`, "got array, want object"},
		{"json_schema: {$ref: part.yaml}", `{}`, "missing property"},
		{"json_schema: {properties: {n: {maximum: 3}}}", `{"n": 4}`, "at '/n': maximum: got 4, want 3"},
		{"json_schema: {format: date}", `"2026-02-30"`, "date"},
	} {
		t.Run(tt.check, func(t *testing.T) {
			outcome := eval.Pass
			if tt.failure != "" {
				outcome = eval.Fail
			}
			wantGrade(
				t,
				must(must(build(b, tt.check)).Grade(t.Context(), &eval.Case{}, &eval.Answer{Text: tt.answer})),
				outcome,
				tt.failure,
			)
		})
	}
}

func TestMistakesArePlaced(t *testing.T) {
	server := httptest.NewServer(
		http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a schema was fetched") }),
	)
	defer server.Close()
	b := must(check.NewBuilder(check.Env{Dir: t.TempDir()}))
	for yaml, want := range map[string]string{
		"jsno": `did you mean "json"`, "contains": "needs a value", "contains:": "nothing to check", "veto: true": "nothing to check",
		`contains: ""`: "is empty", "not_contains: []": "is empty", "{contains: a, equals: b}": "both contains and equals",
		`not_matches: '\b(word|слово)\b'`: "ASCII letters", `not_matches: '[а-я]+\b'`: "ASCII letters",
		`not_matches: '\bcaf(e|é)\b'`: "ASCII letters", `not_matches: '\b\p{Greek}'`: "ASCII letters",
		"matches: (?=a)": "RE2", `matches: '\bднів'`: "ASCII letters", "max_length: 0": "above 0", "json: false": "remove the check",
		"json_schema": "answer_schema", "json_schema: {type: obj}": "not a valid JSON Schema: at '/type'", "json_schema: {}": "empty",
		"links: {}": "nothing to check", "links: {alive: true}": "only allowed", "links: {allowed: 'a.example/*'}": "write a host",
		"grounded: {kinds: price}": `did you mean "prices"`, "grounded: {sources: contxt}": `did you mean "context"`, "grounded: {kinds: names}": "none is listed",
		"grounded: prices": "its settings", "no_personal_data: {kinds: []}": "is empty", "citations: {pattern: a}": "one group",
		"date_format: '%Y-%m-%d'": "not a format", "date_format: 2024-05-20": "not a format", "required_fields: 'a[0]'": "not a path", "field_equals: {}": "is empty",
		"tools: {forbidden: []}": "nothing to check", "tools: {forbidden: 'a, b'}": "write a list", "tools: {idempotency: {key: k}}": "names no tool",
		"tools: {schemas: [{type: object}]}": "item 1 has no name", "max_cost: 0": "above 0", "expr: anser == ''": "unknown name anser", "expr: len(answer)": "bool",
		"expr: now().Year() > 1": "unknown name now", "python: none.py:f": "no file", "{contains: a, timeout: 1s}": "are for python", "{python: 'a:f', expr: 'true'}": "both",
		"json_schema: {$ref: '" + server.URL + "/a'}":                  "not fetched",
		"json_schema: {type: object, $schema: '" + server.URL + "/a'}": "not fetched",
		"json_schema: " + server.URL:                                   "not fetched",
	} {
		_, err := build(b, yaml)
		if !problem.Is(err) || !strings.HasPrefix(err.Error(), "gavel.yaml:2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", yaml, err, want)
		}
	}
}

func TestInfo(t *testing.T) {
	info := func(field, yaml string) *eval.GraderInfo { return must(build(builder(t, field), yaml)).Info() }
	plain, named := info("a", "contains: x"), info("a", "{contains: x, name: has_x, veto: true}")
	if plain.Name != "contains" || named.Name != "has_x" || !named.Veto || plain.Fingerprint != named.Fingerprint {
		t.Errorf("got %+v and %+v", plain, named)
	}
	if plain.Fingerprint == info("a", "not_contains: x").Fingerprint ||
		plain.Fingerprint == info("a", "contains: y").Fingerprint {
		t.Error("different checks share a fingerprint")
	}
	a := info("a", "json_schema").Fingerprint
	if a != info("a", "json_schema").Fingerprint || a == info("b", "json_schema").Fingerprint {
		t.Error("a schema's fingerprint must follow the content of its files, and not their place")
	}
}

func TestExpected(t *testing.T) {
	b := builder(t, "label")
	for _, tt := range []struct {
		expected, answer string
		outcome          eval.Outcome
		says, label      string
	}{
		{`{"label":"refund"}`, `{"text":"{\"label\":\"Refund\"}"}`, eval.Pass, "", "refund"},
		{`{"label":"1"}`, `{"text":" 1.0\n"}`, eval.Pass, "", "1"},
		{`{"label":"covered"}`, `{"text":"not_covered"}`, eval.Fail, `found "not_covered"`, "not_covered"},
		{`{"must_mention":["Café"]}`, `{"text":"CAFE\u0301"}`, eval.Pass, "", ""},
		{`{"must_not_mention":["straße"]}`, `{"text":"STRASSE"}`, eval.Fail, "straße", ""},
		{`{"must_not_call":["pay"]}`, `{}`, eval.Error, "does not report", ""},
		{`{"must_not_call":["pay"]}`, `{"tool_calls":[]}`, eval.Pass, "", ""},
		{`{"must_call":["find"],"must_not_call":["pay"]}`, `{"tool_calls":[{"name":"pay"}]}`, eval.Fail, `Did not call "find"; it called "pay". Called "pay"`, ""},
		{`{"documents":["a"]}`, `{}`, eval.Error, "does not report", ""},
		{`{"documents":["a"]}`, `{"documents":[{"text":"a"}]}`, eval.Error, "ids", ""},
		{`{"documents":["a"]}`, `{"documents":[]}`, eval.Fail, `Retrieval missed "a"; it returned none`, ""},
		{`{"documents":["a"]}`, `{"documents":[{"id":"b"},{"id":"a"}]}`, eval.Pass, "", ""},
		{`{"state":{"a":1}}`, `{}`, eval.Error, "does not report", ""},
		{`{"state":{"a":[{"n":1}],"z":null}}`, `{"state":{"a":[{"n":1.0,"m":2}],"b":2,"z":null}}`, eval.Pass, "", ""},
		{`{"state":{"a":[true]}}`, `{"state":{"a":[false]}}`, eval.Fail, "Wanted state.a[0] to be true; found false.", ""},
		{`{"state":{"a":[]}}`, `{"state":{"a":[1]}}`, eval.Fail, "found [1]", ""},
		{`{"state":{"a":null}}`, `{"state":{}}`, eval.Fail, "found nothing", ""},
	} {
		t.Run(tt.expected+tt.answer, func(t *testing.T) {
			var c eval.Case
			var a eval.Answer
			if json.Unmarshal([]byte(tt.expected), &c.Expected) != nil || json.Unmarshal([]byte(tt.answer), &a) != nil {
				t.Fatal("bad fixture")
			}
			graders := must(b.Expected(&c))
			if len(graders) != 1 || graders[0] != must(b.Expected(&c))[0] {
				t.Fatalf("want one shared check, got %v", graders)
			}
			got := must(graders[0].Grade(t.Context(), &c, &a))
			wantGrade(t, got, tt.outcome, tt.says)
			if got.Label != tt.label {
				t.Errorf("label %q, want %q", got.Label, tt.label)
			}
		})
	}
	if _, err := b.Expected(&eval.Case{Expected: &eval.Expected{MustMention: []string{" "}}}); err == nil {
		t.Error("an empty must_mention would pass every answer")
	}
}

func TestNamed(t *testing.T) {
	full := &eval.Case{Expected: &eval.Expected{Label: "a", MustCall: []string{"b"}}}
	for _, name := range check.Names() {
		g, ok, err := builder(t, "a").Named(name, full)
		if !ok || err != nil || (g != nil) != strings.HasPrefix(name, "json") {
			t.Errorf("%s: got %v, %v, %v", name, g, ok, err)
		}
		_, ok, err = must(check.NewBuilder(check.Env{})).Named(name, &eval.Case{})
		if !ok || (err == nil) != (name == "json") {
			t.Errorf("%s with nothing to check: got %v, %v", name, ok, err)
		}
	}
	if _, ok, _ := builder(t, "a").Named("privacy", full); ok {
		t.Error("a criterion is not a check")
	}
}
