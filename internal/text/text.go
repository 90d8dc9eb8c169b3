package text

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// The limits keep exact arithmetic cheap.
var decimal = Pattern(`^[+-]?(\d{1,99}(\.\d{0,99})?|\.\d{1,99})(e[+-]?\d{1,3})?$`)

// Equal reports whether a and b fold alike, outer space aside, or are the same number.
func Equal(a, b string) bool {
	a, b = strings.TrimSpace(Fold(a)), strings.TrimSpace(Fold(b))
	if a == b {
		return true
	}
	if !decimal().MatchString(a) || !decimal().MatchString(b) {
		return false
	}
	x, okX := new(big.Rat).SetString(a)
	y, okY := new(big.Rat).SetString(b)
	return okX && okY && x.Cmp(y) == 0
}

// Blank reports whether s holds nothing but white space.
func Blank(s string) bool { return strings.TrimSpace(s) == "" }

// Length counts the characters of s. An accented letter is one, however it is encoded.
func Length(s string) int { return utf8.RuneCountInString(mapUnicode(s, norm.NFC.String)) }

// Words returns the folded words and numbers of s.
func Words(s string) []string {
	return strings.FieldsFunc(Fold(s), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r)
	})
}

// Clip returns the first n characters of s, and an ellipsis if there were more.
func Clip(s string, n int) string {
	for i := range s {
		if n == 0 {
			return s[:i] + "…"
		}
		n--
	}
	return s
}

// Quote returns the start of each text in quotes, with commas between, for a one-line message.
func Quote(texts ...string) string {
	quoted := make([]string, len(texts))
	for i, s := range texts {
		quoted[i] = strconv.QuoteToGraphic(Clip(s, 80))
	}
	return strings.Join(quoted, ", ")
}

// Pattern returns a regular expression that is compiled when it is first used, so that a command
// which needs none starts sooner.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
