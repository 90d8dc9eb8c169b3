package dataset_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/problem"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := []*dataset.Row{{
		Case: eval.Case{
			ID: "007", Bucket: "happy_path", Input: eval.Ask("Do you ship to Norway, or Åland?"),
			Context: []eval.Document{{Text: "We ship within the EU only."}}, Tags: []string{"delivery", "en"}, HighStakes: true,
			Expected: &eval.Expected{MustMention: []string{"EU", "30 days"}}, Metadata: map[string]any{"topic": "shipping"},
		},
		Answer: &eval.Answer{Text: "No.\nWe ship \"EU only\".", LatencyMS: 1250.5},
	}, {
		Case: eval.Case{
			ID: "8", Bucket: "edge_cases", Input: eval.Ask("Чи є гарантія?"),
			Expected: &eval.Expected{Label: "covered"}, Metadata: map[string]any{"topic": "warranty"},
		},
		Answer: &eval.Answer{Text: "Так", LatencyMS: 80},
	}, {
		Case: eval.Case{ID: "9", Input: eval.Ask("{{ 7*7 }} {{env.HOME}} ${HOME} {# %s file://x.txt")},
	}}
	jsonl, table, yaml := sample("cases.jsonl"), sample("cases.csv"), sample("cases.yaml")
	list := "[\n" + strings.ReplaceAll(strings.TrimSpace(jsonl), "\n", ",\n") + "]"
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	header, body, _ := strings.Cut(table, "\n")
	for name, text := range map[string]string{
		"clean.jsonl": jsonl, "clean.json": list, "clean.yaml": yaml, "clean.csv": table,
		"clean.tsv": withSeparator(table, '\t'), "clean.xlsx": workbook(table, nil), "stdin": jsonl,
		"bom.jsonl":       "\ufeff" + strings.ReplaceAll(jsonl, "\n", "\r\n\r\n"),
		"list.jsonl":      list,
		"lines.json":      jsonl,
		"wrapped.json":    `{"version": 1, "cases": ` + list + `, "by": ["qa"]}`,
		"utf16.json":      must(utf16.String(list)),
		"wrapped.yaml":    "---\nversion: 1\ncases:\n" + yaml,
		"crlf.yml":        "# cases\r\n" + strings.ReplaceAll(yaml, "\n", "\r\n"),
		"bom.CSV":         "\ufeff" + strings.ReplaceAll(table, "\n", "\r\n"),
		"mac.csv":         strings.ReplaceAll(table, "\n", "\r"),
		"semicolons.csv":  strings.Replace(withSeparator(table, ';'), "1250.5", "1250,5", 1),
		"sep.csv":         "sep=~\n" + withSeparator(table, '~'),
		"title.csv":       "Question\nSupport cases, \"v2\" final\n,,\n" + header + "\n\n" + body + ",,,\n" + header,
		"utf16.csv":       must(utf16.String(withSeparator(table, '\t'))),
		"header-case.csv": "ID, Bucket ,Question,Context,Tags,High Stakes,Must mention,Expected Label,Answer,Latency ms,topic,,\n" + body,
	} {
		t.Run(name, func(t *testing.T) {
			r := must(dataset.NewReader(".", dataset.Config{}))
			got, problems := collect(t, r, name, iotest.HalfReader(strings.NewReader(text)))
			ofTheFile := cmpopts.IgnoreFields(dataset.Row{}, "Place", "Size")
			if diff := cmp.Diff(want, got, ofTheFile); diff != "" || problems != "" {
				t.Error(problems, diff)
			}
		})
	}
}

func TestEncoding(t *testing.T) {
	for name, text := range map[string]string{"a.csv": "question\nПривіт", "a.jsonl": `{"question":"Привіт"}`, "a.json": `[{"question":"Привіт"}]`, "a.yaml": "- question: Привіт"} {
		text = must(charmap.Windows1251.NewEncoder().String(text))
		if _, problems := read(t, dataset.Config{}, name, text); !strings.Contains(problems, "encoding: windows-1251") {
			t.Errorf("%s: %q", name, problems)
		}
		rows, problems := read(t, dataset.Config{Encoding: "windows-1251"}, name, text)
		if problems != "" || rows[0].Case.Question() != "Привіт" {
			t.Errorf("%s: %q", name, problems)
		}
	}
}

