//go:build unix

package bench

import (
	"archive/zip"
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/bench/internal/rig"
)

// A workload has a server, and writes its cases in every format.
type workload struct{ *rig.Workload }

func newWorkload(b *testing.B, items, answerBytes int) *workload {
	w := rig.NewWorkload(items, answerBytes)
	w.URL = serve(b, w.Rules())
	return &workload{w}
}

// bytes is the size of all the answers.
func (w *workload) bytes() int { return w.Items * len(w.Filler) }

// writeQuestions writes cases.jsonl without answers.
func (w *workload) writeQuestions(b *testing.B, dir string) {
	writeLines(
		b,
		dir,
		"cases.jsonl",
		w.Items,
		func(i int) string { return rig.Object(w.Cells(i, 10)[:len(rig.Columns)-1], "") },
	)
}

// textFormats say how a file starts, holds a case, separates two and ends.
var textFormats = map[string]struct {
	head           string
	row            func([]string) string
	separator, end string
}{
	"jsonl": {row: func(c []string) string { return rig.Object(c, "") }},
	"json":  {"[\n", func(c []string) string { return rig.Object(c, "") }, ",", "\n]"},
	"yaml":  {row: func(c []string) string { return "- " + rig.Join(c, "%s: %s", "\n  ") }},
	"csv": {
		head: strings.Join(rig.Columns, ",") + "\n",
		row:  func(c []string) string { return rig.Join(c, `"%[2]s"`, ",") },
	},
	"tsv": {head: strings.Join(rig.Columns, "\t") + "\n", row: func(c []string) string { return strings.Join(c, "\t") }},
}

// writeFormat writes the cases, with answers, to cases.FORMAT.
func (w *workload) writeFormat(b *testing.B, dir, format string) {
	f, ok := textFormats[format]
	if !ok {
		w.writeWorkbook(b, filepath.Join(dir, "cases."+format))
		return
	}
	writeLines(b, dir, "cases."+format, w.Items, func(i int) string {
		before, after := "", f.separator
		if i == 0 {
			before = f.head
		}
		if i == w.Items-1 {
			after = f.end
		}
		return before + f.row(w.Cells(i, 10)) + after
	})
}

// writeWorkbook keeps the texts in a shared table, as spreadsheet programs do. The library would
// hold all of that table in this process's memory.
func (w *workload) writeWorkbook(b *testing.B, path string) {
	const schemas = "http://schemas.openxmlformats.org/"
	const main, relation = `xmlns="` + schemas + `spreadsheetml/2006/main"`, schemas + "officeDocument/2006/relationships"
	file := must(os.Create(path))
	defer file.Close()
	book := zip.NewWriter(file)
	part := func(name, head, end string, row func(out io.Writer, i int, cells []string)) {
		out := bufio.NewWriter(must(book.Create(name)))
		fmt.Fprint(out, head)
		if row != nil {
			row(out, 0, rig.Columns)
			for i := range w.Items {
				row(out, i+1, w.Cells(i, 10))
			}
		}
		fmt.Fprint(out, end)
		if out.Flush() != nil {
			b.Fatal("cannot write ", name)
		}
	}
	link := func(name, kind, target string) {
		part(
			name,
			`<Relationships xmlns="`+schemas+`package/2006/relationships"><Relationship Id="r" Type="`+relation+`/`+kind+`" Target="`+target+`"/>`,
			`</Relationships>`,
			nil,
		)
	}
	link("_rels/.rels", "officeDocument", "xl/workbook.xml")
	link("xl/_rels/workbook.xml.rels", "worksheet", "worksheets/sheet1.xml")
	part(
		"xl/workbook.xml",
		`<workbook `+main+` xmlns:r="`+relation+`"><sheets><sheet name="Cases" sheetId="1" r:id="r"/>`,
		`</sheets></workbook>`,
		nil,
	)
	part("xl/sharedStrings.xml", `<sst `+main+`>`, `</sst>`, func(out io.Writer, _ int, cells []string) {
		fmt.Fprint(out, rig.Join(cells, "<si><t>%[2]s</t></si>", ""))
	})
	part(
		"xl/worksheets/sheet1.xml",
		`<worksheet `+main+`><sheetData>`,
		`</sheetData></worksheet>`,
		func(out io.Writer, i int, _ []string) {
			fmt.Fprintf(out, `<row r="%d">`, i+1)
			for j := range rig.Columns {
				fmt.Fprintf(out, `<c r="%c%d" t="s"><v>%d</v></c>`, 'A'+j, i+1, i*len(rig.Columns)+j)
			}
			fmt.Fprint(out, `</row>`)
		},
	)
	if err := book.Close(); err != nil {
		b.Fatal(err)
	}
}
