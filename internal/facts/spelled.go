package facts

import (
	"iter"
	"strconv"
	"strings"
	"unicode"
)

// Spelled yields the numbers that a text writes in words, such as "twenty-five", as numbers, prices or times.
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
	if values := sc.meaning(namedTime, word); values != nil {
		return Entity{Kind: Time, Text: word, Start: i, End: e.End, Values: values}, false
	}
	n, end := sc.belowThousand(i)
	if n == 0 || sc.followsHundreds(i) {
		return e, false
	}
	e.Kind, e.Values, e.End = Number, []string{strconv.Itoa(n)}, end
	sc.scale(&e, false)
	_, unit := sc.afterSpace(timeUnit, strings.TrimPrefix(sc.s[e.End:], "-"))
	_, clock := sc.afterSpace(clockWord, sc.s[e.End:])
	if codes, length := sc.currencyAfter(sc.s[e.End:]); codes != nil {
		e.Kind, e.Currencies, e.End = Price, codes, e.End+length
	} else if clock > max(unit, len(" h")) && n <= 24 && sc.s[e.End] == ' ' {
		e.Kind, e.Values, e.End = Time, timeValues(e.Values[0], 0, ""), e.End+clock
	}
	e.Text = sc.s[e.Start:e.End]
	sc.noteEvening(&e)
	return e, n > 1 && (e.Kind != Number || unit > 3) // one is an article in many languages
}

// belowThousand reads such as "three hundred and twenty" and "пятьсот пять". n is 0 where there is no number.
func (sc *scanner) belowThousand(i int) (n, end int) {
	n, end = sc.belowHundred(i)
	at := i
	if n > 0 {
		at = min(end+1, len(sc.s))
	}
	word := firstWord(sc.s[at:])
	hundreds := number(sc.meaning(hundredsWord, word))
	if hundreds == 0 || n > 0 && (hundreds != 100 || n > 19 || sc.s[end] != ' ') {
		return n, end
	}
	n, end = max(n, 1)*hundreds, at+len(word)
	if byteAt(sc.s, end) != ' ' {
		return n, end
	}
	at = end + 1
	if word := firstWord(sc.s[at:]); sc.means(andWord, word) && byteAt(sc.s, at+len(word)) == ' ' {
		at += len(word) + 1
	}
	if rest, restEnd := sc.belowHundred(at); rest > 0 {
		return n + rest, restEnd
	}
	return n, end
}

func (sc *scanner) belowHundred(i int) (n, end int) {
	word := firstWord(sc.s[i:])
	n, end = number(sc.meaning(numberWord, word)), i+len(word)
	if next := byteAt(sc.s, end); next == '-' || next == '\'' { // quatre-vingt-dix, дев'ять
		if values, length := sc.termAt(numberWord, sc.s[i:]); length > len(word) {
			n, end = number(values), i+length
		}
	}
	if next := byteAt(sc.s, end); n >= 20 && n%10 == 0 && (next == ' ' || next == '-') {
		units := firstWord(sc.s[end+1:])
		if m := number(sc.meaning(numberWord, units)); m > 0 && m < 10 {
			return n + m, end + 1 + len(units)
		}
	}
	return n, end
}

func (sc *scanner) followsHundreds(i int) bool {
	words := strings.FieldsFunc(sc.s[max(0, i-48):i], func(r rune) bool { return r == ' ' || r == '-' })
	for back := 1; back <= min(2, len(words)); back++ {
		word := words[len(words)-back]
		isLarger := sc.means(hundredsWord, word) || len(word) > 1 && sc.means(scaleWord, word)
		if isLarger || back == 2 && number(sc.meaning(numberWord, word)) >= 20 && sc.means(andWord, words[len(words)-1]) {
			return true
		}
	}
	return false
}
