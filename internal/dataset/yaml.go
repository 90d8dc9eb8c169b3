package dataset

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/shape"
)

// readYAML parses each document, and each item of a list that starts in the first column, on its
// own. So a long list streams, and one bad item does not hide the next.
func (f *file) readYAML(in io.Reader) error {
	y := yamlFile{file: f, anchors: map[string]ast.Node{}}
	var chunk strings.Builder
	inList := false
	flush := func() error {
		defer chunk.Reset()
		return y.parse(chunk.String())
	}
	l := newLines(in, f.name)
	for l.next() {
		startsItem, marker := hasIndicator(l.text, "-"), hasIndicator(l.text, "---") || hasIndicator(l.text, "...")
		if marker || startsItem && inList {
			if err := flush(); err != nil {
				return err
			}
		}
		if marker {
			l.text = l.text[3:]
		}
		if chunk.Len() == 0 {
			if text := strings.TrimSpace(l.text); text == "" || text[0] == '#' || text[0] == '%' {
				continue
			}
			y.offset, inList = l.at.Line-1, startsItem
		}
		chunk.WriteString(l.text)
		chunk.WriteByte('\n')
		if chunk.Len() > MaxCaseSize {
			return f.at(y.offset+1).
				Errorf("more than %d MB stand under one key or item; write the cases as a list at the top level, or as JSONL", MaxCaseSize>>20)
		}
	}
	if l.err != nil {
		return l.err
	}
	return flush()
}

func hasIndicator(line, indicator string) bool {
	rest, ok := strings.CutPrefix(line, indicator)
	return ok && (rest == "" || rest[0] == ' ' || rest[0] == '\t')
}

type yamlFile struct {
	*file
	offset  int // the lines before the part being parsed
	anchors map[string]ast.Node
	out     []byte
	steps   int
}

func (y *yamlFile) lineOf(n ast.Node) int { return y.offset + n.GetToken().Position.Line }

func (y *yamlFile) parse(text string) error {
	tokens, err := config.Tokenize(text)
	if err != nil {
		return y.emit(y.offset+1, nil, fmt.Errorf("%w; write the cases as a list at the top level, or as JSONL", err))
	}
	if i := slices.IndexFunc(tokens, cutsText); i >= 0 {
		cause := fmt.Errorf(
			"YAML reads %.40q as a comment; put the whole text in quotes, or a space after # if it is one",
			"#"+tokens[i].Value,
		)
		return y.emit(y.offset+tokens[i].Position.Line, nil, cause)
	}
	parsed, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		cause := fmt.Errorf(
			`not valid YAML: %s; check the indentation, and put a text that holds ": " or starts with a sign in quotes`,
			syntax.GetMessage(),
		)
		return y.emit(y.offset+syntax.GetToken().Position.Line, nil, cause)
	}
	if err != nil {
		return y.emit(y.offset+1, nil, fmt.Errorf("not valid YAML: %w", err))
	}
	for _, doc := range parsed.Docs {
		if doc.Body == nil {
			continue
		}
		list, err := y.cases(doc.Body)
		if err != nil {
			return err
		}
		for _, item := range list {
			if err := y.emitNode(item); err != nil {
				return err
			}
		}
	}
	return nil
}

// cutsText reports whether t is a comment that was likely meant as text: "Where is order #12?".
func cutsText(t *token.Token) bool {
	if t.Type != token.CommentType || t.Value == "" || t.Prev == nil || t.Prev.Position.Line != t.Position.Line {
		return false
	}
	numbered := t.Value[0] >= '0' && t.Value[0] <= '9'
	switch t.Prev.Type {
	case token.StringType:
		return numbered || t.Value[0] != ' ' && strings.Contains(t.Prev.Value, " ")
	case token.MappingValueType, token.SequenceEntryType:
		return numbered
	}
	return false
}

// cases returns the items of a list or of the list that a mapping wraps, or else the node itself.
func (y *yamlFile) cases(n ast.Node) ([]ast.Node, error) {
	list := []ast.Node{n}
	switch node := n.(type) {
	case *ast.SequenceNode:
		list = node.Values
	case *ast.MappingNode:
		if y.under != "" {
			return y.casesUnder(node), nil
		}
		var w wrapper
		for _, pair := range node.Values {
			seq, ok := pair.Value.(*ast.SequenceNode)
			objects := ok && len(seq.Values) > 0 &&
				(seq.Values[0].Type() == ast.MappingType || seq.Values[0].Type() == ast.AnchorType)
			if wraps, err := w.add(y.schema.meaning(pair.Key.GetToken().Value), objects); err != nil {
				return nil, y.at(y.lineOf(pair)).Wrap(err)
			} else if wraps {
				list = seq.Values
			} else {
				y.define(pair.Value)
			}
		}
	}
	return list, nil
}

