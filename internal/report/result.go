package report

import (
	"context"
	"io"

	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
)

// A Result is what a command other than a run has found, such as a diff or a calibration.
type Result struct {
	// Document is called only for the formats that people read, since it may have to read the store.
	Document func() (*document.Document, error)
	JSON     func(io.Writer) error
	Face     hint.Face
}

var renderers = map[string]func(io.Writer, *document.Document, hint.Face) error{
	Text: WriteText, "markdown": WriteMarkdown, "html": WriteHTML,
}

// ResultFormats lists those of a [Result].
func ResultFormats() []string { return []string{Text, "markdown", "html", "json"} }

// Write writes the result in one of [ResultFormats].
func (r Result) Write(_ context.Context, w io.Writer, format string) error {
	if format == "json" {
		return r.JSON(w)
	}
	d, err := r.Document()
	if err != nil {
		return err
	}
	return renderers[format](w, d, r.Face)
}

// Save writes the result to a file.
func (r Result) Save(ctx context.Context, f File) error {
	return f.save(ctx, r.Write, "the same command")
}
