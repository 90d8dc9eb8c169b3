package dataset

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/convert/export"
)

// A Tally counts what a [Reader] found in other tools' exports.
type Tally struct {
	// Tool is the tool that wrote the last such row.
	Tool     string
	Archived int
	// Unjoined counts the grades whose traces were in none of the files.
	Unjoined int
}

// Tally returns what the reader has found so far.
func (r *Reader) Tally() Tally {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.tally
}

// A join holds the grades that stand in rows of their own, until a second pass finds their traces.
type join struct {
	grades       map[string][]export.Grade // by trace
	isSecondPass bool
}

// ReadLabels is [Reader.Read] for files of labels. An exported task or trace gives a row for each of its
// grades, in whichever of the files those stand.
func (r *Reader) ReadLabels(paths []string) iter.Seq2[*Row, error] {
	return func(yield func(*Row, error) bool) {
		j := &join{grades: map[string][]export.Grade{}}
		pass := func() bool {
			for _, path := range paths {
				for row, err := range r.readFile(path, j) {
					isRepeated := j.isSecondPass && EndsFile(err)
					if !errors.Is(err, ErrEmpty) && !isRepeated && !yield(row, err) {
						return false
					}
				}
			}
			return true
		}
		if !pass() || len(j.grades) == 0 {
			return
		}
		j.isSecondPass = true
		traces := len(j.grades)
		if !pass() {
			return
		}
		r.mu.Lock()
		for _, grades := range j.grades {
			r.tally.Unjoined += len(grades)
		}
		r.mu.Unlock()
		if len(j.grades) == traces {
			yield(nil, (&file{name: paths[0]}).at(0).Errorf(
				"the labels hold scores, but none of the traces that they grade; export those too, and name both files"))
		}
	}
}

// exported returns what the row in f.entries holds if another tool exported it, or nil.
func (f *file) exported() *export.Record {
	if !slices.ContainsFunc(f.entries, func(e entry) bool { return e.isMark }) {
		return nil
	}
	// Whoever maps a label's or a log's columns has said how to read the row.
	if f.reader.IsTraffic && len(f.schema.sources) > 0 || f.join != nil && f.schema.maps(f.schema.meaning("label")) {
		return nil
	}
	values := make([]export.Field, len(f.entries))
	for i, e := range f.entries {
		values[i] = export.Field{Name: e.name, Value: e.structured()}
	}
	return export.Read(values)
}

// isExport reports whether a table with this header holds another tool's export.
func (f *file) isExport(header []string) bool {
	if !slices.ContainsFunc(header, export.IsMark) {
		return false
	}
	values := make([]export.Field, len(header))
	for i, name := range header {
		values[i] = export.Field{Name: strings.TrimSpace(name), Value: gjson.Parse("{}")}
	}
	return export.Read(values) != nil
}

// emitRecord hands over an exported row as a case or, among labels, once for each of its grades.
func (f *file) emitRecord(line int, record *export.Record) error {
	f.reader.mu.Lock()
	f.reader.tally.Tool = record.Tool
	if record.IsArchived {
		f.reader.tally.Archived++
	}
	f.reader.mu.Unlock()

	grades := record.Grades
	switch j := f.join; {
	case record.Fields == nil:
		if j != nil && !j.isSecondPass && len(grades) > 0 {
			id := strings.Clone(record.IDs[0])
			j.grades[id] = append(j.grades[id], grades...)
		}
		return nil
	case j == nil || f.hasOwnLabel():
		return f.emitFields(line, record.Fields)
	case j.isSecondPass:
		grades = nil
		for _, id := range record.IDs {
			grades = append(grades, j.grades[id]...)
			delete(j.grades, id)
		}
		f.isMuted = false
		defer func() { f.isMuted = true }()
	}
	for _, grade := range grades {
		if err := f.emitFields(line, slices.Concat(record.Fields, grade.Fields())); err != nil {
			return err
		}
	}
	return nil
}

// emitFields reads a row from an export's fields, and from what a user has mapped or added in f.entries.
func (f *file) emitFields(line int, values []export.Field) error {
	written := f.entries
	defer func() { f.entries = written }()
	f.entries = nil
	own := f.schema.unmapped()
	for _, e := range written {
		isGiven := slices.ContainsFunc(values, func(v export.Field) bool {
			return own.meaning(v.Name).field == e.field || v.Name == "reference" && e.field == fExpected
		})
		if e.sources != nil || e.isAdded() && !isGiven {
			e.isOnlyMapped = e.sources != nil
			f.entries = append(f.entries, e)
		}
	}
	for _, v := range values {
		m := own.meaning(v.Name)
		isMapped := f.schema.maps(m) || m.isForeign && f.schema.meaning(v.Name).sources != nil
		if !isMapped || m.field == fQuestion && !slices.ContainsFunc(f.entries, holdsQuestion) {
			f.entries = append(f.entries, entry{meaning: m, value: v.Value})
		}
	}
	return f.emitRow(line)
}

// isAdded reports whether a value in an exported row is a field of Gavel's. The tools use a few of the same names.
func (e *entry) isAdded() bool {
	shared := []field{fID, fQuestion, fSource, fAttachments, fModel, fUsage, fState}
	return e.rank == byName && e.field != unknown && !slices.Contains(shared, e.field) &&
		(e.field != fContext || !e.structured().IsObject())
}

// hasOwnLabel reports whether someone has written a label into an exported row.
func (f *file) hasOwnLabel() bool {
	label := f.schema.meaning("label").field
	return slices.ContainsFunc(f.entries, func(e entry) bool { return e.field == label && !e.blank() })
}

func holdsQuestion(e entry) bool { return e.holds(fQuestion) }

// readLog reads the samples of an Inspect log. A place's line is the sample's number.
func (f *file) readLog(in io.ReaderAt, size int64) error {
	samples, err := export.Samples(in, size)
	if err != nil {
		return fmt.Errorf("cannot be read as an Inspect log: %w; copy the file again", err)
	}
	for i, sample := range samples {
		if sample.UncompressedSize64 > MaxCaseSize {
			return f.at(i + 1).Wrap(errTooLarge)
		}
		var content strings.Builder
		part, err := sample.Open()
		if err == nil {
			_, err = io.Copy(&content, part) // the zip reader holds a part to the size that it declares
			err = errors.Join(err, part.Close())
		}
		if err != nil {
			return fmt.Errorf("%q cannot be read: %w; copy the file again", sample.Name, err)
		}
		if err := f.emitObject(i+1, content.String()); err != nil {
			return err
		}
	}
	return nil
}
