package dataset

import (
	"bufio"
	"errors"
	"fmt"
	"hash"
	"os"

	"github.com/segmentio/encoding/json"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/problem"
)

// A Spool keeps rows on disk. So each file is parsed once, its reader sees exactly what was validated,
// rows can be taken in any order, and memory does not grow with their texts.
type Spool struct {
	// Hash, if set, takes in every row.
	Hash hash.Hash

	file   *os.File
	buffer *bufio.Writer
	size   int64
	// encoded is the memory that each row is written from.
	encoded []byte
	// unlinked is true where an open file can be removed, so that even a kill leaves nothing behind.
	unlinked bool
}

// A Span is where a row is in a [Spool].
type Span struct{ offset, size int64 }

type spooled struct {
	Case   *eval.Case   `json:"case"`
	Answer *eval.Answer `json:"answer,omitempty"`
	// Data holds, by hash, the bytes of the files that stood in the row itself.
	Data map[string][]byte `json:"data,omitempty"`
	// Extra and Place are kept only by [Spool.AddRow].
	Extra map[string]json.RawMessage `json:"extra,omitempty"`
	Place *problem.Place             `json:"place,omitempty"`
}

// NewSpool returns an empty spool. The caller must close it.
func NewSpool() (*Spool, error) {
	file, err := os.CreateTemp("", "gavel-cases-")
	if err != nil {
		return nil, spoolError(err)
	}
	return &Spool{file: file, buffer: bufio.NewWriterSize(file, 1<<16), unlinked: os.Remove(file.Name()) == nil}, nil
}

// Add appends a case with its answer, which may be nil. A failed write is reported by [Spool.Flush].
func (s *Spool) Add(c *eval.Case, a *eval.Answer) (Span, error) {
	return s.add(spooled{Case: c, Answer: a})
}

// AddRow is [Spool.Add], and also keeps the row's extra fields and its place.
func (s *Spool) AddRow(row *Row) (Span, error) {
	return s.add(spooled{Case: &row.Case, Answer: row.Answer, Extra: row.Extra, Place: &row.Place})
}

func (s *Spool) add(row spooled) (at Span, err error) {
	for _, f := range eval.Files(row.Case, row.Answer) {
		if f.Data == nil {
			continue
		}
		if row.Data == nil {
			row.Data = map[string][]byte{}
		}
		row.Data[f.SHA256] = f.Data
	}
	s.encoded, err = json.Append(s.encoded[:0], row, json.SortMapKeys)
	if err != nil {
		return Span{}, err
	}
	if s.Hash != nil {
		s.Hash.Write(s.encoded)
	}
	at = Span{s.size, int64(len(s.encoded))}
	_, _ = s.buffer.Write(s.encoded)
	s.size += at.size
	return at, nil
}

// Flush makes all that was added readable.
func (s *Spool) Flush() error { return spoolError(s.buffer.Flush()) }

// Read returns a new copy of a row. It is safe for concurrent use.
func (s *Spool) Read(at Span) (*eval.Case, *eval.Answer, error) {
	row, err := s.read(at)
	return row.Case, row.Answer, err
}

// ReadRow is [Spool.Read] for what [Spool.AddRow] kept.
func (s *Spool) ReadRow(at Span) (*Row, error) {
	row, err := s.read(at)
	if err != nil {
		return nil, err
	}
	return &Row{Case: *row.Case, Answer: row.Answer, Extra: row.Extra, Place: *row.Place}, nil
}

func (s *Spool) read(at Span) (row spooled, err error) {
	data := make([]byte, at.size)
	if _, err := s.file.ReadAt(data, at.offset); err != nil {
		return row, spoolError(err)
	}
	// The strings may point into data, which nothing else holds; numbers in metadata stay exact.
	_, err = json.Parse(data, &row, json.ZeroCopy|json.UseNumber)
	if row.Data != nil {
		restore := func(f *eval.File) { f.Data = row.Data[f.SHA256] }
		row.Case, row.Answer = row.Case.EditFiles(restore), row.Answer.EditFiles(restore)
	}
	return row, err
}

// Close removes the spool's file.
func (s *Spool) Close() error {
	err := s.file.Close()
	if !s.unlinked {
		err = errors.Join(err, os.Remove(s.file.Name()))
	}
	return err
}

func spoolError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot keep the cases in a temporary file: %w; free some space, or set TMPDIR", err)
}
