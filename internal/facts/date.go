package facts

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gavel-eval/gavel/internal/text"
)

func atoi(digits string) int {
	n, _ := strconv.Atoi(digits) // none is 0
	return n
}

var (
	numericDate = text.Pattern(`^(\d{1,4})(-|/|\. ?)(\d\d?)(-|/|\. ?)(\d{1,4})`)
	dottedDay   = text.Pattern(`^(\d\d?)\. ?(\d\d?)\.(?:\D|$)`)
	asianDate   = text.Pattern(`^(?:(\d{4}) ?[年년] ?)?(\d\d?) ?[月월] ?(\d\d?) ?[日일号]`)
	afterMonth  = text.Pattern(`^(\d\d?)(?:st|nd|rd|th)?\b(?:,? ((?:19|20)\d\d)\b)?`)
)

// dateValue returns the value of a date, or none if its parts are out of range. year may be "".
func dateValue(year string, month, day int) []string {
	if month < 1 || month > 12 || day < 1 || day > 31 {
		return nil
	}
	return []string{fmt.Sprintf("%s-%02d-%02d", cmp.Or(year, "-"), month, day)}
}

func (sc *scanner) date(i int) (Entity, bool) {
	s := sc.s[i:min(len(sc.s), i+96)]
	if n := skip(s, 0, isDigit); n > 4 || n == 3 {
		return Entity{}, false
	}
	for _, read := range [...]func(string) ([]string, int){sc.inDigits, asianDay, sc.dayFirst, sc.yearFirst} {
		if values, length := read(s); values != nil {
			return found(Date, i, i+length, values...)
		}
	}
	return sc.monthFirst(i, s)
}

func (sc *scanner) inDigits(s string) (values []string, length int) {
	mark := byteAt(s, skip(s, 0, isDigit))
	if mark != '-' && mark != '/' && mark != '.' {
		return nil, 0
	}
	if m := numericDate().FindStringSubmatch(s); m != nil && m[2] == m[4] {
		end := len(m[0])
		if after := byteAt(s, end); !isDigit(after) && (after != mark || !isDigit(byteAt(s, end+1)) || len(m[5]) == 4) {
			return sc.numericValues(m[1], m[3], m[5], mark), end
		}
	}
	if mark == '.' && strings.HasPrefix(sc.shortDate, "d.") && sc.decimal == "," {
		if m := dottedDay().FindStringSubmatchIndex(s); m != nil {
			return dateValue("", atoi(s[m[4]:m[5]]), atoi(s[:m[3]])), m[5] + 1
		}
	}
	return nil, 0
}

func (sc *scanner) numericValues(first, second, third string, separator byte) []string {
	switch {
	case len(first) == 4 && len(third) <= 2:
		return dateValue(first, atoi(second), atoi(third))
	case len(third) == 2 && (separator == '/' || len(first) == 2 && len(second) == 2): // 1.2.24 is a version
		third = "20" + third
	case len(third) != 4 || third[0] != '1' && third[0] != '2':
		return nil
	}
	dayFirst, monthFirst := dateValue(third, atoi(second), atoi(first)), dateValue(third, atoi(first), atoi(second))
	switch {
	case dayFirst == nil && monthFirst == nil && len(first) == 2 && len(second) == 2 && first < "40" && second < "20":
		return []string{third + "-" + second + "-" + first} // it is meant as a date, though there is no such day
	case dayFirst != nil && (separator == '.' || strings.HasPrefix(sc.shortDate, "d")):
		return dayFirst
	case monthFirst != nil && strings.HasPrefix(sc.shortDate, "M"):
		return monthFirst
	}
	return slices.Compact(append(dayFirst, monthFirst...))
}

func asianDay(s string) (values []string, length int) {
	if byteAt(strings.TrimPrefix(s[skip(s, 0, isDigit):], " "), 0) < 0xE0 {
		return nil, 0
	}
	m := asianDate().FindStringSubmatch(s)
	if m == nil {
		return nil, 0
	}
	return dateValue(m[1], atoi(m[2]), atoi(m[3])), len(m[0])
}

// dayFirst reads such as "5th of March", "5-го марта" and "5 de marzo de 2026".
func (sc *scanner) dayFirst(s string) (values []string, length int) {
	n := skip(s, 0, isDigit)
	if n > 2 {
		return nil, 0
	}
	end := n
	ordinal := firstWord(strings.TrimPrefix(s[n:], "-"))
	if size := utf8.RuneCountInString(ordinal); size == 1 || size == 2 {
		end = strings.Index(s, ordinal) + len(ordinal)
	}
	month, end, needsYear := sc.monthAt(s, sc.skipFiller(s, end))
	if month == 0 {
		return nil, 0
	}
	at := sc.skipFiller(s, end)
	if year := s[at:skip(s, at, isDigit)]; isYear(year) {
		return dateValue(year, month, atoi(s[:n])), at + len(year)
	}
	if needsYear {
		return nil, 0
	}
	return dateValue("", month, atoi(s[:n])), end
}

