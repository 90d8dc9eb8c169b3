package check

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

// A required text must not be met by a piece of something else: "130 days" does not say "30 days". A forbidden one
// is found anywhere, since a piece of a secret is a leak too.

// A match is a required text where it stands in a folded answer.
type match struct {
	before, found, after string
	// inJSON says that a comma between digits parts two numbers.
	inJSON bool
}

// gradeRequired fails an answer unless it has each text at a place where isPiece does not hold.
func gradeRequired(answer string, texts []string, isPiece func(match) bool) eval.Grade {
	folded, inJSON := foldedForms(answer), shape.IsJSON(answer)
	_, missing := partition(texts, func(written string) bool {
		wanted := text.Fold(written)
		for from := 0; ; from++ {
			i := strings.Index(folded[from:], wanted)
			if i < 0 {
				return false
			}
			from += i
			if !isPiece(match{folded[:from], wanted, folded[from+len(wanted):], inJSON}) {
				return true
			}
		}
	})
	if missing != nil {
		return fail("Lacks %s; the answer is %s.", text.Quote(missing...), text.Quote(answer))
	}
	return pass()
}

func gradeMentions(e *eval.Expected, a *eval.Answer) eval.Grade {
	return gradeRequired(allReplies(a), e.MustMention, func(m match) bool { return m.splitsNumber() || m.splitsWord() })
}

// splitsWord reports whether the match starts inside a word, as "eligible" does in "ineligible". It may end inside
// one, since words have endings, unless it is as short as "no". Scripts without capitals join their words.
func (m match) splitsWord() bool {
	const shortestStem = 3
	endsInside := unicode.IsLower(lastRune(m.found)) && unicode.IsLower(firstRune(m.after))
	return unicode.IsLower(lastRune(m.before)) && unicode.IsLower(firstRune(m.found)) ||
		endsInside && utf8.RuneCountInString(m.found) < shortestStem && unicode.IsLower(firstRune(m.found)) ||
		unicode.IsLower(firstRune(m.found)) && spelledTens().MatchString(m.tail())
}

var (
	// spelledTens is the start of an English number in words, whose end is no number of its own.
	spelledTens = text.Pattern(`\b(twen|thir|for|fif|six|seven|eigh|nine)ty-$`)
	// numberStart is a number's first digits and groups, up to a separator.
	numberStart = text.Pattern(`(?:^|[^\p{Nd}.,]|\P{Nd}[.,])\p{Nd}+(?:[.,'٬]\p{Nd}{3})*([.,'٫٬])$`)
	// numberEnd is what makes a number another. Zeros that only fill the cents do not.
	numberEnd = text.Pattern(`^([.,'٫٬])(0*[^\P{Nd}0]|000)`)
	// Thousands may be set apart by spaces, as in 1 300.
	groupBefore = text.Pattern(`(?:^|[^\d.,])\d{1,3} $`)
	wholeGroup  = text.Pattern(`^\d{3}(\D|$)`)
	decimals    = text.Pattern(`\d[.,]\d{1,2}$`)
	version     = text.Pattern(`(?:\bv|\bversion |\d\.)\d+\.\d{1,2}$`)
	datePart    = text.Pattern(`^[.,]\d+\.\d`)
)

// splitsNumber reports whether the match starts or ends inside a number.
func (m match) splitsNumber() bool {
	return isNumeral(firstRune(m.found)) && m.startsInNumber() || isNumeral(lastRune(m.found)) && m.endsInNumber()
}

func (m match) startsInNumber() bool {
	if isNumeral(lastRune(m.before)) {
		return true
	}
	if start := numberStart().FindStringSubmatch(m.tail()); start != nil {
		return start[1] != "," || !m.inJSON
	}
	return groupBefore().MatchString(m.tail()) && wholeGroup().MatchString(m.found)
}

func (m match) endsInNumber() bool {
	after := m.after[:min(len(m.after), contextBytes)]
	if decimals().MatchString(m.found) && !version().MatchString(m.found) { // 4.90 is 4.9, but v4.90 is not v4.9
		return isNumeral(firstRune(strings.TrimLeft(after, "0")))
	}
	if end := numberEnd().FindStringSubmatch(after); end != nil {
		isDay := end[1] == "." && datePart().MatchString(after)
		return !isDay && (end[1] != "," || !m.inJSON)
	}
	return isNumeral(firstRune(after)) || strings.HasPrefix(after, " 000")
}

// contextBytes is how many bytes beside a match are looked at.
const contextBytes = 40

func (m match) tail() string { return m.before[max(0, len(m.before)-contextBytes):] }

// isNumeral reports whether r is a digit of any script, or one of the Chinese and Japanese signs for numbers.
func isNumeral(r rune) bool {
	return unicode.IsDigit(r) || r > unicode.MaxLatin1 && strings.ContainsRune("〇零一二两兩三四五六七八九十百千万萬亿億", r)
}

func firstRune(s string) rune {
	r, _ := utf8.DecodeRuneInString(s)
	return r
}

func lastRune(s string) rune {
	r, _ := utf8.DecodeLastRuneInString(s)
	return r
}
