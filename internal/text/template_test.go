package text

import (
	"strings"
	"testing"
)

func TestRender(t *testing.T) {
	values := map[string]string{"question": "{answer} {{x}}", "answer": "A"}
	for text, want := range map[string]string{
		"":                              "",
		"Q: {question}\nA: {answer}":    "Q: {answer} {{x}}\nA: A",
		"{{answer}} {{{answer}}}":       "{answer} {A}",
		`{"verdict": "pass"} {answer}`:  `{"verdict": "pass"} A`,
		`{"a": {"b": 1}}`:               `{"a": {"b": 1}}`,
		`{{"a": {{"b": {answer}}}}}`:    `{"a": {"b": A}}`,
		`{"a": {answer}}`:               `{"a": A}`,
		"{ answer } {} {1} }{ ї {answe": "{ answer } {} {1} }{ ї {answe",
	} {
		tmpl, err := ParseTemplate(text, []string{"question", "answer"})
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		if got := tmpl.Render(func(name string) string { return values[name] }); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestUses(t *testing.T) {
	tmpl, err := ParseTemplate("{question} {{answer}}", []string{"question", "answer"})
	if err != nil || !tmpl.Uses("question") || tmpl.Uses("answer") {
		t.Errorf("got %v, %v; want question alone", tmpl, err)
	}
}

func TestUnknownVariable(t *testing.T) {
	_, err := ParseTemplate("{anwser}", []string{"question", "answer"})
	if err == nil || !strings.Contains(err.Error(), `did you mean "answer"?`) {
		t.Errorf("got %v", err)
	}
}
