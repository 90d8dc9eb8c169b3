package facts

import (
	"net/netip"
	"strings"
	"sync"
	"unicode"

	"github.com/gavel-eval/gavel/internal/text"
)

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

var (
	northAmerican = text.Pattern(
		`^(1[-. ]?)?(\([2-9]\d\d\) ?\d{3}[-. ]?|[2-9]\d\d-\d{3}-|[2-9]\d\d\.\d{3}\.|[2-9]\d\d \d{3}[- ])\d{4}\b`,
	)
	phoneWords = sync.OnceValue(func() map[string]bool {
		return wordSet(`phone telephone tel call dial ring fax mobile cell hotline helpline whatsapp sms
			telefon telefonnummer telefonisch rufnummer rufen anrufen handy téléphone tél appelez teléfono llame
			telefono chiama telefone ligue telefoon bel zadzwoń volejte telefón volajte телефон телефоном телефону тел`)
	})
	otherWords = sync.OnceValue(func() map[string]bool {
		return wordSet(
			`order invoice id ref reference tracking ticket account serial sku isbn ean code case booking customer item article
			bestellung bestellnummer rechnung rechnungsnummer kundennummer sendungsnummer commande pedido замовлення`,
		)
	})
)

// named reports what the nearest telling word before a number calls it: a phone number, or another thing.
func named(before string) (phone, other bool) {
	const reach = 4
	words := strings.FieldsFunc(
		strings.ToLower(before[strings.LastIndexAny(before, "!?;")+1:]),
		func(r rune) bool { return !unicode.IsLetter(r) },
	)
	for n := 1; n <= min(reach, len(words)); n++ {
		word := words[len(words)-n]
		if phoneWords()[word] {
			return true, false
		}
		if otherWords()[word] && (n == 1 || n <= 3 && strings.Contains(" number no nr is ", " "+words[len(words)-n+1]+" ")) {
			return false, true
		}
	}
	return false, false
}

// phone reads a number that is international, has a national shape, or is called a phone number.
func (sc *scanner) phone(i int) (Entity, bool) {
	s, start := sc.s, i
	for _, lead := range []byte("(+(") {
		if start > sc.done && s[start-1] == lead && (lead == '+' || strings.Contains(s[i:min(len(s), i+6)], ")")) {
			start--
		}
	}
	end, groups := phoneEnd(s, i, strings.Contains(s[start:i], "("))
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
	_, other := named(sc.before(start))
	return Entity{Kind: Phone, Start: start, End: end, Values: []string{digits}}, !other
}

func (sc *scanner) isPhone(start, i, end, groups int, digits string) bool {
	s := sc.s
	_, leading := currencyBefore(sc.before(i))
	_, trailing := currencyAfter(s[end:])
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
	phone, _ := named(sc.before(start))
	return phone && len(digits) <= 15 && !isRange(s[i:end])
}

// isRange reports whether s is such as 2019-2024 or 0900-1700.
func isRange(s string) bool {
	return len(s) == 9 && s[4] == '-' && s[0] <= '2' && s[5] <= '2' && s[:4] < s[5:]
}

// phoneEnd returns the end of the groups of digits from i on, and their number.
func phoneEnd(s string, i int, open bool) (end, groups int) {
	for digits := 0; ; {
		next := skip(s, i, isDigit)
		after := byteAt(s, next)
		// What follows a whole number may be an hour, 24/7 or the like.
		if groups > 0 && (digits+next-i > 15 || digits >= 7 && s[i-1] == ' ' &&
			(next-i == 1 || isLetter(after) || (after == ':' || after == '/') && isDigit(byteAt(s, next+1)) || digits >= 10 && next-i == 2 && end-strings.LastIndexAny(s[:end], " -.") > 3)) {
			return end, groups
		}
		digits, end, groups, i = digits+next-i, next, groups+1, next
		if open && after == ')' {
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

// SamePhone reports whether two values can be one phone number, of which one may lack the country's code.
func SamePhone(a, b string) bool {
	if strings.HasPrefix(a, "+") && strings.HasPrefix(b, "+") {
		return a == b
	}
	x, y := strings.TrimLeft(a, "+0"), strings.TrimLeft(b, "+0")
	if len(x) < len(y) {
		a, b, x, y = b, a, y, x
	}
	// A leading 0 marks a number that is whole but for its country.
	return x == y || len(y) >= 7 && len(x)-len(y) <= 3 && strings.HasSuffix(x, y) && a[0] != '0' && b[0] != '+'
}
