package check

import (
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

var jsonString = text.Pattern(`"(?:[^"\\]|\\.)*"`)

// unescaped returns a JSON answer, fenced or not, with its strings as a reader of it would get them, so that
// K\u00f6ln is Köln. Any other answer stays as it is.
func unescaped(answer string) string {
	if !strings.Contains(answer, `\`) {
		return answer
	}
	bare := strings.TrimPrefix(strings.Trim(answer, "` \t\r\n"), "json")
	if !shape.IsJSON(bare) {
		return answer
	}
	return jsonString().ReplaceAllStringFunc(answer, func(written string) string {
		return `"` + gjson.Parse(written).Str + `"`
	})
}

// withoutUnicodeEscapes is [unescaped] for an answer that must stay valid JSON: quotes and line breaks keep their escapes.
func withoutUnicodeEscapes(answer string) string {
	if !strings.Contains(answer, `\u`) || !shape.IsJSON(answer) {
		return answer
	}
	return jsonString().ReplaceAllStringFunc(answer, func(written string) string {
		plain, _ := shape.Marshal(gjson.Parse(written).Str) // a text always encodes
		return string(plain)
	})
}

// withUnescaped returns the answer as it was written and, if that differs, [unescaped].
func withUnescaped(answer string) []string {
	return slices.Compact([]string{answer, unescaped(answer)})
}

// checkEscapes refuses a pattern in which a double-quoted text of YAML or JSON has turned \b into a backspace.
func checkEscapes(pattern string) error {
	if strings.Contains(pattern, "\b") {
		return errors.New(
			`the pattern holds a backspace, which is what \b becomes in double quotes; use single quotes, or write \\b`,
		)
	}
	return nil
}
