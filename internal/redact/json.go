package redact

import (
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/shape"
)

func isJSON(text string) bool {
	text = strings.TrimSpace(text)
	return text != "" && (text[0] == '{' || text[0] == '[') && shape.IsJSON(text)
}

// json replaces within the strings and numbers of valid JSON, and keeps its layout.
func (r *Redactor) json(text string) string {
	var out strings.Builder
	key, done := "", 0
	for i := 0; i < len(text); i++ {
		if c := text[i]; c != '"' && c != '-' && (c < '0' || c > '9') {
			continue
		}
		token := gjson.Parse(text[i:])
		end, name, value := i+len(token.Raw), key, token.Raw
		if token.Type == gjson.String {
			value = token.Str
		}
		if strings.HasPrefix(strings.TrimLeft(text[end:], " \t\r\n"), ":") {
			key, name = value, ""
		}
		if with := r.field(name, value); with != value {
			out.WriteString(text[done:i])
			out.Write(gjson.AppendJSONString(nil, with))
			done = end
		}
		i = end - 1
	}
	return out.String() + text[done:]
}

// nameWords turns a key such as mobilePhone2 into words.
func nameWords(name string) string {
	var words strings.Builder
	afterLower := false
	for _, c := range name {
		if !unicode.IsLetter(c) || afterLower && unicode.IsUpper(c) {
			words.WriteByte(' ')
		}
		afterLower = unicode.IsLower(c)
		if unicode.IsLetter(c) {
			words.WriteRune(c)
		}
	}
	return words.String()
}
