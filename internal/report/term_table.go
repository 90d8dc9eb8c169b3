package report

import (
	"fmt"
	"io"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// A termTable aligns columns by their width on screen, across any number of headed sections.
type termTable struct {
	// Align has an 'l' or an 'r' for each column. Further columns align left.
	Align string
	// Indent starts each line.
	Indent string
	rows   [][]string
}

// Head starts a section.
func (t *termTable) Head(cells ...string) {
	if len(t.rows) > 0 {
		t.Row()
	}
	head := make([]string, len(cells))
	for i, cell := range cells {
		if cell != "" {
			head[i] = Faint(cell)
		}
	}
	t.Row(head...)
}

// Row adds a row.
func (t *termTable) Row(cells ...string) { t.rows = append(t.rows, cells) }

// Add adds a section of figures, whose text it makes safe.
func (t *termTable) Add(figures text.Table) {
	if !figures.Headless {
		head := make([]string, len(figures.Head))
		for _, i := range figures.Columns() {
			head[i] = OneLine(figures.Head[i])
			if !figures.Names[i] {
				head[i] = strings.ToUpper(head[i])
			}
		}
		t.Head(head...)
	}
	for _, row := range figures.Rows {
		cells := make([]string, len(row.Cells))
		for i, cell := range row.Cells {
			if !figures.Right(i) || strings.ContainsAny(cell, "\n\t") { // two figures in a cell are padded to align
				cell = OneLine(cell)
			}
			cells[i] = toned(row.Tones[i], Clean(cell))
		}
		if !figures.Headless {
			cells[0] = ClipLine(row.Cells[0], 48)
		}
		cells[0] = Mark(eval.Outcome(row.Status)) + " " + cells[0]
		if row.Nested {
			cells[0] = "  " + cells[0]
		}
		t.Row(cells...)
	}
}

func toned(status, cell string) string {
	switch {
	case status == "" || cell == "":
		return cell
	case status == string(eval.Pass):
		return Green(cell)
	case status == string(eval.Fail):
		return Red(cell)
	}
	return Faint(cell)
}

func width(cell string) int {
	if strings.ContainsFunc(cell, func(r rune) bool { return r < ' ' || r > '~' }) {
		return lipgloss.Width(cell)
	}
	return len(cell)
}

// String returns the rows, each with a line end.
func (t *termTable) String() string {
	var out strings.Builder
	t.Print(&out)
	return out.String()
}

// Print writes a row at a time, to a writer that keeps its own errors. A column that is empty
// throughout takes no room.
func (t *termTable) Print(out io.Writer) {
	var widths []int
	for _, row := range t.rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], width(cell))
		}
	}
	for _, row := range t.rows {
		var line strings.Builder
		for i, cell := range row {
			padding := strings.Repeat(" ", widths[i]-width(cell))
			switch {
			case widths[i] == 0:
			case i < len(t.Align) && t.Align[i] == 'r':
				line.WriteString(padding + cell + "   ")
			default:
				line.WriteString(cell + padding + "   ")
			}
		}
		fmt.Fprintln(out, strings.TrimRight(t.Indent+line.String(), " "))
	}
}
