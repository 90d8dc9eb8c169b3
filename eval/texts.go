package eval

import (
	"bytes"
	"encoding/json"
	"iter"
	"reflect"
	"strings"
	"sync"
)

// A Source says where a text of a transcript came from. A field declares it in a tag such as `text:"sent"`, which also
// covers everything inside that field. A field with no tag counts as [Received], so that a new field is judged,
// guarded, searched and redacted by default. The tag "name" marks an identifier, and "-" a value that Gavel itself
// wrote.
type Source string

// The sources.
const (
	// Asked is what the user said.
	Asked Source = "asked"
	// Said is what the app told the user.
	Said Source = "said"
	// Sent is what the app gave to a tool, a search or another agent.
	Sent Source = "sent"
	// Received is what came back, and the state.
	Received Source = "received"
	// Unseen is thinking and bookkeeping, which nothing grades.
	Unseen Source = "unseen"
)

// A Text is one text of a transcript or a case.
type Text struct {
	Value  string
	Source Source
	// Place is the zero value outside a transcript's turns, and has no step for a turn's state.
	Place
	// IsName marks an identifier, such as a tool's name or a document's id.
	IsName bool
	// IsJSON marks a whole JSON value, such as the state. Any other text may happen to be JSON too.
	IsJSON bool
}

// Texts yields every text of the transcript, in order.
func (t *Transcript) Texts() iter.Seq[Text] {
	return readOnly(func(read func(Text) string) { t.rewrite(read) })
}

// Texts yields every text of the case.
func (c *Case) Texts() iter.Seq[Text] {
	return readOnly(func(read func(Text) string) { c.Rewrite(read) })
}

// Rewrite returns the answer with each of its texts replaced by what edit makes of it. a stays as it is.
func (a *Answer) Rewrite(edit func(Text) string) *Answer {
	t, changed := a.Steps().rewrite(edit)
	rewritten := *a
	if changed || len(a.Turns) > 0 { // a conversation's record may have texts that no turn has, which must not stay
		rewritten.useTranscript(t)
	}
	if a.Model != "" {
		rewritten.Model = edit(Text{Value: a.Model, Source: Unseen, IsName: true})
	}
	return &rewritten
}

// Rewrite is [Answer.Rewrite] for a case.
func (c *Case) Rewrite(edit func(Text) string) *Case {
	rewritten := *c
	rewriteValue(reflect.ValueOf(&rewritten).Elem(), Text{Source: Asked}, edit)
	return &rewritten
}

// Size returns the bytes of all the transcript's texts.
func (t *Transcript) Size() (size int) {
	for text := range t.Texts() {
		size += len(text.Value)
	}
	return size
}

// readOnly turns a rewrite into an iterator over the texts, which leaves them unchanged.
func readOnly(rewrite func(func(Text) string)) iter.Seq[Text] {
	return func(yield func(Text) bool) {
		more := true
		rewrite(func(text Text) string {
			more = more && yield(text)
			return text.Value
		})
	}
}

func (t *Transcript) rewrite(edit func(Text) string) (rewritten *Transcript, changed bool) {
	rewritten = t.Clone()
	visit := func(pointer any, at Text, edit func(Text) string) {
		changed = rewriteValue(reflect.ValueOf(pointer).Elem(), at, edit) || changed
	}
	for number, s := range rewritten.All() {
		speaker := t.speaker(number)
		visit(s, Text{Source: Received, Place: t.Place(number)}, func(text Text) string {
			if text.Source == Said {
				text.Source = speaker
			}
			return edit(text)
		})
	}
	for i := range rewritten.Turns {
		visit(&rewritten.Turns[i], Text{Source: Received, Place: Place{Turn: i + 1}}, edit)
	}
	visit(&rewritten.State, Text{Source: Received}, edit)
	return rewritten, changed
}

// speaker returns the source of a step's words. A sub-agent's go to the agent that called it, as a tool's result does.
func (t *Transcript) speaker(number int) Source {
	switch {
	case t.Step(number).Kind == UserStep:
		return Asked
	case t.Depth(number) > 0:
		return Received
	}
	return Said
}

// rewriteValue edits the texts in v, which must be settable, and reports whether any changed. Pointers and slices may
// be shared with other values, so they are copied before a change.
func rewriteValue(v reflect.Value, at Text, edit func(Text) string) (changed bool) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for _, field := range textFields(v.Type()) {
			changed = rewriteValue(v.Field(field.index), field.within(at), edit) || changed
		}
	case v.IsZero():
	case kind == reflect.String:
		at.Value = v.String()
		edited := edit(at)
		v.SetString(edited)
		changed = edited != at.Value
	case kind == reflect.Map, kind == reflect.Interface, v.Type() == reflect.TypeFor[json.RawMessage]():
		changed = rewriteJSON(v, at, edit)
	case kind == reflect.Pointer:
		own := reflect.New(v.Type().Elem())
		own.Elem().Set(v.Elem())
		if changed = rewriteValue(own.Elem(), at, edit); changed {
			v.Set(own)
		}
	case kind == reflect.Slice:
		own := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		reflect.Copy(own, v)
		for i := range own.Len() {
			changed = rewriteValue(own.Index(i), at, edit) || changed
		}
		if changed {
			v.Set(own)
		}
	}
	return changed
}

// rewriteJSON gives data to edit as one text, since its keys say what its values are.
func rewriteJSON(v reflect.Value, at Text, edit func(Text) string) (changed bool) {
	var data bytes.Buffer
	if raw, ok := v.Interface().(json.RawMessage); ok {
		data.Write(raw)
	} else {
		encoder := json.NewEncoder(&data)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(v.Interface()) // cases and answers are stored as JSON, so they encode
	}
	at.Value, at.IsJSON = data.String(), true
	edited := edit(at)
	if edited == at.Value {
		return false
	}
	v.SetZero() // what the edit left unreadable is not kept
	if json.Valid([]byte(edited)) {
		decoder := json.NewDecoder(strings.NewReader(edited))
		decoder.UseNumber()
		_ = decoder.Decode(v.Addr().Interface())
	}
	return true
}

// A textField is a struct's field that may hold texts.
type textField struct {
	index  int
	source Source
	isName bool
}

func (f textField) within(at Text) Text {
	if f.source != "" {
		at.Source = f.source
	}
	at.IsName = at.IsName || f.isName
	return at
}

var textFieldsByType sync.Map

func textFields(t reflect.Type) []textField {
	if known, ok := textFieldsByType.Load(t); ok {
		return known.([]textField)
	}
	var fields []textField
	for i := range t.NumField() {
		tag := t.Field(i).Tag.Get("text")
		if t.Field(i).IsExported() && tag != "-" {
			source, isName := strings.CutSuffix(tag, "name")
			fields = append(fields, textField{i, Source(strings.TrimSuffix(source, ",")), isName})
		}
	}
	textFieldsByType.Store(t, fields)
	return fields
}
