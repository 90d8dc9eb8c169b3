package report_test

import (
	"bytes"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markdownhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/text"
)

// places is how often [everywhere] uses its text.
const places = 26

// everywhere returns a document that has a text in each place that can hold a user's.
func everywhere(s string) *document.Document {
	note := document.Sayf("%s", s)
	table := text.Table{
		Head:  []string{"case", s},
		Names: map[int]bool{1: true},
		Note:  strings.Join(strings.Fields(s), " "),
	}
	table.Add(s, s)
	d := &document.Document{Banner: document.Banner{
		Decision: eval.Failed, Title: s, Headline: s,
		Reasons: []document.Reason{{Status: eval.Failed, Name: s, Detail: s}},
		Notes:   []document.Note{note, note.As(document.Warning), note.As(document.Step).Then(hint.Gavel("run"))},
	}}
	d.Add(
		document.Columns{table},
		document.Section{Subject: s, Detail: s, Folded: true, Blocks: document.Blocks(note.As(document.Aside))},
		document.Section{Subject: s, Blocks: document.Blocks(document.Stats{{Name: s, Value: s, Detail: s}})},
		document.List{{Name: s, Labels: []string{s}, Blocks: document.Blocks(document.Quote{Title: s, Text: s})}, {Text: s}},
		document.Fields{{s, s}},
		document.Patch{"+ " + s},
	)
	return d
}

func elsewhere(c hint.Command) string { return c.String() + " -s evals" }

func render(t *testing.T, write func(io.Writer, *document.Document, hint.Face) error, d *document.Document) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out, d, elsewhere); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// asGitHub turns Markdown into HTML with GitHub's extensions, and lets raw HTML through.
func asGitHub(t *testing.T, markdown string) string {
	t.Helper()
	var out bytes.Buffer
	parser := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(markdownhtml.WithUnsafe()))
	if err := parser.Convert([]byte(markdown), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// parsePage returns a page's elements by name, and the words of its body.
func parsePage(t *testing.T, page string) (elements map[string]int, words string) {
	t.Helper()
	root, err := html.Parse(strings.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	elements = map[string]int{}
	for node := range root.Descendants() {
		if node.Type == html.ElementNode {
			elements[node.Data]++
		} else if node.Type == html.TextNode && !slices.Contains([]string{"title", "style"}, node.Parent.Data) {
			words += strings.ReplaceAll(node.Data, "\u2060", "")
		}
	}
	return elements, strings.Join(strings.Fields(words), " ")
}

func TestAUsersTextStaysTextInEveryBlock(t *testing.T) {
	pages := map[string]func(string) string{
		"html":     func(s string) string { return render(t, report.WriteHTML, everywhere(s)) },
		"markdown": func(s string) string { return asGitHub(t, render(t, report.WriteMarkdown, everywhere(s))) },
	}
	for _, s := range []string{
		"</details><script>x</script>", "a | b \\| c", "**b** _i_ ~~s~~ `c`", "![x](http://x.test) www.x.test",
		"# one", "- one", "+ one", "12. one", "3) one", "---", "> one", "a\n```\n\n# b", "&amp; it's #12 a@b.test",
		"`gavel run` %s", "[ ] one", "[a]: b", "one\\",
	} {
		line := strings.Join(strings.Fields(s), " ")
		for format, page := range pages {
			want, _ := parsePage(t, page("plain"))
			elements, words := parsePage(t, page(s))
			if !maps.Equal(elements, want) || strings.Count(words, line) < places {
				t.Errorf("%q is not text in each place of the %s: %v, want %v\n%s", s, format, elements, want, words)
			}
		}
	}
}

func TestNoTextSendsATerminalAnEscape(t *testing.T) {
	out := render(t, report.WriteText, everywhere("\x1b]0;x\a\u202eq\r"))
	if strings.Contains(out, "\x1b]") || strings.ContainsAny(out, "\a\u202e\r") || strings.Count(out, "]0;x") != places {
		t.Errorf("%q", out)
	}
}

func TestEachFormatWordsACommandByItsFace(t *testing.T) {
	for _, write := range []func(io.Writer, *document.Document, hint.Face) error{
		report.WriteText, report.WriteMarkdown, report.WriteHTML,
	} {
		if out := render(t, write, everywhere("`gavel run`")); strings.Count(out, "gavel run -s evals") != 1 {
			t.Errorf("want the hint worded, and the user's text left alone:\n%s", out)
		}
	}
}

func TestALongCommentEndsWholeAndSaysSo(t *testing.T) {
	long := document.Quote{Text: strings.Repeat("word\n", 1000)}
	d := &document.Document{Whole: new(hint.Gavel("show", "7"))}
	d.Add(document.Section{Title: "Cases", Folded: true, Blocks: slices.Repeat([]document.Block{long}, 50)})
	out := render(t, report.WriteMarkdown, d)
	end := "</details>\n<p>Parts are left out, to fit a comment. For all of it: <code>gavel show 7 -s evals</code></p>\n"
	if len(out) > 65_536 || !strings.HasSuffix(asGitHub(t, out), end) {
		t.Errorf("%d bytes, which end in:\n%s", len(out), out[len(out)-200:])
	}
}
