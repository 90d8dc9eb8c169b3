// Package shape reads answers, messages, documents and tool calls from JSON, in the loose shapes
// that datasets and apps write them in.
//
// Every function takes a value of valid JSON (see [Validate]). A missing or null value gives nil,
// and an empty list gives an empty slice, since "not reported" differs from "none".
package shape

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/text"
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

// Items returns a list of single values, none of them empty.
func Items(list gjson.Result) (texts []string, err error) {
	if list.IsObject() {
		return nil, errors.New(`is an object; write a list such as ["a", "b"]`)
	}
	list.ForEach(func(_, item gjson.Result) bool {
		if content := Text(item); item.Type == gjson.JSON || text.Blank(content) {
			err = fmt.Errorf("item %d is empty or not a text; correct or remove it", len(texts)+1)
		} else {
			texts = append(texts, strings.Clone(content))
		}
		return err == nil
	})
	return texts, err
}
