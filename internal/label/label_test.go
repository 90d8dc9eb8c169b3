package label_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/suite"
)

const criteria = `
criteria:
  polite: {pass: Polite., fail: Rude.}
  depth: {levels: {1: a, 2: b, 3: c, 4: d}, pass_at: 3}
`

// open writes a suite with these settings and files, given as name and text in turn.
func open(t *testing.T, settings string, files ...string) *label.Files {
	t.Helper()
	dir := t.TempDir()
	files = append(files, "gavel.yaml", settings+criteria)
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(files[i+1]), 0o644))
	}
	s, err := suite.Load(filepath.Join(dir, "gavel.yaml"))
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s.LabelFiles()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// items also checks that outlines stand for the same items, so that every test is one of both.
func items(t *testing.T, f *label.Files) []*label.Item {
	t.Helper()
	all, err := f.Items()
	must(t, err)
	spool, err := dataset.NewSpool()
	must(t, err)
	defer spool.Close()
	outlines, _, err := f.LoadOutlines(spool)
	must(t, err)
	if len(outlines) != len(all) {
		t.Fatalf("%d outlines for %d items", len(outlines), len(all))
	}
	facts := func(it *label.Item) []any {
		return []any{it.Key(), it.Place, it.Given, it.Overruled, len(it.Labels), it.Grade(new(eval.Header))}
	}
	for i, o := range outlines {
		it := all[i]
		whole, err := o.Whole()
		must(t, err)
		want := append(facts(it), it.Criterion, it.Origin, it.Reference, it.Mean, it.Runs, it.Case.Split, it.Split())
		got := append(facts(whole), o.Criterion, o.Origin, o.Reference, o.Mean, o.Runs, o.Split, o.IsSplit)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("outline %d differs from its item:\n%s", i, diff)
		}
	}
	return all
}

func TestParse(t *testing.T) {
	binary, scale := &eval.GraderInfo{}, &eval.GraderInfo{Levels: []int{0, 1, 2}, PassAt: 2}
	for _, c := range []struct {
		info        *eval.GraderInfo
		typed, want string
	}{
		{binary, "PASS| Pass.|yes|1|1.0|1,00|TRUE|✓|✔️|Ja|ok", "pass"},
		{binary, "FAIL|no|0|false|❌|F", "fail"},
		{binary, "unknown|?|N/A|skip|-", "unknown"},
		{binary, "x|2|passable|0.5|.", "refused"},
		{binary, "| ", ""},
		{scale, "1|1.0|1,0", "1"},
		{scale, "3|1.5", "refused"},
		{scale, "pass", "pass"},
		{nil, "a|Answer A|1", "A"},
		{nil, "Tie|=", "tie"},
		{nil, "0|pass", "refused"},
	} {
		for typed := range strings.SplitSeq(c.typed, "|") {
			v, err := label.Parse(typed, c.info)
			got := v.String()
			if err != nil {
				got = "refused"
			}
			if got != c.want {
				t.Errorf("%q is read as %q, want %q", typed, got, c.want)
			}
		}
	}
}

func TestReference(t *testing.T) {
	for _, c := range []struct{ criterion, labels, want string }{
		{"polite", "a:pass b:pass c:fail", "pass"},
		{"polite", "a:pass b:fail", "split"},
		{"polite", "a:pass b:fail c:unknown", "split"},
		{"polite", "a:pass b:fail B:pass", "pass"},
		{"polite", "a:pass a:", "pass"},
		{"polite", "a:pass a:unknown", ""},
		{"polite", "a:pass b:pass c:fail:yes", "fail"},
		{"polite", "a:pass b:pass c:fail:yes a:fail", "fail"},
		{"polite", "a:pass b:pass c:fail:yes a:pass", "fail"},
		{"polite", "a:pass b:fail c:fail:yes b:pass", "split"},
		{"polite", "a:pass b:fail a:fail:yes a:pass", "fail"},
		{"polite", "a:pass b:fail a:pass:yes a:fail", "fail"},
		{"polite", "a:pass b:fail c:pass:yes c:fail:yes", "fail"},
		{"polite", "a:pass b:fail c:pass:yes c:unknown", "split"},
		{"depth", "a:3 b:3 c:2", "3"},
		{"depth", "a:2 b:3", "split"},
		{"depth", "a:3 b:4", "3"},
		{"depth", "a:1 b:4 c:2:yes", "2"},
		{"depth", "a:4 b:pass", "pass"},
	} {
		csv := "Question,Answer,Criterion,Rater,Label,Settles\n"
		for row := range strings.FieldsSeq(c.labels) {
			csv += fmt.Sprintf("Hi,Hello,%s,%s\n", strings.ToUpper(c.criterion), strings.ReplaceAll(row, ":", ","))
		}
		all := items(t, open(t, "labels: l.csv", "l.csv", csv))
		got := all[0].Reference.String()
		if all[0].Split() {
			got = "split"
		}
		if len(all) != 1 || got != c.want {
			t.Errorf("%s: %d items with the reference %q, want one with %q", c.labels, len(all), got, c.want)
		}
	}
}

