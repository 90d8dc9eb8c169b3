package eval

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// unhashedFields are left out of a digest at any depth, since they describe the call and not the answer.
var unhashedFields = []string{"Usage", "LatencyMS", "Model"}

var contentBuffers = sync.Pool{New: func() any { return new([]byte) }}

// contentDigest returns a short hash of what a rater sees of v, or "" if that is nothing.
func contentDigest(v any) string {
	buffer := contentBuffers.Get().(*[]byte)
	defer contentBuffers.Put(buffer)
	*buffer = appendContent((*buffer)[:0], reflect.ValueOf(v), false)
	if len(*buffer) == 0 {
		return ""
	}
	sum := sha256.Sum256(*buffer)
	return hex.EncodeToString(sum[:partLength/2])
}

// appendContent encodes a value for hashing. An empty value adds nothing, not even its field's name,
// so a new field leaves the digests of answers without it as they were.
func appendContent(to []byte, v reflect.Value, isJSON bool) []byte {
	if v.IsZero() {
		return to
	}
	switch {
	case v.Kind() == reflect.Pointer:
		return appendContent(to, v.Elem(), isJSON)
	case v.Kind() == reflect.String && isJSON:
		return append(to, canonicalJSON([]byte(validText(v.String())))...)
	case v.Kind() == reflect.String: // a checkout on Windows changes line ends, and that is no edit
		return append(to, strings.ReplaceAll(validText(v.String()), "\r\n", "\n")...)
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		return append(to, canonicalJSON(v.Bytes())...)
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			to = appendMember(to, "", v.Index(i), isJSON)
		}
		return to
	case v.Kind() == reflect.Struct:
		for _, field := range hashedFields(v.Type()) {
			to = appendMember(to, field.name, v.Field(field.index), field.isJSON)
		}
		return to
	case v.Kind() == reflect.Map && v.Len() == 0:
		return to
	}
	data, _ := json.Marshal(v.Interface()) // a trial is stored as JSON, so its fields encode
	return append(to, canonicalJSON(data)...)
}

// appendMember appends a value, its name and the lengths of both, so that two different values never give the same
// bytes.
func appendMember(to []byte, name string, v reflect.Value, isJSON bool) []byte {
	start := len(to)
	to = appendContent(to, v, isJSON)
	size := len(to) - start
	if size == 0 {
		return to
	}
	to = append(to, name...)
	to = append(to, byte(len(name)))
	return binary.LittleEndian.AppendUint64(to, uint64(size))
}

// A hashedField is a struct's field that is part of a digest, under its JSON name.
type hashedField struct {
	name  string
	index int
	// isJSON marks a text with the tag `digest:"json"`.
	isJSON bool
}

var hashedFieldsByType sync.Map

func hashedFields(t reflect.Type) []hashedField {
	if known, ok := hashedFieldsByType.Load(t); ok {
		return known.([]hashedField)
	}
	var fields []hashedField
	for i := range t.NumField() {
		field := t.Field(i)
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		tag := field.Tag.Get("digest")
		if field.IsExported() && name != "-" && tag != "-" && !slices.Contains(unhashedFields, field.Name) {
			fields = append(fields, hashedField{cmp.Or(name, field.Name), i, tag == "json"})
		}
	}
	slices.SortFunc(fields, func(a, b hashedField) int { return cmp.Compare(a.name, b.name) })
	hashedFieldsByType.Store(t, fields)
	return fields
}

// validText returns a text as it comes back from JSON, which replaces each byte that is not UTF-8.
func validText(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return string([]rune(s))
}

// canonicalJSON returns JSON without its spacing, escapes and order of keys, and any other text as it is.
func canonicalJSON(data []byte) []byte {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil || len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0 {
		return data
	}
	if value == nil {
		return nil
	}
	canonical, _ := json.Marshal(value) // what was decoded always encodes
	return canonical
}
