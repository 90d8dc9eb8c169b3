package dataset

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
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
	if err := checkPages(in, table.Metadata()); err != nil {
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

// checkPages refuses a page that would unpack past the limit, since the library unpacks one whole.
func checkPages(in io.ReaderAt, footer *format.FileMetaData) error {
	for _, group := range footer.RowGroups {
		for _, chunk := range group.Columns {
			if column := &chunk.MetaData; hasLargePage(in, column) {
				return fmt.Errorf("the column %.80q has a page that is larger than the limit of %d MB unpacked; "+
					"write the file with smaller row groups", strings.Join(column.PathInSchema, "."), maxUnpackedSize>>20)
			}
		}
	}
	return nil
}

// hasLargePage reads only the pages' headers. It leaves a damaged one for the library to report.
func hasLargePage(in io.ReaderAt, column *format.ColumnMetaData) bool {
	if column.TotalUncompressedSize <= maxUnpackedSize {
		return false
	}
	start := cmp.Or(column.DictionaryPageOffset, column.DataPageOffset)
	for end := start + column.TotalCompressedSize; start < end; {
		var page format.PageHeader
		header := new(thrift.CompactProtocol).NewReader(bufio.NewReader(io.NewSectionReader(in, start, end-start)))
		err := unlessDamaged(func() error { return thrift.NewDecoder(header).Decode(&page) })
		if err != nil || page.CompressedPageSize < 0 {
			return false
		}
		if page.UncompressedPageSize > maxUnpackedSize {
			return true
		}
		start += int64(header.BytesRead()) + int64(page.CompressedPageSize)
	}
	return false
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
