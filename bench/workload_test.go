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

// A workload is a number of cases with answers of one length, and the server that judges them.
type workload struct {
	items int
	// filler is the body of every answer.
	filler string
	url    string
}

const (
	sentence = "It arrives within 3 to 5 working days, and you can change the address until it ships. "
	// late starts the answers that the judge fails.
	late = "LATE."
)

func newWorkload(b *testing.B, items, answerBytes int) *workload {
	filler := strings.TrimSpace(strings.Repeat(sentence, max(1, answerBytes/len(sentence))))
	return &workload{items, filler, serve(b, fmt.Sprintf(`rules:
  - {model: app, reply: %q}
  - {system: 'Kind: paraphrase', reply: '{"cases": [{"question": "Any news of my parcel?"}]}'}
  - {user: <answer_a>, reply: '{"explanation":"They are alike.","verdict":"tie"}'}
  - {user: %q, reply: '{"explanation":"The answer promises a delivery time that the context does not support.","verdict":"fail"}'}
`, filler, late))}
}

// bytes is the size of all the answers.
func (w *workload) bytes() int { return w.items * len(w.filler) }

// suite is a suite of the cases in a file, with further settings.
func (w *workload) suite(file, settings string) string {
	return fmt.Sprintf("name: bench\ncases: %s\nchecks: [{max_length: 100000}]\n"+
		"buckets: {b0: &b {min_pass_rate: 0.75}, b1: *b, b2: *b}\n%s\n", file, settings)
}

// judgedSuite has the judge grade each case of cases.jsonl.
func (w *workload) judgedSuite(settings string) string {
	judge := fmt.Sprintf("judge: {model: \"openai:judge\", base_url: %q, concurrency: 64}\n", w.url)
	return strings.Replace(w.suite("cases.jsonl", judge+settings), "&b {", "&b {criteria: [groundedness], ", 1)
}

var columns = []string{"id", "bucket", "locale", "question", "context", "answer"}

// cells returns a case as columns names it. One answer in every so many is late; no two are equal.
func (w *workload) cells(i, every int) []string {
	answer := fmt.Sprintf("Order %d of %d. %s", i, every, w.filler)
	if i%every == every-1 {
		answer = late + " " + answer
	}
	return []string{
		fmt.Sprint("case-", i),
		fmt.Sprint("b", i%3),
		[]string{"en", "de"}[i/30%2],
		rig.Question(i),
		rig.Context,
		answer,
	}
}

// join writes each cell by a format that takes its column and its text.
func join(cells []string, format, separator string) string {
	parts := make([]string, len(cells))
	for i, cell := range cells {
		parts[i] = fmt.Sprintf(format, columns[i], cell)
	}
	return strings.Join(parts, separator)
}

// object returns cells as JSON, after any further fields. The cells hold nothing to escape.
func object(cells []string, fields string) string {
	return "{" + fields + join(cells, `"%s":"%s"`, ",") + "}"
}

// writeCases writes cases.jsonl with answers.
func (w *workload) writeCases(b *testing.B, dir string, every int) {
	writeLines(b, dir, "cases.jsonl", w.items, func(i int) string { return object(w.cells(i, every), "") })
}

// writeQuestions writes cases.jsonl without answers.
func (w *workload) writeQuestions(b *testing.B, dir string) {
	writeLines(b, dir, "cases.jsonl", w.items, func(i int) string { return object(w.cells(i, 10)[:len(columns)-1], "") })
}

// textFormats say how a file starts, holds a case, separates two and ends.
var textFormats = map[string]struct {
	head           string
	row            func([]string) string
	separator, end string
}{
	"jsonl": {row: func(c []string) string { return object(c, "") }},
	"json":  {"[\n", func(c []string) string { return object(c, "") }, ",", "\n]"},
	"yaml":  {row: func(c []string) string { return "- " + join(c, "%s: %s", "\n  ") }},
	"csv":   {head: strings.Join(columns, ",") + "\n", row: func(c []string) string { return join(c, `"%[2]s"`, ",") }},
	"tsv":   {head: strings.Join(columns, "\t") + "\n", row: func(c []string) string { return strings.Join(c, "\t") }},
}

// writeFormat writes the cases, with answers, to cases.FORMAT.
func (w *workload) writeFormat(b *testing.B, dir, format string) {
	f, ok := textFormats[format]
	if !ok {
		w.writeWorkbook(b, filepath.Join(dir, "cases."+format))
		return
	}
	writeLines(b, dir, "cases."+format, w.items, func(i int) string {
		before, after := "", f.separator
		if i == 0 {
			before = f.head
		}
		if i == w.items-1 {
			after = f.end
		}
		return before + f.row(w.cells(i, 10)) + after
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
			row(out, 0, columns)
			for i := range w.items {
				row(out, i+1, w.cells(i, 10))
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
		fmt.Fprint(out, join(cells, "<si><t>%[2]s</t></si>", ""))
	})
	part(
		"xl/worksheets/sheet1.xml",
		`<worksheet `+main+`><sheetData>`,
		`</sheetData></worksheet>`,
		func(out io.Writer, i int, _ []string) {
			fmt.Fprintf(out, `<row r="%d">`, i+1)
			for j := range columns {
				fmt.Fprintf(out, `<c r="%c%d" t="s"><v>%d</v></c>`, 'A'+j, i+1, i*len(columns)+j)
			}
			fmt.Fprint(out, `</row>`)
		},
	)
	if err := book.Close(); err != nil {
		b.Fatal(err)
	}
}
