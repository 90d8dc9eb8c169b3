package facts

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/gavel-eval/gavel/internal/text"
)

// English, German, French, Spanish, Italian, Portuguese, Dutch, Polish, Czech, Slovak, Ukrainian and Russian.
var months = sync.OnceValue(func() map[string]string {
	return wordTable(`
1 january jan januar jänner janvier janv enero gennaio janeiro januari stycznia ledna januára január січня января
2 february feb februar février févr febrero febbraio fevereiro februari lutego února februára február лютого февраля
3 march mar märz mars marzo março maart marca března marec березня марта
4 april apr avril abril aprile kwietnia dubna apríla apríl квітня апреля
5 may mai mayo maggio maio mei maja května mája máj травня мая
6 june jun juni juin junio giugno junho czerwca června júna jún червня июня
7 july jul juli juillet julio luglio julho lipca července júla júl липня июля
8 august aug août agosto augustus sierpnia srpna augusta серпня августа
9 september sep sept septembre septiembre settembre setembro września září septembra вересня сентября
10 october oct oktober okt octobre octubre ottobre outubro października října októbra október жовтня октября
11 november nov novembre noviembre novembro listopada listopadu novembra листопада ноября
12 december dec dezember dez décembre déc diciembre dicembre dezembro grudnia prosince decembra грудня декабря`)
})

// Month returns the number of the month that word names, or 0.
func Month(word string) int {
	if word == "may" || word == "march" || word == "mar" { // ordinary words, without a capital
		return 0
	}
	if name, ok := months()[strings.ToLower(word)]; ok {
		return atoi(name)
	}
	return 0
}

func atoi(digits string) int {
	n, _ := strconv.Atoi(digits) // none is 0
	return n
}

var (
	numericDate = text.Pattern(`^(\d{1,4})(-|/|\. ?)(\d\d?)(-|/|\. ?)(\d{1,4})`)
	asianDate   = text.Pattern(`^(?:(\d{4}) ?[年년] ?)?(\d\d?) ?[月월] ?(\d\d?) ?[日일]`)
	dayFirst    = text.Pattern(
		`^(\d\d?)(?:st|nd|rd|th|er|º|\.)?(?: of | de |[ -])?(\pL+)(?:(?:\.?,? | de |-)((?:19|20)\d\d)\b)?`,
	)
	afterMonth = text.Pattern(`^(\d\d?)(?:st|nd|rd|th)?\b(?:,? ((?:19|20)\d\d)\b)?`)
	clockTime  = text.Pattern(
		`^(\d\d?)(?:([:.h])([0-5]\d)(?::[0-5]\d(?:\.\d+)?)?)?(?: ?((?i:[ap]m\b|[ap]\.m\.)|Uhr\b|o'clock))?`,
	)
)

// dateValue returns the value of a date, or none if its parts are out of range. year may be "".
func dateValue(year string, month, day int) []string {
	if month < 1 || month > 12 || day < 1 || day > 31 {
		return nil
	}
	return []string{fmt.Sprintf("%s-%02d-%02d", cmp.Or(year, "-"), month, day)}
}

