package report

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// The limits that keep the report within a pull request's comment, which holds 65,536 characters.
const (
	markdownBytes = 60_000
	markdownRows  = 30
	markdownRunes = 400
)

// A markdown takes parts while they fit.
type markdown struct {
	strings.Builder
	escapes *strings.Replacer
	dropped bool
}

func newMarkdown() *markdown {
	// No escape stops a mention, a reference or a bare link, but an unseen word joiner does.
	const joiner = "&#8288;"
	pairs := []string{
		"&",
		"&amp;",
		"<",
		"&lt;",
		">",
		"&gt;",
		"@",
		"@" + joiner,
		"#",
		`\#` + joiner,
		"://",
		":" + joiner + "//",
		"www.",
		"www" + joiner + ".",
	}
	for _, c := range "\\`*_[]|~$" {
		pairs = append(pairs, string(c), `\`+string(c))
	}
	return &markdown{escapes: strings.NewReplacer(pairs...)}
}

// text makes any text plain, on one line.
func (m *markdown) text(s string) string { return m.escapes.Replace(ClipLine(s, markdownRunes)) }

func (m *markdown) add(part string) {
	if m.Len()+len(part) > markdownBytes {
		m.dropped = true
	} else {
		m.WriteString(part + "\n\n")
	}
}

func (m *markdown) table(t text.Table) string {
	t = t.First(markdownRows)
	out, columns := new(strings.Builder), t.Columns()
	line := func(cell func(column int) string) {
		for _, i := range columns {
			out.WriteString("| " + cell(i) + " ")
		}
		out.WriteString("|\n")
	}
	line(func(i int) string { return m.text(capital(t.Head[i])) })
	line(func(i int) string { return map[bool]string{true: "--:", false: ":--"}[t.Right(i)] })
	for _, row := range t.Rows {
		line(func(i int) string {
			if i == 0 && row.Status != "" {
				return emoji(row.Status) + " " + m.text(row.Cells[i])
			}
			return m.text(row.Cells[i])
		})
	}
	return strings.TrimSpace(out.String() + "\n" + m.text(t.Note))
}

func capital(heading string) string {
	return strings.ToUpper(heading[:min(1, len(heading))]) + heading[min(1, len(heading)):]
}

func emoji(status string) string {
	return map[string]string{"✓": "✅", "✗": "❌", "!": "⚠️", "?": "❔", text.None: "➖"}[text.Symbol(status)]
}

// fold hides a part behind a title, which must not be the user's text.
func fold(title, part string, open bool) string {
	return fmt.Sprintf(
		"<details%s><summary>%s</summary>\n\n%s\n\n</details>",
		map[bool]string{true: " open"}[open],
		title,
		part,
	)
}

func (m *markdown) banner(banner Banner, facts []string) {
	m.add(
		fmt.Sprintf(
			"## %s %s: %s",
			emoji(string(banner.Decision)),
			strings.ToUpper(string(banner.Decision)),
			m.text(banner.Title),
		),
	)
	m.add(m.text(strings.Join(append([]string{banner.Headline}, facts...), " · ")))
	for _, reason := range first(banner.Reasons, markdownRows) {
		m.add(fmt.Sprintf("%s **%s**: %s", emoji(string(reason.Status)), m.text(reason.Name), m.text(reason.Detail)))
	}
	for _, note := range banner.Notes {
		m.add("> " + m.text(note))
	}
	for _, warning := range banner.Warnings {
		m.add("> **Warning:** " + m.text(warning))
	}
	for _, step := range banner.Steps {
		if step.Command != "" {
			step.Command = code(step.Command)
		}
		step.Text = m.text(step.Text)
		m.add("→ " + step.String())
	}
}

func (r *Report) writeMarkdown(ctx context.Context, w io.Writer) error {
	m := newMarkdown()
	m.banner(r.Banner(), r.Facts())
	for _, table := range filled(append(r.Rates(), r.Rules(), statsTable(r.Stats(true)))...) {
		m.add(m.table(table))
	}
	for _, list := range r.findingLists() {
		findings, err := r.gather(ctx, first(list.cases, mostExamples), list.of)
		if err != nil {
			return err
		}
		table := text.Table{Head: []string{"case", "bucket", "grader", "explanation"}}
		for _, f := range distinct(findings) {
			table.Rows = append(
				table.Rows,
				text.Row{Status: string(f.Outcome), Cells: []string{r.trialName(f), f.Bucket, f.grader(), f.Explanation}},
			)
		}
		part := m.table(table)
		if more := len(list.cases) - mostExamples; more > 0 {
			part += fmt.Sprintf("\n\n%s: %s", text.Count(more, "more case"), code(r.Command("show "+r.Ref)))
		}
		m.add(fold(list.title+": "+text.Count(len(list.cases), "case"), part, r.Gate.Decision != eval.Passed))
	}
	for _, table := range slices.Concat(r.Judges(), r.Measures(true), r.Slices()) {
		m.add(fold(table.Title, m.table(table), false))
	}
	if m.dropped {
		m.WriteString("Parts are left out, to fit a comment. For all of it: " + code(r.Command("show "+r.Ref)))
	}
	_, err := io.WriteString(w, strings.TrimSpace(m.String())+"\n")
	return err
}
