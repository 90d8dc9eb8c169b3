package web

import (
	"bytes"
	"html/template"
	"net/http"
	"path/filepath"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/media"
	"github.com/gavel-eval/gavel/internal/report"
)

// A file is served only once a page has shown it. No page shows the holdout's, so their hashes open nothing.

const attachmentsPath = "/attachments/"

// library finds files without loading the suite, which a page may ask for many times.
func (s *Server) library() media.Library {
	files := s.projectOf(nil).Files()
	if s.hasSuite() {
		files.Dir = filepath.Dir(s.SuitePath)
	}
	return files
}

// source is the template function of that name.
func (s *Server) source(f *eval.File) report.Source {
	shown, why := report.Showable(s.life, s.library(), f)
	if shown == nil {
		return report.Source{Why: why}
	}
	s.shownFiles.Store(f.SHA256, f.Path)
	//nolint:gosec // the bytes were found by this hash, so it is one
	return report.Source{URL: template.URL(attachmentsPath + f.SHA256), Kind: media.KindOf(shown.MediaType)}
}

func (s *Server) attachment(w http.ResponseWriter, r *http.Request) error {
	hash := r.PathValue("hash")
	path, isShown := s.shownFiles.Load(hash)
	if !isShown {
		return notFound("There is no such file. Open it from the page of its trial.")
	}
	shown, why := report.Showable(r.Context(), s.library(), &eval.File{SHA256: hash, Path: path.(string)})
	if shown == nil {
		return notFound(why)
	}
	w.Header().Set("Content-Type", shown.MediaType)
	w.Header().Set("Content-Disposition", `inline; filename="`+media.FileName(shown)+`"`)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(shown.Data))
	return nil
}
