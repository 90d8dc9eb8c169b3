package facts

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gavel-eval/gavel/internal/text"
)

// bold is Markdown's mark, which may stand between a number and its currency.
const bold = "**"

// amount reads a number or a price.
func (sc *scanner) amount(i int) Entity {
	e := sc.readNumber(sc.s, i)
	before := sc.before(i)
	if strings.HasSuffix(before, ".") && e.End == skip(sc.s, i, isDigit) &&
		strings.IndexByte(" $(\x00", byteAt(sc.s, i-2)) >= 0 {
		e.Start, e.Values, before = i-1, []string{decimal("", sc.s[i:e.End])}, before[:len(before)-1]
	}
	if e.Kind != Number {
		return e
	}
	leading, n := sc.currencyBefore(before)
	sc.scale(&e, leading != nil)
	trailing, m := sc.currencyAfter(sc.s[e.End:])
	if leading != nil {
		e.Kind, e.Currencies, e.Start = Price, leading, e.Start-n
	}
	if both := Common(leading, trailing); both != nil { // $20 CAD
		e.Currencies, e.End = both, e.End+m
	} else if leading == nil && trailing != nil {
		e.Kind, e.Currencies, e.End = Price, trailing, e.End+m
	}
	sc.readSubunits(&e)
	if e.Kind == Number && firstWord(sc.s[e.End:]) == "h" { // 9h is a time, or a duration
		e.Implied = sc.asTime(&e)
	}
	return e
}

var (
	centsAfterPrice = text.Pattern(`^\.?,? (?:(\pL{1,3}) )?(\d\d?)\b`)
	centsAfterSign  = text.Pattern(`^([€$£])(\d\d)(?:[ .,;)]|$)`)
)

// readSubunits reads such as "79 cents", "99 руб. 90 коп." and "19€99".
func (sc *scanner) readSubunits(e *Entity) {
	if strings.Contains(e.Values[0], ".") || e.zeros > 0 {
		return
	}
	rest := sc.s[e.End:min(len(sc.s), e.End+longestTerm)]
	withCents := func(cents string) []string { return []string{decimal(e.Values[0], fmt.Sprintf("%02d", atoi(cents)))} }
	if e.Kind == Price {
		m := centsAfterPrice().FindStringSubmatch(rest)
		if m == nil || m[1] != "" && !sc.means(andWord, m[1]) {
			return
		}
		after := rest[len(m[0]):]
		if _, n := sc.afterSpace(subunitName, after); n > 0 {
			e.Values, e.End = withCents(m[2]), e.End+len(m[0])+n
		} else if len(m[0]) == len(" 90") && firstWord(strings.TrimPrefix(after, " ")) == "" && sc.decimal == "," {
			e.Values = append(e.Values, withCents(m[2])...) // 4 Euro 90
		}
		return
	}
	if len(e.Values[0]) <= 2 { // 720p is no price
		if codes, n := sc.afterSpace(subunitName, rest); codes != nil && !strings.EqualFold(rest[:n], " p") {
			e.Values = []string{decimal("0", fmt.Sprintf("%02d", atoi(e.Values[0])))}
			e.Kind, e.Currencies, e.End = Price, codes, e.End+n
			return
		}
	}
	if rest == "" || isAlnum(rest[0]) || rest[0] == ' ' {
		return
	}
	if m := centsAfterSign().FindStringSubmatch(rest); m != nil {
		e.Kind, e.Currencies, e.Values, e.End = Price, sc.sign(m[1]), withCents(m[2]), e.End+len(m[1]+m[2])
	}
}

// Common returns the currencies that two prices may both be in, or nil.
func Common(a, b []string) (both []string) {
	for _, code := range a {
		if slices.Contains(b, code) {
			both = append(both, code)
		}
	}
	return both
}

// declinedScale matches million and milliard with an ending of a case that CLDR does not list.
var declinedScale = text.Pattern(
	`^ ?(?i:(mil+[ijy]+[oó]+n|миллион|мільйон|милион)|mil+[ijy]+ar[dt]|миллиард|мільярд)\pL{0,3}`,
)

// scaleAfter is [Reader.afterSpace] for a word such as "million".
func (r *Reader) scaleAfter(s string) (zeros []string, length int) {
	zeros, length = r.afterSpace(scaleWord, s)
	if zeros != nil || !strings.ContainsRune("mMмМ", firstRune(strings.TrimPrefix(s, " "))) {
		return zeros, length
	}
	switch m := declinedScale().FindStringSubmatch(s); {
	case m == nil, startsWithLetter(s[len(m[0]):]):
		return nil, 0
	case m[1] != "":
		return []string{"6"}, len(m[0])
	default:
		return []string{"9"}, len(m[0])
	}
}

