package store

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"math"
	"os"
	"slices"
	"sync"

	"github.com/segmentio/encoding/json"
	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/atomicfile"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/shape"
)

// maxLine bounds a line. The longest is the header, whose plan takes about 200 bytes a case.
const maxLine = 512 << 20

// WriteRunFile writes a run file.
func WriteRunFile(w io.Writer, h *eval.Header, trials iter.Seq2[*eval.Trial, error]) error {
	buffered := bufio.NewWriterSize(w, 1<<16)
	out := json.NewEncoder(buffered)
	out.SetEscapeHTML(false)
	if err := out.Encode(h); err != nil {
		return err
	}
	for t, err := range trials {
		if err != nil {
			return err
		}
		if err := out.Encode(t); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

// A RunFile is an open run file. It implements [eval.Run], and reads trials only as they are needed.
type RunFile struct {
	file   *os.File
	header *eval.Header
	first  runFileLine // the header's, which is too long to read with every scan
	index  func() (map[string][]runFileLine, error)
}

// A runFileLine is the position of a line of the file.
type runFileLine struct {
	number       int
	offset, size int64
}

// OpenRunFile opens a run file.
func OpenRunFile(path string) (*RunFile, error) {
	file, err := atomicfile.Open(path)
	if err != nil {
		return nil, problem.Place{
			File: path,
		}.Errorf(
			"cannot be read: %w; name a run by its id, latest, latest~N or a run file",
			errors.Unwrap(err),
		)
	}
	f := &RunFile{file: file, header: new(eval.Header)}
	f.index = sync.OnceValues(f.buildIndex)
	var headerErr error
	err = f.scan(runFileLine{}, func(l runFileLine, text []byte) bool {
		f.first, headerErr = l, json.Unmarshal(text, f.header)
		return false
	})
	f.header.Plan = slices.Clone(eval.Compact(f.header.Plan)) // a decoder leaves room to grow
	switch format := f.header.Format; {
	case format > eval.Format:
		err = f.at(1).
			Errorf("was written by a newer Gavel (format %d; this one reads %d); upgrade Gavel", format, eval.Format)
	case err == nil && (headerErr != nil || format < 1 || !wellFormed(f.header)):
		err = f.at(1).
			Errorf("is not the header of a run file; write one with %s, as UTF-8", hint.Gavel("show", "RUN").With("format", "jsonl"))
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return f, nil
}

func wellFormed(h *eval.Header) bool {
	for i := range h.Plan {
		if position, _ := h.Position(h.Plan[i].ID); position != i || len(h.Plan[i].Trials) == 0 {
			return false
		}
	}
	return !slices.Contains(h.Graders, nil)
}

// Close closes the file.
func (f *RunFile) Close() error { return f.file.Close() }

// Header returns the run's header.
func (f *RunFile) Header() *eval.Header { return f.header }

// Briefs yields the whole trials: a file has no faster way.
func (f *RunFile) Briefs(ctx context.Context) iter.Seq2[*eval.Trial, error] { return f.Trials(ctx) }

// Trials yields the trials.
func (f *RunFile) Trials(ctx context.Context) iter.Seq2[*eval.Trial, error] {
	return func(yield func(*eval.Trial, error) bool) {
		err := f.scanTrials(func(l runFileLine, text []byte) bool {
			t, err := f.decode(l, text)
			if err == nil {
				err = ctx.Err()
			}
			return yield(t, err) && err == nil
		})
		if err != nil {
			yield(nil, err)
		}
	}
}

// Case returns the trials of one case.
func (f *RunFile) Case(_ context.Context, id string) ([]*eval.Trial, error) {
	index, err := f.index()
	if err != nil {
		return nil, err
	}
	trials := make([]*eval.Trial, len(index[id]))
	for i, l := range index[id] {
		text := make([]byte, l.size)
		if _, err := f.file.ReadAt(text, l.offset); err != nil {
			return nil, f.at(l.number).Wrap(err)
		}
		trials[i], err = f.decode(l, text)
		if err != nil {
			return nil, err
		}
	}
	return trials, nil
}

func (f *RunFile) buildIndex() (map[string][]runFileLine, error) {
	index := make(map[string][]runFileLine, len(f.header.Plan))
	return index, f.scanTrials(func(l runFileLine, text []byte) bool {
		id := gjson.GetBytes(text, "id").String()
		index[id] = append(index[id], l)
		return true
	})
}

func (f *RunFile) decode(l runFileLine, text []byte) (*eval.Trial, error) {
	t := new(eval.Trial)
	if err := shape.Unmarshal(text, t); err != nil || t.Answer.Unpack() != nil {
		return nil, f.at(l.number).Errorf("is not a whole trial; the file is damaged or was cut short, so export it again")
	}
	restoreLatency(f.header, t)
	t.CompleteDigests()
	return t, nil
}

func (f *RunFile) at(number int) problem.Place {
	return problem.Place{File: f.file.Name(), Line: number}
}

func (f *RunFile) scanTrials(visit func(runFileLine, []byte) bool) error {
	return f.scan(f.first, func(l runFileLine, text []byte) bool {
		return len(bytes.TrimSpace(text)) == 0 || visit(l, text)
	})
}

// scan visits each line after l until visit returns false. Several scans may run at once.
func (f *RunFile) scan(l runFileLine, visit func(runFileLine, []byte) bool) error {
	scanner := bufio.NewScanner(io.NewSectionReader(f.file, l.offset+l.size, math.MaxInt64))
	scanner.Buffer(make([]byte, 1<<16), maxLine)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, text, err := bufio.ScanLines(data, atEOF)
		if advance > 0 {
			l = runFileLine{l.number + 1, l.offset + l.size, int64(advance)}
		}
		return advance, text, err
	})
	for scanner.Scan() {
		if shape.IsTooDeepToDecode(scanner.Bytes()) {
			return f.at(l.number).Errorf("is nested too deep for a run file; export it again")
		}
		if !visit(l, bytes.TrimPrefix(scanner.Bytes(), []byte("\ufeff"))) {
			return nil
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return f.at(l.number+1).
			Errorf("the line is longer than the limit of %d MB; name a run file that Gavel wrote", maxLine>>20)
	}
	return f.at(l.number + 1).Wrap(scanner.Err())
}
