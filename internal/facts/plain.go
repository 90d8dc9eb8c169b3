package facts

import (
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A shift says that from a position of the plain text on, the original is ahead by some bytes.
type shift struct{ from, by int }

type shifts []shift

func (s shifts) original(i int) int {
	if n := sort.Search(len(s), func(n int) bool { return s[n].from > i }); n > 0 {
		return i + s[n-1].by
	}
	return i
}

// plain returns text with ASCII digits, spaces and dashes, and without invisible characters.
func plain(text string) (string, shifts) {
	var out []byte
	var moved shifts
	done := 0
	for i, r := range text {
		if r < utf8.RuneSelf {
			continue
		}
		p := plainRune(r)
		if p == r {
			continue
		}
		if out == nil {
			out = make([]byte, 0, len(text))
		}
		out = append(out, text[done:i]...)
		if p >= 0 {
			out = append(out, byte(p))
		}
		done = i + utf8.RuneLen(r)
		moved = append(moved, shift{len(out), done - len(out)})
	}
	if moved == nil {
		return text, nil
	}
	return string(append(out, text[done:]...)), moved
}

func plainRune(r rune) rune {
	switch {
	case 0xC0 <= r && r < 0x600: // Latin to Hebrew
		return r
	case '‐' <= r && r <= '–', r == '−':
		return '-'
	case r == '’':
		return '\''
	case r == '٫', r == '．':
		return '.'
	case r == '٬':
		return ','
	case r == '＋', r == '＠':
		return r - '＋' + '+'
	case unicode.IsSpace(r):
		return ' '
	case unicode.Is(unicode.Cf, r):
		return -1
	case unicode.IsDigit(r):
		zero := r // Unicode keeps each script's digits together, in order
		for unicode.IsDigit(zero - 1) {
			zero--
		}
		return '0' + (r-zero)%10
	}
	return r
}

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isAlnum(c byte) bool  { return isDigit(c) || isLetter(c) }

// isCased reports whether r is a letter of a script that puts spaces between its words.
func isCased(r rune) bool { return unicode.IsLower(r) || unicode.IsUpper(r) }

// byteAt returns s[i], or 0 outside s.
func byteAt(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return 0
	}
	return s[i]
}

// skip returns the end of the run of bytes, from i, for which is holds.
func skip(s string, i int, is func(byte) bool) int {
	for i < len(s) && is(s[i]) {
		i++
	}
	return i
}

func firstWord(s string) string { return s[:len(s)-len(strings.TrimLeftFunc(s, unicode.IsLetter))] }
func lastWord(s string) string  { return s[len(strings.TrimRightFunc(s, isCased)):] }

// Digits returns the digits of s, in ASCII.
func Digits(s string) string {
	return strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf {
			r = plainRune(r)
		}
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, s)
}

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
