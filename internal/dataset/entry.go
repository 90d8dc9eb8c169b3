package dataset

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/convert/export"
	"github.com/gavel-eval/gavel/internal/shape"
)

// An entry is one named value of a row.
type entry struct {
	*meaning
	value gjson.Result
	// cell marks a table's cell, whose text may spell a list or an object.
	cell bool
	// isOnlyMapped marks a value of an export that only the suite's columns read.
	isOnlyMapped bool
}

func (e *entry) blank() bool { return e.value.Type == gjson.Null }

func (e *entry) text() string { return shape.Text(e.value) }

func (e *entry) raw() json.RawMessage {
	if e.value.Raw != "" {
		return json.RawMessage(e.value.Raw)
	}
	return appendString(nil, e.value.Str)
}

// structured returns the list or object that a cell spells, or else the value itself.
func (e *entry) structured() gjson.Result {
	if e.cell {
		if v, ok := parseCell(e.value.Str); ok {
			return v
		}
	}
	return e.value
}

// emitObject reads a row from the text of a JSON object.
func (f *file) emitObject(line int, text string) error {
	if shape.Validate(text) != nil {
		text = export.WithoutNaN(text)
		if err := shape.Validate(text); err != nil {
			return f.emit(line, nil, err)
		}
	}
	object := gjson.Parse(text)
	if !object.IsObject() {
		return f.emit(line, nil, errors.New(`a case must be an object; write {"question": "..."}`))
	}
	if key := f.reader.Native; key != "" && len(f.schema.sources) > 0 && object.Get(key).Exists() {
		defer func(mapped *schema) { f.schema = mapped }(f.schema)
		f.schema = f.schema.unmapped()
	}
	f.entries = f.entries[:0]
	for key, value := range object.ForEach {
		f.entries = append(f.entries, entry{meaning: f.schema.meaning(key.Str), value: value})
	}
	return f.emitEntries(line)
}

// emitEntries reads the rows that f.entries hold, which is one unless they list several.
func (f *file) emitEntries(line int) error {
	if record := f.exported(); record != nil {
		return f.emitRecord(line, record)
	}
	for f.item = range f.items() {
		if f.isLeftOut() {
			f.rows++
			continue
		}
		if err := f.emitRow(line); err != nil {
			return err
		}
	}
	return nil
}

func (f *file) emitRow(line int) error {
	row, errs := f.buildRow()
	for _, err := range errs {
		if stop := f.emit(line, nil, err); stop != nil {
			return stop
		}
	}
	if len(errs) > 0 {
		return nil
	}
	return f.emit(line, row, nil)
}

func (f *file) buildRow() (*Row, []error) {
	if f.slots == nil {
		f.slots = make([]entry, int(fieldCount)+len(f.schema.extra))
	}
	clear(f.slots)
	b := builder{file: f, row: new(Row)}
	for _, e := range f.entries {
		b.route(e)
		b.row.Size += max(len(e.value.Raw), len(e.value.Str))
	}
	b.spread()
	if len(b.errs) == 0 {
		b.build()
	}
	return b.row, b.errs
}

// A builder makes one row. It first routes each entry to a field's slot or to the metadata.
type builder struct {
	*file
	row  *Row
	errs []error
}

func (b *builder) errorf(format string, args ...any) {
	b.errs = append(b.errs, fmt.Errorf(format, args...))
}

