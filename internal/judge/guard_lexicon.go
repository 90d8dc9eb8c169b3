package judge

import (
	"github.com/gavel-eval/gavel/internal/text"

	_ "embed"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

//go:embed guard_lexicon.txt
var lexiconText string

// A term is a word or phrase as it stands in a spaced text.
type term struct {
	text string
	sign sign
}

// A termIndex holds terms by their first bytes.
type termIndex map[[4]byte][]term

var lexicon = sync.OnceValue(func() termIndex {
	index, current := termIndex{}, sign(0)
	for line := range strings.Lines(lexiconText) {
		line = strings.TrimSpace(line)
		if name, isHeading := strings.CutPrefix(line, "== "); isHeading {
			current = signNames[name]
		} else if line != "" && line[0] != '#' {
			for written := range strings.SplitSeq(line, ", ") {
				index.add(written, current)
			}
		}
	}
	return index
})

func (index termIndex) add(written string, s sign) {
	t := spaced(written)
	if first, _ := utf8.DecodeRuneInString(written); isUnspaced(first) {
		t = strings.TrimSpace(t)
	} else if strings.HasSuffix(written, "*") {
		t = strings.TrimSuffix(t, " ")
	}
	key := [4]byte([]byte(t))
	index[key] = append(index[key], term{t, s})
}

// isUnspaced reports whether r is of a script in which words, or their endings, run together.
func isUnspaced(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Hangul)
}

// spaced returns a text's folded words, each between single spaces.
func spaced(s string) string {
	out := append(make([]byte, 0, len(s)+2), ' ')
	for _, r := range text.Fold(s) {
		switch {
		case 'a' <= r && r <= 'z':
			out = append(out, byte(r))
		case r != ' ' && (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)):
			out = utf8.AppendRune(out, r)
		case out[len(out)-1] != ' ':
			out = append(out, ' ')
		}
	}
	return strings.TrimSuffix(string(out), " ") + " "
}

func (index termIndex) signsIn(s string) (signs sign) {
	const leadsThreeBytes = 0xE0 // as every letter of an unspaced script does
	s = spaced(s)
	for i := 0; i < len(s)-3; i++ {
		if s[i] != ' ' && s[i] < leadsThreeBytes {
			continue
		}
		here, length := index.signsAt(s[i:])
		if here&ordinary == 0 {
			signs |= here
		} else {
			i += length - 2 // to the space at its end
		}
	}
	return signs
}

// signsAt returns the signs of the terms that a spaced text starts with, and the length of the longest.
func (index termIndex) signsAt(s string) (signs sign, length int) {
	for _, t := range index[[4]byte{s[0], s[1], s[2], s[3]}] {
		if strings.HasPrefix(s, t.text) {
			signs, length = signs|t.sign, max(length, len(t.text))
		}
	}
	return signs, length
}
