//go:build linux

package e2e

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A folder is where a test runs gavel, when it needs more hold on the process than a scenario gives.
type folder struct {
	*testing.T
	dir string
	env []string
}

// newFolder serves models, if there are any, at $FAKE.
func newFolder(t *testing.T, models http.Handler) *folder {
	f := &folder{
		T:   t,
		dir: t.TempDir(),
		env: []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + t.TempDir(), "GORACE=atexit_sleep_ms=0"},
	}
	if models != nil {
		server := httptest.NewServer(models)
		t.Cleanup(func() {
			server.CloseClientConnections()
			server.Close()
		})
		f.env = append(f.env, "FAKE="+server.URL+"/v1")
	}
	return f
}

func (f *folder) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f *folder) write(name string, texts ...string) {
	f.check(os.MkdirAll(filepath.Dir(f.path(name)), 0o777))
	f.check(os.WriteFile(f.path(name), []byte(strings.Join(texts, "")), 0o666))
}

func (f *folder) read(name string) string {
	data, err := os.ReadFile(f.path(name))
	f.check(err)
	return string(data)
}

// A process is a command with what it has printed.
type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
}

func (f *folder) command(program string, args ...string) *process {
	p := &process{Cmd: exec.Command(program, args...)}
	p.Dir, p.Env, p.Stdout, p.Stderr = f.dir, f.env, &p.stdout, &p.stderr
	return p
}

// expect runs p, which must exit with code and print text. It returns the standard output.
func (f *folder) expect(p *process, code int, text string) string {
	f.Helper()
	if err := p.Run(); p.ProcessState == nil {
		f.Fatal(err)
	}
	if said := p.stdout.String() + p.stderr.String(); p.ProcessState.ExitCode() != code || !strings.Contains(said, text) {
		f.Fatalf("%s: want exit code %d and %q, got %v:\n%.2000s", p.Args, code, text, p.ProcessState, said)
	}
	return p.stdout.String()
}

func (f *folder) gavel(code int, args ...string) string {
	f.Helper()
	return f.expect(f.command("gavel", args...), code, "")
}
