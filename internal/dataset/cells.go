package dataset

import (
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/text"
)

// A TableRow is a row of a table that holds no cases of Gavel's, with its cells by the names of their columns.
type TableRow struct {
	Place        problem.Place
	Names, Cells []string
}

// Table reads CSV or TSV whose header is the row with the most known names. It leaves out empty rows.
func Table(written, name string, isKnown func(column string) bool) (rows []TableRow, err error) {
	head, separator := findKnownHeader(written, name, isKnown)
	if head.cells == nil {
		return nil, problem.Place{File: name}.Errorf("has no column that the config uses; check the header")
	}
	l := newLines(strings.NewReader(written), name)
	for r := range delimited(l, separator, false) {
		at := problem.Place{File: name, Line: r.line}
		switch {
		case r.line <= head.line || r.err == nil && text.Blank(strings.Join(r.cells, "")):
		case r.err != nil:
			return nil, at.Wrap(r.err)
		case len(r.cells) > len(head.cells) && !text.Blank(strings.Join(r.cells[len(head.cells):], "")):
			return nil, at.Errorf("the row has more cells than the header; put a text that holds %q in quotes", separator)
		default:
			cells := make([]string, len(head.cells))
			copy(cells, r.cells)
			rows = append(rows, TableRow{at, head.cells, cells})
		}
	}
	return rows, l.err
}

func findKnownHeader(written, name string, isKnown func(column string) bool) (head record, separator string) {
	const lastLine = 20
	most := 0
	for _, candidate := range []string{",", ";", "\t"} {
		for r := range delimited(newLines(strings.NewReader(written), name), candidate, false) {
			if r.line > lastLine {
				break
			}
			for i := range r.cells {
				r.cells[i] = strings.TrimSpace(r.cells[i])
			}
			known := slices.DeleteFunc(slices.Clone(r.cells), func(cell string) bool { return !isKnown(cell) })
			if len(known) > most {
				head, separator, most = r, candidate, len(known)
			}
		}
	}
	return head, separator
}
