package redact

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/internal/facts"
)

// standIn returns a value of the entity's kind from a range that is not in use, or "" if it is not personal.
func (r *Redactor) standIn(e facts.Entity) string {
	switch e.Kind {
	case facts.Email:
		return fmt.Sprintf("person-%016x@redacted.example", r.hash("email", e.Values[0]))
	case facts.Phone:
		return r.phone(splitPhone(e.Values[0]))
	case facts.Card:
		digits := fmt.Sprintf("2000%011d", r.hash("card", e.Values[0])%1e11)
		check := '0'
		for !facts.Luhn(digits + string(check)) {
			check++
		}
		return fmt.Sprintf("%s-%s-%s-%s%c", digits[:4], digits[4:8], digits[8:12], digits[12:], check)
	case facts.IBAN:
		account := fmt.Sprintf("%018d", r.hash("iban", e.Values[0])%1e18)
		return fmt.Sprintf("XX%02d%s", 98-facts.Mod97(account+"XX00"), account)
	case facts.IP: // no range of IPv4 has room for a stand-in for each address
		h := fmt.Sprintf("%016x", r.hash("ip", e.Values[0]))
		return fmt.Sprintf("2001:db8::%s:%s:%s:%s", h[:4], h[4:8], h[8:12], h[12:])
	}
	return ""
}

// own returns the stand-in for a match of the user's pattern. Checks read it as a code.
func (r *Redactor) own(label, value string) string {
	return label + strconv.FormatUint(1e17+r.hash(label, value)%9e17, 10)
}

func (r *Redactor) hash(kind, value string) uint64 {
	mac := hmac.New(sha256.New, r.key[:])
	mac.Write([]byte(kind + "\x00" + value))
	return binary.BigEndian.Uint64(mac.Sum(nil))
}

// The calling codes of two digits. Only 1 and 7 have one, and all the others three.
const shortCodes = " 20 27 30 31 32 33 34 36 39 40 41 43 44 45 46 47 48 49 51 52 53 54 55 56 57 58 60 61 62 63 64 65 66 81 82 84 86 90 91 92 93 94 95 98 "

// splitPhone returns a number's calling code, if it has one, and the rest without its trunk prefix.
func splitPhone(value string) (country, national string) {
	digits, international := strings.CutPrefix(value, "+")
	size := 0
	switch {
	case digits[0] == '1' && len(digits) == 11, international && (digits[0] == '1' || digits[0] == '7'):
		size = 1
	case !international:
	case strings.Contains(shortCodes, " "+digits[:2]+" "):
		size = 2
	default:
		size = 3
	}
	return digits[:size], strings.TrimLeft(digits[size:], "0")
}

// phone keeps the calling code, so that a number's national and international spellings still match.
func (r *Redactor) phone(country, national string) string {
	n, err := strconv.ParseUint(national, 10, 64)
	if err != nil || n >= 1e11 {
		n = r.hash("phone", national) % 1e11
	}
	digits, lead := fmt.Sprintf("9%011d", r.shuffle(n, false)), "0"
	if country != "" {
		lead = "+" + country + "-"
	}
	return lead + digits[:4] + "-" + digits[4:8] + "-" + digits[8:]
}

// unshuffled undoes [Redactor.phone], but for a national number's leading 0.
func (r *Redactor) unshuffled(standIn string) string {
	digits, country := facts.Digits(standIn), ""
	if standIn[0] == '+' {
		country, _, _ = strings.Cut(standIn, "-")
	}
	n, _ := strconv.ParseUint(digits[len(digits)-11:], 10, 64) // they are digits
	return country + strconv.FormatUint(r.shuffle(n, true), 10)
}

// shuffle is a keyed permutation of the numbers of 11 digits, or its inverse: a Feistel network. A hash
// that short would give two of a large shop's customers one stand-in.
func (r *Redactor) shuffle(n uint64, back bool) uint64 {
	const rounds = 10
	halves, sizes := [2]uint64{n / 1e6, n % 1e6}, [2]uint64{1e5, 1e6}
	block := make([]byte, 16)
	for round := range uint64(rounds) {
		if back {
			round = rounds - 1 - round
		}
		side := round % 2
		binary.BigEndian.PutUint64(block, round)
		binary.BigEndian.PutUint64(block[8:], halves[1-side])
		r.block.Encrypt(block, block)
		step := binary.BigEndian.Uint64(block) % sizes[side]
		if back {
			step = sizes[side] - step
		}
		halves[side] = (halves[side] + step) % sizes[side]
	}
	return halves[0]*1e6 + halves[1]
}
