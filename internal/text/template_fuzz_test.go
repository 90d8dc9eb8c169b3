package text

import (
	"strings"
	"testing"
)

// Any text can be written with doubled braces, and no value is ever read as a template.
func FuzzParse(f *testing.F) {
	for _, text := range []string{"", "Q: {question}", "{{{question}}}", `{"a": {"b": {question}}}`, "}{ ї {quest", "{other}", "{\xff}"} {
		f.Add(text, "{question} {{x}}")
	}
	f.Fuzz(func(t *testing.T, text, value string) {
		names := []string{"question"}
		escaped, err := ParseTemplate(strings.NewReplacer("{", "{{", "}", "}}").Replace(text), names)
		if err != nil || escaped.Render(nil) != text {
			t.Fatalf("%q does not survive doubled braces: %v", text, err)
		}
		parsed, err := ParseTemplate(text, names)
		if err != nil || strings.Contains(text, "\x00") {
			return
		}
		marked := parsed.Render(func(string) string { return "\x00" })
		if got := parsed.Render(func(string) string { return value }); got != strings.ReplaceAll(marked, "\x00", value) {
			t.Fatalf("%q with %q gives %q", text, value, got)
		}
	})
}
