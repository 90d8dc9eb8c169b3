package text

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Table is figures as plain text, which each format lays out and escapes in its own way.
type Table struct {
	Title string
	// Head names the columns; every row has as many cells. Align has an 'l' or an 'r' for each,
	// and further columns align left.
	Head  []string
	Align string
	Rows  []Row
	// Note stands under the table. Each of its lines is a footnote.
	Note string
	// Headless says that the rows explain themselves, so that a terminal can leave out the head.
	Headless bool
	// Names is the set of columns that are headed by a name of the user's, which keeps its case.
	Names map[int]bool
}

// A Row is one line of a [Table]. Its first cell names it.
type Row struct {
	// Status is an outcome or a decision, or empty.
	Status string
	Cells  []string
	// Nested says that the row is a part of the last one that is not.
	Nested bool
	// Tones has a status for each cell that takes its colour, by column.
	Tones map[int]string
	// Bar and Link are for pages.
	Bar  *Bar
	Link string
}

// A Bar pictures a rate: its two ends, its interval and the least that a rule needs, if any.
type Bar struct {
	Low, High float64
	Interval  [2]float64
	Needs     *float64
}

// Kind makes a table a block of a document.
func (Table) Kind() string { return "table" }

// IsEmpty reports whether the table has no row.
func (t Table) IsEmpty() bool { return len(t.Rows) == 0 }

// Heading returns the head of a column, with a capital unless it is a name.
func (t Table) Heading(column int) string {
	head := t.Head[column]
	if t.Names[column] || head == "" {
		return head
	}
	_, size := utf8.DecodeRuneInString(head)
	return strings.ToUpper(head[:size]) + head[size:]
}

// Add adds a row that has only cells.
func (t *Table) Add(cells ...string) { t.Rows = append(t.Rows, Row{Cells: cells}) }

// Right reports whether a column aligns right.
func (t Table) Right(column int) bool { return column < len(t.Align) && t.Align[column] == 'r' }

// isEmptyColumn reports whether no row has anything in a column.
func (t Table) isEmptyColumn(column int) bool {
	return !slices.ContainsFunc(t.Rows, func(r Row) bool { return r.Cells[column] != "" })
}

// Columns lists the columns that are not empty.
func (t Table) Columns() (columns []int) {
	for i := range t.Head {
		if !t.isEmptyColumn(i) {
			columns = append(columns, i)
		}
	}
	return columns
}

// HasBars reports whether any row has a bar.
func (t Table) HasBars() bool {
	return slices.ContainsFunc(t.Rows, func(r Row) bool { return r.Bar != nil })
}

// First returns the table with at most n rows, and a note that counts the rest.
func (t Table) First(n int) Table {
	if more := len(t.Rows) - n; more > 0 {
		t.Rows, t.Note = t.Rows[:n], fmt.Sprintf("… and %d more. %s", more, t.Note)
	}
	return t
}

// Symbol returns the sign of an outcome or a decision, which needs no colour.
func Symbol(status string) string {
	switch status {
	case "":
		return " "
	case "pass":
		return "✓"
	case "fail":
		return "✗"
	case "error", "warning":
		return "!"
	case "tie":
		return "="
	case "limited":
		return "~"
	case "skipped", "not_run":
		return None
	}
	return "?"
}
