package web

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/examples"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/run"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/testkit/pgtest"
)

// A site is a suite's folder, and a server of it.
type site struct {
	t        *testing.T
	dir, url string
	// replay, if set, stands in for the judge.
	replay string
	// db, if set, is a store that other suites share.
	db string
}

// newSite writes files, by their paths, to a new folder.
func newSite(t *testing.T, files map[string]string) *site {
	s := &site{t: t, dir: t.TempDir()}
	if os.Getenv("GAVEL_TEST_STORE") == "postgres" {
		server, err := pgtest.Start()
		s.check(err)
		t.Cleanup(func() { s.check(server.Close()) })
		s.db, err = server.Database()
		s.check(err)
	}
	for name, content := range files {
		s.write(name, content)
	}
	return s
}

// demoSite unpacks the demo, whose judge is replayed.
func demoSite(t *testing.T) *site {
	s := newSite(t, nil)
	_, err := examples.Unpack(s.dir)
	s.check(err)
	s.replay = filepath.Join(s.dir, "replies.jsonl")
	return s
}

func (s *site) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) write(name, content string) {
	s.t.Helper()
	path := filepath.Join(s.dir, name)
	s.check(os.MkdirAll(filepath.Dir(path), 0o755))
	s.check(os.WriteFile(path, []byte(content), 0o644))
}

func (s *site) history() *project.History {
	cfg, _ := suite.ReadConfig(filepath.Join(s.dir, suite.DefaultFile)) // some sites have no suite
	h := &project.History{Location: cmp.Or(s.db, store.Beside(s.dir)), SuiteName: cfg.Name}
	s.t.Cleanup(func() { s.check(h.Close()) })
	return h
}

func (s *site) project(loaded *suite.Suite) *project.Project {
	return &project.Project{Suite: loaded, History: s.history(), Calls: call.Options{Replay: s.replay}}
}

// run runs a suite file, as another process would.
func (s *site) run(file string) {
	s.t.Helper()
	loaded, err := suite.Load(filepath.Join(s.dir, file))
	s.check(err)
	_, err = run.Suite(s.t.Context(), s.project(loaded), run.Options{})
	s.check(err)
	s.check(loaded.Close())
}

// serve starts the server, with any changes to its options.
func (s *site) serve(changes ...func(*Options)) *site {
	s.t.Helper()
	opt := Options{
		SuitePath: filepath.Join(
			s.dir,
			suite.DefaultFile,
		),
		History: s.history(),
		Log:     slog.New(slog.NewTextHandler(s.t.Output(), nil)),
		Command: hint.Command.String,
	}
	opt.Calls.Replay = s.replay
	for _, change := range changes {
		change(&opt)
	}
	server, err := New(opt)
	s.check(err)
	listener, err := Listen("127.0.0.1:0", opt.Token)
	s.check(err)
	s.url = "http://" + listener.Addr().String()
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- server.Serve(ctx, listener) }()
	s.t.Cleanup(func() {
		stop()
		s.check(<-ended)
		s.check(server.Close())
	})
	return s
}

// send makes a request with pairs of a header's name and value, and follows redirects.
func (s *site) send(method, path string, body io.Reader, headers ...string) (status int, page string) {
	s.t.Helper()
	r, err := http.NewRequest(method, s.url+path, body)
	s.check(err)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
		if headers[i] == "Host" {
			r.Host = headers[i+1]
		}
	}
	response, err := http.DefaultClient.Do(r)
	s.check(err)
	content, err := io.ReadAll(response.Body)
	s.check(err)
	s.check(response.Body.Close())
	return response.StatusCode, string(content)
}

func (s *site) post(path string, form url.Values) (status int, page string) {
	s.t.Helper()
	return s.send("POST", path, strings.NewReader(form.Encode()), "Content-Type", "application/x-www-form-urlencoded")
}

// expect gets a page, which must have the status and each text. A text that starts with ! must be absent.
func (s *site) expect(path string, status int, texts ...string) string {
	s.t.Helper()
	got, page := s.send("GET", path, nil)
	if got != status {
		s.t.Fatalf("%s: status %d, want %d:\n%s", path, got, status, page)
	}
	for _, text := range texts {
		if bare, absent := strings.CutPrefix(text, "!"); strings.Contains(page, bare) == absent {
			s.t.Fatalf("%s: want %q:\n%s", path, text, page)
		}
	}
	return page
}
