package facts

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

var (
	//go:embed data/words.tsv
	cldrWords string
	//go:embed data/everyday.tsv
	everydayWords string
)

// A sense is what a word may stand for. The tables name it in their second column.
type sense string

const (
	monthName     sense = "month"
	shortMonth    sense = "short-month"
	dateFiller    sense = "filler" // "de" in "5 de marzo"
	clockWord     sense = "clock"  // "Uhr"
	timeUnit      sense = "unit"
	scaleWord     sense = "scale" // its value is a count of zeros
	currencyName  sense = "currency"
	currencySign  sense = "symbol" // its case matters
	numberWord    sense = "number"
	hundredsWord  sense = "hundreds"
	untilWord     sense = "until"
	andWord       sense = "and"
	subunitName   sense = "subunit" // "cents"
	halfOfDayWord sense = "half-of-day"
	lateWord      sense = "late"       // "evening"
	moneyWord     sense = "money"      // "costs"
	notMoneyWord  sense = "not-money"  // "room"
	namedTime     sense = "named-time" // "noon"
	weightUnit    sense = "weight"
	countingWord  sense = "counting" // "step" in "step 2"
	phoneWord     sense = "phone"
	notPhoneWord  sense = "not-phone"
	numberedWord  sense = "numbered" // "number" in "order number"
	ordinaryWord  sense = "ordinary"
)

type term struct {
	sense sense
	word  string
}

// A vocabulary has the values of each term. Only a currency's name or sign has several, as "dollar" does.
type vocabulary map[term][]string

// load adds the words of the tables that are wanted, but for those that are ordinary in a language.
func (v vocabulary) load(ordinaryIn string, wanted func(language string, t term) bool) vocabulary {
	var ordinary []string
	for row := range rows(everydayWords + cldrWords) {
		language, meant, value := row[0], sense(row[1]), row[2]
		for word := range strings.SplitSeq(row[3], "|") {
			switch t := (term{meant, word}); {
			case meant == ordinaryWord:
				if language == "*" || language == ordinaryIn {
					ordinary = append(ordinary, word)
				}
			case !wanted(language, t), slices.Contains(v[t], value), slices.Contains(ordinary, word):
			default:
				v[t] = append(v[t], value)
			}
		}
	}
	return v
}

// vocabularyOf returns all the words of some languages. The first settles a word that they read differently.
func vocabularyOf(languages ...string) vocabulary {
	v := vocabulary{}
	for _, own := range slices.Compact(languages) {
		v.load(own, func(language string, _ term) bool { return language == own })
	}
	return v
}

// sharedWords are those of any language that are unlikely to be another language's word for something else.
var sharedWords = sync.OnceValue(func() vocabulary {
	return vocabulary{}.load("en", func(language string, t term) bool {
		letters := utf8.RuneCountInString(t.word)
		switch {
		case language == "*", t.sense == monthName, t.sense == shortMonth, t.sense == dateFiller:
			return true
		case t.sense == clockWord:
			return t.word != "h"
		case len(t.word) > letters:
			return letters > 1 || !isCased(lastRune(t.word))
		}
		return letters >= 5 || t.sense == currencySign && strings.Contains(t.word, "$")
	})
})

// meaning returns the values that a word has in a sense.
func (r *Reader) meaning(meant sense, word string) []string {
	if meant != currencySign {
		word = strings.ToLower(word)
	}
	own, shared := r.own()[term{meant, word}], sharedWords()[term{meant, word}]
	if own == nil || shared != nil && (meant == currencyName || meant == currencySign) {
		return shared
	}
	return own
}

func (r *Reader) means(meant sense, word string) bool { return r.meaning(meant, word) != nil }

// inflected is [Reader.meaning] for a word that may also stand in a grammatical case that CLDR does not list: a form
// that it has, with another vowel at its end or with one of the Slavic endings.
func (r *Reader) inflected(meant sense, word string) []string {
	values := r.meaning(meant, word)
	if values != nil || len(word) < 5 ||
		!strings.Contains(" pl cs sk sl hr sr ", " "+r.language+" ") && !unicode.Is(unicode.Cyrillic, lastRune(word)) {
		return values
	}
	for _, ending := range []string{"ю", "у", "е", "і", "ою", "ам", "ям", "ах", "ях", "ами", "ями", "i", "u", "e", "ie", "ou", "om", "ach", "ách", "och", "ami"} {
		if stem, ok := strings.CutSuffix(word, ending); ok {
			for _, listed := range []string{"а", "я", "a", "y"} {
				if values := r.meaning(meant, stem+listed); values != nil {
					return values
				}
			}
		}
	}
	return nil
}

// longestTerm is in bytes, and mostWords in words.
const longestTerm, mostWords = 64, 3

// termAt returns the values of the longest term that s starts with, and its length.
func (r *Reader) termAt(meant sense, s string) (values []string, length int) {
	if s == "" || s[0] < utf8.RuneSelf && !isLetter(s[0]) && s[0] != '$' {
		return nil, 0
	}
	spaces, previous := 0, rune(0)
	for i, next := range s[:min(len(s), longestTerm)] + " " {
		if i > 0 && previous != ' ' && isBoundary(previous, next) {
			if found := r.inflected(meant, s[:i]); found != nil {
				values, length = found, i
			}
		}
		if next == ' ' {
			spaces++
		}
		if spaces == mostWords || spaces > 0 && !mayBePhrase(meant) || strings.ContainsRune(",;:\n\"", next) {
			break
		}
		previous = next
	}
	return values, length
}

func mayBePhrase(meant sense) bool {
	return meant == currencyName || meant == scaleWord || meant == monthName || meant == shortMonth
}

// isBoundary reports whether a word may end between two characters. In scripts with no spaces, it may anywhere.
func isBoundary(before, after rune) bool {
	isDigits := '0' <= before && before <= '9' && '0' <= after && after <= '9'
	return !isDigits && (!inWord(before) || !inWord(after))
}

func inWord(r rune) bool {
	return isCased(r) || r >= utf8.RuneSelf && unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Devanagari)
}

// afterSpace is [Reader.termAt] after one space, if there is one. The length includes it.
func (r *Reader) afterSpace(meant sense, s string) (values []string, length int) {
	bare := strings.TrimPrefix(s, " ")
	values, length = r.termAt(meant, bare)
	if values == nil {
		return nil, 0
	}
	return values, len(s) - len(bare) + length
}

// number returns the first value of a word as a number, or 0.
func number(values []string) int { return atoi(cmp.Or(values...)) }
