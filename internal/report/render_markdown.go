package report

import (
	"fmt"
	"html"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/text"
)

// The limits that keep a document within a pull request's comment, which holds 65,536 characters.
const (
	commentBytes = 60_000
	cellRunes    = 400
	textRunes    = 6000
)

// A comment takes lines of Markdown until one does not fit.
type comment struct {
	strings.Builder
	isFull bool
}

// A markdownWriter writes blocks as GitHub's Markdown, each line after its indent.
type markdownWriter struct {
	out    *comment
	face   hint.Face
	indent string
	depth  int
}

// WriteMarkdown renders a document for a pull request's comment. It says so if it has to leave the end out.
func WriteMarkdown(w io.Writer, d *document.Document, face hint.Face) error {
	m := markdownWriter{out: new(comment), face: face}
	m.banner(d.Banner)
	m.blocks(d.Blocks)
	if m.out.isFull {
		m.out.WriteString("\nParts are left out, to fit a comment.")
		if d.Whole != nil {
			m.out.WriteString(" For all of it: " + code(face(*d.Whole)))
		}
	}
	_, err := io.WriteString(w, strings.TrimSpace(m.out.String())+"\n")
	return err
}

// lines writes all of them or none, so that no fence is left open. It reports which.
func (m markdownWriter) lines(lines ...string) bool {
	var part strings.Builder
	for _, line := range lines {
		if line != "" {
			part.WriteString(m.indent + line)
		}
		part.WriteString("\n")
	}
	m.out.isFull = m.out.isFull || m.out.Len()+part.Len() > commentBytes
	if !m.out.isFull {
		m.out.WriteString(part.String())
	}
	return !m.out.isFull
}

func (m markdownWriter) paragraph(line string) bool { return m.lines(line, "") }

func (m markdownWriter) banner(b document.Banner) {
	if b.Decision != "" {
		m.paragraph("## " + withEmoji(string(b.Decision), strings.ToUpper(string(b.Decision))) + ": " + inline(b.Title))
	} else if b.Title != "" {
		m.paragraph("## " + withEmoji(b.Status, inline(b.Title)))
	}
	if b.Headline != "" {
		m.paragraph(asParagraph(inline(b.Headline)))
	}
	for _, reason := range b.Reasons {
		m.paragraph(withEmoji(string(reason.Status), strong(reason.Name)+": "+inline(reason.Detail)))
	}
	for _, note := range b.Notes {
		if note.Tone == document.Plain {
			m.paragraph("> " + m.words(note))
		} else {
			m.note(note)
		}
	}
}

func (m markdownWriter) blocks(blocks []document.Block) {
	for _, block := range blocks {
		switch block := block.(type) {
		case document.Section:
			m.section(block)
		case document.Columns:
			m.blocks(block)
		case document.Note:
			m.note(block)
		case text.Table:
			m.table(block)
		case document.List:
			m.list(block)
		case document.Stats:
			m.table(statsTable(block))
		case document.Fields:
			m.fields(block)
		case document.Quote:
			m.quote(block)
		case document.Transcript:
			m.transcript(block)
		case document.Patch:
			m.fenced("diff", strings.Join(block, "\n"))
		}
	}
}

func (m markdownWriter) section(s document.Section) {
	heading := strings.TrimSpace(s.Title + " " + s.Subject)
	if s.Detail != "" {
		heading += ": " + s.Detail
	}
	inner := m
	inner.depth++
	if !s.Folded {
		m.paragraph(strings.Repeat("#", min(3+m.depth, 6)) + " " + inline(heading))
		inner.blocks(s.Blocks)
		return
	}
	// Markdown's escapes mean nothing inside a line of HTML.
	summary := unlinked().Replace(html.EscapeString(ClipLine(heading, cellRunes)))
	if m.paragraph("<details><summary>" + summary + "</summary>") {
		inner.blocks(s.Blocks)
		m.out.WriteString(m.indent + "</details>\n\n")
	}
}

func (m markdownWriter) words(n document.Note) string {
	var line strings.Builder
	for _, span := range n.Message {
		if typed := span.Typed(m.face); typed != "" {
			line.WriteString(code(typed))
		}
		line.WriteString(escaped(text.Clip(Clean(span.Text), textRunes)))
	}
	if n.Command != nil {
		line.WriteString(" " + code(m.face(*n.Command)))
	}
	return asParagraph(OneLine(line.String()))
}

