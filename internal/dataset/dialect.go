package dataset

import (
	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/convert/dialect"
)

// translate runs after the row's own fields are set. Labels and logs require nothing.
func (b *builder) translate(r *dialect.Row) {
	r.Repair()
	b.row.ReferenceName = r.ReferenceName
	if len(b.schema.extra) == 0 {
		b.errs = append(b.errs, r.Translate()...)
	}
	b.row.Answer = r.Answer
}

// dialectRow shows the row to the readers of other tools' datasets. It is valid until the next row.
func (b *builder) dialectRow() *dialect.Row {
	r := &b.foreign
	*r = dialect.Row{
		Case:           &b.row.Case,
		Answer:         b.row.Answer,
		Values:         r.Values[:0],
		Question:       b.slots[fQuestion].dialectValue(),
		Context:        b.slots[fContext].dialectValue(),
		Documents:      b.slots[fDocuments].dialectValue(),
		IsGraded:       len(b.schema.extra) > 0,
		NamesDocuments: !b.slots[fContextDocuments].blank(),
	}
	if e := &b.slots[fMustCall]; !e.blank() && e.rank == byAlias {
		r.ExpectedTools = e.dialectValue()
	}
	for i := range b.entries {
		r.Values = append(r.Values, b.entries[i].dialectValue())
	}
	return r
}

func (e *entry) dialectValue() dialect.Value {
	v := dialect.Value{JSON: e.value, Cell: e.cell, Reading: reading{e}}
	if e.meaning != nil {
		v.Name, v.Foreign = e.name, e.isForeign
		v.IsVariable = e.field == unknown || e.field == fQuestion
	}
	return v
}

// reading implements [dialect.Reading].
type reading struct{ entry *entry }

func (r reading) Structured() gjson.Result { return r.entry.structured() }
func (r reading) TextOrList() gjson.Result { return r.entry.textOrList() }
func (r reading) Texts() []string          { return r.entry.texts() }
func (r reading) Names() ([]string, error) { return r.entry.names() }
