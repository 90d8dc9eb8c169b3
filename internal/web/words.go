package web

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// A stretch is part of a text that the other text has too, or else lacks.
type stretch struct {
	Text    string
	Changed bool
}

// wordDiff divides two texts into stretches of whole words. Texts with little in common come back
// whole, since marking nearly every word helps nobody.
func wordDiff(before, after string) (was, now []stretch) {
	const firstCode = 0x10000 // beyond the surrogates, which are no valid runes
	var words []string
	codes := map[string]rune{}
	encode := func(s string) (encoded []rune) {
		for _, word := range splitWords(s) {
			if codes[word] == 0 {
				codes[word], words = firstCode+rune(len(words)), append(words, word)
			}
			encoded = append(encoded, codes[word])
		}
		return encoded
	}
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 50 * time.Millisecond // after that, the stretches are only coarser
	diffs, shared := differ.DiffMainRunes(encode(before), encode(after), false), 0
	for i, d := range diffs {
		var part strings.Builder
		for _, code := range d.Text {
			part.WriteString(words[code-firstCode])
		}
		// A space between two changed words belongs to the change.
		changed := d.Type != diffmatchpatch.DiffEqual || i > 0 && i < len(diffs)-1 && strings.TrimSpace(part.String()) == ""
		if !changed {
			shared += part.Len()
		}
		if d.Type != diffmatchpatch.DiffInsert {
			was = extend(was, part.String(), changed)
		}
		if d.Type != diffmatchpatch.DiffDelete {
			now = extend(now, part.String(), changed)
		}
	}
	if 3*shared < min(len(before), len(after)) {
		return []stretch{{Text: before}}, []stretch{{Text: after}}
	}
	return was, now
}

func extend(list []stretch, text string, changed bool) []stretch {
	if last := len(list) - 1; last >= 0 && list[last].Changed == changed {
		list[last].Text += text
		return list
	}
	return append(list, stretch{text, changed})
}

// splitWords loses nothing. In scripts that put no space between words, each character is one.
func splitWords(s string) (words []string) {
	start, inWord := 0, false
	for i, r := range s {
		if unicode.In(r, unicode.M, unicode.Cf) {
			continue
		}
		letter := unicode.In(r, unicode.L, unicode.N) &&
			!unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
		if i > start && (!letter || !inWord) {
			words, start = append(words, s[start:i]), i
		}
		inWord = letter
	}
	if s == "" {
		return nil
	}
	return append(words, s[start:])
}

// fromFirstChange leaves out most of a long start that two texts share, so that their first difference is in view.
func fromFirstChange(before, after string) (was, now string) {
	const kept = 200
	shared := 0
	for shared < min(len(before), len(after)) && before[shared] == after[shared] {
		shared++
	}
	if shared < 3*kept || before == after {
		return before, after
	}
	from := shared - kept
	for !utf8.RuneStart(before[from]) {
		from--
	}
	return "… " + before[from:], "… " + after[from:]
}