func (sc *scanner) date(i int) (Entity, bool) {
	s := sc.s[i:min(len(sc.s), i+48)]
	n := skip(s, 0, isDigit)
	if n > 4 || n == 3 {
		return Entity{}, false
	}
	date := func(start, length int, values []string) (Entity, bool) {
		return Entity{Kind: Date, Start: start, End: i + length, Values: values}, values != nil
	}
	if next := byteAt(s, n); next == '-' || next == '/' || next == '.' {
		if m := numericDate().FindStringSubmatch(s); m != nil && m[2] == m[4] {
			end := len(m[0])
			if after := byteAt(s, end); !isDigit(after) && (after != next || !isDigit(byteAt(s, end+1)) || len(m[5]) == 4) {
				return date(i, end, numericValues(m[1], m[3], m[5], next))
			}
		}
	}
	if rest := strings.TrimPrefix(s[n:], " "); rest != "" && rest[0] >= 0xE0 {
		if m := asianDate().FindStringSubmatch(s); m != nil {
			return date(i, len(m[0]), dateValue(m[1], atoi(m[2]), atoi(m[3])))
		}
	}
	if n <= 2 && monthFollows(s[n:]) {
		if m := dayFirst().FindStringSubmatch(s); m != nil && Month(m[2]) > 0 {
			return date(i, len(m[0]), dateValue(m[3], Month(m[2]), atoi(m[1])))
		}
	}
	before, spaced := strings.CutSuffix(sc.before(i), " ")
	word := lastWord(before)
	if short := lastWord(
		strings.TrimSuffix(before, "."),
	); word == "" && len(short) <= 4 && short != "May" &&
		!strings.HasPrefix(short, "Ju") {
		word, before = short, strings.TrimSuffix(before, ".")
	}
	month := Month(word)
	if !spaced || month == 0 {
		return Entity{}, false
	}
	start := i - len(sc.before(i)) + len(before) - len(word)
	if n == 4 && (s[:2] == "19" || s[:2] == "20") {
		return date(start, n, []string{fmt.Sprintf("%s-%02d", s[:n], month)})
	}
	// Only English puts the month first, and gives it a capital.
	if m := afterMonth().FindStringSubmatch(s); m != nil && unicode.IsUpper(rune(word[0])) && !continues(s, len(m[0])) {
		return date(start, len(m[0]), dateValue(m[2], month, atoi(m[1])))
	}
	return Entity{}, false
}

// continues reports whether the number that ends at i goes on after a separator.
func continues(s string, i int) bool {
	c := byteAt(s, i)
	return isDigit(c) || (c == '.' || c == ',' || c == ':') && isDigit(byteAt(s, i+1))
}

// monthFollows saves most numbers the cost of a pattern.
func monthFollows(s string) bool {
	for range 3 {
		s = strings.TrimLeft(s, " .-")
		word := firstWord(s)
		if Month(word) > 0 {
			return true
		}
		s = s[len(word):]
		if len(word) != 2 {
			break
		}
	}
	return false
}

func numericValues(first, second, third string, separator byte) []string {
	switch {
	case len(first) == 4 && len(third) <= 2:
		return dateValue(first, atoi(second), atoi(third))
	case len(third) == 2 && (separator == '/' || len(first) == 2 && len(second) == 2): // 1.2.24 is a version
		third = "20" + third
	case len(third) != 4 || third[0] != '1' && third[0] != '2':
		return nil
	}
	values := dateValue(third, atoi(second), atoi(first))
	if separator != '.' || values == nil {
		values = append(values, dateValue(third, atoi(first), atoi(second))...)
	}
	return slices.Compact(values)
}

func (sc *scanner) clock(i int) (Entity, bool) {
	s := sc.s[i:min(len(sc.s), i+24)]
	n := skip(s, 0, isDigit)
	if rest := strings.TrimPrefix(s[n:], " "); n > 2 || rest == "" || !strings.Contains(":.hapAPUo", rest[:1]) {
		return Entity{}, false
	}
	m := clockTime().FindStringSubmatch(s)
	hour, minute, suffix := atoi(m[1]), atoi(m[3]), strings.ToLower(m[4])
	if hour > 24 || suffix == "" && m[2] != ":" && m[2] != "h" || isDigit(byteAt(s, len(m[0]))) {
		return Entity{}, false
	}
	hours := []int{hour % 24}
	switch {
	case strings.HasPrefix(suffix, "a"):
		hours[0] = hour % 12
	case strings.HasPrefix(suffix, "p"):
		hours[0] = hour%12 + 12
	case hour < 12 && s[0] != '0':
		hours = append(hours, hour+12)
	}
	var values []string
	for _, h := range hours {
		values = append(values, fmt.Sprintf("%02d:%02d", h, minute))
	}
	return found(Time, i, i+len(m[0]), values...)
}
