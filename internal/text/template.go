package text

import (
	"fmt"
	"maps"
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

// Metadata, among the names of a template's variables, also allows {metadata.NAME}.
const Metadata = "metadata"

var variableAtStart = Pattern(`^\{([\pL_][\pL\pN_]*|(?i:m[a-z_]{5,8})\.[^{}"\n]+)\}`)

// ParseTemplate reads text, whose variables must be among names. The caller gives an error its place.
func ParseTemplate(text string, names []string) (*Template, error) { return parse(text, names, false) }

// ParseProse is [ParseTemplate] for a text that need hold no variable, such as a system prompt. A word in
// braces that is nothing like one of names stays text, and so do doubled braces around anything but a variable.
func ParseProse(text string, names []string) (*Template, error) { return parse(text, names, true) }

func parse(text string, names []string, prose bool) (*Template, error) {
	var (
		t       Template
		literal strings.Builder
		// Single braces still open. Their closers are not doubled braces: {"a": {"b": 1}}.
		open int
	)
	isKnown := func(name string) bool {
		group, _, _ := strings.Cut(name, ".")
		return slices.Contains(names, group)
	}
	for rest := text; rest != ""; {
		match := variableAt(rest)
		switch name := strings.Trim(match, "{}"); {
		case match != "" && isKnown(name):
			t.texts, t.variables = append(t.texts, literal.String()), append(t.variables, name)
			literal.Reset()
			rest = rest[len(match):]
			continue
		case strings.Contains(name, ".") && slices.Contains(names, Metadata):
			meant := "{" + Metadata + match[strings.Index(match, "."):]
			return nil, fmt.Errorf("unknown variable %s; did you mean %s?", match, meant)
		case match != "" && (!prose || problem.Nearest(name, names) != ""):
			return nil, fmt.Errorf("unknown variable %s (for literal braces write {%s}); %s",
				match, match, problem.Suggest(name, names))
		}
		inner := variableAt(rest[1:])
		if prose && rest[0] == '{' && inner != "" && strings.HasPrefix(rest[1+len(inner):], "}") {
			if name := strings.Trim(inner, "{}"); isKnown(name) || problem.Nearest(name, names) != "" {
				literal.WriteString(inner)
				rest = rest[len(inner)+2:]
				continue
			}
		}
		literal.WriteByte(rest[0])
		switch {
		case prose:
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

func variableAt(text string) string {
	if !strings.HasPrefix(text, "{") {
		return ""
	}
	match := variableAtStart().FindString(text)
	group, _, isField := strings.Cut(strings.TrimPrefix(match, "{"), ".")
	if isField && group != Metadata && problem.Nearest(group, []string{Metadata}) == "" {
		return "" // such as {message.text} in an example of code
	}
	return match
}

// Variables lists the template's variables, in their order.
func (t *Template) Variables() []string { return t.variables }

// MetadataField returns the value that a variable such as metadata.user.name stands for.
func MetadataField(metadata map[string]any, variable string) (value any, err error) {
	path := strings.TrimPrefix(variable, Metadata+".")
	if value, ok := metadata[path]; ok {
		return value, nil
	}
	if group, rest, nested := strings.Cut(path, "."); nested {
		inner, _ := metadata[group].(map[string]any)
		if value, err := MetadataField(inner, Metadata+"."+rest); err == nil {
			return value, nil
		}
	}
	return nil, fmt.Errorf("{%s} is used, and the case has no such field; %s",
		variable, problem.Suggest(path, slices.Sorted(maps.Keys(metadata))))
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
