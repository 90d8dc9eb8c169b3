package facts

import (
	"slices"
	"strings"
	"unicode"
)

// MayBePrice reports whether a number with no currency may be an amount of money, given the text around it.
// A table's cell or a field may, unless it is called something else. In a sentence, something must speak of money.
func (r *Reader) MayBePrice(e Entity, before, after string) bool {
	const reach = 120
	line := before[max(strings.LastIndexByte(before, '\n')+1, len(before)-reach):]
	lead := strings.TrimRight(line, ` "'*`)
	_, cents, _ := strings.Cut(strings.ReplaceAll(e.Text, ",", "."), ".")
	hasCents := len(cents) == 2 && !strings.HasPrefix(after, "%")
	switch label := r.label(line); {
	case hasUnit(after) && !hasCents: // "30 days" is no ground for €30, but "49.90 a month" is
		return false
	case r.means(moneyWord, label):
		return true
	case r.means(notMoneyWord, label) && !hasCents, strings.HasSuffix(lead, "#"), strings.HasSuffix(lead, "№"):
		return false
	}
	isInSentence := unicode.IsLetter(lastRune(lead)) && !strings.HasSuffix(line, "  ")
	endsLine := after == "" || after[0] == '\n' || after[0] == '\r' // as in a menu
	sentence := line[strings.LastIndex(line, ". ")+1:]
	return !isInSentence || endsLine || hasCents || r.mentions(moneyWord, sentence) || r.mentions(currencyName, sentence)
}

// label returns the last word of a line, or the one before a word such as "is".
func (r *Reader) label(line string) string {
	if end := strings.LastIndexFunc(line, unicode.IsDigit); end >= 0 {
		line = line[end:] // the words before that are another number's
	}
	words := strings.FieldsFunc(line, func(c rune) bool { return !unicode.IsLetter(c) })
	for _, word := range slices.Backward(words) {
		if r.means(notMoneyWord, word) || !r.means(numberedWord, word) {
			return word
		}
	}
	return ""
}

func hasUnit(after string) bool {
	after = strings.TrimLeft(after, " \u00a0\u202f-")
	return startsWithLetter(after) || strings.HasPrefix(after, "%")
}

// mentions reports whether a text has a word of this sense.
func (r *Reader) mentions(meant sense, s string) bool {
	previous := ' '
	for i, c := range s {
		if isBoundary(previous, c) {
			if _, n := r.termAt(meant, s[i:]); n > 0 {
				return true
			}
		}
		previous = c
	}
	return false
}
