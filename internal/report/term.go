package report

import (
	"bufio"
	"io"
	"strings"
	"sync"
	"unicode"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// The styles. Each takes text that has been through [Clean], [OneLine] or [ClipLine] if it is the user's.
var (
	Bold   = lipgloss.NewStyle().Bold(true).Render
	Faint  = lipgloss.NewStyle().Faint(true).Render
	Green  = lipgloss.NewStyle().Foreground(lipgloss.Green).Render
	Red    = lipgloss.NewStyle().Foreground(lipgloss.Red).Render
	Yellow = lipgloss.NewStyle().Foreground(lipgloss.Yellow).Render
)

// Plain returns a writer that drops styles. Each write must hold its styles whole.
func Plain(w io.Writer) io.Writer {
	return &colorprofile.Writer{Forward: w, Profile: colorprofile.NoTTY}
}

// A Buffer is a buffered writer that never splits a write, and so never a style.
type Buffer struct{ out *bufio.Writer }

// NewBuffer returns a buffer in front of w.
func NewBuffer(w io.Writer) Buffer { return Buffer{bufio.NewWriter(w)} }

func (b Buffer) Write(p []byte) (int, error) {
	if len(p) > b.out.Available() {
		_ = b.out.Flush() // the next write returns its error
	}
	return b.out.Write(p)
}

// Flush writes what is left, and returns the first error of any write.
func (b Buffer) Flush() error { return b.out.Flush() }

// Clean makes text safe to print: it can neither send an escape sequence nor reorder its line.
func Clean(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r >= ' ' && r <= '~' || r == '\n' || r == '\t':
			return r
		case r == '\r':
			return -1
		case unicode.IsControl(r) || r >= '\u202a' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069':
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// OneLine is [Clean] for text that must stay on one line.
func OneLine(text string) string { return Clean(strings.Join(strings.Fields(text), " ")) }

// ClipLine is [OneLine], cut to at most n characters.
func ClipLine(text string, n int) string {
	text = OneLine(text)
	if runes := []rune(text); len(runes) > n {
		return string(runes[:n-1]) + "…"
	}
	return text
}

// Indent is [Clean] with every line indented.
func Indent(text, indent string) string {
	return indent + strings.ReplaceAll(strings.TrimRight(Clean(text), "\n"), "\n", "\n"+indent)
}

// WarningLine returns a warning as one safe line, with its line end.
func WarningLine(text string) string { return Yellow("Warning:") + " " + OneLine(text) + "\n" }

// Mark returns the coloured symbol of an outcome or a decision.
func Mark[S eval.Outcome | eval.Decision](status S) string {
	return marks()[text.Symbol(string(status))]
}

// marks are styled once, since a long list shows them many times.
var marks = sync.OnceValue(func() map[string]string {
	return map[string]string{
		"✓":       Green("✓"),
		"✗":       Red("✗"),
		"!":       Yellow("!"),
		"?":       Yellow("?"),
		"~":       Yellow("~"),
		"=":       Faint("="),
		text.None: Faint(text.None),
		" ":       " ",
	}
})

// Headline returns a decision as a coloured headline word.
func Headline(d eval.Decision) string {
	colour := map[eval.Decision]func(...string) string{eval.Passed: Green, eval.Failed: Red}[d]
	if colour == nil {
		colour = Yellow
	}
	return Bold(colour(strings.ToUpper(string(d))))
}
