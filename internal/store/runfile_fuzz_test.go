package store_test

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/store"
)

// Whatever a file holds, it is refused or can be reported in every format, and none passes without a trial.
func FuzzOpen(f *testing.F) {
	for _, name := range []string{"run.jsonl", "baseline.jsonl"} {
		data, err := os.ReadFile("../../e2e/testdata/stored/1/" + name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
		f.Add(data[:len(data)-9])
	}
	const header = `{"gavel_run":1,"graders":[{"name":"g","kind":"criterion"}],"rules":[{"kind":"pass_rate","limit":1,"blocking":true}],"plan":[{"id":"a","graders":["g"],"trials":[1]}]`
	const trial = "}\n" + `{"id":"a","trial":1,"outcome":"fail","grades":[{"name":"g","outcome":"fail"}]}`
	for _, text := range []string{
		"", `{"gavel_run":1}`, header + "}", header + trial, header + "}\nnull", header + trial + trial[1:],
		header + `,"trust":{"g":null}` + trial, header + `,"baseline":{},"quick":{},"comparing":{}` + trial,
		header + `,"latencies_ms":{"a":[]},"reviews":[{}],"end":{}` + trial, header + `,"graders":[]` + trial,
		header + `,"rules":[{"kind":"other","blocking":true}]` + trial,
	} {
		f.Add([]byte(text))
	}
	path := filepath.Join(f.TempDir(), "run.jsonl")
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		file, err := store.OpenRunFile(path)
		if err != nil {
			return
		}
		defer file.Close()
		r, err := new(project.Project).OpenFrom(t.Context(), file, project.OpenOptions{})
		if err != nil {
			return
		}
		trials := 0
		for trial, err := range file.Trials(t.Context()) {
			if trial == nil && err == nil {
				t.Fatal("neither a trial nor an error")
			}
			trials++
		}
		if trials == 0 && r.Gate.Decision == eval.Passed {
			t.Error("it passed with no trial")
		}
		for _, format := range report.Formats() {
			_ = report.Of(r).Write(t.Context(), io.Discard, format) // an error is a refusal too
		}
	})
}
