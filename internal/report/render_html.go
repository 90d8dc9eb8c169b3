package report

import (
	"html/template"
	"io"

	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
)

// WriteHTML renders a document as a page that needs no other file. The web UI shows one with the partial
// "document", in templates/document.html.
func WriteHTML(w io.Writer, d *document.Document, face hint.Face) error {
	t, err := ParsePage(commandFuncs(face), templates, "page.html")
	if err != nil {
		return err
	}
	return RenderPage(w, t, Layout{Title: d.Title, Main: d})
}

func commandFuncs(face hint.Face) template.FuncMap { return template.FuncMap{"command": face} }
