package shape

import (
	"bytes"

	"github.com/tidwall/gjson"
)

// IsJSON reports whether text is one JSON value, nested no deeper than [MaxDepth]. Use it on text from
// outside: gjson.Valid alone recurses without a bound, and a stack overflow cannot be recovered from.
func IsJSON(text string) bool { return !NestsDeeper(text, MaxDepth) && gjson.Valid(text) }

// NestsDeeper reports whether the brackets of a JSON text, whole or not, nest deeper than most.
func NestsDeeper(text string, most int) bool {
	for i, depth := 0, 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = closingQuote(text, i)
		case '{', '[':
			depth++
			if depth > most {
				return true
			}
		case '}', ']':
			depth--
		}
	}
	return false
}

// IsTooDeepToDecode reports whether data nests far deeper than anything that Gavel writes, so that it must be
// kept from a decoder. It costs next to nothing on a usual line.
func IsTooDeepToDecode(data []byte) bool {
	const most = 10_000
	return bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > most && NestsDeeper(string(data), most)
}
