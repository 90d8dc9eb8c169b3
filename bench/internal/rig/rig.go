//go:build unix

// Package rig is what all the benchmarks share: the programs, the cases, the server and the meter.
package rig

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Programs are the packages of all that the benchmarks start.
var Programs = []string{"cmd/gavel", "internal/testkit/fakemodel", "bench/bare", "bench/api"}

// Build builds programs into dir.
func Build(dir string, programs ...string) error {
	cmd := exec.Command("go", "build", "-o", dir+string(filepath.Separator))
	for _, program := range programs {
		cmd.Args = append(cmd.Args, "github.com/gavel-eval/gavel/"+program)
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

// Gavel returns a command of the gavel that was built into bin, to run in dir.
func Gavel(bin, dir string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(bin, "gavel"), args...)
	cmd.Dir = dir
	return cmd
}

// Suite gives each case an app call and a judge call. It is a format, for the server's URL.
const Suite = `name: bench
cases: cases.jsonl
target: {model: "openai:app", base_url: %[1]q}
judge: {model: "openai:judge", base_url: %[1]q}
criteria: {groundedness: {}}
`

// Context is that of every case.
const Context = "Orders arrive within 3 to 5 working days. The address can be changed until the parcel ships."

// Question is that of the i-th case. The app repeats it, and `groundedness` judges one sentence in one call.
func Question(i int) string {
	return fmt.Sprintf("When will order %d arrive, and can I still change the address?", i)
}

// Case returns the i-th case as JSON.
func Case(i int) string {
	return fmt.Sprintf(`{"id":"case-%d","question":%q,"context":%q}`, i, Question(i), Context)
}

// WriteLines streams, since a child's peak memory is never reported below this process's own.
func WriteLines(path string, n int, line func(i int) string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file)
	for i := range n {
		fmt.Fprintln(w, line(i))
	}
	return errors.Join(w.Flush(), file.Close())
}

// A Server is the fake model server, in a process of its own.
type Server struct {
	URL string
	cmd *exec.Cmd
}

// Serve starts the server that was built into bin. It keeps its rules in dir.
func Serve(bin, dir, rules string) (*Server, error) {
	path := filepath.Join(dir, "rules.yaml")
	if err := os.WriteFile(path, []byte(rules), 0o666); err != nil {
		return nil, err
	}
	s := &Server{cmd: exec.Command(filepath.Join(bin, "fakemodel"), "-rules", path)}
	s.cmd.Stderr = os.Stderr
	out, err := s.cmd.StdoutPipe()
	if err == nil {
		err = s.cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	url, err := bufio.NewReader(out).ReadString('\n')
	s.URL = strings.TrimSpace(url)
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("the server did not start: %w", err)
	}
	return s, nil
}

// Stats are the server's counts. Calls includes the Limited ones, which it refused.
type Stats struct{ Calls, Limited, Peak int }

// Served is the number of calls that got a reply.
func (s Stats) Served() int { return s.Calls - s.Limited }

// Stats returns the counts so far.
func (s *Server) Stats() (stats Stats, err error) {
	response, err := http.Get(strings.TrimSuffix(s.URL, "/v1") + "/stats")
	if err != nil {
		return stats, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&stats)
	return stats, err
}

// Close stops the server.
func (s *Server) Close() {
	_ = s.cmd.Process.Kill()
	_ = s.cmd.Wait()
}
