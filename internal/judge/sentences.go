package judge

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

var jsonString = text.Pattern(`"(?:[^"\\]|\\.)*"\s*:?`)

// sentenceEnds returns the position after each sentence of s, and then its length. It reads every answer, and a
// regular expression would take ten times as long.
func sentenceEnds(s string) (ends []int) {
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		i += size
		switch r {
		case '\n', '。', '！', '？':
			ends = append(ends, i)
		case '.', '!', '?', '։', '؟', '।': // these end a sentence only before a space
			if rest := strings.TrimLeft(s[i:], `"'”’)]*`); rest != "" && strings.ContainsAny(rest[:1], " \t\n\f\r") {
				i = len(s) - len(rest) + 1
				ends = append(ends, i)
			}
		}
	}
	return append(ends, len(s))
}

// withoutSentences returns a text without the sentences that drop is true of. In JSON, those are the sentences of
// its string values, and it stays JSON. A piece with no letter, such as a list's number, is no sentence.
func withoutSentences(s string, drop func(sentence string) bool) string {
	if !strings.ContainsAny(s, "{[") || !shape.IsJSON(s) {
		return proseWithout(s, drop)
	}
	return jsonString().ReplaceAllStringFunc(s, func(written string) string {
		if strings.HasSuffix(written, ":") {
			return written
		}
		value := gjson.Parse(written).Str
		if kept := proseWithout(value, drop); kept != value {
			return string(gjson.AppendJSONString(nil, kept))
		}
		return written
	})
}

func proseWithout(s string, drop func(sentence string) bool) string {
	var kept strings.Builder
	start := 0
	for _, end := range sentenceEnds(s) {
		if piece := s[start:end]; !strings.ContainsFunc(piece, unicode.IsLetter) || !drop(strings.TrimSpace(piece)) {
			kept.WriteString(piece)
		}
		start = end
	}
	if kept.Len() == len(s) {
		return s
	}
	return strings.TrimSpace(kept.String())
}

// sentencesIn returns what [withoutSentences] can drop.
func sentencesIn(s string) (sentences []string) {
	withoutSentences(s, func(sentence string) bool {
		sentences = append(sentences, sentence)
		return false
	})
	return sentences
}
