package convert

import (
	"encoding/json"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/problem"
)

// A node is a value of a configuration, with its place.
type node struct {
	gjson.Result
	at problem.Place
	// syntax is nil where no line is known beyond that of the value around it.
	syntax ast.Node
}

// readNode reads a YAML or JSON file.
func readNode(path string) (node, error) {
	n := node{at: problem.Place{File: path}}
	text, err := config.ReadText(path)
	if err != nil {
		return n, err
	}
	var value any
	if err := config.Decode(text, n.at, &value); err != nil {
		return n, err
	}
	n.Result = jsonOf(value)
	if file, err := parser.ParseBytes([]byte(text), 0); err == nil && len(file.Docs) > 0 {
		n.syntax = file.Docs[len(file.Docs)-1].Body
	}
	return n, nil
}

func jsonOf(value any) gjson.Result {
	encoded, _ := json.Marshal(value) // it was read from a file
	return gjson.ParseBytes(encoded)
}

func (n node) child(value gjson.Result, syntax ast.Node, start ast.Node) node {
	child := node{Result: value, at: n.at, syntax: syntax}
	if start != nil {
		child.at.Line = start.GetToken().Position.Line
	}
	return child
}

func (n node) get(key string) node {
	value := gjson.Result{}
	if n.IsObject() {
		value = n.Get(gjson.Escape(key))
	}
	if mapping, ok := n.syntax.(*ast.MappingNode); ok {
		for _, pair := range mapping.Values {
			if pair.Key.GetToken().Value == key {
				return n.child(value, pair.Value, pair.Key)
			}
		}
	}
	return n.child(value, nil, nil)
}

// members yields a mapping's keys and values, in the order of the keys.
func (n node) members() iter.Seq2[string, node] {
	return func(yield func(string, node) bool) {
		if !n.IsObject() {
			return
		}
		for _, key := range slices.Sorted(maps.Keys(n.Map())) {
			if !yield(key, n.get(key)) {
				return
			}
		}
	}
}

// items returns a list's items. Any other value is a list of itself.
func (n node) items() (items []node) {
	if !n.IsArray() && n.Type != gjson.Null {
		return []node{n}
	}
	list, _ := n.syntax.(*ast.SequenceNode)
	for i, value := range n.Array() {
		if list != nil && i < len(list.Values) {
			items = append(items, n.child(value, list.Values[i], list.Values[i]))
		} else {
			items = append(items, n.child(value, nil, nil))
		}
	}
	return items
}

// isEmpty reports whether a value is missing, null, or a list or mapping with nothing in it.
func (n node) isEmpty() bool { return n.Type == gjson.Null || n.Raw == "{}" || n.Raw == "[]" }

// loaded returns what a value stands for: the content of the YAML or JSON file that it names, or the part of the
// configuration that its $ref points to. Any other value stands for itself.
func (c *converter) loaded(n node) node {
	if reference := n.get("$ref"); reference.Exists() {
		found := c.root
		for key := range strings.SplitSeq(strings.TrimPrefix(reference.Str, "#/"), "/") {
			found = found.get(key)
		}
		if !found.Exists() {
			c.gap(n, "%s is not in this file; write its content here", reference.Str)
		}
		return found
	}
	path, isFile := strings.CutPrefix(n.Str, "file://")
	if !isFile || !isData(path) {
		return n
	}
	content, err := readNode(config.Under(c.from, path))
	if err != nil {
		c.gap(n, "%w", err)
	}
	return content
}

func isData(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path))
}

// filesOf returns the files that a text such as file://tests/*.yaml names. ok is false for any other value.
func (c *converter) filesOf(n node) (paths []string, ok bool) {
	pattern, ok := strings.CutPrefix(n.Str, "file://")
	if !ok {
		return nil, false
	}
	paths, err := dataset.Files(c.from, []string{pattern})
	if err != nil {
		c.gap(n, "%w", err)
	}
	return paths, true
}

// textOf reads a text file that the configuration names. A hidden one, such as .env, may hold keys, and is left alone.
func textOf(path string) (string, error) {
	if strings.HasPrefix(filepath.Base(path), ".") {
		return "", problem.Place{File: path}.Errorf("is a hidden file, and is not copied")
	}
	return config.ReadText(path)
}
