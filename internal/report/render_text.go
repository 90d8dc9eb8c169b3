package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/text"
)

// A terminal writes blocks as styled text, each line after its indent.
type terminal struct {
	out    io.Writer
	face   hint.Face
	indent string
}

// WriteText renders a document for a terminal.
func WriteText(out io.Writer, d *document.Document, face hint.Face) error {
	w := NewBuffer(out)
	t := terminal{out: w, face: face}
	t.banner(d.Banner)
	blocks := slices.Clone(d.Blocks)
	for _, tone := range []document.Tone{document.Aside, document.Warning, document.Step} {
		for _, note := range d.Notes {
			if note.Tone == tone {
				blocks = append(blocks, note)
			}
		}
	}
	if d.Title != "" && len(blocks) > 0 {
		t.line("")
	}
	t.blocks(blocks, true)
	return w.Flush()
}

// line writes styled parts, two spaces apart.
func (t terminal) line(parts ...string) {
	line := strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "  ")
	fmt.Fprintln(t.out, strings.TrimRight(t.indent+line, " "))
}

func (t terminal) indented() terminal {
	t.indent += "  "
	return t
}

// styled makes a text safe, and styles it unless it is empty.
func styled(style func(...string) string, s string) string {
	if s = OneLine(s); s == "" {
		return ""
	}
	return style(s)
}

// marked puts the symbol of a status, if there is one, before a styled text.
func marked(status, s string) string {
	if status == "" {
		return s
	}
	return Mark(eval.Outcome(status)) + " " + s
}

func (t terminal) banner(b document.Banner) {
	headline := ""
	if b.Headline != "" {
		headline = " · " + OneLine(b.Headline)
	}
	if b.Decision != "" {
		t.line(Headline(b.Decision), OneLine(b.Title)+headline)
	} else if b.Title != "" {
		t.line(marked(b.Status, styled(Bold, b.Title)) + headline)
	}
	for _, reason := range b.Reasons {
		t.line(marked(string(reason.Status), OneLine(reason.Name+": "+reason.Detail)))
	}
	for _, note := range b.Notes {
		if note.Tone == document.Plain {
			t.note(note)
		}
	}
}

// blocks writes blocks in order. If they are spaced, a blank line parts them.
func (t terminal) blocks(blocks []document.Block, spaced bool) {
	for i := 0; i < len(blocks); i++ {
		if i > 0 && spaced && !bothNotes(blocks[i-1], blocks[i]) {
			t.line("")
		}
		switch block := blocks[i].(type) {
		case document.Section:
			t.section(block)
		case document.Columns:
			t.columns(block)
		case document.Note:
			t.note(block)
		case text.Table:
			i += t.tables(blocks[i:]) - 1
		case document.List:
			t.list(block)
		case document.Stats:
			t.stats(block)
		case document.Fields:
			t.fields(block)
		case document.Quote:
			t.quote(block)
		case document.Transcript:
			t.transcript(block)
		case document.Patch:
			t.patch(block)
		}
	}
}

func bothNotes(a, b document.Block) bool { return a.Kind() == "note" && b.Kind() == "note" }

func (t terminal) section(s document.Section) {
	t.line(styled(Faint, strings.ToUpper(s.Title)), styled(Bold, s.Subject), styled(Faint, s.Detail))
	hasSections := slices.ContainsFunc(s.Blocks, func(b document.Block) bool { return b.Kind() == "section" })
	if s.Subject != "" {
		t = t.indented()
	}
	t.blocks(s.Blocks, hasSections)
}

func (t terminal) columns(blocks document.Columns) {
	var columns []string
	for _, block := range blocks {
		var column strings.Builder
		terminal{out: &column, face: t.face}.blocks([]document.Block{block}, false)
		columns = append(columns, strings.TrimSuffix(column.String(), "\n"), "   ")
	}
	for line := range strings.SplitSeq(lipgloss.JoinHorizontal(lipgloss.Top, columns...), "\n") {
		t.line(line)
	}
}

func (t terminal) note(n document.Note) {
	words := OneLine(n.Words(t.face))
	switch n.Tone {
	case document.Aside:
		t.line(Faint(words))
	case document.Warning:
		t.line(Yellow("Warning:") + " " + words)
	case document.Step:
		t.line(Yellow("→") + " " + words)
	default:
		t.line(words)
	}
}

// tables writes the first block, and aligns with it the tables after it that have the same columns.
// It returns how many it wrote.
func (t terminal) tables(blocks []document.Block) (written int) {
	lead, _ := blocks[0].(text.Table)
	aligned, note := termTable{Align: lead.Align, Indent: t.indent}, ""
	for _, block := range blocks {
		table, ok := block.(text.Table)
		if !ok || !startsAlike(table.Head, lead.Head) {
			break
		}
		aligned.Add(table)
		note = cmp.Or(note, table.Note)
		written++
	}
	aligned.Print(t.out)
	for line := range strings.Lines(note) {
		t.indented().line(styled(Faint, line))
	}
	return written
}

func startsAlike(a, b []string) bool {
	return slices.Equal(a, b) || len(a) > 2 && len(b) > 2 && a[1] == b[1] && a[2] == b[2]
}

func (t terminal) list(items document.List) {
	for _, item := range items {
		parts := []string{styled(Bold, item.Name), styled(Faint, strings.Join(item.Labels, " ")), OneLine(item.Text)}
		parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
		t.line(marked(item.Status, strings.Join(parts, "  ")))
		t.indented().blocks(item.Blocks, false)
	}
}

func (t terminal) stats(stats document.Stats) {
	table := termTable{Align: "lr", Indent: t.indent}
	for _, s := range stats {
		table.Row(OneLine(s.Name), styled(Bold, s.Value), OneLine(s.Detail))
	}
	table.Print(t.out)
}

func (t terminal) fields(fields document.Fields) {
	table := termTable{Indent: t.indent}
	for _, field := range fields {
		table.Row(styled(Faint, field[0]), OneLine(field[1]))
	}
	table.Print(t.out)
}

func (t terminal) quote(q document.Quote) {
	if q.Title != "" {
		t.line(styled(Faint, q.Title))
		t = t.indented()
	}
	fmt.Fprintln(t.out, Indent(q.Text, t.indent))
}

func (t terminal) patch(lines document.Patch) {
	for _, line := range lines {
		if strings.HasPrefix(line, "+") {
			t.line(styled(Green, line))
		} else {
			t.line(styled(Red, line))
		}
	}
}