func (m markdownWriter) note(n document.Note) {
	opening := map[document.Tone]string{document.Warning: "> **Warning:** ", document.Step: "→ "}[n.Tone]
	m.paragraph(opening + m.words(n))
}

func (m markdownWriter) table(t text.Table) {
	columns := t.Columns()
	row := func(cell func(column int) string) string {
		line := ""
		for _, i := range columns {
			line += "| " + cell(i) + " "
		}
		return line + "|"
	}
	m.lines(
		row(func(i int) string { return inline(t.Heading(i)) }),
		row(func(i int) string { return map[bool]string{true: "--:", false: ":--"}[t.Right(i)] }),
	)
	for _, r := range t.Rows {
		m.lines(row(func(i int) string {
			cell := escaped(ClipLine(r.Cells[i], cellRunes))
			if i == 0 {
				cell = withEmoji(r.Status, cell)
			}
			if i == 0 && r.Nested {
				cell = "&emsp;" + cell
			}
			return cell
		}))
	}
	m.out.WriteString("\n")
	for line := range strings.Lines(t.Note) {
		m.paragraph(asParagraph(inline(line)))
	}
}

func (m markdownWriter) list(items document.List) {
	inner := m
	inner.indent += "  "
	for _, item := range items {
		parts := []string{strong(item.Name), inline(strings.Join(item.Labels, " ")), inline(item.Text)}
		parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
		m.lines("- " + withEmoji(item.Status, asParagraph(strings.Join(parts, " · "))))
		if len(item.Blocks) > 0 {
			m.lines("")
			inner.blocks(item.Blocks)
		}
	}
	if !strings.HasSuffix(m.out.String(), "\n\n") {
		m.out.WriteString("\n")
	}
}

func (m markdownWriter) fields(fields document.Fields) {
	var items document.List
	for _, field := range fields {
		items = append(items, document.Item{Name: field[0], Text: field[1]})
	}
	m.list(items)
}

func (m markdownWriter) quote(q document.Quote) {
	if q.Title != "" {
		m.paragraph(strong(q.Title))
	}
	m.fenced("text", q.Text)
}

func (m markdownWriter) fenced(language, s string) {
	s = strings.TrimRight(text.Clip(Clean(s), textRunes), "\n")
	fence := fenceFor(s, "```")
	m.lines(slices.Concat([]string{fence + language}, strings.Split(s, "\n"), []string{fence, ""})...)
}

// fenceFor lengthens a fence until the text cannot close it.
func fenceFor(s, fence string) string {
	for strings.Contains(s, fence) {
		fence += "`"
	}
	return fence
}

func code(s string) string { return fmt.Sprintf("%s %s %[1]s", fenceFor(s, "`"), OneLine(s)) }

// No escape stops a mention, a reference or a bare link, but an unseen word joiner does.
const joiner = "&#8288;"

var linkBreaks = []string{"@", "@" + joiner, "://", ":" + joiner + "//", "www.", "www" + joiner + "."}

var unlinked = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(slices.Concat(linkBreaks, []string{"&#", "&#", "#", "#" + joiner})...)
})

var markdownEscapes = sync.OnceValue(func() *strings.Replacer {
	pairs := slices.Concat(linkBreaks, []string{"&", "&amp;", "<", "&lt;", ">", "&gt;", "#", `\#` + joiner})
	for _, c := range "\\`*_[]|~$" {
		pairs = append(pairs, string(c), `\`+string(c))
	}
	return strings.NewReplacer(pairs...)
})

func escaped(s string) string { return markdownEscapes().Replace(s) }

// inline makes any text plain, on one line.
func inline(s string) string { return escaped(ClipLine(s, textRunes)) }

func strong(s string) string {
	if s = inline(s); s == "" {
		return ""
	}
	return "**" + s + "**"
}

var listMarker = text.Pattern(`^(\d*)([-+]|[.)](?: |$))`)

// asParagraph keeps the start of a line from being read as a list or a rule.
func asParagraph(line string) string { return listMarker().ReplaceAllString(line, `$1\$2`) }

func withEmoji(status, s string) string {
	if status == "" {
		return s
	}
	emoji := map[string]string{"✓": "✅", "✗": "❌", "!": "⚠️", "?": "❔", "~": "〰️", "=": "🟰", text.None: "➖"}
	return emoji[text.Symbol(status)] + " " + s
}
