// Package shape reads answers, messages, documents and tool calls from JSON, in the loose shapes
// that datasets and apps write them in.
//
// Every function takes a value of valid JSON (see [Validate]). A missing or null value gives nil,
// and an empty list gives an empty slice, since "not reported" differs from "none".
package shape

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Text returns a string's text, nothing for null, and any other value's JSON as it was written.
func Text(v gjson.Result) string {
	switch v.Type {
	case gjson.String:
		return v.Str
	case gjson.Null:
		return ""
	}
	return v.Raw
}

// first returns the first of an object's keys that has a value.
func first(v gjson.Result, keys ...string) gjson.Result {
	for _, key := range keys {
		if found := v.Get(key); found.Type != gjson.Null {
			return found
		}
	}
	return gjson.Result{}
}

// each decodes the items of a list, or a single value as a list of one.
func each[T any](v gjson.Result, decode func(gjson.Result) (T, error)) ([]T, error) {
	if v.Type == gjson.Null {
		return nil, nil
	}
	items := v.Array()
	out := make([]T, len(items))
	for i, item := range items {
		var err error
		out[i], err = decode(item)
		if err != nil {
			return nil, fmt.Errorf("item %d %w", i+1, err)
		}
	}
	return out, nil
}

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