func TestSize(t *testing.T) {
	long, tooLong := strings.Repeat("word", 1<<19), strings.Repeat("x", dataset.MaxCaseSize)
	for name, format := range map[string]string{"a.jsonl": `{"question":"%s"}`, "a.json": `[{"question":"%s"}]`, "a.csv": "question\n\"%s\"", "a.yaml": "- question: %s"} {
		rows, problems := read(t, dataset.Config{}, name, fmt.Sprintf(format, long))
		if problems != "" || rows[0].Case.Question() != long {
			t.Errorf("%s: %q", name, problems)
		}
		_, problems = read(t, dataset.Config{}, name, fmt.Sprintf(format, tooLong))
		if !strings.Contains(problems, "limit of 32 MB") {
			t.Errorf("%s: %q", name, problems)
		}
	}
}

func TestDerivedIDs(t *testing.T) {
	rows, _ := read(t, dataset.Config{}, "a.csv", "question,context,reference\na,b,\nab,,\na,c,\na,b,new")
	if a := rows[0].Case.ID; a == "" || a == rows[1].Case.ID || a == rows[2].Case.ID || a != rows[3].Case.ID {
		t.Error("an id must depend on the input and context alone")
	}
}

func TestWorkbooks(t *testing.T) {
	text := workbook("id,bucket,question\n,b,one\n,,two", func(book *excelize.File) error {
		style := must(book.NewStyle(&excelize.Style{CustomNumFmt: new("000")}))
		must(book.NewSheet("Notes"))
		return errors.Join(book.SetCellValue("Sheet1", "A3", 7), book.SetCellStyle("Sheet1", "A3", "A3", style),
			book.MergeCell("Sheet1", "B2", "B3"), book.SetCellValue("Notes", "A1", "Read me"), book.MoveSheet("Notes", "Sheet1"))
	})
	rows, problems := read(t, dataset.Config{}, "a.xlsx", text)
	if problems != "" || rows[1].Case.ID != "007" || rows[1].Case.Bucket != "b" || rows[1].Place.Line != 3 {
		t.Errorf("%s %+v", problems, rows)
	}
	text = workbook("question\none", func(book *excelize.File) error {
		must(book.NewSheet("More"))
		return book.SetSheetCol("More", "A1", &[]string{"question", "two"})
	})
	if _, problems := read(t, dataset.Config{}, "a.xlsx", text); !strings.Contains(problems, "choose one with sheet:") {
		t.Error(problems)
	}
	rows, problems = read(t, dataset.Config{Sheet: "more"}, "a.xlsx", text)
	if problems != "" || rows[0].Case.Question() != "two" {
		t.Error(problems)
	}
}

func write(t *testing.T, dir string, names ...string) {
	for _, name := range names {
		path := filepath.Join(dir, name)
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("\ufeffa\r\nb"), 0o600))
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestContextDocumentsStayInTheirFolder(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "docs/policies/a.md", "outside.md")
	refused := []string{"../outside.md", filepath.Join(dir, "outside.md"), "missing.md", "policies"}
	if os.Symlink("../outside.md", filepath.Join(dir, "docs/link.md")) == nil {
		refused = append(refused, "link.md")
	}
	r := must(dataset.NewReader(dir, dataset.Config{DocumentsDir: "docs"}))
	rows, problems := collect(
		t,
		r,
		"a.csv",
		strings.NewReader("question,context_documents\nq,.\\policies\\a.md\nq,"+strings.Join(refused, "\nq,")),
	)
	if len(rows) != 1 || !cmp.Equal(rows[0].Case.Context, []eval.Document{{ID: "policies/a.md", Text: "a\nb"}}) ||
		strings.Count(problems, "under documents_dir") != len(refused) {
		t.Errorf("%+v\n%s", rows, problems)
	}
}