func (b *builder) route(e entry) {
	if e.err != nil {
		b.errs = append(b.errs, e.err)
		return
	}
	consumed := e.isOnlyMapped
	for _, src := range e.sources {
		mapped := entry{meaning: src.target, value: e.value, cell: e.cell}
		rest, _ := src.path(e.name)
		if len(rest) > 0 {
			mapped.value, mapped.cell = descend(e.value, rest, b.item), false
			if !mapped.value.Exists() {
				continue
			}
		}
		if !src.found {
			src.found = true
			b.reader.found.Store(src.key, true)
		}
		consumed = consumed || len(rest) == 0
		b.fill(mapped)
	}
	if consumed {
		return
	}
	if e.asksToBeSkipped() {
		b.errorf("%s would be ignored, as every case runs; write %s, or name it metadata.%[1]s", e.name, knownFailureForm)
	}
	if e.field == unknown && e.sources == nil && e.value.IsObject() && strings.Contains(e.value.Raw, `"must_`) {
		for key := range e.value.ForEach {
			if m := b.schema.meaning(key.Str); m.field >= fMustMention && m.field <= fMustNotCall {
				b.errorf("%s stands under %q, where nothing checks it; move it under expected", key.Str, e.name)
			}
		}
	}
	b.fill(e)
}

func (b *builder) fill(e entry) {
	if e.field == unknown {
		b.keep(e)
		return
	}
	switch slot := &b.slots[e.field]; {
	case slot.meaning == nil:
		*slot = e
	case e.rank > slot.rank || e.rank == slot.rank && slot.blank():
		b.keep(*slot)
		*slot = e
	case e.rank < slot.rank || e.blank():
		b.keep(e)
	default:
		b.errorf("%q and %q give the same field; keep one, or choose with columns:", slot.name, e.name)
	}
}

// spread routes what stands under expected and metadata.
func (b *builder) spread() {
	if e := b.slots[fExpected]; !e.blank() {
		if object := e.structured(); object.IsObject() {
			for key, value := range object.ForEach {
				m := b.schema.meaning("expected." + key.Str)
				if m.field != unknown && (m.field < fLabel || m.field > fExpectedState) {
					b.errorf("%q does not belong under expected; write %s beside it", key.Str, m.fieldName(b.schema))
				} else if m.sources == nil || !slices.ContainsFunc(m.sources, func(s *source) bool { return fold(s.column) == fold(m.name) }) {
					b.route(entry{meaning: m, value: value})
				}
			}
		} else {
			b.errorf(
				"%s is not an object, so its meaning is unclear; name it reference for a model answer, expected.label for an exact one, or expected_behavior (or map it with columns:)",
				e.name,
			)
		}
	}
	if e := b.slots[fMetadata]; e.structured().IsObject() {
		for key, value := range e.structured().ForEach {
			b.keep(entry{meaning: &meaning{name: key.Str}, value: value})
		}
	} else {
		b.keep(e)
	}
}

func (m *meaning) fieldName(s *schema) string {
	if m.field >= fieldCount {
		return s.extra[m.field-fieldCount]
	}
	return fields[m.field][0]
}

// keep adds e to the case's metadata.
func (b *builder) keep(e entry) {
	if e.blank() {
		return
	}
	c := &b.row.Case
	if c.Metadata == nil {
		c.Metadata = map[string]any{}
	}
	c.Metadata[cmp.Or(e.name, "unnamed")] = plain(e.value)
}

// plain returns what encoding/json would, except that a number too long for a float64 stays whole.
func plain(v gjson.Result) any {
	const exactDigits = 15
	switch {
	case v.IsArray():
		list := []any{}
		for _, item := range v.ForEach {
			list = append(list, plain(item))
		}
		return list
	case v.IsObject():
		object := map[string]any{}
		for key, item := range v.ForEach {
			object[key.Str] = plain(item)
		}
		return object
	case v.Type == gjson.Number && (len(v.Raw) > exactDigits && !strings.Contains(v.Raw, ".") || v.Num > 1e300 || v.Num < -1e300):
		return json.Number(v.Raw)
	}
	return v.Value()
}

func appendString(out []byte, s string) []byte {
	out = append(out, '"')
	for i := range len(s) {
		switch c := s[i]; {
		case c == '"' || c == '\\':
			out = append(out, '\\', c)
		case c == '\n':
			out = append(out, `\n`...)
		case c < ' ':
			out = fmt.Appendf(out, `\u%04x`, c)
		default:
			out = append(out, c)
		}
	}
	return append(out, '"')
}
