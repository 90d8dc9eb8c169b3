package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html/template"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/media"
)

// files returns an entry for each file. A rater, like the judge, is not told its name.
func (v View) files(files []eval.File) (entries document.Transcript) {
	for _, f := range files {
		f.Data = nil
		e := document.Entry{Role: document.File, Title: string(media.KindOf(f.MediaType)), File: &f}
		e.Detail = strings.TrimSpace(fmt.Sprintf("%s %.8s", media.Details(&f), f.SHA256))
		if why := media.WhyUnavailable(&f); why != "" {
			e.Detail += ", which " + why
		}
		if !v.ForRater {
			e.Name = cmp.Or(f.Path, f.Name, f.URL)
		}
		entries = append(entries, e)
	}
	return entries
}

// AskedFiles returns the files that go with a case's question. c may be nil. Those of a conversation are in its turns.
func AskedFiles(c *eval.Case) (entries document.Transcript) {
	if c != nil {
		for _, m := range c.Input {
			entries = append(entries, View{}.files(m.Attachments)...)
		}
	}
	return entries
}

// withFileNames adds a message's files to its text, for a place that has room for one line.
func withFileNames(text string, entries document.Transcript) string {
	for _, e := range entries {
		if e.Role == document.File {
			text += " [" + strings.TrimSpace(e.Title+" "+cmp.Or(e.Name, fmt.Sprintf("%.8s", e.File.SHA256))) + "]"
		}
	}
	return strings.TrimPrefix(text, " ")
}

// A Source says how a page shows a file. The template function "source" returns it.
type Source struct {
	// URL is empty for a file that cannot be shown, and Why then says so.
	URL  template.URL
	Why  string
	Kind media.Kind
	// Download is the name under which a PDF is saved, where a browser would not open its URL.
	Download string
}

// Showable returns a file with its bytes and the type that they show, or else why a page may not have it. Only the
// formats of pictures, sound and PDF pass, since a browser would run others, such as SVG and HTML.
func Showable(ctx context.Context, files media.Library, f *eval.File) (shown *eval.File, why string) {
	data, err := files.Read(ctx, f)
	if missing, ok := errors.AsType[media.Missing](err); ok {
		return nil, "This file " + missing.Reason() + "."
	}
	if err != nil {
		return nil, "This file cannot be read from the store."
	}
	shown = &eval.File{MediaType: media.TypeOf(data), Data: data}
	if media.Format(shown.MediaType) == "" {
		return nil, "Only pictures, sound and PDFs are shown here."
	}
	return shown, ""
}

// pageFileBytes bounds the files that a page holds in itself.
const pageFileBytes = 16 << 20

// withEmbeddedFiles returns the template functions of a page that holds its files, for as long as there is room.
func withEmbeddedFiles(ctx context.Context, files media.Library, funcs template.FuncMap) template.FuncMap {
	room := pageFileBytes
	funcs["source"] = func(f *eval.File) Source {
		if f.Size > room {
			return Source{Why: "This report has no room for the file; gavel serve shows it."}
		}
		shown, why := Showable(ctx, files, f)
		if shown == nil {
			return Source{Why: why}
		}
		room -= len(shown.Data)
		//nolint:gosec // the type is one of Gavel's own list, and the rest is base64
		url := template.URL(media.DataURL(shown))
		return Source{URL: url, Kind: media.KindOf(shown.MediaType), Download: media.FileName(shown)}
	}
	return funcs
}
