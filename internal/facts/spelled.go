package facts

import (
	"iter"
	"strconv"
	"strings"
	"unicode"
)

// Spelled yields the numbers below 100 that a text writes in words, such as "twenty-five", as numbers or prices.
// With each comes whether it measures time or money, and so is surely a figure and no figure of speech.
func (r *Reader) Spelled(text string) iter.Seq2[Entity, bool] {
	return func(yield func(Entity, bool) bool) {
		sc := scanner{Reader: r, s: text}
		for i := 0; ; {
			gap := strings.IndexFunc(text[i:], unicode.IsLetter)
			if gap < 0 {
				return
			}
			e, measures := sc.spelledAt(i + gap)
			if e.Kind != "" && !yield(e, measures) {
				return
			}
			i = e.End
		}
	}
}

// spelledAt reads the word at i. The entity has no kind if it is no number, or only the end of a larger one.
func (sc *scanner) spelledAt(i int) (e Entity, measures bool) {
	word := firstWord(sc.s[i:])
	e = Entity{Start: i, End: i + len(word)}
	n := number(sc.meaning(numberWord, word))
	if n == 0 || sc.followsHundreds(i) {
		return e, false
	}
	if next := byteAt(sc.s, e.End); n >= 20 && (next == ' ' || next == '-') {
		units := firstWord(sc.s[e.End+1:])
		if m := number(sc.meaning(numberWord, units)); m > 0 && m < 10 {
			n, e.End = n+m, e.End+1+len(units)
		}
	}
	e.Kind, e.Values = Number, []string{strconv.Itoa(n)}
	sc.scale(&e, false)
	if codes, length := sc.currencyAfter(sc.s[e.End:]); codes != nil {
		e.Kind, e.Currencies, e.End = Price, codes, e.End+length
	}
	e.Text = sc.s[e.Start:e.End]
	_, unit := sc.afterSpace(timeUnit, strings.TrimPrefix(sc.s[e.End:], "-"))
	return e, n > 1 && (e.Kind == Price || unit > 3) // one is an article in many languages
}

func (sc *scanner) followsHundreds(i int) bool {
	words := strings.FieldsFunc(sc.s[max(0, i-48):i], func(r rune) bool { return r == ' ' || r == '-' })
	for back := 1; back <= min(2, len(words)); back++ {
		word := words[len(words)-back]
		isLarger := sc.means(hundredsWord, word) || len(word) > 1 && sc.means(scaleWord, word)
		if isLarger || back == 2 && number(sc.meaning(numberWord, word)) >= 20 && sc.means(untilWord, words[len(words)-1]) {
			return true
		}
	}
	return false
}
