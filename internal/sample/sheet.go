package sample

import (
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/report"
)

// The formats of a sheet.
const (
	CSV  = "csv"
	XLSX = "xlsx"
)

// SheetFormatOf returns the format that a file's name asks for.
func SheetFormatOf(path string) (string, error) {
	format := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	if format != CSV && format != XLSX {
		return "", problem.Errorf("%s is not the name of a sheet; end it in .xlsx or .csv", path)
	}
	return format, nil
}

// widths holds every column of a sheet, with its width in characters.
var widths = map[string]float64{
	"key": 17, "question": 36, "context": 48, "answer": 56, "answer_a": 48, "answer_b": 48,
	"criterion": 18, "rubric": 44, "choices": 14, "label": 11, "note": 30,
}

// WriteSheet writes a blind sheet: no verdict, no rater's label and no model's name is in it.
func (s *Sample) WriteSheet(w io.Writer, format string) error {
	answers := []string{"answer"}
	if s.Tasks[0].IsPair() {
		answers = []string{"answer_a", "answer_b"}
	}
	rows := [][]string{
		slices.Concat(
			[]string{"key", "question", "context"},
			answers,
			[]string{"criterion", "rubric", "choices", "label", "note"},
		),
	}
	for _, t := range s.Tasks {
		info, err := s.files.Criterion(t.Criterion, t.IsPair())
		if err != nil {
			return err
		}
		view := report.View{ForRater: true}
		input, given := view.Question(t.Case)
		row := []string{report.WholeText(input, "user"), report.WholeText(given, "context")}
		row = append(row, report.WholeText(view.Of(t.Answer), "answer"))
		if t.IsPair() {
			row = append(row, report.WholeText(view.Of(t.AnswerB), "answer"))
		}
		choices := append(label.Choices(info, t.IsPair()), "unknown")
		rubric := info.RubricFor(t.Case.Locale)
		rows = append(rows, rowsOf(t.Key(), append(row, t.Criterion, rubric), strings.Join(choices, ", "))...)
	}
	if format == XLSX {
		return writeWorkbook(w, rows)
	}
	for _, row := range rows {
		for i := range row {
			row[i] = report.Cell(row[i])
		}
	}
	_, err := io.WriteString(w, report.ByteOrderMark)
	out := csv.NewWriter(w)
	out.UseCRLF = true
	return cmp.Or(err, out.WriteAll(rows))
}

// continued stands in place of the choices in a row that only carries on the texts of the one above.
const continued = "(continued)"

// rowsOf returns a task's row, and further ones while a text is too long for a cell. A label is for the whole answer,
// so the rater must see all of it.
func rowsOf(key string, texts []string, choices string) (rows [][]string) {
	const goesOn = "\n(continued below)"
	for isWhole := false; !isWhole; choices = continued {
		row := []string{key}
		isWhole = true
		for i, rest := range texts {
			cell := rest
			texts[i] = ""
			if letters := []rune(rest); len(letters) > report.CellRunes {
				cut := report.CellRunes - len(goesOn)
				cell, texts[i], isWhole = string(letters[:cut])+goesOn, string(letters[cut:]), false
			}
			row = append(row, cell)
		}
		rows = append(rows, append(row, choices, "", ""))
	}
	return rows
}

// writeWorkbook stores every cell as a string in the text format, so none becomes a formula, even when edited.
func writeWorkbook(w io.Writer, rows [][]string) error {
	const sheet, textFormat = "Sheet1", 49
	book := excelize.NewFile()
	defer book.Close()
	var faults []error
	style := func(bold bool, fill string) int {
		s := &excelize.Style{
			NumFmt:    textFormat,
			Font:      &excelize.Font{Bold: bold},
			Alignment: &excelize.Alignment{WrapText: true, Vertical: "top"},
		}
		if fill != "" {
			s.Fill = excelize.Fill{Type: "pattern", Pattern: 1, Color: []string{fill}}
		}
		id, err := book.NewStyle(s)
		faults = append(faults, err)
		return id
	}
	plain, head, toFill := style(false, ""), style(true, "E2E2DC"), style(false, "FFF8DC")
	for i, row := range rows {
		for j, content := range row {
			column, _ := excelize.ColumnNumberToName(j + 1) // there are few
			cell, _ := excelize.JoinCellName(column, i+1)
			look := plain
			switch name := rows[0][j]; {
			case i == 0:
				look, faults = head, append(faults, book.SetColWidth(sheet, column, column, widths[name]))
			case row[slices.Index(rows[0], "choices")] == continued: // there is nothing to fill in
			case name == "label":
				list := excelize.NewDataValidation(true)
				list.Sqref = cell
				if list.SetDropList(strings.Split(row[j-1], ", ")) == nil { // a very long scale does not fit in one
					faults = append(faults, book.AddDataValidation(sheet, list))
				}
				fallthrough
			case name == "note":
				look = toFill
			}
			faults = append(
				faults,
				book.SetCellStr(sheet, cell, report.Clean(content)),
				book.SetCellStyle(sheet, cell, cell, look),
			)
		}
	}
	faults = append(
		faults,
		book.SetPanes(sheet, &excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}),
	)
	if err := errors.Join(faults...); err != nil {
		return err
	}
	return book.Write(w)
}
