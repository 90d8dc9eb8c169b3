package report

import (
	"context"
	"io"
	"maps"
	"slices"

	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/store"
)

// Text is the format for a terminal. It alone holds styles.
const Text = "text"

type format struct {
	write      func(*Report, context.Context, io.Writer) error
	extensions []string
	// opening is how every such report starts. It is set where the file could as well hold cases,
	// labels or a recording.
	opening string
}

var formats = map[string]format{
	Text:       {(*Report).writeText, []string{".txt"}, ""},
	"json":     {(*Report).writeJSON, []string{".json"}, "{\n  \"run\":"},
	"jsonl":    {(*Report).writeRunFile, []string{".jsonl"}, `{"gavel_run":`},
	"junit":    {(*Report).writeJUnit, []string{".xml"}, ""},
	"markdown": {(*Report).writeMarkdown, []string{".md", ".markdown"}, ""},
	"csv":      {(*Report).writeCSV, []string{".csv"}, ByteOrderMark + "run,decision,id,"},
	"html":     {(*Report).writeHTML, []string{".html", ".htm"}, ""},
	"github":   {(*Report).writeGitHub, nil, ""},
	"tests":    {(*Report).writeTests, nil, "{\n  \"decision\":"},
}

// Formats lists the formats of [Report.Write].
func Formats() []string { return slices.Sorted(maps.Keys(formats)) }

// CheckFormat returns a problem unless format is one of [Formats].
func CheckFormat(format string) error {
	if formats[format].write == nil {
		return problem.Errorf("unknown format %q; %s", format, problem.Suggest(format, Formats()))
	}
	return nil
}

// Write writes the report in a format.
func (r *Report) Write(ctx context.Context, w io.Writer, format string) error {
	if err := CheckFormat(format); err != nil {
		return err
	}
	if r.Header.IsTraffic() && slices.Contains([]string{"junit", "github", "tests"}, format) {
		return problem.Errorf(
			"%s reports a gate's rules, and traffic has none; use html, markdown, csv or json, or the exit code of %s",
			format,
			hint.Gavel("monitor"),
		)
	}
	return formats[format].write(r, ctx, w)
}

func (r *Report) writeRunFile(ctx context.Context, w io.Writer) error {
	return store.WriteRunFile(w, r.Header, r.Recorded().Trials(ctx))
}
