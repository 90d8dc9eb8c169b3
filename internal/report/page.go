package report

import (
	"bufio"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"io/fs"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/text"
)

// Stylesheet is the whole design system.
//
//go:embed style.css
var Stylesheet string

// partials holds the look of the HTML report and the web UI. The markup has no script and no style
// attribute, so it works under a strict content security policy.
//
// A page is a template that defines "main". Read it with [ParsePage] and write it with [RenderPage].
// It may call these partials:
//
//	document   a whole document; "parts" is a list of its blocks
//	banner     a [document.Banner]: the decision, and what to do next
//	message    a [hint.Message], with its commands as the function "command" words them
//	stats      a list of [Stat]
//	table      a [text.Table]: rules, or rates with interval bars
//	record     a list of pairs of a name and a value
//	mark       an outcome or a decision, as a symbol
//	case       a [CaseCard], folded, with its trials
//	open-case  a [CaseCard], open
//	trial      a [TrialCard]
//	transcript the block of that name
//	grid       a [GridView]
//	stacks     a list of [Stack]
//	histogram  a [Histogram]
//	lines      a [LineChart]
//
//go:embed templates/*.html
var partials embed.FS

// A Layout is what surrounds a page.
type Layout struct {
	Title string
	// StyleURL is where [Stylesheet] is served. Without it the page is self-contained: it holds the
	// stylesheet, and a policy that allows nothing else.
	StyleURL string
	IconURL  string
	Scripts  []string
	// Home is where the name in the top bar leads, if anywhere.
	Home string
	Nav  []Link
	// SignOut, if set, is where the top bar's button of that name posts to.
	SignOut string
	// Main is the data of the template "main".
	Main any
}

// A Link is an entry of the top bar.
type Link struct {
	Text, URL string
	Current   bool
}

// ParsePage returns the layout and the partials, with the page in the given files. funcs may be nil.
func ParsePage(funcs template.FuncMap, files fs.FS, patterns ...string) (*template.Template, error) {
	t, err := template.New("").Funcs(template.FuncMap{
		"stylesheet": func() template.CSS { return template.CSS(Stylesheet) },
		"policy":     policy,
		"symbol":     func(status any) string { return text.Symbol(fmt.Sprint(status)) },
		"words":      func(status any) string { return strings.ReplaceAll(fmt.Sprint(status), "_", " ") },
		"percent":    percent,
		"command":    hint.Command.String,
		// A text that may scroll must be reachable by keyboard.
		"mayScroll": func(text string) bool { return len(text) > 500 || strings.Count(text, "\n") > 10 },
		"source":    func(*eval.File) Source { return Source{} },
		"legend":    legend,
		"span":      func(from, to float64) string { return percent(to - from) },
	}).Funcs(funcs).ParseFS(partials, "templates/*.html")
	if err != nil {
		return nil, err
	}
	return t.ParseFS(files, patterns...)
}

// RenderPage writes a page. No control character reaches it, so no text can reorder what is shown:
// put an id that must come back unchanged in a URL.
func RenderPage(w io.Writer, t *template.Template, l Layout) error {
	out := bufio.NewWriter(w)
	if err := t.ExecuteTemplate(cleaner{out}, "layout", l); err != nil {
		return err
	}
	return out.Flush()
}

// A cleaner relies on templates writing each text whole.
type cleaner struct{ *bufio.Writer }

func (c cleaner) Write(p []byte) (int, error) {
	_, err := c.Writer.WriteString(Clean(string(p)))
	return len(p), err
}

func (c cleaner) WriteString(s string) (int, error) { return c.Write([]byte(s)) }

func policy() string {
	sum := sha256.Sum256([]byte(Clean(Stylesheet)))
	hash := base64.StdEncoding.EncodeToString(sum[:])
	return "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; media-src data:; " +
		"style-src 'sha256-" + hash + "'"
}

// percent writes a share as a length in a chart.
func percent(share float64) string { return fmt.Sprintf("%.2f%%", share*100) }