// casesUnder leaves out the texts in the list, which name files.
func (y *yamlFile) casesUnder(root *ast.MappingNode) (list []ast.Node) {
	y.define(root)
	for _, pair := range root.Values {
		if pair.Key.GetToken().Value != y.under {
			continue
		}
		list = []ast.Node{pair.Value}
		if seq, ok := pair.Value.(*ast.SequenceNode); ok {
			list = slices.DeleteFunc(slices.Clone(seq.Values), func(n ast.Node) bool { return n.Type() == ast.StringType })
		}
	}
	return list
}

func (y *yamlFile) define(n ast.Node) {
	for _, found := range ast.Filter(ast.AnchorType, n) {
		anchor := found.(*ast.AnchorNode)
		y.anchors[anchor.Name.GetToken().Value] = anchor.Value
	}
}

func (y *yamlFile) emitNode(n ast.Node) error {
	y.define(n)
	y.out, y.steps = y.out[:0], 0
	if err := y.write(n, 0); err != nil {
		return y.emit(y.lineOf(n), nil, err)
	}
	return y.emitObject(y.lineOf(n), string(y.out))
}

// write appends n as JSON. A scalar stays as it was written, so 007 and 1.10 keep their zeros.
func (y *yamlFile) write(n ast.Node, depth int) error {
	const maxSteps = 2_000_000
	y.steps++
	if y.steps > maxSteps || depth > shape.MaxDepth || len(y.out) > MaxCaseSize {
		return errors.New("the case is too large or too deep once its aliases are expanded; check them")
	}
	switch node := n.(type) {
	case *ast.AnchorNode:
		return y.write(node.Value, depth+1)
	case *ast.TagNode:
		if _, scalar := node.Value.(ast.ScalarNode); !strings.HasPrefix(node.Start.Value, "!!") {
			return fmt.Errorf("%s is read as a YAML tag; put the text in quotes", node.Start.Value)
		} else if scalar && node.Start.Value == "!!str" && node.Value.Type() != ast.LiteralType {
			y.out = appendString(y.out, node.Value.GetToken().Value)
			return nil
		}
		return y.write(node.Value, depth+1)
	case *ast.AliasNode:
		name := node.Value.GetToken().Value
		if y.anchors[name] == nil {
			return fmt.Errorf("no anchor is named %q; put a text that starts with * in quotes", name)
		}
		return y.write(y.anchors[name], depth+1)
	case *ast.MappingNode:
		return y.writeMapping(node, depth+1)
	case *ast.SequenceNode:
		y.out = append(y.out, '[')
		for _, item := range node.Values {
			y.comma()
			if err := y.write(item, depth+1); err != nil {
				return err
			}
		}
		y.out = append(y.out, ']')
	case nil, *ast.NullNode:
		y.out = append(y.out, "null"...)
	case *ast.BoolNode:
		y.out = fmt.Append(y.out, node.Value)
	case *ast.LiteralNode:
		y.out = appendString(y.out, node.Value.Value)
	case *ast.StringNode:
		y.out = appendString(y.out, config.StringValue(node))
	default:
		if text := n.GetToken().Value; gjson.Valid(text) {
			y.out = append(y.out, text...)
		} else {
			y.out = appendString(y.out, text)
		}
	}
	return nil
}

func (y *yamlFile) comma() {
	if last := y.out[len(y.out)-1]; last != '[' && last != '{' {
		y.out = append(y.out, ',')
	}
}

// writeMapping writes a mapping's own keys, then the merged ones that it lacks.
func (y *yamlFile) writeMapping(node *ast.MappingNode, depth int) error {
	y.out = append(y.out, '{')
	seen := map[string]bool{}
	var merged []gjson.Result
	for _, pair := range node.Values {
		start := len(y.out)
		if _, scalar := pair.Key.(ast.ScalarNode); !scalar {
			return errors.New("a key is not a plain name; put a text that starts with { or ? in quotes")
		}
		if key := pair.Key.GetToken().Value; !pair.Key.IsMergeKey() {
			seen[key] = true
			y.comma()
			y.out = append(appendString(y.out, key), ':')
		}
		if err := y.write(pair.Value, depth); err != nil {
			return err
		}
		if pair.Key.IsMergeKey() {
			merged = append(merged, gjson.Parse(string(y.out[start:])).Array()...)
			y.out = y.out[:start]
		}
	}
	for _, other := range merged {
		if !other.IsObject() {
			return errors.New("<< merges something that is not a mapping; check its anchor")
		}
		for key, value := range other.ForEach {
			if !seen[key.Str] {
				seen[key.Str] = true
				y.comma()
				y.out = append(y.out, key.Raw+":"+value.Raw...)
			}
		}
	}
	y.out = append(y.out, '}')
	return nil
}