func TestAPairIsOneItemInBothOrders(t *testing.T) {
	all := items(
		t,
		open(
			t,
			"",
			"labels/l.jsonl",
			`{"question": "q", "answer_a": "x", "answer_b": "y", "label": "A", "rater": "a", "model_b": "m"}
{"question": "q", "answer_a": "y", "answer_b": "x", "label": "B", "rater": "b", "judge_verdict": ["A", "tie"]}`,
		),
	)
	got := fmt.Sprintln(len(all), all[0].Criterion, all[0].Reference, all[0].Given.Verdicts, all[0].AnswerB.Model)
	if want := "1 overall A [tie B] m\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBadRows(t *testing.T) {
	for row, want := range map[string]string{
		`"answer": "a", "label": "pass"`:                                           "no criterion",
		`"criterion": "polite", "label": "pass"`:                                   "no answer",
		`"answer_a": "a", "label": "A"`:                                            "one answer",
		`"answer": "a", "criterion": "depth", "label": 7`:                          "1, 2, 3, 4",
		`"answer": "a", "criterion": "polite", "label": "pass", "origin": "modle"`: `did you mean "model"`,
		`"answer": "a", "criterion": "polite", "label": "pass", "orign": "model"`:  `did you mean "origin"`,
		`"answer": "a", "criterion": "polite", "label": 1, "judge_verdict": "eh"`:  "judge_verdict is",
	} {
		_, err := open(t, "", "labels/l.jsonl", "\n"+`{"question": "q", `+row+"}").Items()
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "l.jsonl:2") {
			t.Errorf("%s: got %v, want the place and %q", row, err, want)
		}
	}
}

func TestAppendReadsBackWhateverTheSuitesColumns(t *testing.T) {
	f := open(t, "encoding: windows-1251\ncolumns: {reference: answer, question: vars.q}")
	subject := label.Subject{
		Criterion: "polite",
		Case: &eval.Case{
			ID:     "007",
			Bucket: "default",
			Locale: "uk",
			Input:  append([]eval.Message{{Role: eval.System, Content: "s"}}, eval.Ask("Привіт 😀 {{x}}")...),
			Context: []eval.Document{
				{ID: "d", Text: "t"},
			},
			Reference: []string{"r"},
			Expected:  &eval.Expected{Label: "l"},
			Metadata:  map[string]any{"rate": "v"},
		},
		Answer: &eval.Answer{
			Text:      `{"text": "<b>"}`,
			Model:     "m",
			Documents: []eval.Document{},
			ToolCalls: []eval.ToolCall{{Name: "f", Arguments: `{"a":1}`}},
		},
	}
	add := func(outcome eval.Outcome) string {
		receipt, err := f.Append(
			&label.Label{Subject: subject, Verdict: label.Verdict{Outcome: outcome}, Rater: "../Ann Lee"},
		)
		must(t, err)
		return receipt
	}
	add(eval.Pass)
	receipt := add(eval.Fail)
	it := items(t, f)[0]
	diff := cmp.Diff(subject, it.Subject)
	if diff != "" || it.Reference.Outcome != eval.Fail ||
		it.Place.File != filepath.Join(f.Dir, "labels", "ann-lee-a94782.jsonl") {
		t.Fatalf("%s in %s: %s", it.Reference, it.Place, diff)
	}
	must(t, f.Undo("../Ann Lee", receipt))
	if got := items(t, f)[0].Reference.Outcome; got != eval.Pass || f.Undo("../Ann Lee", receipt) == nil {
		t.Errorf("after the undo the label is %s, or it can be undone twice", got)
	}
}

func TestAppendsAtOnceToAFileWithNoLastNewline(t *testing.T) {
	f := open(
		t,
		"labels: all.jsonl",
		"all.jsonl",
		`{"question": "q", "answer": "a", "criterion": "polite", "label": "pass"}`,
	)
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			subject := label.Subject{
				Case:      &eval.Case{ID: fmt.Sprint(i), Input: eval.Ask("q")},
				Criterion: "polite",
				Answer:    &eval.Answer{},
			}
			if _, err := f.Append(&label.Label{Subject: subject, Verdict: label.Verdict{Outcome: eval.Fail}}); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if len(items(t, f)) != 9 {
		t.Errorf("got %d items, want 9", len(items(t, f)))
	}
}

func TestPathFor(t *testing.T) {
	for patterns, want := range map[string]string{
		"labels/**/*.jsonl": "labels/ann.jsonl", "[a.csv, l-*.jsonl]": "l-ann.jsonl", "labels/*": "labels/ann.jsonl",
		"'l/*.{csv,jsonl}'": "l/ann.jsonl", "l/*.csv": "",
	} {
		f := open(t, "labels: "+patterns)
		if got, err := f.PathFor("Ann"); (err != nil) != (want == "") || err == nil && got != filepath.Join(f.Dir, want) {
			t.Errorf("%s: got %q, %v; want %q", patterns, got, err, want)
		}
	}
}
