package config

import (
	"fmt"
	"strings"

	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"
)

// The YAML parser takes hundreds of bytes for a token, and memory or time by the square of a
// document's depth and of a mapping's keys.
const (
	maxMarks = 500_000
	maxKeys  = 10_000
)

// Tokenize splits YAML text for the parser, unless it is more than the parser can bear.
func Tokenize(text string) (token.Tokens, error) {
	if marks(text) > maxMarks {
		return nil, fmt.Errorf("more than %d lines and punctuation marks stand in one piece of YAML", maxMarks)
	}
	tokens := lexer.Tokenize(text)
	type block struct{ column, keys int }
	var open []block
	brackets := 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets = max(0, brackets-1)
		case token.SequenceEntryType, token.MappingKeyType, token.MappingValueType:
			if brackets > 0 {
				continue
			}
			column := t.Position.Column
			if t.Type == token.MappingValueType && t.Prev != nil {
				column = t.Prev.Position.Column
			}
			for len(open) > 0 && open[len(open)-1].column > column {
				open = open[:len(open)-1]
			}
			if len(open) == 0 || open[len(open)-1].column < column {
				open = append(open, block{column: column})
			}
			if last := &open[len(open)-1]; t.Type == token.MappingValueType {
				last.keys++
				if last.keys > maxKeys {
					return nil, fmt.Errorf("a mapping has more than %d keys", maxKeys)
				}
			}
		}
		if len(open)+brackets > maxDepth {
			return nil, fmt.Errorf("the YAML is nested more than %d deep", maxDepth)
		}
	}
	return tokens, nil
}

// marks counts the characters that can start or end a token.
func marks(text string) (n int) {
	for _, mark := range "\n,[{:-?*&!\"'#|>]}" {
		n += strings.Count(text, string(mark))
	}
	return n
}
