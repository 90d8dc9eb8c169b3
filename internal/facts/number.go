package facts

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// code reads a word that starts with a letter and has a digit at i.
func (sc *scanner) code(i int) (Entity, bool) {
	s, before := sc.s, sc.before(i)
	stem, hyphen := strings.CutSuffix(before, "-")
	word := lastWord(strings.TrimSuffix(stem, "_"))
	_, n := sc.currencyBefore(before)
	if word == "" || n > 0 || hyphen && word != strings.ToUpper(word) || before == "T" && sc.last.Kind == Date ||
		isEscape(before) {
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
	if sc.means(countingWord, lastWord(strings.TrimSuffix(lead, " "))) && !continues(s, end) {
		return Entity{End: end}, true
	}
	if following := byteAt(s, end+1); next != '.' && next != ')' || following != ' ' && following != '*' {
		return Entity{}, false
	}
	if previous == '(' {
		if _, isPhone := sc.phone(i); isPhone { // (11) 91234-5678
			return Entity{}, false
		}
	}
	// "2. Mei Brown" is a name in a list, and no day in May.
	day, isDate := sc.date(i)
	if isDate && (day.Values[0][0] != '-' || byteAt(s, day.End) != ' ' || !unicode.IsUpper(rune(byteAt(s, day.End+1)))) {
		return Entity{}, false
	}
	bare := strings.TrimRight(lead, " \t*#>-(_")
	first := bare == "" && i <= len(lead) || strings.HasSuffix(bare, "\n") || isEscape(bare)
	// Within a line, a list is one that counts up from 1.
	n := atoi(s[i:end])
	if first ||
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

// readNumber reads digits with their separators of thousands and their decimals.
func (r *Reader) readNumber(s string, i int) Entity {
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
	mark := byteAt(s, end)
	if (mark == '.' || mark == ',') && isDigit(byteAt(s, end+1)) && (!grouped || mark != separator) {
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
	case !grouped, fraction != "", len(whole) != end-i-1, separator == '\'', string(separator) == r.group:
	case string(separator) == r.decimal:
		e.Values[0] = decimal(groups[0], groups[1])
	default:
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
