package check

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// Matches is a regular expression that some part of an answer must match.
type Matches string

func (m Matches) build(*Builder) (rule, error) {
	pattern := normalizePattern(string(m))
	if pattern == "" {
		return rule{}, errors.New("the pattern is empty; give one or remove the check")
	}
	if err := checkEscapes(pattern); err != nil {
		return rule{}, err
	}
	if hasForeignBoundary(pattern) {
		return rule{}, errors.New(`\b works only beside ASCII letters; write (^|\PL) before the word and (\PL|$) after it`)
	}
	re, err := regexp.Compile("(?i)" + pattern)
	if err != nil {
		return rule{}, fmt.Errorf(
			"%s; use RE2 syntax, which has no look-around or back-references",
			strings.Replace(err.Error(), "(?i)", "", 1),
		)
	}
	if re.MatchString("") && !strings.ContainsAny(pattern, "^$") && !strings.Contains(pattern, `\z`) {
		return rule{}, errors.New("the pattern matches every answer, since all of it is optional; require some part of it")
	}
	matches := func(answer string) bool { return re.MatchString(strings.TrimSpace(text.Normalize(answer))) }
	return rule{"Matches /" + string(m) + "/.", []string{pattern}, onText(func(answer string) eval.Grade {
		if slices.ContainsFunc(withUnescaped(answer), matches) {
			return pass()
		}
		return fail("Does not match /%s/; the answer is %s.", m, text.Quote(answer))
	})}, nil
}

// normalizePattern normalises a pattern's characters as the answer's are. Those that change are
// escaped, so that a full-width bracket does not become syntax.
func normalizePattern(pattern string) string {
	var out strings.Builder
	for _, r := range norm.NFC.String(pattern) {
		plain := text.Normalize(string(r))
		if plain == string(r) || plain == "" {
			out.WriteRune(r)
			continue
		}
		for _, p := range plain {
			fmt.Fprintf(&out, `\x{%x}`, p)
		}
	}
	return out.String()
}
