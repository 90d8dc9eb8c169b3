package facts

import (
	"net/netip"
	"strings"

	"github.com/gavel-eval/gavel/internal/text"
)

var standIn = text.Pattern(
	`^(person-[0-9a-f]{16}@redacted\.example|(\+\d{1,3}-|0)9\d{3}-\d{4}-\d{4}|2000(-\d{4}){3}|XX\d{20}|2001:db8:(:[0-9a-f]{4}){4})$`,
)

// IsStandIn reports whether a value is from the unused ranges in which redaction makes up its stand-ins.
func IsStandIn(value string) bool { return standIn().MatchString(value) }

func (sc *scanner) ipv4(i int) (Entity, bool) {
	name := strings.TrimRight(
		sc.s[i:skip(sc.s[:min(len(sc.s), i+20)], i, func(c byte) bool { return isDigit(c) || c == '.' })],
		".",
	)
	if strings.Count(name, ".") != 3 {
		return Entity{}, false
	}
	if _, err := netip.ParseAddr(name); err != nil {
		return Entity{}, false
	}
	switch strings.ToLower(lastWord(strings.TrimRight(sc.before(i), " :"))) {
	case "version", "section", "release", "clause", "firmware":
		return found(Code, i, i+len(name), name)
	}
	return found(IP, i, i+len(name), name)
}

// iban reads a bank account number whose check digits, at i, are right.
func (sc *scanner) iban(i int) (Entity, bool) {
	s, start := sc.s, i-2
	if start < sc.done || !isLetter(s[start]) || !isLetter(s[start+1]) || isAlnum(byteAt(s, start-1)) ||
		!isDigit(byteAt(s, i+1)) {
		return Entity{}, false
	}
	var compact []byte
	for end := start; isAlnum(byteAt(s, end)) && len(compact) < 34; end++ {
		from := end
		end = skip(s, end, isAlnum)
		compact = append(compact, strings.ToUpper(s[from:end])...)
		if len(compact) >= 15 && len(compact) <= 34 && len(Digits(string(compact))) >= 10 &&
			Mod97(string(compact[4:])+string(compact[:4])) == 1 {
			return found(IBAN, start, end, string(compact))
		}
		if next := byteAt(s, end); next != ' ' && next != '-' || len(compact)%4 != 0 {
			break
		}
	}
	return Entity{}, false
}

// Mod97 returns the remainder by which an IBAN, in capitals and with its first four characters last, is checked.
func Mod97(s string) (rest int) {
	for _, c := range []byte(s) {
		if isDigit(c) {
			rest = (rest*10 + int(c-'0')) % 97
		} else {
			rest = (rest*100 + int(c-'A') + 10) % 97
		}
	}
	return rest
}

// card reads a payment card's number whose check digit is right.
func (sc *scanner) card(i int) (Entity, bool) {
	s, digits := sc.s, ""
	if s[i] < '2' || s[i] > '6' || byteAt(s, i-1) == '+' {
		return Entity{}, false
	}
	for end := i; isDigit(byteAt(s, end)) && len(digits) < 19; end++ {
		from := end
		end = skip(s, end, isDigit)
		// One number in ten has a right check digit, so the length must suit the issuer too.
		digits += s[from:end]
		if n := len(digits); (n == 16 || n == 19 || s[i] == '3' && (n == 14 || n == 15)) && Luhn(digits) {
			return found(Card, i, end, digits)
		}
		if next := byteAt(s, end); next != ' ' && next != '-' && next != '.' || end-from < 4 {
			break
		}
	}
	return Entity{}, false
}

// Luhn reports whether the last of digits is the right check digit for a card.
func Luhn(digits string) bool {
	sum := 0
	for i := range len(digits) {
		d := int(digits[len(digits)-1-i]-'0') << (i % 2)
		sum += d/10 + d%10
	}
	return sum%10 == 0
}
