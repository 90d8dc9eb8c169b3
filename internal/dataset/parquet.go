package dataset

import (
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/convert/export"
)

// readParquet holds one page of each column in memory. A place's line is the row's number.
func (f *file) readParquet(in io.ReaderAt, size int64) error {
	var table *parquet.File
	err := unlessDamaged(func() (err error) {
		table, err = parquet.OpenFile(in, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
		return err
	})
	if err != nil {
		return err
	}
	p := &parquetFile{file: f, fields: table.Root().Columns(), classes: export.ClassNames(table.Lookup)}
	p.leaves = make([][]parquet.Value, len(table.Schema().Columns()))
	for _, group := range table.RowGroups() {
		if err := p.readGroup(group); err != nil {
			return err
		}
	}
	return nil
}

// unlessDamaged words what went wrong in the library, which panics on some damaged files.
func unlessDamaged(read func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if err != nil && err != io.EOF { //nolint:errorlint // a wrapped EOF is that of a file which was cut short
			err = fmt.Errorf("cannot be read as Parquet: %s; copy or export the file again", err.Error())
		}
	}()
	return read()
}

type parquetFile struct {
	*file
	assembler
	fields  []*parquet.Column
	classes map[string][]gjson.Result
	line    int
}

func (p *parquetFile) readGroup(group parquet.RowGroup) error {
	rows := group.Rows()
	defer rows.Close()
	batch := make([]parquet.Row, 32)
	for read := int64(0); read < group.NumRows(); {
		var n int
		err := unlessDamaged(func() (err error) {
			n, err = rows.ReadRows(batch)
			if n == 0 {
				return errors.Join(io.ErrUnexpectedEOF, err)
			}
			return err
		})
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		read += int64(n)
		for _, row := range batch[:n] {
			if err := p.emitValues(row); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *parquetFile) emitValues(row parquet.Row) error {
	p.line++
	size := 0
	err := unlessDamaged(func() error {
		row.Range(func(column int, values []parquet.Value) bool {
			p.leaves[column] = values
			return true
		})
		p.entries = p.entries[:0]
		for _, column := range p.fields {
			value := p.value(column)
			if names := p.classes[column.Name()]; names != nil && value.Type == gjson.Number {
				class := value.Int()
				value = gjson.Result{} // a test split's hidden label is -1
				if class >= 0 && class < int64(len(names)) {
					value = names[class]
				}
			}
			size += max(len(value.Raw), len(value.Str))
			p.entries = append(p.entries, entry{meaning: p.schema.meaning(column.Name()), value: value})
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case size > MaxCaseSize:
		return p.emit(p.line, nil, errTooLarge)
	}
	return p.emitEntries(p.line)
}
