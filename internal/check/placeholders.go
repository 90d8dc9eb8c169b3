package check

import (
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// NoPlaceholders rejects what a template or a draft leaves behind.
type NoPlaceholders struct {
	optionalSettings
	Allow []string `yaml:"allow" doc:"Texts that look like placeholders and are meant."`
}

const (
	// What a blank in brackets starts or ends with. Other words in brackets are as often citations.
	blankStart = `(?:insert|enter|your|placeholder|ihr|ihre|dein|votre)`
	blankEnd   = `(?:name|date|time|number|id|address|e-?mail|phone|link|url|amount|price|company|customer|product|here|nummer|datum|einfügen|nom|nombre)`
	blank      = `(?i:` + blankStart + `(?:[ _][\pL _']{1,40})?|(?:[\pL']+[ _]){0,3}` + blankEnd + `)`
)

var (
	placeholder = text.Pattern(
		`\{\{\s*[\pL_][^{}"\n]{0,60}\}\}|\{%[^{}\n]{1,60}%\}|\$?\{[\pL_][\pL\d_.]{1,40}\}|%\(\w+\)[sd]|\B%[sd]\b|` +
			`\[` + blank + `\]\(?|<(?:[A-Z]+(?:_[A-Z]+)+|NAME|DATE|(?i:insert|your)[ _][\pL _]{1,40}|[a-z]+_` + blankEnd + `)>|` +
			`\[object Object\]|\b(?:TODO|TBD|FIXME|PLACEHOLDER|(?i:lorem ipsum))\b`,
	)
	markdownCode = text.Pattern("(?s)```.*?```|`[^`\n]+`")
)

// withoutCode removes Markdown's code, where brackets and braces are syntax.
func withoutCode(answer string) string {
	if !strings.Contains(answer, "`") {
		return answer
	}
	return markdownCode().ReplaceAllString(answer, " ")
}

func (n *NoPlaceholders) build(*Builder) (rule, error) {
	return rule{"Has no leftover placeholder.", settingsOf(n), onText(func(answer string) eval.Grade {
		found := slices.DeleteFunc(placeholder().FindAllString(withoutCode(unescaped(answer)), -1), func(p string) bool {
			return strings.HasSuffix(p, "(") || slices.Contains(n.Allow, p) // the first is the text of a link
		})
		if len(found) > 0 {
			return fail("Has a leftover placeholder: %s.", text.Quote(firstFew(found)...))
		}
		return pass()
	})}, nil
}
