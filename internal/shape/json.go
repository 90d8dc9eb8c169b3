package shape

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// This file checks, decodes and encodes JSON. Its scanners are written by hand because they run on every row of a
// dataset, and the same checks take 1.5 to 4 times as long through gjson or a tokenizer.

// MaxDepth is how deep [Validate] lets JSON nest.
const MaxDepth = 200

// Validate returns an error unless text is one JSON value in which no object repeats a key.
// Parsers disagree on which of two values wins, so neither can be trusted.
func Validate(text string) error {
	var keyRoom [32]string
	var openRoom [8]int
	keys, open := keyRoom[:0], openRoom[:0] // the open objects' keys, and where each one's start
	var last, repeated string
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			end := closingQuote(text, i)
			last, i = text[i:min(end+1, len(text))], end
		case ':':
			if strings.Contains(last, `\`) {
				last = `"` + gjson.Parse(last).Str + `"`
			}
			keys = append(keys, last)
		case '{', '[':
			open = append(open, len(keys))
			if len(open) > MaxDepth {
				return fmt.Errorf("the JSON is nested more than %d deep; flatten it", MaxDepth)
			}
		case '}', ']':
			if len(open) == 0 {
				break
			}
			start := open[len(open)-1]
			own := keys[start:]
			slices.Sort(own)
			for k := 1; k < len(own); k++ {
				if own[k] == own[k-1] {
					repeated = own[k]
				}
			}
			keys, open = keys[:start], open[:len(open)-1]
		}
	}
	if !gjson.Valid(text) {
		cause := json.Unmarshal([]byte(text), new(json.RawMessage))
		fix := "check the quotes, commas and brackets"
		if syntax, ok := errors.AsType[*json.SyntaxError](cause); ok && syntax.Offset > 0 {
			switch rest := text[syntax.Offset-1:]; {
			case strings.HasPrefix(rest, "NaN"), strings.HasPrefix(rest, "Infinity"):
				fix = "write null in place of NaN or Infinity"
			case strings.HasPrefix(rest, "//"), strings.HasPrefix(rest, "#"):
				fix = "JSON has no comments, so remove this one"
			}
		}
		return fmt.Errorf("not valid JSON: %w; %s", cause, fix)
	}
	if repeated != "" {
		return fmt.Errorf("the key %s is given twice; keep one", repeated)
	}
	return nil
}

// closingQuote returns the index of the quote that ends the string opened at i, or len(text).
func closingQuote(text string, i int) int {
	for {
		n := strings.IndexByte(text[i+1:], '"')
		if n < 0 {
			return len(text)
		}
		i += 1 + n
		slashes := 0
		for text[i-1-slashes] == '\\' {
			slashes++
		}
		if slashes%2 == 0 {
			return i
		}
	}
}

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

// Marshal encodes v as one line of JSON with no line end, and leaves <, > and & as they are.
func Marshal(v any) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(line.Bytes(), []byte("\n")), err
}

// ASCII escapes JSON so that it reads the same in a suite whose files have a legacy encoding.
func ASCII(line []byte) (out []byte) {
	for _, r := range string(line) {
		if r < utf8.RuneSelf {
			out = append(out, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return out
}
