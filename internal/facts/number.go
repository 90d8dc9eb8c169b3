package facts

import (
	"cmp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// code reads a word that starts with a letter and has a digit at i.
func (sc *scanner) code(i int) (Entity, bool) {
	s, before := sc.s, sc.before(i)
	stem, hyphen := strings.CutSuffix(before, "-")
	word := lastWord(strings.TrimSuffix(stem, "_"))
	if _, n := currencyBefore(before); word == "" || n > 0 || hyphen && word != strings.ToUpper(word) ||
		before == "T" && sc.last.Kind == Date || isEscape(before) {
		return Entity{}, false
	}
	end := i
	for isAlnum(byteAt(s, end)) || strings.IndexByte("-._", byteAt(s, end)) >= 0 && isDigit(byteAt(s, end+1)) {
		end++
	}
	start := i - len(before) + strings.LastIndex(before, word)
	return found(Code, start, end, digitRuns(s[i:end])...)
}

// isEscape reports whether s ends in the line break or tab of a JSON string.
func isEscape(s string) bool { return strings.HasSuffix(s, `\n`) || strings.HasSuffix(s, `\t`) }

func digitRuns(s string) []string {
	runs := strings.FieldsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
	for i, run := range runs {
		runs[i] = decimal(run, "")
	}
	return runs
}

var countingWords = sync.OnceValue(
	func() map[string]bool { return wordSet("step option schritt étape paso krok крок шаг") },
)

// numbering skips the number of a list's item, of a step or of a reference.
func (sc *scanner) numbering(i int) (Entity, bool) {
	s, end := sc.s, skip(sc.s, i, isDigit)
	if end-i > 2 {
		return Entity{}, false
	}
	lead := s[max(0, i-16):i]
	previous, next := byteAt(s, i-1), byteAt(s, end)
	if previous == '[' || previous == '^' {
		end = skip(s, i, func(c byte) bool { return isDigit(c) || c == ',' || c == ' ' || c == '-' })
		// A list in JSON is data.
		return Entity{End: end}, byteAt(s, end) == ']' && !strings.HasSuffix(strings.TrimRight(lead, "[ "), `":`)
	}
	if countingWords()[strings.ToLower(lastWord(strings.TrimSuffix(lead, " ")))] && !continues(s, end) {
		return Entity{End: end}, true
	}
	if following := byteAt(s, end+1); next != '.' && next != ')' || following != ' ' && following != '*' {
		return Entity{}, false
	}
	// "2. Mei Brown" is a name in a list, and no day in May.
	if day, isDate := sc.date(
		i,
	); isDate &&
		(day.Values[0][0] != '-' || byteAt(s, day.End) != ' ' || !unicode.IsUpper(rune(byteAt(s, day.End+1)))) {
		return Entity{}, false
	}
	bare := strings.TrimRight(lead, " \t*#>-(_")
	first := bare == "" && i <= len(lead) || strings.HasSuffix(bare, "\n") || isEscape(bare)
	// Within a line, a list is one that counts up from 1.
	if n := atoi(
		s[i:end],
	); first ||
		n == sc.item+1 &&
			(next == ')' || n > 1 && !isCased(lastRune(bare)) || strings.HasSuffix(bare, ":") && strings.Contains(s[end:min(len(s), end+300)], " 2. ")) {
		sc.item = n
		return Entity{End: end}, true
	}
	return Entity{}, false
}

func lastRune(s string) rune {
	r, _ := utf8.DecodeLastRuneInString(s)
	return r
}

// amount reads a number or a price.
func (sc *scanner) amount(i int) Entity {
	e := readNumber(sc.s, i)
	before := sc.before(i)
	if strings.HasSuffix(before, ".") && e.End == skip(sc.s, i, isDigit) &&
		strings.IndexByte(" $(\x00", byteAt(sc.s, i-2)) >= 0 {
		e.Start, e.Values, before = i-1, []string{decimal("", sc.s[i:e.End])}, before[:len(before)-1]
	}
	e.End = scale(sc.s, &e)
	if currency, n := currencyBefore(before); n > 0 {
		e.Kind, e.Currency, e.Start = Price, currency, e.Start-n
	} else if currency, n := currencyAfter(sc.s[e.End:]); n > 0 {
		e.Kind, e.Currency, e.End = Price, currency, e.End+n
	} else if sc.last.Kind == Price && before == "-" { // €10-20
		e.Kind, e.Currency = Price, sc.last.Currency
	} else if byteAt(sc.s, e.End) == '-' && isDigit(byteAt(sc.s, e.End+1)) { // 10-20 €
		if currency, n := currencyAfter(sc.s[readNumber(sc.s, e.End+1).End:]); n > 0 {
			e.Kind, e.Currency = Price, currency
		}
	}
	return e
}

// readNumber reads digits with their separators of thousands and their decimals.
func readNumber(s string, i int) Entity {
	end := skip(s, i, isDigit)
	e := Entity{Kind: Number, Start: i}
	whole, separator, groups := s[i:end], byteAt(s, end), []string{s[i:end]}
	if len(whole) <= 3 && s[i] != '0' && strings.IndexByte(",.' ", separator) >= 0 {
		for at := end; byteAt(s, at) == separator && len(groups) < 8; {
			next := skip(s, at+1, isDigit)
			size := next - at - 1
			if size != 3 && (size != 2 || separator != ',' || len(whole) > 2) { // India writes 1,29,999
				break
			}
			groups, at = append(groups, s[at+1:next]), next
			if size == 3 {
				whole, end = strings.Join(groups, ""), next
			}
		}
	}
	grouped, fraction := len(whole) < end-i, ""
	if mark := byteAt(
		s,
		end,
	); (mark == '.' || mark == ',') && isDigit(byteAt(s, end+1)) &&
		(!grouped || mark != separator) {
		next := skip(s, end+1, isDigit)
		switch again := byteAt(s, next) == mark && isDigit(byteAt(s, next+1)); {
		case again && mark == '.': // 1.2.3
			end = i + len(strings.TrimRight(s[i:skip(s, i, func(c byte) bool { return isDigit(c) || c == '.' })], "."))
			return Entity{Kind: Code, Start: i, End: end, Values: digitRuns(s[i:end])}
		case mark == ',' && (again || byteAt(s, i-1) == ',' && isDigit(byteAt(s, i-2))): // 1,2,3
		default:
			fraction, end = s[end+1:next], next
		}
	}
	e.End, e.Values = end, []string{decimal(whole, fraction)}
	switch {
	case grouped && separator == ' ':
		e.Parts = []string{groups[0], decimal(whole[len(groups[0]):], fraction)}
	case grouped && fraction == "" && len(whole) == end-i-1 && separator != '\'':
		e.Values = append(e.Values, decimal(groups[0], groups[1]))
	}
	return e
}

func decimal(whole, fraction string) string {
	whole = cmp.Or(strings.TrimLeft(whole, "0"), "0")
	fraction = strings.TrimRight(fraction, "0")
	if fraction == "" {
		return whole
	}
	return whole + "." + fraction
}

var scales = sync.OnceValue(func() map[string]string {
	return wordTable(`
000 k thousand tausend тис тыс
000000 million millions millionen mio millones milioni млн
000000000 billion bn milliarde milliarden mrd milliards млрд`)
})

// scale applies a word such as "million" to the number before it, and returns the end of both.
func scale(s string, e *Entity) int {
	rest := strings.TrimPrefix(s[e.End:], " ")
	word := firstWord(rest)
	zeros, ok := scales()[strings.ToLower(word)]
	if !ok || e.Kind != Number {
		return e.End
	}
	e.Unscaled, e.Values, e.Parts = e.Values, nil, nil
	for _, value := range e.Unscaled {
		whole, fraction, _ := strings.Cut(value, ".")
		fraction += zeros
		e.Values = append(e.Values, decimal(whole+fraction[:len(zeros)], fraction[len(zeros):]))
	}
	return len(s) - len(rest) + len(word)
}

// Words that are as often something else, such as "pounds" and "won", are left out.
var currencies = sync.OnceValue(func() map[string]string {
	return wordTable(`
EUR € EUR eur euro euros eura євро евро
$ $ ＄ USD usd CAD AUD NZD SGD HKD MXN BRL dollar dollars dólares доларів долларов
GBP £ GBP gbp
¥ ¥ ￥ JPY CNY RMB yen yuan 円 元
kr kr SEK NOK DKK kronor kroner
CHF CHF franken francs
PLN PLN zł złotych
CZK CZK kč korun
HUF HUF forint
UAH ₴ UAH грн гривень гривні
RUB ₽ RUB руб рублей
INR ₹ INR rs rupees
KRW ₩ KRW 원
TRY ₺ TL
RON RON lei`)
})

func currency(word string) string {
	if name := cmp.Or(currencies()[word], currencies()[strings.ToLower(word)]); name != "" {
		return name
	}
	if r, size := utf8.DecodeRuneInString(word); size == len(word) && unicode.Is(unicode.Sc, r) {
		return word
	}
	return ""
}

// currencyBefore returns the currency that s ends in, and its length with any space.
func currencyBefore(s string) (string, int) {
	bare := strings.TrimSuffix(s, " ")
	word := lastWord(bare)
	if r, size := utf8.DecodeLastRuneInString(bare); unicode.Is(unicode.Sc, r) {
		word = bare[len(bare)-size:]
	} else if len(word) > 3 { // "in euros 30 days later"
		return "", 0
	}
	if name := currency(word); name != "" {
		return name, len(s) - len(bare) + len(word)
	}
	return "", 0
}

// currencyAfter returns the currency that s starts with, and its length with any space.
func currencyAfter(s string) (string, int) {
	bare := strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(s, ",-"), ".-"), " ")
	word := firstWord(bare)
	if r, size := utf8.DecodeRuneInString(bare); !isCased(r) {
		word = bare[:size]
	}
	// In "the Alpina 2 €299" the sign is the next number's.
	if name := currency(word); name != "" && !isDigit(byteAt(bare, len(word))) {
		return name, len(s) - len(bare) + len(word)
	}
	return "", 0
}
