package dataset_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gavel-eval/gavel/internal/dataset"
)

const letterAlone = "\n\nAnswer with the letter of the right choice, and nothing else."

// brief gives what a row asks, what it expects and what was answered.
func brief(row *dataset.Row) string {
	c := row.Case
	parts := []string{c.Question()}
	for _, reference := range c.Reference {
		parts = append(parts, "reference "+reference)
	}
	if c.Expected != nil {
		parts = append(parts, "label "+c.Expected.Label)
	}
	if c.ExpectedBehavior != "" {
		parts = append(parts, "behaviour "+c.ExpectedBehavior)
	}
	if row.Answer != nil {
		parts = append(parts, "answer "+row.Answer.Text)
	}
	return strings.Join(parts, " | ")
}

func TestExportsAsCases(t *testing.T) {
	const (
		norway  = "Do you ship to Norway?"
		offered = "\n\nA) granite\nB) quince" + letterAlone
		fruit   = "Which is a fruit?" + offered + " | label B"
	)
	log := []string{fruit + " | answer B", "Which is a rock?" + offered + " | label A | answer B"}
	for name, want := range map[string][]string{
		"inspect.json":                log,
		"inspect.eval":                log,
		"huggingface-quiz.jsonl":      {fruit},
		"huggingface-quiz.parquet":    {fruit},
		"langfuse-items.jsonl":        {norway + " | reference No."},
		"langfuse-observations.jsonl": {norway + " | answer Yes."},
		"langfuse-trace.json":         {norway + " | answer Yes."},
		"langsmith-examples.jsonl":    {norway + " | reference No."},
		"langsmith.csv":               {norway + " | reference No."},
		"langsmith-runs.jsonl":        {norway + " | answer Yes."},
		"braintrust.jsonl":            {norway + " | reference No. | answer Yes."},
		"label-studio.json":           {norway + " | answer Yes."},
		"argilla.json":                {norway + " | answer Yes."},
		"argilla.parquet":             {norway + " | answer Yes."},
	} {
		rows, problems := read(t, dataset.Config{}, name, sample("exports/"+name))
		var got []string
		for _, row := range rows {
			got = append(got, brief(row))
			if seen := fmt.Sprint(row.Case.Metadata); strings.Contains(seen, "No.") || strings.Contains(seen, "target") {
				t.Errorf("%s: the app can read the right answer in %s", name, seen)
			}
		}
		if diff := cmp.Diff(want, got); diff != "" || problems != "" {
			t.Errorf("%s: %s\n%s", name, problems, diff)
		}
	}
}

func TestExportsAsLabels(t *testing.T) {
	argilla := []string{
		"task_resolution pass 00000000-0000-0000-0000-000000000001 chosen",
		"task_resolution fail 00000000-0000-0000-0000-000000000002 chosen",
	}
	for pattern, want := range map[string][]string{
		"inspect.eval":         {"choice pass inspect model", "choice fail inspect model"},
		"langfuse-[os]*.jsonl": {"task_resolution false ana chosen", "task_resolution 1.0 eval model"},
		"langfuse-trace.json":  {"task_resolution fail ana chosen"},
		"langsmith-*.jsonl":    {"task_resolution 0 ana chosen"},
		"braintrust.jsonl":     {"correctness 0 braintrust model"},
		"argilla.json":         argilla,
		"argilla.parquet":      argilla,
		"label-studio.json": {
			"task_resolution Pass 1 chosen", "task_resolution Fail ben@example.com chosen", "depth 2 ben@example.com chosen",
		},
		"langfuse-scores.jsonl": {
			"the labels hold scores, but none of the traces that they grade; export those too, and name both files",
		},
	} {
		reader := must(dataset.NewReader("testdata", dataset.Config{}, "criterion", "label", "rater", "note", "origin"))
		var got []string
		for row, err := range reader.ReadLabels(must(filepath.Glob("testdata/exports/" + pattern))) {
			if err != nil {
				_, cause, _ := strings.Cut(err.Error(), ": ")
				got = append(got, cause)
				continue
			}
			words := []string{row.Text("criterion"), row.Text("label"), row.Text("rater"), row.Text("origin")}
			got = append(got, strings.Join(words, " "))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", pattern, diff)
		}
	}
}

func TestAnExpectationIsNeverANote(t *testing.T) {
	const offered, anyOne = "Q\n\nA) 1\nB) 0", "Q | reference Any one of these is right:"
	for row, want := range map[string]string{
		`"ideal": ["Paris"]`:                                      "Q | reference Paris",
		`"ideal": ["Paris", "Lutetia"]`:                           anyOne + "\n- Paris\n- Lutetia",
		`"target": 42`:                                            "Q | reference 42",
		`"Gold Answer": "Paris"`:                                  "Q | reference Paris",
		`"answers": {"text": ["Paris", "Paris"]}`:                 "Q | reference Paris",
		`"Expected behaviour": "Declines"`:                        "Q | behaviour Declines",
		`"expected_outcome": "Declines"`:                          "Q | behaviour Declines",
		`"options": {"A": "1", "B": "0"}, "answer": "B"`:          offered + letterAlone + " | label B",
		`"choices": [1, 0]`:                                       offered,
		`"choices": [1, 0], "label": 0`:                           offered + letterAlone + " | label A",
		`"choices": ["1", "0"], "target": "0"`:                    offered + letterAlone + " | label B",
		`"choices": ["1", "0"], "target": "B", "answer": "A"`:     offered + letterAlone + " | label B | answer A",
		`"choices": {"text": ["x"], "label": ["1"]}, "gold": "1"`: "Q\n\n1) x" + letterAlone + " | label 1",
	} {
		rows, problems := read(t, dataset.Config{}, "cases.jsonl", `{"input": "Q", `+row+`}`)
		if problems != "" {
			t.Fatal(problems)
		}
		delete(rows[0].Case.Metadata, "choices")
		delete(rows[0].Case.Metadata, "options")
		if got := brief(rows[0]); got != want || len(rows[0].Case.Metadata) > 0 {
			t.Errorf("%s gives %q with the metadata %v, want %q", row, got, rows[0].Case.Metadata, want)
		}
	}
}

