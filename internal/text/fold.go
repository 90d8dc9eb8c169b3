// Package text compares and measures text as a reader would, in any language. It also fills
// templates, and writes figures the same way for every report.
package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Normalize returns s in Unicode's form NFKC, with plain spaces, quotes and hyphens, and without
// invisible characters. Case and line breaks stay.
func Normalize(s string) string {
	return mapUnicode(s, func(run string) string { return norm.NFKC.String(strings.Map(plain, run)) })
}

// Fold returns the form in which texts are compared: normalised, case-folded, and with each run of
// white space as one space.
func Fold(s string) string {
	s = mapUnicode(Normalize(s), func(run string) string {
		// Turkish pairs I with ı and İ with i. The language is not known here, so all four are i.
		return norm.NFC.String(turkish.Replace(folder.String(run)))
	})
	out := make([]byte, len(s))
	n, last := 0, byte(0)
	for i := range len(s) {
		c := foldedByte[s[i]]
		out[n] = c
		if c != ' ' || last != ' ' {
			n++
		}
		last = c
	}
	return unsafe.String(unsafe.SliceData(out), n) // answers are large, and out is not written again
}

var (
	folder     = cases.Fold() // stateless, unlike the other casers
	turkish    = strings.NewReplacer("ı", "i", "i\u0307", "i")
	foldedByte = func() (table [256]byte) {
		for i := range table {
			switch c := byte(i); {
			case 'A' <= c && c <= 'Z':
				table[i] = c + 'a' - 'A'
			case '\t' <= c && c <= '\r':
				table[i] = ' '
			default:
				table[i] = c
			}
		}
		return table
	}()
)

// mapUnicode applies f to the stretches of s that are not ASCII, so that one curly quote does not
// slow a long English text. A stretch begins a byte early, since an accent may belong to that letter.
func mapUnicode(s string, f func(string) string) string {
	const gap = 32 // a shorter stretch of ASCII is not worth a separate call
	start := asciiPrefix(s)
	if start == len(s) {
		return s
	}
	var out strings.Builder
	out.Grow(len(s))
	for ; start < len(s); start = asciiPrefix(s) {
		end := start + 1
		for i := end; i < len(s) && i < end+gap; i++ {
			if s[i] >= utf8.RuneSelf {
				end = i + 1
			}
		}
		start = max(start-1, 0)
		out.WriteString(s[:start])
		out.WriteString(f(s[start:end]))
		s = s[end:]
	}
	out.WriteString(s)
	return out.String()
}

func asciiPrefix(s string) int {
	i := 0
	for i+8 <= len(s) && s[i]|s[i+1]|s[i+2]|s[i+3]|s[i+4]|s[i+5]|s[i+6]|s[i+7] < utf8.RuneSelf {
		i += 8
	}
	for i < len(s) && s[i] < utf8.RuneSelf {
		i++
	}
	return i
}

// plain maps typographic characters to what a keyboard types, and invisible ones to nothing.
func plain(r rune) rune {
	switch r {
	case '‘', '’', '‚', '‛', 'ʼ', '′', '´':
		return '\''
	case '“', '”', '„', '‟', '«', '»', '″':
		return '"'
	case '‐', '‑', '‒', '–', '—', '―', '−':
		return '-'
	case '\u0085', '\u2028', '\u2029':
		return '\n'
	}
	switch {
	case r < utf8.RuneSelf, 0xC0 <= r && r < 0x600: // Latin to Hebrew: no space, nothing invisible
		return r
	case unicode.IsSpace(r):
		return ' '
	case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
		return -1
	}
	return r
}