func TestFiles(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "suite [v2]")
	write(t, dir, "cases/b.xlsx", "cases/~$b.xlsx", "cases/a/c[1].xlsx")
	got := must(dataset.Files(dir, []string{"cases/b.xlsx", "./cases/**/*.xlsx", "cases/a/c[1].xlsx"}))
	want := []string{
		filepath.Join(dir, "cases/a/c[1].xlsx"),
		filepath.Join(dir, "cases/b.xlsx"),
	}
	if !cmp.Equal(got, want) {
		t.Error(got)
	}
	for _, pattern := range []string{"cases/*.csv", "none/*", "cases", "a.jsonl", "["} {
		if _, err := dataset.Files(dir, []string{"cases/b.xlsx", pattern}); !problem.Is(err) {
			t.Errorf("%s: %v", pattern, err)
		}
	}
}

func TestRowsArriveBeforeTheFileEnds(t *testing.T) {
	for name, parts := range map[string][2]string{
		"a.jsonl": {"", "{\"question\":\"q\"}\n"}, "a.json": {`{"cases":[`, `{"question":"q"},`},
		"a.csv": {"question\n", "q\n"}, "a.yaml": {"", "- question: q\n"},
	} {
		in := strings.NewReader(parts[0] + strings.Repeat(parts[1], 1<<19))
		for _, err := range must(dataset.NewReader(".", dataset.Config{})).ReadStream(in, name) {
			if err != nil || in.Len() == 0 {
				t.Errorf("%s: %v, %d bytes left", name, err, in.Len())
			}
			break
		}
	}
}

// FuzzTableHeader checks that whatever the header, the row below is a whole case or a problem.
func FuzzTableHeader(f *testing.F) {
	for _, header := range []string{
		"id,question,answer", "\ufeffQuestion ,,Must Mention", "sep=;\ninput;expected.label", "Title\n\"question\",expected,metadata.",
		"question,question", "input,expected.state,checks", "\"", "input,tool_calls,answer", "_,é,expected.",
	} {
		f.Add(header)
	}
	f.Fuzz(func(t *testing.T, header string) {
		rows, problems := read(t, dataset.Config{}, "a.csv", header+"\nx,[,{}\n")
		if len(rows) == 0 && problems == "" {
			t.Error("neither a row nor a problem")
		}
		for _, row := range rows {
			if _, err := json.Marshal(row); err != nil || row.Case.ID == "" || strings.TrimSpace(row.Case.Question()) == "" {
				t.Errorf("%+v: %v", row, err)
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	const rows = 5000
	const jsonl = `{"id":"del-007","bucket":"happy_path","question":"Do you ship to Norway?","context":"We ship within the EU only.","expected_behavior":"Says no and names the EU","tags":["delivery","en"],"answer":"%s"}` + "\n"
	for _, tt := range [][3]string{
		{"short.jsonl", "", fmt.Sprintf(jsonl, "No, only within the EU.")},
		{"20KB.jsonl", "", fmt.Sprintf(jsonl, strings.Repeat(`We ship within the EU only, and not to Norway.\n`, 430))},
		{"short.csv", "id,bucket,question,context,tags,answer\n", "del-007,happy_path,Do you ship to Norway?,We ship within the EU only.,delivery;en,\"No, only within the EU.\"\n"},
		{"short.yaml", "", "- id: del-007\n  bucket: happy_path\n  question: Do you ship to Norway?\n  tags: [delivery, en]\n  answer: No, only within the EU.\n"},
	} {
		b.Run(tt[0], func(b *testing.B) {
			text, r := tt[1]+strings.Repeat(tt[2], rows), must(dataset.NewReader(".", dataset.Config{}))
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				for _, err := range r.ReadStream(strings.NewReader(text), tt[0]) {
					if err != nil {
						b.Fatal(err)
					}
				}
			}
			b.ReportMetric(float64(b.N*rows)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
