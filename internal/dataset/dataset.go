// Package dataset streams cases from JSONL, JSON, YAML, CSV, TSV, XLSX and Parquet files, and Inspect's logs.
//
// Make a [Reader] with [NewReader], list the files with [Files], and range over [Reader.Read].
// Each format only splits its file into rows of named values; one piece of code turns those into
// a [Row], so a case means the same in every format.
package dataset

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding"

	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/convert/dialect"
	"github.com/gavel-eval/gavel/internal/media"
	"github.com/gavel-eval/gavel/internal/problem"
)

// MaxCaseSize bounds one case in bytes, and also the context documents that it names.
const MaxCaseSize = 32 << 20

// ErrEmpty is in the problem that a file with no rows yields, for callers that allow such a file.
var ErrEmpty = errors.New("the file holds no rows")

// ErrNoFile is in the problem for a pattern that matches no file.
var ErrNoFile = errors.New("no file matches")

// Config says how to read files of cases.
type Config struct {
	Columns      map[string]string `yaml:"columns" doc:"For each of Gavel's fields, the file's column or dotted path that holds it, such as question: vars.query."`
	Encoding     string            `yaml:"encoding" doc:"The encoding of text files that have no byte-order mark, such as windows-1251. The default is UTF-8."`
	DocumentsDir string            `yaml:"documents_dir" doc:"The folder that context_documents are read from and cannot leave. The default is the suite's folder."`
	Sheet        string            `yaml:"sheet" doc:"The sheet to read in a workbook where several hold cases."`
}

// A Reader reads files of cases. It is safe for concurrent use.
type Reader struct {
	// Extra names further fields that the caller claims. They go to [Row.Extra], may be mapped
	// in [Config.Columns], and win over Gavel's own fields of the same name.
	Extra []string
	// Native, if set, is the extra field that marks a JSON row as written by Gavel, under its own
	// names. [Config.Columns] does not apply to such a row.
	Native string
	// NeedsFiles is for cases that are to be run: each file must be in the row or, as it was named, in the project.
	NeedsFiles bool
	// IsTraffic is for logs, whose paths may be those of another machine. Such a file is only named.
	IsTraffic bool
	// LeavesOut, if set, is asked about a row's id before the rest of the row is read. A row that it leaves out is
	// not yielded. It is not asked about a row that is high-stakes, or whose id is not plain to see.
	LeavesOut func(id string) bool

	cfg       Config
	encoding  encoding.Encoding
	documents *documents
	files     media.Library
	found     sync.Map // the keys of cfg.Columns whose source some row had

	mu    sync.Mutex
	tally Tally
}

// claimable are the fields of labels and production logs, which columns may map before a caller
// has set [Reader.Extra].
var claimable = []string{
	"criterion", "label", "rater", "note", "origin", "run", "judge_verdict", "answer_a", "answer_b",
	"timestamp", "satisfaction", "escalated",
}

// NewReader validates cfg. dir is the suite's folder, and extra becomes [Reader.Extra].
func NewReader(dir string, cfg Config, extra ...string) (*Reader, error) {
	var problems problem.List
	_, err := newSchema(cfg.Columns, slices.Concat(extra, claimable))
	problems.Add(err)
	r := &Reader{Extra: extra, cfg: cfg, files: media.Library{Dir: dir}}
	r.encoding, err = findEncoding(cfg.Encoding)
	problems.Add(err)
	r.documents, err = newDocuments(dir, cfg.DocumentsDir)
	problems.Add(err)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	return r, nil
}

// Read streams the rows of the file at path. A bad row yields a problem and reading goes on; a
// problem with the whole file is the last thing yielded.
func (r *Reader) Read(path string) iter.Seq2[*Row, error] { return r.readFile(path, nil) }

func (r *Reader) readFile(path string, j *join) iter.Seq2[*Row, error] {
	return func(yield func(*Row, error) bool) {
		f, err := os.Open(path)
		if err != nil {
			yield(nil, fileError{problem.Place{File: path}.Errorf("cannot be read: %w", cause(err))})
			return
		}
		defer f.Close()
		r.readStream(f, path, "", j)(yield)
	}
}

// ReadStream is [Reader.Read] for a stream. The extension of name gives the format, by default JSONL.
func (r *Reader) ReadStream(in io.Reader, name string) iter.Seq2[*Row, error] {
	return r.readStream(in, name, "", nil)
}

// ReadUnder is [Reader.Read] for the cases that stand under one key of a YAML text, among other things.
func (r *Reader) ReadUnder(key, text, name string) iter.Seq2[*Row, error] {
	return r.readStream(strings.NewReader(text), name, key, nil)
}

