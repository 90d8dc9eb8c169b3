package web

import (
	"context"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/text"
)

// A runFile was given on the command line, or uploaded.
type runFile struct {
	// name is its reference in URLs, and arg what a command takes for it.
	name, title, path, arg string
	// header has no plan.
	header *eval.Header
	cases  int
	// stamp is the file's when its header was read.
	stamp string
}

type runFiles struct {
	mu   sync.Mutex
	list []*runFile
}

// add takes in the run file at path, which its user knows by a name.
func (f *runFiles) add(path, name string) (*runFile, error) {
	h, err := project.IdentifyFile(path)
	if err != nil {
		return nil, err
	}
	path, err = filepath.Abs(path) // so that no name is taken for that of a stored run
	if err != nil {
		return nil, err
	}
	file := &runFile{
		name:   "file-" + eval.Fingerprint(h.UID, filepath.Base(name))[:8],
		title:  filepath.Join(filepath.Base(filepath.Dir(name)), filepath.Base(name)), // CI gives each job's file one name
		path:   path,
		arg:    name, // an upload is kept in a place that its user cannot reach
		header: h,
		cases:  len(h.Plan),
		stamp:  fileStamp(path),
	}
	h.Plan = nil
	f.mu.Lock()
	defer f.mu.Unlock()
	f.list = append(slices.DeleteFunc(f.list, func(old *runFile) bool { return old.name == file.name }), file)
	return file, nil
}

func (f *runFiles) all() []*runFile {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i, file := range f.list {
		f.list[i] = file.current()
	}
	return slices.Clone(f.list)
}

// current reads the header again if the file has been replaced. One that is damaged shows when it is opened.
func (f *runFile) current() *runFile {
	now := *f
	now.stamp = fileStamp(f.path)
	if now.stamp == f.stamp {
		return f
	}
	if h, err := project.IdentifyFile(f.path); err == nil {
		now.header, now.cases = h, len(h.Plan)
		h.Plan = nil
	}
	return &now
}

func (f *runFiles) find(name string) *runFile {
	for _, file := range f.all() {
		if file.name == name {
			return file
		}
	}
	return nil
}

// upload keeps a run file until the server stops.
func (s *Server) upload(w http.ResponseWriter, r *http.Request) error {
	const most = 2 << 30
	r.Body = http.MaxBytesReader(w, r.Body, most)
	var part *multipart.Part
	parts, err := r.MultipartReader()
	if err == nil {
		part, err = parts.NextPart()
	}
	if err != nil || part.FileName() == "" {
		return problem.Errorf("no file came; choose a run file, as %s writes it", hint.Gavel("run").With("o", "run.jsonl"))
	}
	kept, err := os.CreateTemp(s.temp, "upload-*.jsonl")
	if err != nil {
		return err
	}
	var file *runFile
	_, err = io.Copy(kept, part)
	if errors.As(err, new(*http.MaxBytesError)) {
		err = problem.Errorf("the file is larger than %d GB; open it with %s", most>>30, hint.Gavel("serve", "FILE"))
	}
	if err = errors.Join(err, kept.Close()); err == nil {
		err = readWhole(r.Context(), kept.Name())
	}
	if err == nil {
		file, err = s.files.add(kept.Name(), part.FileName())
	}
	if p, ok := errors.AsType[*problem.Problem](err); ok && p.Place.File != "" {
		p.Place.File = part.FileName()
	}
	if err != nil {
		return errors.Join(err, os.Remove(kept.Name()))
	}
	return redirect(w, r, runURL(file.name))
}

// readWhole finds any damage in a run file now, while its user can still choose another.
func readWhole(ctx context.Context, path string) error {
	p := &project.Project{History: new(project.History)}
	_, err := p.Open(ctx, path, project.OpenOptions{})
	return errors.Join(err, p.Close())
}

// export sends a run as a report or a run file.
func (s *Server) export(w http.ResponseWriter, r *http.Request) error {
	format := r.FormValue("format")
	if !slices.Contains(exports, format) {
		return problem.Errorf("unknown format %q; %s", format, problem.Suggest(format, exports))
	}
	run, err := s.open(r.Context(), r.PathValue("run"))
	if err != nil {
		return err
	}
	download := *run.Report
	if f := filterOf(r); f != (filter{}) && slices.Contains(filteredExports, format) {
		download.Only, err = s.picking(r.Context(), run, f)
		if err != nil {
			return err
		}
	}
	name := strings.Join(text.Words(run.Header.Suite+" "+strings.TrimSuffix(run.Title, ".jsonl")), "-") + "." + format
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	if err := download.Write(r.Context(), w, format); err != nil {
		s.Log.Error("export failed", "run", run.Name, "cause", err)
		panic(http.ErrAbortHandler) // half a file must not look whole
	}
	return nil
}

var exports = []string{"html", "csv", "json", "jsonl"}

// filteredExports list trials, and so follow the page's filter. The others stand for the whole run.
var filteredExports = []string{"html", "csv"}

// A download is an entry of a run's menu of exports.
type download struct{ Name, Format, Scope, URL string }

func downloadsOf(run *Run, f filter) []download {
	names := map[string]string{"html": "Report", "csv": "Spreadsheet", "json": "Figures", "jsonl": "Run file"}
	var downloads []download
	for _, format := range exports {
		d, query := download{Name: names[format], Format: format}, []string{"format", format}
		if f != (filter{}) {
			d.Scope = ", whole run"
			if slices.Contains(filteredExports, format) {
				d.Scope, query = ", filtered", append(query, f.pairs()...)
			}
		}
		d.URL = link(runURL(run.Name)+"/export", query...)
		downloads = append(downloads, d)
	}
	return downloads
}

// picking returns a test of whether a filter picks a trial.
func (s *Server) picking(ctx context.Context, run *Run, f filter) (func(id string, trial int) bool, error) {
	type key struct {
		id    string
		trial int
	}
	matches, _, err := s.matching(ctx, run, f)
	picked := make(map[key]bool, len(matches))
	for _, ref := range matches {
		c := &run.Summary.Cases[ref.position]
		picked[key{c.ID, c.Trials[ref.trial]}] = true
	}
	return func(id string, trial int) bool { return picked[key{id, trial}] }, err
}
