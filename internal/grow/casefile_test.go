package grow_test

import (
	"cmp"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/grow"
	"github.com/gavel-eval/gavel/internal/suite"
)

// edit makes a change to a suite of one file, and returns the file's new text and its cases.
func edit(
	t *testing.T,
	name, text string,
	change func(e *grow.Editor, path string) error,
) (string, []eval.Case, error) {
	t.Helper()
	dir := t.TempDir()
	path := filepath.Join(dir, name)
	err := cmp.Or(
		os.WriteFile(path, []byte(text), 0o644),
		os.WriteFile(filepath.Join(dir, "gavel.yaml"), []byte("cases: "+name+"\nchecks: [{max_length: 9}]"), 0o644),
	)
	if err != nil {
		t.Fatal(err)
	}
	s, err := suite.Load(filepath.Join(dir, "gavel.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	e, err := grow.OpenEditor(s, func(*dataset.Row) {})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	if err = change(e, path); err == nil {
		err = e.Save()
	}
	var cases []eval.Case
	for row, err := range s.Rows() {
		if err != nil {
			t.Fatal(err)
		}
		cases = append(cases, row.Case)
	}
	data, _ := os.ReadFile(path)
	return string(data), cases, err
}

// marked returns a text without, and with, the parts between « and »; and the reverse for ‹ and ›.
func marked(text string) (before, after string) {
	cut := func(text, open, end string) string {
		for strings.Contains(text, open) {
			text = text[:strings.Index(text, open)] + text[strings.Index(text, end)+len(end):]
		}
		return strings.NewReplacer("«", "", "»", "", "‹", "", "›", "").Replace(text)
	}
	return cut(text, "«", "»"), cut(text, "‹", "›")
}

// savings are the ways in which people's editors save one text.
var savings = map[string]func(string) string{
	"plain":        func(s string) string { return s },
	"BOM and CRLF": func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
	"UTF-16": func(s string) string {
		s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
		return s
	},
}

func check(t *testing.T, files [][2]string, change func(*grow.Editor, string) error) {
	t.Helper()
	for _, file := range files {
		for saving, save := range savings {
			before, after := marked(file[1])
			if got, _, err := edit(t, file[0], save(before), change); err != nil || got != save(after) {
				t.Errorf("%s, %s: %v\n%s\nwant\n%s", file[0], saving, err, got, after)
			}
		}
	}
}

func TestAppendKeepsTheForm(t *testing.T) {
	check(t, [][2]string{
		{"c.jsonl", "{\"question\":\"a\"}\n«{\"id\": \"n\", \"question\": \"Café?\"}\n»"},
		{"c.jsonl", "{\"question\":\"a\"}\n{\"question\":\"b\"}«\n{\"id\": \"n\", \"question\": \"Café?\"}\n»"},
		{"c.yaml", "# Note\n\n- question: a # why\n«\n- id: \"n\"\n  question: Café?\n»"},
		{"c.yaml", "cases:\n  - question: a\n«  - id: \"n\"\n    question: Café?\n»"},
		{"c.yaml", "question: a\n«---\nid: \"n\"\nquestion: Café?\n»"},
		{"c.json", "[\n  {\"question\": \"a\"}«,\n  {\"id\": \"n\", \"question\": \"Café?\"}»\n]\n"},
		{
			"c.json",
			"{\"cases\": [\n\t{\n\t\t\"question\": \"a\"\n\t}«,\n\t{\n\t\t\"id\": \"n\",\n\t\t\"question\": \"Café?\"\n\t}»\n]}",
		},
	}, func(e *grow.Editor, path string) error {
		_, err := e.Append(path, &eval.Case{ID: "n", Input: eval.Ask("Café?")}, nil)
		return err
	})
}

func TestATurnThatOnlyApprovesSurvives(t *testing.T) {
	turns := []eval.UserTurn{{Text: "Refund it.", Expected: &eval.Expected{PausedOn: "refund"}}, {Approve: new(false)}}
	written, cases, err := edit(t, "c.yaml", "- question: a\n", func(e *grow.Editor, path string) error {
		_, err := e.Append(path, &eval.Case{ID: "n", UserTurns: turns}, nil)
		return err
	})
	if err != nil || len(cases) != 2 || !reflect.DeepEqual(cases[1].UserTurns, turns) {
		t.Errorf("%v\n%s", err, written)
	}
}

func TestAnyTextSurvives(t *testing.T) {
	for _, name := range []string{"c.yaml", "c.jsonl", "c.json"} {
		for _, text := range []string{"null", "Order #12: where?", "a\n\n- b\r\n\tc ", `"\ ' {x} *a &b`, "😀\u2028\x1b\u0085\ufeff\x7f", "007", `{"a": [1]}`, "=1+1", "a  b", "- x\n---\n"} {
			c := &eval.Case{
				ID:               "n",
				Input:            eval.Ask(text),
				Context:          []eval.Document{{ID: "d", Text: text}},
				ExpectedBehavior: text,
			}
			_, cases, err := edit(t, name, "", func(e *grow.Editor, path string) error {
				_, err := e.Append(path, c, &eval.Answer{Text: text})
				return err
			})
			if err != nil || cases[0].Question() != text || cases[0].Context[0].Text != text ||
				cases[0].ExpectedBehavior != text {
				t.Errorf("%s, %q: %v, %+v", name, text, err, cases)
			}
		}
	}
}

func TestRefileChangesOnlyItsWords(t *testing.T) {
	check(t, [][2]string{
		{
			"c.jsonl",
			`{"id":"y","question":"new","bucket":"new"}` + "\n" + `{«"graders": ["g"], »"id":"x","question":"What is new?","bucket":"‹new›«reg»"}` + "\n",
		},
		{"c.json", "[{\n  «\"graders\": [\"g\"],\n  \"bucket\": \"reg\",\n  »\"id\": \"x\",\n  \"question\": \"a\"\n}]"},
		{
			"c.yaml",
			"- id: x # new\n«  graders: [\"g\"]\n»  bucket: ‹new›«reg»\n  question: |\n    new\n- {id: y, question: b, bucket: new}\n",
		},
		{"c.yaml", "- «bucket: reg\n  graders: [\"g\"]\n  »question: |\n    a\n  id: x\n"},
		{"c.csv", "id;question;bucket;graders\nx;\"new;\nold\";‹new›«reg»;«g»\ny;b;new;\n"},
	}, func(e *grow.Editor, path string) error {
		return e.SetBucket(path, &eval.Case{ID: "x", Bucket: "reg", Graders: []string{"g"}})
	})
	check(t, [][2]string{
		{"c.jsonl", `{"id":"x","question":"f","bucket":"reg","graders":["f«", "g»"]}`},
		{"c.yaml", "- id: x\n  question: a\n  bucket: reg\n  graders:\n    - f\n«    - g\n»"},
		{"c.yaml", "- id: x\n  question: a\n  bucket: reg\n  graders: [f«, g»]\n"},
		{"c.csv", "id,question,graders,bucket\nx,a,f«|g»,reg\n"},
	}, func(e *grow.Editor, path string) error {
		return e.SetBucket(path, &eval.Case{ID: "x", Bucket: "reg", Graders: []string{"f", "g"}})
	})
}

func TestRefileInATable(t *testing.T) {
	move := func(e *grow.Editor, path string) error { return e.SetBucket(path, &eval.Case{ID: "x", Bucket: "reg"}) }
	const noColumn = "id,question\nx,a\n"
	got, _, err := edit(t, "c.csv", noColumn, move)
	if got != noColumn || err == nil || !strings.Contains(err.Error(), "c.csv:2") {
		t.Errorf("got %q, %v", got, err)
	}
	book := excelize.NewFile()
	var data strings.Builder
	err = cmp.Or(
		book.SetSheetRow("Sheet1", "A1", &[]string{"id", "question", "bucket"}),
		book.SetSheetRow("Sheet1", "A2", &[]string{"x", "new", "new"}),
		book.Write(&data),
	)
	if err != nil {
		t.Fatal(err)
	}
	_, cases, err := edit(t, "c.xlsx", data.String(), move)
	if err != nil || cases[0].Bucket != "reg" || cases[0].Question() != "new" {
		t.Errorf("got %+v, %v", cases, err)
	}
}
