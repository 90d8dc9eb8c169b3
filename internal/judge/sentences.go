package judge

import (
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

var (
	sentenceEnd = text.Pattern(`[.!?։؟।]+["'”’)\]*]*\s|[。！？]|\n`)
	jsonString  = text.Pattern(`"(?:[^"\\]|\\.)*"\s*:?`)
)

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
	for _, end := range append(sentenceEnd().FindAllStringIndex(s, -1), []int{len(s), len(s)}) {
		if piece := s[start:end[1]]; !strings.ContainsFunc(piece, unicode.IsLetter) || !drop(strings.TrimSpace(piece)) {
			kept.WriteString(piece)
		}
		start = end[1]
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
