package web

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/text"
)

// Every template may call what the files named *.part.html define. All stylesheets are served as one.
//
//go:embed templates static
var embedded embed.FS

// A view is a page to render.
type view struct {
	// Template is a file under templates/, without ".html". Data is what its "main" gets.
	Template string
	Data     any
	// Section is the text of an entry of [sections].
	Title, Section string
	// Scripts are files under static/, beside app.js, which every page has.
	Scripts []string
	// Status is 200 unless it is set.
	Status int
}

// A notice is a page, or a part of one, that has nothing to list. It says why, and what to do next.
type notice struct {
	Title, Text string
	// Fault is the cause, when something went wrong.
	Fault hint.Message
	Steps []document.Note
	Links []report.Link
}

func (s *Server) parsed(name string) (*template.Template, error) {
	if t, ok := s.templates.Load(name); ok {
		return t.(*template.Template), nil
	}
	t, err := report.ParsePage(template.FuncMap{
		"link": link, "runURL": runURL, "caseURL": caseURL, "count": text.Count, "command": s.Command,
		"source": s.source,
		"when":   func(t time.Time) string { return t.Local().Format("2 Jan 2006, 15:04") },
	}, embedded, "templates/*.part.html", "templates/"+name+".html")
	if err == nil {
		s.templates.Store(name, t)
	}
	return t, err
}

// render writes a page whole, or nothing if it returns an error.
func (s *Server) render(w http.ResponseWriter, v view) error {
	t, err := s.parsed(v.Template)
	if err != nil {
		return err
	}
	layout := report.Layout{
		Title:    v.Title,
		StyleURL: assetURL("style.css"),
		IconURL:  assetURL("icon.svg"),
		Home:     "/",
		Nav:      slices.Clone(sections),
		Main:     v.Data,
	}
	if s.Token != "" && v.Status != http.StatusUnauthorized {
		layout.SignOut = "/sign-out"
	}
	for i := range layout.Nav {
		layout.Nav[i].Current = layout.Nav[i].Text == v.Section
	}
	for _, name := range append([]string{"app.js"}, v.Scripts...) {
		layout.Scripts = append(layout.Scripts, assetURL(name))
	}
	var body bytes.Buffer
	if err := report.RenderPage(&body, t, layout); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(cmp.Or(v.Status, http.StatusOK))
	_, _ = body.WriteTo(w) // nobody is left to tell
	return nil
}

// notify renders a page that is only a notice.
func (s *Server) notify(w http.ResponseWriter, section string, n notice) error {
	return s.render(w, view{Template: "notice", Title: n.Title, Section: section, Data: n})
}

// handle adds a route whose error, if any, becomes the page.
func (s *Server) handle(pattern string, handler func(http.ResponseWriter, *http.Request) error) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { s.fail(w, r, handler(w, r)) })
}

type statusError struct {
	error
	status int
}

func (e statusError) Unwrap() error { return e.error }

func withStatus(status int, err error) error { return statusError{err, status} }

func notFound(text string) error { return withStatus(http.StatusNotFound, errors.New(text)) }

// fail shows err, unless it is nil. A problem is the user's to mend; anything else is logged too.
func (s *Server) fail(w http.ResponseWriter, r *http.Request, err error) {
	if err == nil || r.Context().Err() != nil {
		return
	}
	n := notice{
		Title: "This page cannot be shown",
		Fault: hint.Of(err),
		Links: []report.Link{{Text: "All runs", URL: "/"}},
	}
	if r.Method == http.MethodPost {
		n.Title = "That did not work"
	}
	v := view{Template: "notice", Status: http.StatusInternalServerError, Data: &n}
	if errors.Is(err, errBusy) {
		n = notice{
			Title: "Reading a large run",
			Text:  "This page opens by itself in a moment, and at once from then on.",
		}
		v.Status = http.StatusAccepted
		w.Header().Set("Refresh", "1")
	} else if known, ok := errors.AsType[statusError](err); ok {
		v.Status = known.status
	} else if errors.Is(err, store.ErrNoRun) {
		v.Status = http.StatusNotFound
	} else if problem.Is(err) {
		v.Status = http.StatusUnprocessableEntity
	} else {
		s.Log.Error("request failed", "method", r.Method, "path", r.URL.Path, "cause", err)
	}
	if v.Status == http.StatusNotFound {
		n.Title = "Not found"
	}
	v.Title = n.Title
	if s.render(w, v) != nil {
		http.Error(w, err.Error(), v.Status)
	}
}

// redirect ends a form's request at a page of this server: the home page, if to names any other.
func redirect(w http.ResponseWriter, r *http.Request, to string) error {
	u, err := url.Parse(to)
	if err != nil || u.Host != "" || !strings.HasPrefix(to, "/") || strings.HasPrefix(to, "//") ||
		strings.Contains(to, `\`) {
		to = "/"
	}
	http.Redirect(w, r, to, http.StatusSeeOther)
	return nil
}

// link returns a path with a query made of pairs of a name and a value. It leaves out empty values.
func link(path string, pairs ...string) string {
	query := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			query.Set(pair[0], pair[1])
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

func runURL(ref string) string { return "/runs/" + url.PathEscape(ref) }

// caseURL has the id in its query, since an id may be anything, such as "..".
func caseURL(ref, id string) string { return link(runURL(ref)+"/case", "id", id) }

type asset struct {
	content []byte
	version string
}

var assets = sync.OnceValue(func() map[string]*asset {
	all := map[string]*asset{"style.css": {content: []byte(report.Stylesheet)}}
	names, _ := fs.Glob(embedded, "static/*") // embedded files can always be read
	for _, name := range names {
		content, _ := embedded.ReadFile(name)
		if style := all["style.css"]; path.Ext(name) == ".css" {
			style.content = append(style.content, content...)
		} else {
			all[path.Base(name)] = &asset{content: content}
		}
	}
	for _, a := range all {
		a.version = eval.Fingerprint(string(a.content))
	}
	return all
})

func assetURL(name string) string { return link("/static/"+name, "v", assets()[name].version) }

func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	a := assets()[name]
	if a == nil {
		http.NotFound(w, r)
		return
	}
	if r.FormValue("v") == a.version {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	}
	// The system's own table of types may be wrong, and a browser then refuses the script.
	w.Header().
		Set("Content-Type", map[string]string{".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}[path.Ext(name)]+"; charset=utf-8")
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(a.content))
}
