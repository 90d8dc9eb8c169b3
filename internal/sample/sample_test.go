package sample

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/suite"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestEveryStartIsInProportionAndFair(t *testing.T) {
	sizes := map[[2]string]int{{"happy", "en"}: 60, {"happy", "sk"}: 25, {"edge", "en"}: 14, {"rare", ""}: 1}
	var cases []*eval.Planned
	for key, n := range sizes {
		for i := range n {
			cases = append(cases, &eval.Planned{ID: fmt.Sprint(key, i), Bucket: key[0], Locale: key[1]})
		}
	}
	const draws, size = 2000, 30
	drawn := map[string]float64{}
	for seed := range draws {
		counts := map[[2]string]float64{}
		for i, c := range order(cases, fmt.Sprint(seed)) {
			counts[[2]string{c.Bucket, c.Locale}]++
			if i < size {
				drawn[c.ID] += 1.0 / draws
			}
			for key, n := range sizes {
				if share := float64((i+1)*n) / 100; math.Abs(counts[key]-share) > 2 {
					t.Fatalf("the first %d hold %v of %v, not about %v", i+1, counts[key], key, share)
				}
			}
		}
	}
	for _, c := range cases { // the standard error is 0.01
		if math.Abs(drawn[c.ID]-0.3) > 0.04 {
			t.Errorf("%s is in %.3f of the samples, not 0.3", c.ID, drawn[c.ID])
		}
	}
}

// A memoryRun has one trial a case.
type memoryRun struct {
	eval.Run
	header *eval.Header
	trials []*eval.Trial
}

func (r *memoryRun) Header() *eval.Header { return r.header }

func (r *memoryRun) Case(_ context.Context, id string) ([]*eval.Trial, error) {
	position, _ := r.header.Position(id)
	return r.trials[position : position+1], nil
}

func runOf(uid string, n int, answer string) *memoryRun {
	r := &memoryRun{
		header: &eval.Header{UID: uid, End: new(eval.End), Graders: []*eval.GraderInfo{{Name: "tone", Kind: eval.Criterion}}},
	}
	for i := range n {
		id := fmt.Sprintf("%03d", i)
		r.header.Plan = append(r.header.Plan, eval.Planned{ID: id, Graders: []string{"tone"}, Trials: []int{1}})
		r.trials = append(r.trials, &eval.Trial{
			CaseID: id, Number: 1, Outcome: eval.Pass, Case: &eval.Case{ID: id, Input: eval.Ask(`[{"odd": 1}]`)},
			Answer: &eval.Answer{Text: answer, Model: uid + "-model"}, Grades: []eval.Grade{{Name: "tone", Outcome: eval.Pass}},
		})
	}
	return r
}

func newSuite(t *testing.T) *suite.Suite {
	path := filepath.Join(t.TempDir(), "gavel.yaml")
	err := os.WriteFile(
		path,
		[]byte(
			"cases: c.jsonl\njudge: {model: 'openai:judge'}\ncriteria: {tone: {levels: {0: Rude., 1: Flat., 2: Warm.}, pass_at: 1}}",
		),
		0o644,
	)
	if err != nil {
		t.Fatal(err)
	}
	return must(suite.Load(path))
}

func TestOnlyJudgedAnswersOutsideTheHoldoutAreDrawn(t *testing.T) {
	s, run := newSuite(t), runOf("new", 4, "Hello.")
	run.header.Plan[0].Split, run.trials[1].Error, run.trials[2].Grades[0].Outcome = eval.Holdout, "timeout", eval.Skipped
	tasks := must(Draw(t.Context(), s, run, Options{Size: 4})).Tasks
	if len(tasks) != 1 || tasks[0].Case.ID != "003" {
		t.Errorf("drew %+v", tasks)
	}
	run.header.End = nil
	if _, err := Draw(t.Context(), s, run, Options{Size: 4}); err == nil {
		t.Error("drew from a run that is going on")
	}
}

func TestPairsComeInRandomOrder(t *testing.T) {
	drawn := must(
		Draw(
			t.Context(),
			newSuite(t),
			runOf("new", 100, "New."),
			Options{Size: 100, Against: runOf("old", 100, "Old.")},
		),
	)
	newFirst := len(slices.DeleteFunc(drawn.Tasks, func(t *Task) bool { return t.Answer.Text != "New." }))
	if newFirst < 35 || newFirst > 65 {
		t.Errorf("the new answer is A in %d of 100 pairs", newFirst)
	}
}

func TestALongAnswerGoesOnInFurtherRows(t *testing.T) {
	s := newSuite(t)
	answer := strings.Repeat("ж", 40_000) + " THE END"
	drawn := must(Draw(t.Context(), s, runOf("a", 5, answer), Options{Size: 1}))
	var sheet strings.Builder
	must(0, drawn.WriteSheet(&sheet, CSV))
	if written := sheet.String(); strings.Count(written, "ж") != 40_000 || !strings.Contains(written, "THE END") {
		t.Fatalf("the sheet has %d of the letters", strings.Count(written, "ж"))
	}
	filled := strings.Replace(sheet.String(), `unknown",,`, `unknown",2,`, 1)
	if n := must(ReadSheet(s.LabelFiles(), strings.NewReader(filled), "a.csv", "ana")); n.Added != 1 || n.Empty != 0 {
		t.Errorf("got %+v", n)
	}
}

func TestWorkbookKeepsTextAndIsReadBack(t *testing.T) {
	const answer = "=HYPERLINK(\"x\")\r\n007"
	s := newSuite(t)
	files, drawn := s.LabelFiles(), must(Draw(t.Context(), s, runOf("new", 3, answer), Options{Size: 3}))
	var written bytes.Buffer
	if err := drawn.WriteSheet(&written, XLSX); err != nil {
		t.Fatal(err)
	}
	book := must(excelize.OpenReader(&written))
	shown := must(book.GetCellValue("Sheet1", "D2"))
	if !strings.HasPrefix(shown, "=HYPERLINK") || must(book.GetCellFormula("Sheet1", "D2")) != "" ||
		strings.Contains(fmt.Sprint(must(book.GetRows("Sheet1"))), "new-model") {
		t.Errorf("the sheet is %q", must(book.GetRows("Sheet1")))
	}
	read := func(cells map[string]any) (SheetCounts, error) {
		for cell, value := range cells {
			must(0, book.SetCellValue("Sheet1", cell, value))
		}
		return ReadSheet(files, must(book.WriteToBuffer()), "ana.xlsx", "Ana")
	}
	if n := must(read(map[string]any{"H2": 2, "H3": " 0 ", "D2": "spoilt"})); n != (SheetCounts{Added: 2, Empty: 1}) {
		t.Errorf("read %+v", n)
	}
	if n := must(read(map[string]any{"H2": 1})); n != (SheetCounts{Changed: 1, Unchanged: 1, Empty: 1}) {
		t.Errorf("read %+v again", n)
	}
	l := must(ReadLabels(files)).By(drawn.Tasks[0], "ana")
	if l.Verdict.String() != "1" || l.Answer.Text != answer || l.Run != "new" {
		t.Errorf("the label is %+v", l)
	}
	for key, want := range map[string]string{drawn.Tasks[0].Key(): "labelled 2 here and 1 in row 2", "key0": "no sample", "": "the row has no key"} {
		_, err := read(map[string]any{"A4": key, "H4": 2})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "ana.xlsx:4") {
			t.Errorf("with the key %q: %v", key, err)
		}
	}
}
