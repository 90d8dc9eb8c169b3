// Package export reads the rows that other tools export: Langfuse, LangSmith, Braintrust, Label Studio, Argilla
// and Inspect.
//
// Such a row nests its question and its answer, and may carry any number of grades. [Read] recognises it by its
// keys and returns a [Record], which package dataset turns into a case, or into one label for each grade.
package export

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/shape"
)

// A Record is what one exported row holds.
type Record struct {
	// Tool names the tool that wrote the row.
	Tool string
	// IDs are those of the trace and its root span, by which grades in other rows find it.
	IDs []string
	// Fields are the case's, under Gavel's names. There are none in a row that holds only grades of IDs[0],
	// and in one that is left out, such as an archived item or an inner span.
	Fields []Field
	Grades []Grade
	// IsArchived is set for an item that its owner has withdrawn.
	IsArchived bool
}

// A Field is a named value.
type Field struct {
	Name  string
	Value gjson.Result
}

// A Grade is one rater's verdict on a record's answer.
type Grade struct {
	Criterion, Label, Rater, Note string
	// ByPerson is false for a score that a program or a model gave, or may have given.
	ByPerson bool
}

// Fields returns the grade as the fields of a label.
func (g Grade) Fields() []Field {
	origin := "model"
	if g.ByPerson {
		origin = "chosen"
	}
	return []Field{
		{"criterion", textValue(g.Criterion)}, {"label", textValue(g.Label)}, {"rater", textValue(g.Rater)},
		{"note", textValue(g.Note)}, {"origin", textValue(origin)},
	}
}

// IsMark reports whether a key is one of those by which [Read] tells a tool's row. Rows with none need not be read.
func IsMark(key string) bool {
	switch key {
	case "datasetId", "dataset_id", "dataType", "data_type", "htmlPath", "html_path", "bookmarked", WholeTrace,
		"projectId", "project_id", "inputs", "run_id", "_xact_id", "root_span_id",
		"annotations", "fields", "_server_id", "epoch":
		return true
	}
	return strings.HasPrefix(key, "input_")
}

// Read returns what an exported row holds, or nil if no tool that it knows wrote the row.
func Read(values []Field) *Record {
	for _, read := range []func(row) *Record{inspect, labelStudio, argilla, braintrust, langSmith, langfuse} {
		if r := read(values); r != nil {
			return r
		}
	}
	return nil
}

// A row is an object's values in their order.
type row []Field

func rowOf(object gjson.Result) (r row) {
	for key, value := range Parsed(object).ForEach {
		r = append(r, Field{key.Str, value})
	}
	return r
}

// find ignores case and underscores, since a tool's API writes traceId where its Python package writes trace_id.
func (r row) find(name string) (gjson.Result, bool) {
	name = strings.ReplaceAll(name, "_", "")
	for _, f := range r {
		if strings.EqualFold(strings.ReplaceAll(f.Name, "_", ""), name) {
			return f.Value, true
		}
	}
	return gjson.Result{}, false
}

// has reports whether the row has all the keys, with or without values.
func (r row) has(names ...string) bool {
	for _, name := range names {
		if _, ok := r.find(name); !ok {
			return false
		}
	}
	return true
}

// get returns the first of the named values that is not null.
func (r row) get(names ...string) gjson.Result {
	for _, name := range names {
		if v, _ := r.find(name); v.Type != gjson.Null {
			return Parsed(v)
		}
	}
	return gjson.Result{}
}

func (r row) text(names ...string) string { return shape.Text(r.get(names...)) }

// Parsed returns the list or object that a text spells in JSON, or else the value itself.
func Parsed(v gjson.Result) gjson.Result {
	if s := strings.TrimSpace(v.Str); s != "" && (s[0] == '{' || s[0] == '[') && shape.IsJSON(s) {
		return gjson.Parse(s)
	}
	return v
}

func textValue(s string) gjson.Result {
	if s == "" {
		return gjson.Result{}
	}
	quoted, _ := json.Marshal(s) // a text always encodes
	return gjson.Result{Type: gjson.String, Str: s, Raw: string(quoted)}
}

// grade adds a grade. A program's score between the levels, such as 0.83, has no pass mark, and is no label.
func (r *Record) grade(g Grade, value gjson.Result) {
	if value.IsArray() && len(value.Array()) == 1 {
		value = value.Array()[0]
	}
	isFraction := value.Type == gjson.Number && value.Num != float64(value.Int())
	if value.Type == gjson.Null || !g.ByPerson && (isFraction || value.Type == gjson.JSON) {
		return
	}
	g.Label = shape.Text(value)
	r.Grades = append(r.Grades, g)
}
