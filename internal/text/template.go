package text

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/internal/problem"
)

// A Template is a text with {name} variables. It is safe for concurrent use.
//
// Only an identifier in braces is a variable, so a prompt may hold JSON such as {"verdict": "pass"}
// as it is. Doubled braces stand for one. Values are inserted once and never read as templates.
type Template struct {
	// texts has one more entry than variables: they alternate, starting and ending with a text.
	texts     []string
	variables []string
}

// ParseTemplate reads text, whose variables must be among names. The caller gives an error its place.
func ParseTemplate(text string, names []string) (*Template, error) {
	var (
		t       Template
		literal strings.Builder
		// Single braces still open. Their closers are not doubled braces: {"a": {"b": 1}}.
		open     int
		variable = regexp.MustCompile(`^\{[\pL_][\pL\pN_]*\}`)
	)
	for rest := text; rest != ""; {
		if match := variable.FindString(rest); match != "" {
			name := match[1 : len(match)-1]
			if !slices.Contains(names, name) {
				return nil, fmt.Errorf("unknown variable %s (for literal braces write {%s}); %s",
					match, match, problem.Suggest(name, names))
			}
			t.texts, t.variables = append(t.texts, literal.String()), append(t.variables, name)
			literal.Reset()
			rest = rest[len(match):]
			continue
		}
		literal.WriteByte(rest[0])
		switch {
		case strings.HasPrefix(rest, "{{"), open == 0 && strings.HasPrefix(rest, "}}"):
			rest = rest[1:]
		case rest[0] == '{':
			open++
		case rest[0] == '}' && open > 0:
			open--
		}
		rest = rest[1:]
	}
	t.texts = append(t.texts, literal.String())
	return &t, nil
}

// Render returns the text with each variable replaced by its value.
func (t *Template) Render(value func(name string) string) string {
	parts := make([]string, 0, 2*len(t.texts))
	for i, name := range t.variables {
		parts = append(parts, t.texts[i], value(name))
	}
	return strings.Join(append(parts, t.texts[len(t.variables)]), "")
}

// Uses reports whether the text holds the variable.
func (t *Template) Uses(name string) bool { return slices.Contains(t.variables, name) }
