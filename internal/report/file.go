package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/internal/atomicfile"
	"github.com/gavel-eval/gavel/internal/problem"
)

// A File is where a report goes.
type File struct{ Format, Path string }

// ParseFile reads "FORMAT=PATH", or a path whose extension gives the format.
func ParseFile(spec string) (File, error) {
	if name, path, ok := strings.Cut(spec, "="); ok && CheckFormat(name) == nil {
		if path == "" {
			return File{}, problem.Errorf("the output %q names no file; write %s=FILE", spec, name)
		}
		return File{name, path}, nil
	}
	if name := formatOf(spec); name != "" {
		return File{name, spec}, nil
	}
	return File{}, problem.Errorf(
		"the output %q has no format; end it in .html, .xml, .md, .csv, .json, .jsonl or .txt, or write FORMAT=FILE with one of: %s",
		spec,
		strings.Join(Formats(), ", "),
	)
}

func formatOf(path string) string {
	for name, f := range formats {
		if slices.Contains(f.extensions, strings.ToLower(filepath.Ext(path))) {
			return name
		}
	}
	return ""
}

// Check refuses a file that cannot be written, or that may be the user's own data.
func (f File) Check() error {
	at := problem.Place{File: f.Path}
	info, err := os.Stat(f.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return at.Errorf("cannot be written: %w; name another file", errors.Unwrap(err))
	case !info.Mode().IsRegular():
		return at.Errorf("is not a plain file; name one, or print the report with --format")
	}
	opening := cmp.Or(formats[formatOf(f.Path)].opening, formats[f.Format].opening)
	if opening == "" || info.Size() == 0 {
		return nil
	}
	file, err := os.Open(f.Path)
	if err != nil {
		return at.Wrap(err)
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, int64(len(opening))))
	if err == nil && string(start) != opening {
		return at.Errorf("is not an earlier report, so it may hold cases or labels; name another file, or delete this one")
	}
	return at.Wrap(err)
}

// Save writes the report to a file, whole or not at all, and makes its folder if need be.
func (r *Report) Save(ctx context.Context, f File) error {
	return f.save(ctx, r.Write, r.Command(r.show().With("o", "FILE")))
}

// save takes the command that tries again.
func (f File) save(ctx context.Context, write func(context.Context, io.Writer, string) error, again string) error {
	err := os.MkdirAll(filepath.Dir(f.Path), 0o777)
	if err == nil {
		err = atomicfile.Write(f.Path, func(w io.Writer) error {
			if f.Format == Text {
				w = Plain(w)
			}
			return write(ctx, w, f.Format)
		})
	}
	if err != nil {
		return fmt.Errorf("%s was not written: %w; the run is kept, so try again with: %s", f.Path, err, again)
	}
	return nil
}
