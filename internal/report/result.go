package report

import (
	"context"
	"fmt"
	"io"
	"strings"
)

// A Result is what a command other than a run has found, such as a diff or a calibration.
type Result struct {
	// Text starts with a line that gives the decision.
	Text, JSON func(io.Writer) error
}

// ResultFormats lists those of a [Result].
func ResultFormats() []string { return []string{Text, "markdown", "json"} }

// Write writes the result in one of [ResultFormats].
func (r Result) Write(_ context.Context, w io.Writer, format string) error {
	switch format {
	case "json":
		return r.JSON(w)
	case Text:
		return r.Text(w)
	}
	var plain strings.Builder
	if err := r.Text(Plain(&plain)); err != nil {
		return err
	}
	headline, rest, _ := strings.Cut(plain.String(), "\n")
	fence := "```"
	for strings.Contains(rest, fence) { // an answer must not close the block
		fence += "`"
	}
	_, err := fmt.Fprintf(w, "### %s\n\n%stext\n%s\n%[2]s\n", code(headline), fence, strings.Trim(rest, "\n"))
	return err
}

// Save writes the result to a file.
func (r Result) Save(ctx context.Context, f File) error {
	return f.save(ctx, r.Write, "the same command")
}
