package check

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
)

// flattenJSON returns a JSON text as lines of "key: value", without its escapes, and any other text as it is.
func flattenJSON(s string) string {
	if start := strings.TrimSpace(s); start == "" || !strings.ContainsAny(start[:1], `{["`) || shape.Validate(s) != nil {
		return s
	}
	var lines strings.Builder
	var write func(key, v gjson.Result) bool
	write = func(key, v gjson.Result) bool {
		if key.Str != "" {
			lines.WriteString(strings.ReplaceAll(key.Str, "_", " ") + ": ")
		}
		if v.Type == gjson.JSON {
			v.ForEach(write)
		} else {
			lines.WriteString(shape.Text(v) + "\n")
		}
		return true
	}
	write(gjson.Result{}, gjson.Parse(s))
	return lines.String()
}

func contextTexts(c *eval.Case, a *eval.Answer) (texts []string) {
	for _, d := range eval.Context(c, a) {
		texts = append(texts, d.Text)
	}
	return append(texts, messageTexts(c, eval.System, eval.Tool)...)
}

func messageTexts(c *eval.Case, roles ...string) (texts []string) {
	for _, m := range c.Input {
		if slices.Contains(roles, m.Role) {
			texts = append(texts, m.Content)
		}
	}
	return texts
}