func (r *Reader) readStream(in io.Reader, name, under string, j *join) iter.Seq2[*Row, error] {
	return func(yield func(*Row, error) bool) {
		s, err := newSchema(r.cfg.Columns, r.Extra)
		if err != nil {
			yield(nil, fileError{err})
			return
		}
		f := &file{reader: r, schema: s, name: name, under: under, yield: yield, join: j}
		f.isMuted = j != nil && j.isSecondPass
		if err = f.read(in); err == nil && f.rows == 0 {
			err = fmt.Errorf("%w; add one or leave the file out", ErrEmpty)
		}
		if err != nil && !errors.Is(err, errStopped) {
			yield(nil, fileError{f.at(0).Wrap(err)})
		}
	}
}

// Unmatched returns a problem for each entry of [Config.Columns] whose column was in no row read
// so far. Call it after the last file: a misspelt column would otherwise drop its field.
func (r *Reader) Unmatched() error {
	var problems problem.List
	for _, name := range slices.Sorted(maps.Keys(r.cfg.Columns)) {
		if _, ok := r.found.Load(name); !ok {
			problems.Add(
				problem.Errorf("columns: %s is mapped to %q, which no row has; correct or remove it", name, r.cfg.Columns[name]),
			)
		}
	}
	return problems.Err()
}

type fileError struct{ error }

func (e fileError) Unwrap() error { return e.error }

// EndsFile reports whether a problem that a [Reader] yielded left the rest of its file unread.
func EndsFile(err error) bool { return errors.As(err, new(fileError)) }

// errStopped unwinds a format's loop when the caller wants no more rows.
var errStopped = errors.New("stopped")

// A file is one pass over one file.
type file struct {
	reader *Reader
	schema *schema
	name   string
	// under is the key that holds the cases, in a YAML file that is about more.
	under string
	yield func(*Row, error) bool
	rows  int
	// mayHaveDecimalCommas is set in a table whose separator is not the comma.
	mayHaveDecimalCommas bool
	// join is set in a file of labels. isMuted keeps its second pass from repeating the rows of the first.
	join    *join
	isMuted bool
	// item is the index that [eachItem] stands for in the row being built.
	item int

	// Reused from row to row.
	entries []entry
	slots   []entry
	foreign dialect.Row
}

func (f *file) at(line int) problem.Place { return problem.Place{File: f.name, Line: line} }

// emit hands over the row at line, or its problem. It fails only with errStopped.
func (f *file) emit(line int, row *Row, err error) error {
	f.rows++
	if f.isMuted {
		return nil
	}
	if err != nil {
		row, err = nil, f.at(line).Wrap(err)
	} else {
		row.Place = f.at(line)
	}
	if !f.yield(row, err) {
		return errStopped
	}
	return nil
}

// cause strips the operation and path from a file error, since the place gives the path.
func cause(err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return inner.Err
	}
	return err
}

// Files returns the files that patterns name, sorted and without repeats. A pattern is a path or
// a glob (with **), relative to dir. One that matches no file is an error.
func Files(dir string, patterns []string) ([]string, error) {
	if len(patterns) == 0 {
		return nil, problem.Errorf("no file is named; give a path or a glob such as cases/*.jsonl")
	}
	var all []string
	var problems problem.List
	for _, pattern := range patterns {
		found, err := match(dir, pattern)
		problems.Add(err)
		all = append(all, found...)
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

func match(dir, pattern string) ([]string, error) {
	if info, err := os.Stat(config.Under(dir, pattern)); err == nil && info.IsDir() {
		return nil, problem.Errorf("%q is a folder; name its files, such as %s", pattern, filepath.Join(pattern, "*.jsonl"))
	} else if err == nil {
		return []string{filepath.Clean(config.Under(dir, pattern))}, nil
	}
	// dir stays out of the glob, since its name may hold [ or *.
	base, glob := doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(pattern)))
	base = config.Under(dir, base)
	names, err := doublestar.Glob(os.DirFS(base), glob, doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, problem.Errorf("cannot search for %q: %w", pattern, err)
	}
	var found []string
	for _, name := range names {
		// Excel, LibreOffice and macOS leave such files beside the real ones.
		if leaf := filepath.Base(name); !strings.HasPrefix(leaf, "~$") && !strings.HasPrefix(leaf, ".") {
			found = append(found, filepath.Join(base, name))
		}
	}
	if len(found) == 0 {
		return nil, problem.Errorf("%w %q; check the path, which is relative to %q", ErrNoFile, pattern, filepath.Clean(dir))
	}
	return found, nil
}