func TestColumnsReachIntoTextsListsAndExports(t *testing.T) {
	for _, tt := range []struct {
		columns   map[string]string
		row, want string
	}{
		{map[string]string{"question": "body.a.q"}, `{"body": "{\"a\": \"{\\\"q\\\": \\\"Q\\\"}\"}"}`, "Q"},
		{nil, `{"inputs": {"a": "Q"}, "outputs": null, "expected": {"label": "added"}}`, "Q | label added"},
		{map[string]string{"question": "all.#.q"}, `{"all": [{"q": "Q"}, {"q": "R"}]}`, "Q, R"},
		{map[string]string{"metadata.target": "target"}, `{"input": "Q", "target": "staging"}`, "Q"},
		{map[string]string{"question": "inputs.b"}, `{"inputs":{"a":1,"b":"Q"},"outputs":{"c":"C"}}`, "Q | reference C"},
	} {
		rows, problems := read(t, dataset.Config{Columns: tt.columns}, "cases.jsonl", tt.row)
		var got []string
		for _, row := range rows {
			got = append(got, brief(row))
		}
		if strings.Join(got, ", ") != tt.want || problems != "" {
			t.Errorf("%s gives %q and %q, want %q", tt.row, got, problems, tt.want)
		}
	}
}

func TestAnUnscoredSampleOfInspect(t *testing.T) {
	const unscored = `{"id": 1, "epoch": 1, "input": "Is NaN a number?", "output": {}, "scores": {"s": {"value": NaN}}}`
	rows, problems := read(t, dataset.Config{}, "log.json", `{"samples": [`+unscored+`]}`)
	if problems != "" || brief(rows[0]) != "Is NaN a number?" {
		t.Errorf("got %v and %q", rows, problems)
	}
}

func TestParquetMeansWhatJSONDoes(t *testing.T) {
	const input = `"input": [{"role": "system", "content": "Be brief."}, ` +
		`{"role": "user", "content": "Do you ship to Norway?"}]`
	want, _ := read(t, dataset.Config{}, "cases.jsonl", `{"id": 1, `+input+
		`, "expected": {"label": "no", "must_mention": ["EU", "only"]}, "grid": [[1, null], [], null, [2]], "price": -12.5, `+
		`"score": 0.25, "seen": "2026-03-01T12:00:00Z", "day": "2026-03-01", "sure": true, "sizes": {"s": 1, "m": 2}}`+"\n"+
		`{"id": 2, `+input+`, "grid": [], "sure": false, "sizes": {}}`+"\n"+`{"id": 3, `+input+`}`)
	got, problems := read(t, dataset.Config{}, "cases.parquet", sample("exports/pyarrow.parquet"))
	if len(got) != 3 || problems != "" {
		t.Fatalf("%d rows, %s", len(got), problems)
	}
	for i, row := range got {
		if diff := cmp.Diff(string(must(json.Marshal(want[i].Case))), string(must(json.Marshal(row.Case)))); diff != "" {
			t.Error(diff)
		}
	}
	cfg := dataset.Config{Columns: map[string]string{"question": "text"}}
	got, _ = read(t, cfg, "cases.parquet", sample("exports/huggingface-intents.parquet"))
	if want := "My card is lost. | label card"; brief(got[0]) != want {
		t.Errorf("a class is read as %q, want %q", brief(got[0]), want)
	}
}

// A damaged file may give other rows, but never a panic or an error with no place.
func TestDamagedParquet(t *testing.T) {
	whole := sample("exports/pyarrow.parquet")
	if _, problems := read(t, dataset.Config{}, "cases.parquet", whole[:len(whole)/2]); problems == "" {
		t.Error("half a file is read with no problem")
	}
	for i := 0; i < len(whole); i += 17 {
		read(t, dataset.Config{}, "cases.parquet", whole[:i]+"\x07"+whole[i+1:])
	}
}

func TestStrangeFilesAreNamed(t *testing.T) {
	const pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 900\n"
	for _, tt := range [][3]string{
		{"cases.jsonl", pointer, "Git LFS pointer"},
		{"cases.parquet", pointer, "Git LFS pointer"},
		{"cases.xlsx", pointer, "Git LFS pointer"},
		{"cases.csv", sample("exports/inspect.eval"), "zip archive"},
		{"cases.jsonl", "\x1f\x8b\x08", "gzip archive"},
		{"cases.json", sample("exports/pyarrow.parquet"), "Parquet file"},
	} {
		if _, problems := read(t, dataset.Config{}, tt[0], tt[1]); !strings.Contains(problems, tt[2]) {
			t.Errorf("%s: %q does not say %q", tt[0], problems, tt[2])
		}
	}
}
