package dataset

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/text"
)

// A record is one row of a table, or the reason why it could not be split into cells.
type record struct {
	line  int
	cells []string
	err   error
}

// headRows is how many rows with text may stand above the header, plus one.
const headRows = 30

// A header is the likeliest row to name a table's columns.
type header struct {
	record
	score int // the number of Gavel's fields that it names; 0 if the question is not among them
}

// findHeader looks past titles and notes. Failing that, it returns the widest row, to explain.
func (f *file) findHeader(records iter.Seq[record]) header {
	var best header
	seen := 0
	for r := range records {
		if filled(r.cells) == 0 {
			continue
		}
		h, hasQuestion := header{record: r}, false
		for _, cell := range r.cells {
			const longestName = 200
			if len(cell) > longestName {
				continue
			}
			m := f.schema.meaning(cell)
			if m.field != unknown || m.sources != nil {
				h.score++
			}
			hasQuestion = hasQuestion || m.holdsInput()
		}
		if !hasQuestion && f.isExport(r.cells) {
			h.score, hasQuestion = max(h.score, 1), true
		}
		if !hasQuestion {
			h.score = 0
		}
		if h.beats(best) {
			best = h
		}
		seen++
		if seen == headRows {
			break
		}
	}
	return best
}

// beats prefers the row that names more fields, and then the wider one, so that a title which
// happens to be a field's name loses to the header.
func (h header) beats(other header) bool {
	if h.score != other.score {
		return h.score > other.score
	}
	return filled(h.cells) > filled(other.cells) && (h.score == 0 || filled(other.cells) == 1)
}

// repeatedBy reports whether r is the header again, as in files that were joined.
func (h header) repeatedBy(r record) bool {
	return slices.EqualFunc(
		h.cells,
		r.cells,
		func(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) },
	)
}

func filled(cells []string) (n int) {
	for _, cell := range cells {
		if !text.Blank(cell) {
			n++
		}
	}
	return n
}

// columns gives each cell of the header its meaning, or reports all that is wrong with it.
func (f *file) columns(h header) ([]*meaning, error) {
	var errs []error
	names := h.cells
	for len(names) > 0 && text.Blank(names[len(names)-1]) {
		names = names[:len(names)-1]
	}
	columns := make([]*meaning, len(names))
	seen := map[string]string{}
	for i, name := range names {
		if text.Blank(name) {
			columns[i] = &meaning{field: unknown, name: fmt.Sprint("column_", i+1)}
			continue
		}
		columns[i] = f.schema.meaning(name)
		errs = append(errs, f.at(h.line).Wrap(columns[i].err))
		key := strings.ToLower(strings.TrimSpace(name))
		if earlier, ok := seen[key]; ok && h.score > 0 {
			errs = append(errs, f.at(h.line).Errorf("the column %q is given twice; remove or rename one", earlier))
		}
		seen[key] = name
	}
	if h.score == 0 {
		errs = append(errs, f.at(h.line).Wrap(f.schema.noQuestion(names)))
	}
	return columns, errors.Join(errs...)
}

// readTable reads the records below h. ragged allows cells beyond the last column, which in a
// text file are the sign of a separator that lacks its quotes.
func (f *file) readTable(h header, records iter.Seq[record], ragged bool) error {
	columns, err := f.columns(h)
	if err != nil {
		return err
	}
	for r := range records {
		switch {
		case r.line <= h.line:
			continue
		case r.err != nil:
			err = f.emit(r.line, nil, r.err)
		case filled(r.cells) == 0 || h.repeatedBy(r):
			continue
		case !ragged && len(r.cells) > len(h.cells) && filled(r.cells[len(columns):]) > 0:
			err = f.emit(
				r.line,
				nil,
				fmt.Errorf(
					"the row has %d cells and the header %d; put a text that holds the separator in double quotes",
					len(r.cells),
					len(columns),
				),
			)
		default:
			f.setCells(columns, r.cells)
			err = f.emitEntries(r.line)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *file) setCells(columns []*meaning, cells []string) {
	f.entries = f.entries[:0]
	for i := range max(len(columns), len(cells)) {
		e := entry{cell: true}
		if i < len(cells) && !text.Blank(cells[i]) {
			e.value = gjson.Result{Type: gjson.String, Str: cells[i]}
		}
		if i < len(columns) {
			e.meaning = columns[i]
		} else if e.blank() {
			continue
		} else {
			e.meaning = &meaning{field: unknown, name: fmt.Sprint("column_", i+1)}
		}
		f.entries = append(f.entries, e)
	}
}
