package config

import (
	"cmp"
	"encoding"
	"encoding/json"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"github.com/gavel-eval/gavel/internal/problem"
)

// Aliases can make a small file expand without end.
const (
	maxDepth = 100
	maxNodes = 1_000_000
)

var placeType = reflect.TypeFor[problem.Place]()

// NotConverted is the key under which a converted suite lists what it lacks. No file with it can be used.
const NotConverted = "not_converted"

// A Clearer is a struct that is told of each key that is written with an empty value, which it could not
// otherwise tell from a key that is left out.
type Clearer interface{ Clear(key string) }

// A Documented is a struct whose settings have their own page in the manual: see [problem.Place.Topic].
type Documented interface{ Topic() string }

type decoder struct {
	at           problem.Place
	anchors      map[string]ast.Node
	problems     problem.List
	depth, nodes int
	// merges keeps what a pointer or a map holds already.
	merges bool
}

func (d *decoder) place(n ast.Node) problem.Place { return d.placeOf(n.GetToken()) }

func (d *decoder) placeOf(t *token.Token) problem.Place {
	if d.at.Line > 0 || t == nil {
		return d.at
	}
	return problem.Place{File: d.at.File, Line: t.Position.Line, Topic: d.at.Topic}
}

func (d *decoder) errorf(n ast.Node, format string, args ...any) {
	d.problems.Add(d.place(n).Errorf(format, args...))
}

// enter returns the value behind n's anchors, aliases and tags, or nil after an error.
// The caller must defer leave.
func (d *decoder) enter(n ast.Node) ast.Node {
	d.depth++
	for d.nodes <= maxNodes {
		if t := n.GetToken(); t != nil { // a long text weighs as many values
			d.nodes += len(t.Value) / 16
		}
		if literal, ok := n.(*ast.LiteralNode); ok {
			d.nodes += len(literal.Value.Value) / 16
		}
		d.nodes++
		if d.nodes > maxNodes || d.depth > maxDepth {
			d.nodes = maxNodes + 1
			d.errorf(n, "nested more than %d deep, or more than %d values; check the aliases", maxDepth, maxNodes)
			return nil
		}
		switch node := n.(type) {
		case *ast.AnchorNode:
			n = node.Value
		case *ast.TagNode:
			n = node.Value
		case *ast.AliasNode:
			name := node.Value.GetToken().Value
			n = d.anchors[name]
			if n == nil {
				d.errorf(node, "no anchor is named %q; put a text that starts with * in quotes", name)
				return nil
			}
		default:
			return n
		}
	}
	return nil
}

func (d *decoder) leave() { d.depth-- }

// decode fills v from n. key names the value in messages.
func (d *decoder) decode(n ast.Node, v reflect.Value, key string) {
	defer d.leave()
	n = d.enter(n)
	if n == nil {
		return
	}
	if v.Kind() == reflect.Pointer {
		if v.IsNil() || !d.merges {
			v.Set(reflect.New(v.Type().Elem()))
		}
		v = v.Elem()
	}
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		d.decodeStruct(n, v, key)
	case kind == reflect.Interface:
		d.decodeAny(n, v, key)
	case n.Type() == ast.NullType:
		if kind != reflect.Map && kind != reflect.Slice {
			d.errorf(n, "%s has no value; give it one or remove it", key)
		}
	case kind == reflect.Map:
		if v.IsNil() || !d.merges {
			v.Set(reflect.MakeMap(v.Type()))
		}
		d.eachPair(n, key, func(k, value ast.Node) {
			name, item := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			d.decode(k, name, "a key of "+key)
			if earlier := v.MapIndex(name); d.merges && earlier.IsValid() {
				item.Set(earlier)
			}
			d.decode(value, item, text(k))
			setPlace(item, d.place(k))
			v.SetMapIndex(name, item)
		})
	case kind == reflect.Slice:
		items := []ast.Node{n}
		if seq, ok := n.(*ast.SequenceNode); ok {
			items = seq.Values
		}
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		for i, item := range items {
			d.decode(item, v.Index(i), key)
		}
	default:
		d.decodeScalar(n, v, key)
	}
}

// eachPair visits a mapping's entries, merged ones first so that its own keys win.
func (d *decoder) eachPair(n ast.Node, key string, visit func(k, v ast.Node)) {
	defer d.leave()
	n = d.enter(n)
	if n == nil {
		return
	}
	mapping, ok := n.(*ast.MappingNode)
	if !ok {
		d.errorf(n, "%s must be a mapping of key: value", key)
		return
	}
	for _, pair := range mapping.Values {
		if !pair.Key.IsMergeKey() {
			continue
		}
		sources := []ast.Node{pair.Value}
		if seq, ok := pair.Value.(*ast.SequenceNode); ok {
			sources = seq.Values
		}
		for i := len(sources) - 1; i >= 0; i-- {
			d.eachPair(sources[i], key, visit)
		}
	}
	for _, pair := range mapping.Values {
		if !pair.Key.IsMergeKey() {
			visit(pair.Key, pair.Value)
		}
	}
}

