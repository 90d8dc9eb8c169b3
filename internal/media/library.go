package media

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/gavel-eval/gavel/eval"
)

// Gavel's own limits. A provider's may be lower.
const (
	// MaxSize bounds one file in bytes, and MaxCaseSize all those of a case.
	MaxSize     = 32 << 20
	MaxCaseSize = 100 << 20
	// MaxCount bounds the files of a case, and MaxPages the pages of a PDF.
	MaxCount = 100
	MaxPages = 1000
)

// A Library finds the bytes of files: in the project, or else in its store.
type Library struct {
	// Dir is the suite's folder, which a path cannot leave. It is "" where there is no suite.
	Dir string
	// Stored returns the bytes that have a hash, or nil. It is nil where there is no store.
	Stored func(ctx context.Context, hash string) ([]byte, error)
}

// Load describes the file at a path of the project. The result does not hold its bytes.
func (l Library) Load(name string) (eval.File, error) {
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	data, err := readUnder(l.Dir, name)
	if err != nil {
		return eval.File{}, fmt.Errorf("%.200q %w", name, err)
	}
	f := Describe(path.Base(name), data)
	f.Path, f.Data = name, nil
	return f, nil
}

// LoadMade describes a file that the user's own code has written, and holds its bytes, since the next call may write
// over it. It must be in the project or the system's temporary folder: a model may have chosen the path.
func (l Library) LoadMade(name string) (eval.File, error) {
	dir, inside := l.Dir, name
	if filepath.IsAbs(name) {
		project, _ := filepath.Abs(l.Dir) // without it, the file is refused
		for _, root := range []string{os.TempDir(), project} {
			if relative, err := filepath.Rel(root, name); err == nil && filepath.IsLocal(relative) {
				dir, inside = root, relative
			}
		}
	}
	data, err := readUnder(dir, filepath.ToSlash(filepath.Clean(inside)))
	if err != nil {
		return eval.File{}, fmt.Errorf("%.200q %w", name, err)
	}
	return Describe(filepath.Base(name), data), nil
}

// A Missing is the error for a file whose bytes are nowhere.
type Missing struct {
	File *eval.File
	// Changed says that the project has another file at its path.
	Changed bool
}

func (m Missing) Error() string { return Label(m.File) + " " + m.Reason() }

// Reason ends a sentence that begins with the file's name.
func (m Missing) Reason() string {
	switch {
	case WhyUnavailable(m.File) != "":
		return WhyUnavailable(m.File)
	case m.Changed:
		return "has changed since it was named, and the store has no copy of it; restore the file"
	case m.File.Path != "":
		return "is missing from the project and from the store; restore the file"
	}
	return "is missing: it is not in this store, or was pruned"
}

// Read returns the very bytes that f was described from, or else a [Missing].
func (l Library) Read(ctx context.Context, f *eval.File) ([]byte, error) {
	missing := Missing{File: f}
	switch {
	case WhyUnavailable(f) != "":
		return nil, missing
	case f.Data != nil:
		return f.Data, nil
	case f.Path != "" && l.Dir != "":
		data, err := readUnder(l.Dir, f.Path)
		if err == nil && Hash(data) == f.SHA256 {
			return data, nil
		}
		missing.Changed = err == nil
	}
	if l.Stored != nil {
		if data, err := l.Stored(ctx, f.SHA256); data != nil || err != nil {
			return data, err
		}
	}
	return nil, missing
}

// WithData returns copies of files that hold their bytes.
func (l Library) WithData(ctx context.Context, files []eval.File) (held []eval.File, err error) {
	for _, f := range files {
		if f.Data, err = l.Read(ctx, &f); err != nil {
			return nil, err
		}
		held = append(held, f)
	}
	return held, nil
}

var errTooLarge = fmt.Errorf("is larger than the limit of %d MB; shrink or split it", MaxSize>>20)

// readUnder reads a file whose name has slashes. No link leads it out of dir.
func readUnder(dir, name string) ([]byte, error) {
	switch {
	case !filepath.IsLocal(filepath.FromSlash(name)):
		return nil, errors.New("is outside the project; put it under the suite's folder, and give its path from there")
	case name != "." && strings.Contains("/"+name, "/."): // a row from a log must not send .env to a model
		return nil, errors.New("is hidden, and such files may hold secrets; move or rename it")
	}
	root, err := os.OpenRoot(filepath.Clean(dir))
	if err != nil {
		return nil, unreadable(err)
	}
	defer root.Close()
	info, err := root.Stat(name)
	switch {
	case err != nil:
		return nil, unreadable(err)
	case !info.Mode().IsRegular(): // opening a named pipe would block
		return nil, errors.New("is not a file; name each file by itself")
	case info.Size() > MaxSize:
		return nil, errTooLarge
	case info.Size() == 0:
		return nil, errors.New("is empty; save it again")
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, unreadable(err)
	}
	defer file.Close()
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(file, data); err != nil {
		return nil, unreadable(err)
	}
	if bytes.HasPrefix(data, []byte("version https://git-lfs.github.com/spec/")) {
		return nil, errors.New("is only a Git LFS pointer; fetch the file with git lfs pull")
	}
	return data, nil
}

func unreadable(err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fmt.Errorf("cannot be read: %w; it must be a file under the suite's folder, named from there", err)
}

// CheckLimits refuses the files of one case or answer if they are past Gavel's own limits.
func CheckLimits(files []*eval.File) error {
	size := 0
	for _, f := range files {
		size += f.Size
		switch {
		case f.Size > MaxSize:
			return fmt.Errorf("%s %w", Label(f), errTooLarge)
		case f.Pages > MaxPages:
			return fmt.Errorf("%s has %d pages, and the limit is %d; split it", Label(f), f.Pages, MaxPages)
		}
	}
	switch {
	case len(files) > MaxCount:
		return fmt.Errorf("there are %d files, and the limit is %d; attach fewer", len(files), MaxCount)
	case size > MaxCaseSize:
		return fmt.Errorf("the files come to %s, and the limit is %s; attach fewer", Size(size), Size(MaxCaseSize))
	}
	return nil
}
