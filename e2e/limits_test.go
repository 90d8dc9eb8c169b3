//go:build linux

package e2e

import (
	"archive/zip"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

// capped is gavel with 768 MB of memory. The race detector needs more than that for itself.
func (f *folder) capped(args ...string) *process {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return f.command("gavel", args...)
	}
	return f.command("sh", append([]string{"-c", `ulimit -d 786432 && exec gavel "$@"`, "sh"}, args...)...)
}

func TestFilesPastALimitAreRefused(t *testing.T) {
	t.Parallel()
	repeat := strings.Repeat
	numbered := func(format string, n int) string {
		var b strings.Builder
		for i := range n {
			fmt.Fprintf(&b, format, i+1, i)
		}
		return b.String()
	}
	aliases := "  a0: &a0 x\n" + numbered("  a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d, *a%[2]d]\n", 20)
	const aCase, recording = "- question: q\n  answer: a\n", `{"format":"gavel-recording","version":1}` + "\n"
	for _, tt := range []struct {
		// Without a command, the file holds the cases. Without a text, it is 2 GB of zeros.
		command, file, text, want string
	}{
		{"lint", "large.yaml", "", "limit of 4 MB"},
		{"lint", "brackets.yaml", "name: " + repeat("[", 100_000), "nested more than 100 deep"},
		{"lint", "dashes.yaml", "name:\n" + repeat("- ", 100_000), "nested more than 100 deep"},
		{"lint", "list.yaml", "cases: [" + repeat("a,", 1_900_000) + "]", "more than 500000 lines and punctuation marks"},
		{"lint", "keys.yaml", numbered("k%d: %d\n", 20_000), "more than 10000 keys"},
		{"lint", "aliases.yaml", "answer_schema:\n" + aliases, "check the aliases"},
		{"lint", "texts.yaml", "name: &a " + repeat("x", 1<<20) + "\nanswer_schema: {enum: [" + repeat("*a,", 5000) + "]}", "check the aliases"},
		{"", "large.jsonl", "", "limit of 32 MB"},
		{"", "deep.jsonl", `{"question":` + repeat("[", 10<<20), "nested more than 200 deep"},
		{"", "wide.csv", "question,answer\nq,a" + repeat(",", 30<<20), "limit of 16384 cells"},
		{"", "deep.yaml", aCase + "  more: " + repeat("[", 100_000), "nested more than 100 deep"},
		{"", "expanding.yaml", aCase + aliases, "once its aliases are expanded"},
		{"", "wrapped.yaml", "cases:\n" + repeat("  - question: q\n    answer: a\n", 200_000), "a list at the top level"},
		{"", "large.xlsx", "", "limit of 64 MB"},
		{"show", "run.jsonl", `{"gavel_run":1,"more":` + repeat("[", 20<<20), "nested too deep"},
		{"run --replay", "zeros.jsonl", "", "limit of 128 MB"},
		{"run --replay", "replies.jsonl", recording + `{"more":` + repeat("[", 20<<20) + "\n", "nested too deep"},
	} {
		t.Run(tt.file, func(t *testing.T) {
			f := newFolder(t, nil)
			f.write(tt.file, tt.text)
			if tt.text == "" {
				f.check(os.Truncate(f.path(tt.file), 2<<30))
			}
			cases, args := tt.file, []string{"run"}
			if tt.command != "" {
				cases, args = "cases.yaml", append(strings.Fields(tt.command), tt.file)
				f.write(cases, aCase)
			}
			f.write("gavel.yaml", "checks: [{max_length: 9}]\ncases: ", cases)
			f.expect(f.capped(args...), 2, tt.want)
		})
	}
}

func TestWorkbookThatUnpacksPastTheLimitIsRefused(t *testing.T) {
	t.Parallel()
	f := newFolder(t, nil)
	var book strings.Builder
	archive := zip.NewWriter(&book)
	for _, name := range []string{"xl/sharedStrings.xml", "xl/styles.xml"} {
		_, err := archive.CreateRaw(&zip.FileHeader{Name: name, Method: zip.Deflate, UncompressedSize64: 200 << 20})
		f.check(err)
	}
	f.check(archive.Close())
	f.write("cases.xlsx", book.String())
	f.write("gavel.yaml", "checks: [{max_length: 9}]\ncases: cases.xlsx")
	f.expect(f.capped("run"), 2, "256 MB unpacked")
}

func TestParquetThatUnpacksPastTheLimitIsRefused(t *testing.T) {
	t.Parallel()
	type row struct {
		Question string `parquet:"question,plain,snappy"`
	}
	f := newFolder(t, nil)
	f.check(parquet.WriteFile(f.path("cases.parquet"), []row{{"Hi"}, {strings.Repeat("x", 257<<20)}},
		parquet.SkipPageBounds("question"), parquet.SkipPageStatistics("question")))
	f.write("gavel.yaml", "checks: [{max_length: 9}]\ncases: cases.parquet")
	f.expect(f.capped("run"), 2, "limit of 256 MB unpacked")
}

func TestRepliesPastALimitAreErrors(t *testing.T) {
	t.Parallel()
	const (
		app   = "checks: [{max_length: 9}]\ntarget: {http: '${FAKE}'}"
		judge = "criteria: {polite: {pass: Is polite., fail: Is rude.}}\njudge: {model: 'openai:judge', base_url: '${FAKE}'}"
	)
	deep := strings.Repeat("[", 12<<20)
	for name, tt := range map[string]struct {
		suite, kind, body string
		status, code      int
		want              string
	}{
		"large":        {app, "text/plain", deep + deep, 200, 3, "limit of 16 MB"},
		"large stream": {app, "text/event-stream", "data: " + deep + deep, 200, 3, "limit of 16 MB"},
		"deep JSON":    {app, "application/json", deep, 200, 3, "nested more than 200 deep"},
		"deep text":    {app, "text/plain", deep, 200, 1, "max_length"},
		"deep event":   {app, "text/event-stream", "data: " + deep + "\n\n", 200, 1, "max_length"},
		"large reply":  {judge, "application/json", deep + deep, 200, 3, "limit of 16 MB"},
		"deep fault":   {judge, "application/json", deep, 400, 3, "400"},
		"deep verdict": {judge, "application/json", `{"choices":[{"finish_reason":"stop","message":{"content":"{\"verdict\":\"pass\",\"a\":` + deep[:8<<20] + `}"}}]}`, 200, 3, "1 error"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", tt.kind)
				w.WriteHeader(tt.status)
				_, _ = io.WriteString(w, tt.body)
			}))
			f.write("gavel.yaml", "cases: cases.jsonl\n", tt.suite)
			f.write("cases.jsonl", `{"question":"Hi","answer":"Hello."}`)
			f.expect(f.capped("run"), tt.code, tt.want)
		})
	}
}