func (d *decoder) decodeStruct(n ast.Node, v reflect.Value, key string) {
	if documented, ok := v.Addr().Interface().(Documented); ok {
		defer func(outer string) { d.at.Topic = outer }(d.at.Topic)
		d.at.Topic = documented.Topic()
	}
	defer setPlace(v, d.place(n))
	if n.Type() == ast.NullType {
		return
	}
	if short, ok := v.Addr().Interface().(encoding.TextUnmarshaler); ok && isScalar(n) {
		d.problems.Add(d.place(n).Wrap(short.UnmarshalText([]byte(text(n)))))
		return
	}
	var names []string
	fields := map[string][]int{}
	for _, f := range reflect.VisibleFields(v.Type()) {
		if name, _, _ := strings.Cut(f.Tag.Get("yaml"), ","); name != "" && name != "-" {
			names, fields[name] = append(names, name), f.Index
		}
	}
	d.eachPair(n, key, func(k, value ast.Node) {
		name := text(k)
		if index, ok := fields[name]; ok {
			d.decode(value, v.FieldByIndex(index), name)
			if clearer, ok := v.Addr().Interface().(Clearer); ok && v.FieldByIndex(index).IsZero() {
				clearer.Clear(name)
			}
		} else if name == NotConverted {
			d.errorf(k, "what is listed under %s is missing from the suite; add it or do without it, then delete the list", name)
		} else {
			d.errorf(k, "unknown key %q; %s", name, problem.Suggest(name, names))
		}
	})
}

func setPlace(v reflect.Value, at problem.Place) {
	v = reflect.Indirect(v)
	if v.Kind() != reflect.Struct {
		return
	}
	if documented, ok := reflect.Zero(v.Type()).Interface().(Documented); ok {
		at.Topic = documented.Topic()
	}
	for f, field := range v.Fields() {
		if f.Type == placeType && field.CanSet() {
			field.Set(reflect.ValueOf(at))
		} else if f.Anonymous {
			setPlace(field, at)
		}
	}
}

// longInteger matches those that a float64 would round.
var longInteger = regexp.MustCompile(`^-?[1-9]\d{15,}$`)

func isQuoted(n ast.Node) bool {
	kind := n.GetToken().Type
	return kind == token.SingleQuoteType || kind == token.DoubleQuoteType || n.Type() == ast.LiteralType
}

func (d *decoder) decodeAny(n ast.Node, v reflect.Value, key string) {
	if number := text(n); longInteger.MatchString(number) && !isQuoted(n) {
		v.Set(reflect.ValueOf(json.Number(number)))
		return
	}
	var value reflect.Value
	switch n.Type() {
	case ast.NullType:
		return
	case ast.MappingType:
		value = reflect.ValueOf(new(map[string]any))
	case ast.SequenceType:
		value = reflect.ValueOf(new([]any))
	case ast.BoolType:
		value = reflect.ValueOf(new(bool))
	case ast.IntegerType, ast.FloatType:
		value = reflect.ValueOf(new(float64))
	default:
		value = reflect.ValueOf(new(string))
	}
	d.decode(n, value.Elem(), key)
	v.Set(value.Elem())
}

func (d *decoder) decodeScalar(n ast.Node, v reflect.Value, key string) {
	if !isScalar(n) {
		d.errorf(n, "%s must be a single value; put a text that holds {, [ or \": \" in quotes", key)
		return
	}
	s := text(n)
	number, err := strconv.ParseFloat(s, 64)
	isNumber := err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
	switch {
	case v.Kind() == reflect.String:
		v.SetString(s)
	case v.Type() == reflect.TypeFor[time.Duration]():
		if isNumber {
			s += "s"
		}
		duration, err := time.ParseDuration(s)
		if err != nil || duration <= 0 {
			d.errorf(n, "%s is %q; write a length of time such as 30s or 2m", key, text(n))
		}
		v.SetInt(int64(duration))
	case v.Kind() == reflect.Bool:
		switch strings.ToLower(s) {
		case "true", "yes", "on":
			v.SetBool(true)
		case "false", "no", "off":
			v.SetBool(false)
		default:
			d.errorf(n, "%s is %q; write true or false", key, s)
		}
	case v.CanFloat() && isNumber:
		v.SetFloat(number)
	case v.CanFloat():
		d.errorf(n, "%s is %q; write a number such as 0.95", key, s)
	case isNumber && number == math.Trunc(number) && math.Abs(number) < 1<<53:
		v.SetInt(int64(number))
	default:
		d.errorf(n, "%s is %q; write a whole number", key, s)
	}
}

func isScalar(n ast.Node) bool {
	_, ok := n.(ast.ScalarNode)
	return ok
}

func text(n ast.Node) string {
	switch node := n.(type) {
	case *ast.LiteralNode:
		return node.Value.Value
	case *ast.StringNode:
		return StringValue(node)
	}
	return n.GetToken().Value
}

var lineBreaks = regexp.MustCompile(`[ \t]*\n[ \t\n]*`)

// StringValue returns a YAML text. It folds a single-quoted one of several lines from its source,
// since the parser misplaces the white space next to an escaped quote that starts a line.
func StringValue(n *ast.StringNode) string {
	source := strings.TrimSpace(n.Token.Origin)
	if n.Token.Type != token.SingleQuoteType || !strings.Contains(source, "\n") || source[0] != '\'' {
		return n.Value
	}
	return lineBreaks.ReplaceAllStringFunc(
		strings.ReplaceAll(source[1:len(source)-1], "''", "'"),
		func(gap string) string {
			return cmp.Or(strings.Repeat("\n", strings.Count(gap, "\n")-1), " ")
		},
	)
}
