//go:build linux

package sweep

import (
	"bytes"
	"context"
	"errors"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gavel-eval/gavel/internal/testkit/pgtest"
)

// longestCommand only ends a command that hangs.
const longestCommand = 90 * time.Second

// A result is how a command ended.
type result struct {
	command string
	code    int
	// output is the standard output, and then the standard error.
	output string
}

// A process is a command that has been started.
type process struct {
	*exec.Cmd
	stdout, stderr output
	ended          chan struct{}
}

// An output can be read while it is written.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// start starts a program in the shop's folder. The test's end kills it.
func (s *shop) start(program string, args ...string) *process {
	for _, arg := range args {
		if name, isFlag := strings.CutPrefix(arg, "--"); isFlag {
			name, _, _ = strings.Cut(name, "=")
			s.flags[name] = true
		}
	}
	ctx, cancel := context.WithTimeout(s.Context(), longestCommand)
	p := &process{Cmd: exec.CommandContext(ctx, program, args...), ended: make(chan struct{})}
	p.Dir, p.Env, p.Stdout, p.Stderr = s.dir, s.env, &p.stdout, &p.stderr
	go func() {
		<-p.ended
		cancel()
	}()
	s.check(p.Start())
	go func() {
		_ = p.Wait() // the result has the exit code
		close(p.ended)
	}()
	s.Cleanup(func() { <-p.ended })
	return p
}

func (p *process) result() result {
	<-p.ended
	return result{strings.Join(p.Args, " "), p.ProcessState.ExitCode(), p.stdout.String() + p.stderr.String()}
}

// await returns true once a condition holds, and false if the process ends first.
func (p *process) await(holds func() bool) bool {
	for !holds() {
		select {
		case <-p.ended:
			return false
		case <-time.After(5 * time.Millisecond):
		}
	}
	return true
}

func (p *process) kill() {
	_ = p.Process.Kill() // it may have ended
	<-p.ended
}

// gavel runs a command that starts no run, so it may repeat no call.
func (s *shop) gavel(args ...string) result { return s.start("gavel", args...).result() }

// run starts a new run, which asks the app afresh but still reuses the judge's verdicts.
func (s *shop) run(args ...string) result {
	s.checkBill()
	s.app.forget()
	s.healthy.forget()
	return s.gavel(append([]string{"run"}, args...)...)
}

// shared holds what is too slow to make for each cell.
type shared struct {
	postgres func() (*pgtest.Server, error)

	aligning sync.Mutex
	aligned  string
}

func newShared(t *testing.T) *shared {
	return &shared{postgres: sync.OnceValues(func() (*pgtest.Server, error) {
		server, err := pgtest.Start()
		if err == nil {
			t.Cleanup(func() { _ = server.Close() }) // only a temporary folder can be left
		}
		return server, err
	})}
}

// alignment returns the cascade's, which is fitted in a shop of its own.
func (sh *shared) alignment(s *shop) string {
	sh.aligning.Lock()
	defer sh.aligning.Unlock()
	if sh.aligned == "" {
		sh.aligned = align(newShop(s.T, sh, fault{}, grader{add: func(*shop, fault) {}}))
	}
	return sh.aligned
}

// usePostgres gives the shop a store that workers can share.
func (s *shop) usePostgres() {
	server, err := s.shared.postgres()
	if errors.Is(err, pgtest.ErrAbsent) {
		s.Skip(err)
	}
	s.check(err)
	url, err := server.Database()
	s.check(err)
	s.env = append(s.env, "GAVEL_DB="+url)
}
