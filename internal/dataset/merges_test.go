package dataset_test

import (
	"archive/zip"
	"io"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/gavel-eval/gavel/internal/dataset"
)

// rewrite replaces a text in every part of a workbook, and fails if none has it.
func rewrite(t *testing.T, book, old, with string) string {
	var out strings.Builder
	w, found := zip.NewWriter(&out), false
	for _, f := range must(zip.NewReader(strings.NewReader(book), int64(len(book)))).File {
		text := string(must(io.ReadAll(must(f.Open()))))
		found = found || strings.Contains(text, old)
		must(io.WriteString(must(w.Create(f.Name)), strings.ReplaceAll(text, old, with)))
	}
	must(0, w.Close())
	if !found {
		t.Fatalf("no part holds %s", old)
	}
	return out.String()
}

func TestMergesAsOtherProgramsWriteThem(t *testing.T) {
	book := workbook(
		"bucket,question\nb,one\n,two\n,three",
		func(book *excelize.File) error { return book.MergeCell("Sheet1", "A2", "A3") },
	)
	const tag = `<mergeCell ref="A2:A3"></mergeCell>`
	for name, change := range map[string][2]string{
		"an empty element": {tag, "<mergeCell\n ref='A2:A3'/>"},
		"a prefix":         {tag, `<x:mergeCell xmlns:x="http://schemas.openxmlformats.org/spreadsheetml/2006/main" ref="A2:A3" />`},
		"a long text":      {"<mergeCells", strings.Repeat(" ", 10_000) + "<mergeCells"},
		"an absolute path": {`Target="worksheets/`, `Target="/xl/worksheets/`},
	} {
		rows, problems := read(t, dataset.Config{}, "a.xlsx", rewrite(t, book, change[0], change[1]))
		if problems != "" || len(rows) != 3 || rows[1].Case.Bucket != "b" || rows[2].Case.Bucket != "" {
			t.Errorf("with %s: %s %+v", name, problems, rows)
		}
	}
}
