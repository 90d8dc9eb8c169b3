package config

import (
	"errors"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// ErrNoPlace says that a text has no plain mapping or list where [Insert] needs one.
var ErrNoPlace = errors.New("it is not a plain mapping or list there")

// Insert returns YAML with one more setting, and with all its other lines as they were. value, which must be YAML of
// one line, goes under the path of keys. If the path leads to a list already, item is added to that instead.
func Insert(text string, path []string, value, item string) (string, error) {
	file, err := parser.ParseBytes([]byte(text), 0)
	if err != nil {
		return "", err
	}
	at := slices.IndexFunc(file.Docs, func(doc *ast.DocumentNode) bool { _, ok := doc.Body.(*ast.MappingNode); return ok })
	if at < 0 {
		return "", ErrNoPlace
	}
	node := file.Docs[at].Body
	for ; len(path) > 0; path = path[1:] {
		mapping, ok := node.(*ast.MappingNode)
		if !ok {
			return "", ErrNoPlace
		}
		at := slices.IndexFunc(mapping.Values, func(pair *ast.MappingValueNode) bool {
			return pair.Key.GetToken().Value == path[0]
		})
		if at < 0 {
			return insertPair(text, mapping, path, value), nil
		}
		node = mapping.Values[at].Value
	}
	list, ok := node.(*ast.SequenceNode)
	switch {
	case !ok:
		return "", ErrNoPlace
	case list.IsFlowStyle:
		return insertInFlow(text, list.Start, item, len(list.Values)), nil
	}
	return insertLine(text, list.Start, "- "+item), nil
}

func insertPair(text string, mapping *ast.MappingNode, path []string, value string) string {
	for _, key := range slices.Backward(path[1:]) {
		value = "{" + key + ": " + value + "}"
	}
	if mapping.IsFlowStyle {
		return insertInFlow(text, mapping.Start, path[0]+": "+value, len(mapping.Values))
	}
	last := mapping.Values[len(mapping.Values)-1].Key.GetToken()
	return insertLine(text, last, path[0]+": "+value)
}

// insertInFlow adds an entry after an opening bracket.
func insertInFlow(text string, bracket *token.Token, entry string, others int) string {
	if others > 0 {
		entry += ", "
	}
	lines := strings.SplitAfter(text, "\n")
	line := []rune(lines[bracket.Position.Line-1])
	column := min(bracket.Position.Column, len(line))
	lines[bracket.Position.Line-1] = string(line[:column]) + entry + string(line[column:])
	return strings.Join(lines, "")
}

// insertLine adds a line above a token and the comment on it, with the token's indent.
func insertLine(text string, before *token.Token, line string) string {
	lines, at := strings.SplitAfter(text, "\n"), before.Position.Line-1
	indent, ending := strings.Repeat(" ", before.Position.Column-1), "\n"
	if strings.Contains(text, "\r\n") {
		ending = "\r\n"
	}
	for at > 0 && strings.HasPrefix(lines[at-1], indent+"#") {
		at--
	}
	return strings.Join(slices.Insert(lines, at, indent+line+ending), "")
}
