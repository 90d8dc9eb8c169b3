package dataset

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/gavel-eval/gavel/internal/problem"
)

// A workbook is read into memory, and a zip file can unpack to a thousand times its size.
const (
	maxWorkbookSize = 64 << 20
	maxUnpackedSize = 256 << 20
)

var errLargeWorkbook = fmt.Errorf(
	"the workbook is larger than the limit of %d MB, or %d MB unpacked; save its cases as CSV",
	maxWorkbookSize>>20,
	maxUnpackedSize>>20,
)

// readWorkbook reads the configured sheet, or else the one visible sheet that holds cases.
// Cells are read as the spreadsheet displays them, and a place's line is the row's number.
func (f *file) readWorkbook(in io.Reader) error {
	book, archive, err := openWorkbook(in)
	if errors.Is(err, errLargeWorkbook) {
		return err
	}
	if err != nil {
		return fmt.Errorf("cannot be read as a workbook: %w; save it as XLSX with no password, or as CSV", cause(err))
	}
	defer book.Close()
	sheets, want := book.GetSheetList(), f.reader.cfg.Sheet
	if want != "" && !slices.ContainsFunc(sheets, func(s string) bool { return strings.EqualFold(s, want) }) {
		return fmt.Errorf("no sheet is named %q; %s", want, problem.Suggest(want, sheets))
	}
	var best header
	var chosen *sheet
	for _, name := range sheets {
		if visible, _ := book.GetSheetVisible(name); want == "" && !visible || want != "" && !strings.EqualFold(name, want) {
			continue
		}
		s := &sheet{book: book, name: name}
		h := f.findHeader(s.records())
		switch {
		case s.err != nil:
			return s.err
		case h.score > 0 && best.score > 0:
			return fmt.Errorf("the sheets %q and %q both hold cases; choose one with sheet: in the suite", chosen.name, name)
		case h.beats(best):
			best, chosen = h, s
		}
	}
	if chosen == nil {
		return nil
	}
	if err := chosen.findMerges(archive, best.line); err != nil {
		return err
	}
	if err := f.readTable(best, chosen.records(), true); err != nil {
		return err
	}
	return chosen.err
}

func openWorkbook(in io.Reader) (*excelize.File, *zip.Reader, error) {
	data, err := io.ReadAll(io.LimitReader(in, maxWorkbookSize+1))
	if err != nil {
		return nil, nil, err
	}
	if len(data) > maxWorkbookSize {
		return nil, nil, errLargeWorkbook
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, nil, err
	}
	room := uint64(maxUnpackedSize)
	for _, part := range archive.File { // the zip reader holds a part to the size that it declares
		if part.UncompressedSize64 > room {
			return nil, nil, errLargeWorkbook
		}
		room -= part.UncompressedSize64
	}
	// A spreadsheet shows its standard date as the reader's locale spells it, so no spelling is the file's own.
	book, err := excelize.OpenReader(
		bytes.NewReader(data),
		excelize.Options{UnzipSizeLimit: maxUnpackedSize, ShortDatePattern: "yyyy-mm-dd"},
	)
	return book, archive, err
}

type sheet struct {
	book *excelize.File
	name string
	// merges holds, by first row, the cells that are merged downwards.
	merges map[int][]merge
	err    error
}

func (s *sheet) unreadable(err error) error {
	if err != nil {
		s.err = fmt.Errorf("the sheet %q cannot be read: %w; save the workbook again", s.name, err)
	}
	return s.err
}

func (s *sheet) records() iter.Seq[record] {
	return func(yield func(record) bool) {
		rows, err := s.book.Rows(s.name)
		if s.unreadable(err) != nil {
			return
		}
		defer rows.Close()
		var open []merge
		for line := 1; rows.Next(); line++ {
			cells, err := rows.Columns()
			if s.unreadable(err) != nil {
				return
			}
			size := 0
			for i, cell := range cells {
				size += len(cell)
				if size > MaxCaseSize {
					s.err = fmt.Errorf("row %d: %w", line, errTooLarge)
					return
				}
				cells[i] = strings.ReplaceAll(cell, "\r\n", "\n")
			}
			open = slices.DeleteFunc(open, func(m merge) bool { return m.lastRow < line })
			if filled(cells) > 0 {
				for _, m := range open {
					cells = append(cells, make([]string, max(0, m.column+1-len(cells)))...)
					cells[m.column] = m.text
				}
			}
			for _, m := range s.merges[line] {
				if m.column < len(cells) {
					m.text = cells[m.column]
					open = append(open, m)
				}
			}
			if !yield(record{line: line, cells: cells}) {
				return
			}
		}
		_ = s.unreadable(rows.Error())
	}
}
