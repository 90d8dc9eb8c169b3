package facts

import (
	"slices"
	"strings"
	"unicode"

	"github.com/gavel-eval/gavel/internal/text"
)

var northAmerican = text.Pattern(
	`^(1[-. ]?)?(\([2-9]\d\d\) ?\d{3}[-. ]?|[2-9]\d\d-\d{3}-|[2-9]\d\d\.\d{3}\.|[2-9]\d\d \d{3}[- ])\d{4}\b`,
)

// named reports what the words before a number call it: a phone number, or another thing. A number that is
// written in groups, as phones are, is another thing only if it is plainly called so: "Phone for orders:" is no order.
func (r *Reader) named(before string, isGrouped bool) (phone, other bool) {
	const reach = 4
	sentence := strings.ToLower(before[strings.LastIndexAny(before, "!?;")+1:])
	words := strings.FieldsFunc(sentence, func(c rune) bool { return !unicode.IsLetter(c) })
	speaksOfPhones := slices.ContainsFunc(words, func(word string) bool { return r.means(phoneWord, word) })
	for n := 1; n <= min(reach, len(words)); n++ {
		word := words[len(words)-n]
		switch {
		case r.means(phoneWord, word):
			return true, false
		case !r.means(notPhoneWord, word):
		case n == 1 && isGrouped && (speaksOfPhones || strings.HasSuffix(before, ": ")):
			return speaksOfPhones, false
		case n == 1 && !strings.HasSuffix(before, ", "), n > 1 && n <= 3 && r.means(numberedWord, words[len(words)-n+1]):
			return false, true
		}
	}
	return false, strings.HasSuffix(before, "#") || strings.HasSuffix(strings.TrimSuffix(before, " "), "№")
}

// phone reads a number that is international, has a national shape, or is called a phone number.
func (sc *scanner) phone(i int) (Entity, bool) {
	s, start := sc.s, i
	for _, lead := range []byte("(+(") {
		if start > sc.done && s[start-1] == lead && (lead == '+' || strings.Contains(s[i:min(len(s), i+6)], ")")) {
			start--
		}
	}
	end, groups := sc.phoneEnd(start, i)
	digits := Digits(strings.Replace(s[i:end], "(0)", "", 1))
	if len(digits) < 7 || isLetter(byteAt(s, end)) && byteAt(s, end) != 'x' {
		return Entity{}, false
	}
	plus := strings.Contains(s[start:i], "+")
	if shape := northAmerican().FindString(s[start:end]); shape != "" && !plus {
		end, digits = start+len(shape), Digits(shape)
	} else if !sc.isPhone(start, i, end, groups, digits) {
		return Entity{}, false
	}
	if plus || strings.HasPrefix(digits, "00") {
		return found(Phone, start, end, "+"+strings.TrimPrefix(digits, "00"))
	}
	_, other := sc.named(sc.before(start), groups > 1)
	return Entity{Kind: Phone, Start: start, End: end, Values: []string{digits}}, !other
}

func (sc *scanner) isPhone(start, i, end, groups int, digits string) bool {
	s := sc.s
	_, leading := sc.currencyBefore(sc.before(i))
	_, trailing := sc.currencyAfter(s[end:])
	if len(digits) > 17 || leading > 0 || trailing > 0 || groups == 2 && strings.Contains(s[i:end], ".") {
		return false
	}
	if strings.Contains(s[start:i], "+") {
		return len(digits) >= 8
	}
	if s[i] == '0' && len(digits) >= 9 && (groups > 1 || len(digits) <= 11 && s[i+1] != '0') &&
		!strings.HasPrefix(digits, "000") {
		return true
	}
	isAmount := groups > 1 && sc.readNumber(s, i).End == end && strings.Contains(s[i:end], ".")
	isValid := sc.isNational(digits, groups > 2) || sc.lacksOnlyPlus(digits, s[i:skip(s, i, isDigit)])
	if !isAmount && !isRange(s[i:end]) && !continues(s, end) && isValid {
		return true
	}
	phone, _ := sc.named(sc.before(start), groups > 1)
	return phone && len(digits) <= 15 && !isRange(s[i:end])
}

// isRange reports whether s is such as 2019-2024 or 0900-1700.
func isRange(s string) bool {
	return len(s) == 9 && s[4] == '-' && s[0] <= '2' && s[5] <= '2' && s[:4] < s[5:]
}

// phoneEnd returns the end of the groups of digits from i on, and their number. A + or a bracket may be at start.
func (sc *scanner) phoneEnd(start, i int) (end, groups int) {
	s, open := sc.s, strings.Contains(sc.s[start:i], "(")
	for digits := 0; ; {
		next := skip(s, i, isDigit)
		if groups > 0 && (digits+next-i > 15 || digits >= 7 && s[i-1] == ' ' && sc.followsPhone(start, i, next)) {
			return end, groups
		}
		digits, end, groups, i = digits+next-i, next, groups+1, next
		if open && byteAt(s, next) == ')' {
			i, open = i+1, false
		}
		for _, separator := range [...]string{" - ", " / ", " ", "-", ".", "/"} {
			if strings.HasPrefix(s[i:], separator) && (len(separator) == 1 || digits < 9) {
				i += len(separator)
				break
			}
		}
		if byteAt(s, i) == '(' && digits <= 3 {
			i, open = i+1, true
		}
		if !isDigit(byteAt(s, i)) {
			return end, groups
		}
	}
}

// followsPhone reports whether the digits from i to end are no part of the number before them, but an hour, 24/7 or the like.
func (sc *scanner) followsPhone(start, i, end int) bool {
	s, after := sc.s, byteAt(sc.s, end)
	if end-i == 1 || isLetter(after) || (after == ':' || after == '/') && isDigit(byteAt(s, end+1)) {
		return true
	}
	if _, currency := sc.currencyAfter(s[end:]); currency > 0 && strings.ContainsRune("0+(", rune(s[start])) {
		return true // a price of its own, as no amount starts like this number
	}
	whole := Digits(strings.Replace(s[start:end], "(0)", "", 1))
	if end-i != 2 || len(whole) < 12 || i-1-strings.LastIndexAny(s[:i-1], " -.") <= 3 {
		return false
	}
	unit, _ := sc.afterSpace(timeUnit, s[end:])
	isValid := func(digits string) bool {
		return isInternational(strings.TrimPrefix(digits, "00")) || sc.isNational(digits, true)
	}
	return unit != nil || IsStandIn(s[start:i-1]) || isValid(whole[:len(whole)-2]) && !isValid(whole)
}