// scale applies a word such as "million" to the number before it.
func (sc *scanner) scale(e *Entity, isPrice bool) {
	rest := sc.s[e.End:]
	zeros, n := sc.scaleAfter(rest)
	if zeros == nil {
		return
	}
	if word := strings.TrimPrefix(rest[:n], " "); len(word) == 1 && word != "k" && word != "K" { // 5m may be metres
		if trailing, _ := sc.currencyAfter(rest[n:]); trailing == nil && (!isPrice || n > 1 && word != "M") {
			return
		}
	}
	e.zeros, e.Values, e.Parts, e.End = number(zeros), scaled(e.Values, number(zeros)), nil, e.End+n
	at := len(sc.s) - len(strings.TrimLeft(sc.s[e.End:], ". "))
	if at > e.End && at <= e.End+2 && isDigit(byteAt(sc.s, at)) {
		lower := sc.readNumber(sc.s, at)
		if zeros, _ := sc.afterSpace(scaleWord, sc.s[lower.End:]); zeros != nil && number(zeros) < e.zeros { // 1 млн 200 тыс.
			sc.scale(&lower, isPrice)
			e.Values, e.End = []string{sum(e.Values[0], lower.Values[0])}, lower.End
			return
		}
	}
	switch next := byteAt(sc.s, e.End); {
	case next == '.':
		if trailing, _ := sc.currencyAfter(sc.s[e.End+1:]); trailing != nil { // 5 Mio. €
			e.End++
		}
	case isDigit(next) && !inWord(lastRune(rest[:n])): // 1万5000
		lower := sc.readNumber(sc.s, e.End)
		if zeros, n := sc.termAt(scaleWord, sc.s[lower.End:]); zeros != nil {
			lower.Values, lower.End = scaled(lower.Values, number(zeros)), lower.End+n
		}
		e.Values, e.End = []string{sum(e.Values[0], lower.Values[0])}, lower.End
	}
}

func scaled(values []string, zeros int) (products []string) {
	for _, value := range values {
		whole, fraction, _ := strings.Cut(value, ".")
		fraction += strings.Repeat("0", zeros)
		products = append(products, decimal(whole+fraction[:zeros], fraction[zeros:]))
	}
	return products
}

func sum(a, b string) string {
	var x, y big.Rat
	x.SetString(a)
	y.SetString(b)
	whole, fraction, _ := strings.Cut(x.Add(&x, &y).FloatString(6), ".")
	return decimal(whole, fraction)
}

// sign returns the currencies that a sign or an ISO code stands for. A lone Latin letter is too often something else.
func (r *Reader) sign(word string) []string {
	if len(word) == 1 && word != "$" {
		return nil
	}
	if codes := r.meaning(currencySign, word); codes != nil {
		return codes
	}
	if c, size := utf8.DecodeRuneInString(word); size == len(word) && unicode.Is(unicode.Sc, c) {
		return []string{word}
	}
	return nil
}

// currencyBefore returns the currencies of the sign that s ends in, and its length with any space.
func (r *Reader) currencyBefore(s string) ([]string, int) {
	bare := strings.TrimSuffix(strings.TrimSuffix(s, bold), " ")
	word := lastWord(bare)
	if c, size := utf8.DecodeLastRuneInString(bare); unicode.Is(unicode.Sc, c) {
		word = bare[len(bare)-size:]
		if longer := lastWord(bare[:len(bare)-size]) + word; r.means(currencySign, longer) { // US$
			word = longer
		}
	} else if len(word) > 3 || len(word) < 2 || word == "PHP" || word == "COP" { // "in euros 30 days later", "PHP 8"
		return nil, 0
	}
	codes := r.sign(word)
	if codes == nil {
		codes = r.meaning(currencyName, word)
	}
	if codes == nil {
		return nil, 0
	}
	return codes, len(s) - len(bare) + len(word)
}

// currencyAfter returns the currencies of the name or sign that s starts with, and its length with any space.
func (r *Reader) currencyAfter(s string) ([]string, int) {
	bare := s
	for _, between := range [...]string{",-", ".-", bold, " "} {
		bare = strings.TrimPrefix(bare, between)
	}
	if joined, ok := strings.CutPrefix(s, "-"); ok && len(firstWord(joined)) > 3 { // a 35-dollar voucher
		bare = joined
	}
	for _, of := range [...]string{"de ", "di ", "d'", "d’"} { // 5 millones de euros, 5 millions d'euros
		bare = strings.TrimPrefix(bare, of)
	}
	codes, n := r.termAt(currencyName, bare)
	_, m := r.termAt(currencySign, bare)
	if c, size := utf8.DecodeRuneInString(bare); m == 0 && unicode.Is(unicode.Sc, c) {
		m = size
	}
	if m > n {
		codes, n = r.sign(bare[:m]), m
	}
	// In "the Alpina 2 €299" the sign is the next number's.
	if codes == nil || isDigit(byteAt(bare, n)) && !unicode.Is(unicode.Han, lastRune(bare[:n])) {
		return nil, 0
	}
	return codes, len(s) - len(bare) + n
}
