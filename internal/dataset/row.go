package dataset

import (
	"encoding/json"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

// A Row is one case as a file gives it. The case's Bucket and Locale are empty unless it names them.
type Row struct {
	Case eval.Case
	// Answer is the recorded answer, or nil if the row carries none.
	Answer *eval.Answer
	// Unnamed is set where the row gives no id, so that the case's is derived.
	Unnamed bool
	// IsTranscript is set once a recorded conversation has been split into the case and its answer.
	IsTranscript bool
	// ReferenceName is the key that gave the reference, if that is another tool's word for the right answer.
	ReferenceName string
	// Trial is the number that the row gives, or 0.
	Trial int
	// Extra holds the fields in [Reader.Extra] that have a value. A table's cell is a JSON string.
	Extra map[string]json.RawMessage
	Place problem.Place
	// Size is about how many bytes its values took as they were written, with the documents that they name.
	Size int
}

// Text returns an extra field as text, or "" if the row lacks it. Other JSON is as it was written.
func (r *Row) Text(name string) string {
	raw, ok := r.Extra[name]
	if !ok {
		return ""
	}
	return shape.Text(gjson.ParseBytes(raw))
}

// Number returns an extra field as a number, which may have a decimal comma. ok is false if the
// row lacks the field, and err is a problem if it is no number.
func (r *Row) Number(name string) (n float64, ok bool, err error) {
	return readExtra(r, name, ParseNumber)
}

// Bool returns an extra field as a boolean, written as true, yes, 1, x and so on. Its other
// results are those of [Row.Number].
func (r *Row) Bool(name string) (b, ok bool, err error) { return readExtra(r, name, ParseBool) }

// Value returns an extra field as JSON, with a cell that spells a list or an object parsed.
func (r *Row) Value(name string) gjson.Result {
	v := gjson.ParseBytes(r.Extra[name])
	if parsed, ok := parseCell(v.Str); ok {
		return parsed
	}
	return v
}

func readExtra[T any](r *Row, name string, parse func(string) (T, error)) (value T, ok bool, err error) {
	content := r.Text(name)
	if text.Blank(content) {
		return value, false, nil
	}
	value, err = parse(content)
	if err != nil {
		return value, false, r.Place.Errorf("%s: %w", name, err)
	}
	return value, true, nil
}