// yearFirst reads such as "2026. március 5." and "2026. gada 5. marts", where the locale writes dates so.
func (sc *scanner) yearFirst(s string) (values []string, length int) {
	year := s[:skip(s, 0, isDigit)]
	if !isYear(year) || !slices.Contains([]string{"hu", "lt", "lv"}, sc.language) {
		return nil, 0
	}
	at := sc.skipFiller(s, len(year))
	if day := s[at:skip(s, at, isDigit)]; day != "" {
		month, end, _ := sc.monthAt(s, sc.skipFiller(s, at+len(day)))
		return dateValue(year, month, atoi(day)), end
	}
	month, end, _ := sc.monthAt(s, at)
	at = sc.skipFiller(s, end)
	end = skip(s, at, isDigit)
	return dateValue(year, month, atoi(s[at:end])), end
}

// monthFirst reads such as "March 5th, 2026" and "im Juni 2025". The digits are at i, where s starts.
func (sc *scanner) monthFirst(i int, s string) (Entity, bool) {
	before, spaced := strings.CutSuffix(sc.before(i), " ")
	word := lastWord(before)
	short := lastWord(strings.TrimSuffix(before, "."))
	if word == "" && sc.means(shortMonth, short) && !isEnglishAs(monthName, short) {
		word, before = short, strings.TrimSuffix(before, ".")
	}
	month, length, needsYear := sc.monthAt(word, 0)
	if !spaced || month == 0 || length < len(word) {
		return Entity{}, false
	}
	start := i - len(sc.before(i)) + len(before) - len(word)
	if year := s[:skip(s, 0, isDigit)]; isYear(year) && (!needsYear || isUpper(word)) {
		return found(Date, start, i+len(year), fmt.Sprintf("%s-%02d", year, month))
	}
	// English puts the month first, and gives it a capital.
	m := afterMonth().FindStringSubmatch(s)
	isEnglish := isEnglishAs(monthName, word) || isEnglishAs(shortMonth, word)
	leads := isEnglish && isUpper(word) || sc.language == "hu" || sc.language == "lt"
	if m == nil || !leads || continues(s, len(m[0])) {
		return Entity{}, false
	}
	values := dateValue(m[2], month, atoi(m[1]))
	return Entity{Kind: Date, Start: start, End: i + len(m[0]), Values: values}, values != nil
}

// monthAt returns the month that is named at i, or 0, and the name's end. A short name that may be another word,
// such as the Portuguese "out", needs a year after it.
func (sc *scanner) monthAt(s string, i int) (month, end int, needsYear bool) {
	wide, n := sc.termAt(monthName, s[i:])
	short, m := sc.termAt(shortMonth, s[i:])
	switch word := s[i : i+max(n, m)]; {
	case word == "may", word == "march", word == "mar": // ordinary words, without a capital
		return number(slices.Concat(wide, short)), i + len(word), true
	case n >= m:
		return number(wide), i + n, false
	default:
		isOwn := sc.own()[term{shortMonth, strings.ToLower(word)}] != nil
		isPlain := isOwn && (byteAt(s, i+m) == '.' || isUpper(word)) || len(word) > utf8.RuneCountInString(word)
		return number(short), i + m, !isEnglishAs(shortMonth, word) && !isPlain
	}
}

// skipFiller returns the position after the marks and the small word that may stand between the parts of a date.
func (sc *scanner) skipFiller(s string, i int) int {
	skipMarks := func(i int) int {
		bare := strings.TrimPrefix(strings.TrimPrefix(s[i:], "."), ",")
		return len(s) - len(strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(bare, "،"), " "), "-"))
	}
	i = skipMarks(i)
	if strings.HasPrefix(s[i:], "d'") || strings.HasPrefix(s[i:], "ב") { // these join their word
		return i + 2
	}
	if word := firstWord(s[i:]); word != "" && sc.means(dateFiller, word) {
		return skipMarks(i + len(word))
	}
	return i
}

func isEnglishAs(meant sense, word string) bool {
	return anyLocale.own()[term{meant, strings.ToLower(word)}] != nil
}

func isYear(digits string) bool {
	return len(digits) == 4 && (digits[:2] == "19" || digits[:2] == "20")
}

func isUpper(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return unicode.IsUpper(first)
}

// continues reports whether the number that ends at i goes on after a separator.
func continues(s string, i int) bool {
	c := byteAt(s, i)
	return isDigit(c) || (c == '.' || c == ',' || c == ':') && isDigit(byteAt(s, i+1))
}
