package grow

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/lockedfile"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/atomicfile"
	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/suite"
)

// An Editor holds changes to a suite's files until they are saved. While it is open, no other
// editor of the suite's folder is, in any process.
type Editor struct {
	suite  *suite.Suite
	reader *dataset.Reader
	unlock func()
	paths  []string
	// bucketFiles holds, by bucket, the last file with its cases that can take more.
	bucketFiles map[string]string
	sizes       map[string]int
	changed     []*file
}

// OpenEditor reads the suite's cases, and shows each one, placed, to visit. The caller must close the editor.
func OpenEditor(s *suite.Suite, visit func(*dataset.Row)) (_ *Editor, err error) {
	e := &Editor{suite: s, bucketFiles: map[string]string{}, sizes: map[string]int{}}
	e.reader, err = dataset.NewReader(s.Dir, s.Config.Config)
	if err != nil {
		return nil, s.At.Wrap(err)
	}
	dir, err := store.Folder(s.Dir)
	if err != nil {
		return nil, err
	}
	e.unlock, err = lockedfile.MutexAt(filepath.Join(dir, "cases.lock")).Lock()
	if err != nil {
		return nil, err
	}
	var problems problem.List
	for _, pattern := range s.Cases {
		found, err := dataset.Files(s.Dir, []string{pattern})
		e.paths = append(e.paths, found...)
		if !errors.Is(err, dataset.ErrNoFile) { // it may be made now
			problems.Add(s.At.Wrap(err))
		}
	}
	slices.Sort(e.paths)
	e.paths = slices.Compact(e.paths)
	for _, path := range e.paths {
		for row, err := range e.reader.Read(path) {
			if errors.Is(err, dataset.ErrEmpty) || problems.Add(err) {
				continue
			}
			s.Place(&row.Case)
			if takesCases(path) {
				e.bucketFiles[row.Case.Bucket] = path
			}
			e.sizes[row.Case.Bucket]++
			visit(row)
		}
	}
	if err := problems.Err(); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

// Size returns the number of rows that a bucket had when the editor was opened.
func (e *Editor) Size(bucket string) int { return e.sizes[bucket] }

// Close drops what was not saved.
func (e *Editor) Close() { e.unlock() }

// Save writes the changed files, each whole or not at all, in the order of their first change.
func (e *Editor) Save() error {
	for _, f := range e.changed {
		if err := os.MkdirAll(filepath.Dir(f.path), 0o777); err != nil {
			return err
		}
		data, err := f.encode(f.text)
		if err == nil {
			err = atomicfile.WriteBytes(f.path, data)
		}
		if err != nil {
			return problem.Place{File: f.path}.Errorf("cannot be written: %w", err)
		}
	}
	e.changed = nil
	return nil
}

// Read returns the rows of a file that is not among the suite's, and may not exist yet.
func (e *Editor) Read(path string) ([]*dataset.Row, error) {
	f, err := e.open(path)
	if err != nil {
		return nil, err
	}
	return f.rows, nil
}

// IsSuiteDocument reports whether d is one of the suite's documents, as it now stands.
func (e *Editor) IsSuiteDocument(d eval.Document) bool {
	line, _ := json.Marshal(map[string]any{"question": "?", "context_documents": []string{d.ID}}) // texts always encode
	rows, err := e.parse(&file{encoding: encoding.Nop}, string(line))
	return err == nil && slices.Equal(rows[0].Case.Context, []eval.Document{d})
}

// A file is a case file with its changes. Its text is the file's bytes, unless those are UTF-16.
type file struct {
	path, text string
	encoding   encoding.Encoding
	rows       []*dataset.Row
}

func (f *file) format() string { return strings.ToLower(filepath.Ext(f.path)) }

func (f *file) encode(text string) ([]byte, error) {
	return f.encoding.NewEncoder().Bytes([]byte(text))
}

// lineEnds gives new text the file's line ends.
func (f *file) lineEnds(text string) string {
	if strings.Contains(f.text, "\r\n") {
		return strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}

func (e *Editor) open(path string) (*file, error) {
	if i := slices.IndexFunc(e.changed, func(f *file) bool { return f.path == path }); i >= 0 {
		return e.changed[i], nil
	}
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, problem.Place{File: path}.Errorf("cannot be read: %w", err)
	}
	f := &file{path: path, encoding: encoding.Nop}
	if order, ok := map[string]unicode.Endianness{"\xff\xfe": unicode.LittleEndian, "\xfe\xff": unicode.BigEndian}[string(data[:min(2, len(data))])]; ok {
		f.encoding = unicode.UTF16(order, unicode.UseBOM)
	}
	f.text, err = f.encoding.NewDecoder().String(string(data))
	if err == nil {
		f.rows, err = e.parse(f, f.text)
	}
	return f, err
}

func (e *Editor) parse(f *file, text string) (rows []*dataset.Row, err error) {
	data, err := f.encode(text)
	if err != nil {
		return nil, err
	}
	for row, err := range e.reader.ReadStream(bytes.NewReader(data), f.path) {
		if err == nil {
			rows = append(rows, row)
		} else if !errors.Is(err, dataset.ErrEmpty) {
			return nil, err
		}
	}
	return rows, nil
}

// try sets a file's text to the first candidate that parses to want, and reports whether one did.
func (e *Editor) try(f *file, texts iter.Seq[string], want []*dataset.Row) bool {
	for text := range texts {
		if rows, err := e.parse(f, text); err == nil && slices.EqualFunc(rows, want, same) {
			f.text, f.rows = text, rows
			if !slices.Contains(e.changed, f) {
				e.changed = append(e.changed, f)
			}
			return true
		}
	}
	return false
}

func same(a, b *dataset.Row) bool {
	x, errX := json.Marshal([]any{a.Case, a.Answer, a.Trial})
	y, errY := json.Marshal([]any{b.Case, b.Answer, b.Trial})
	return cmp.Or(errX, errY) == nil && bytes.Equal(x, y)
}

// region returns where the lines of a row start and end in the text.
func (f *file) region(i int) (start, end int) {
	first, next := f.rows[i].Place.Line, 0
	if later := slices.IndexFunc(f.rows, func(r *dataset.Row) bool { return r.Place.Line > first }); later >= 0 {
		next = f.rows[later].Place.Line
	}
	n := 0
	for line := range strings.Lines(f.text) {
		n++
		if n == next {
			break
		}
		if n == first {
			start = end
		}
		end += len(line)
	}
	return start, end
}
