// Package pgtest starts a PostgreSQL server of a test's own, in a temporary folder and on loopback.
package pgtest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
)

// Password is in every URL, so that tests can look for it where it must not be.
const Password = "pg-s3cret-0f-the-t3st"

// ErrAbsent means that the test must be skipped.
var ErrAbsent = errors.New("PostgreSQL is not installed: there is no initdb on PATH or in /usr/lib/postgresql")

// A Server is a running PostgreSQL. The caller must close it.
type Server struct {
	bin, dir  string
	port      int
	settings  []string
	owner     *syscall.SysProcAttr
	process   *exec.Cmd
	exited    chan struct{}
	databases atomic.Int64
}

// Start starts a server with settings such as "fsync=on". By default it never flushes, which only
// a crash of the machine would show.
func Start(settings ...string) (*Server, error) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if path, err := exec.LookPath("initdb"); err == nil && len(found) == 0 {
		found = append(found, path)
	}
	if len(found) == 0 {
		return nil, ErrAbsent
	}
	dir, err := os.MkdirTemp("", "gavel-postgres-")
	if err != nil {
		return nil, err
	}
	s := &Server{bin: filepath.Dir(found[len(found)-1]), dir: dir, settings: settings}
	if err := s.create(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Server) create() (err error) {
	s.owner, err = unprivileged(s.dir)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(s.dir, "password"), []byte(Password), 0o644); err != nil {
		return err
	}
	out, err := s.command("initdb", "-D", "data", "-U", "gavel", "--pwfile=password", "--auth=scram-sha-256", "-E", "UTF8", "--no-locale", "--no-sync").
		CombinedOutput()
	if err != nil {
		return fmt.Errorf("initdb: %w: %s", err, out)
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s.port = free.Addr().(*net.TCPAddr).Port
	return errors.Join(free.Close(), s.start())
}

func (s *Server) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, name), args...)
	cmd.Dir, cmd.SysProcAttr = s.dir, s.owner
	return cmd
}

func (s *Server) start() error {
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	args := []string{"-D", "data", "-h", "127.0.0.1", "-p", strconv.Itoa(s.port), "-k", "", "-F"}
	for _, setting := range s.settings {
		args = append(args, "-c", setting)
	}
	cmd, exited := s.command("postgres", args...), make(chan struct{})
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		return err
	}
	s.process, s.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // its log has the cause
		close(exited)
	}()
	for deadline := time.Now().Add(time.Minute); ; {
		select {
		case <-exited:
		case <-time.After(20 * time.Millisecond):
			if err = s.exec("SELECT 1"); err == nil {
				return nil
			}
			if time.Now().Before(deadline) {
				continue
			}
		}
		said, _ := os.ReadFile(log.Name())
		return fmt.Errorf("postgres did not start: %w\n%s", err, said)
	}
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://gavel:%s@127.0.0.1:%d/%s?sslmode=disable", Password, s.port, database)
}

func (s *Server) exec(sql string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, s.url("postgres"))
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, sql)
	return errors.Join(err, conn.Close(ctx))
}

// Database makes an empty database, and returns its URL.
func (s *Server) Database() (string, error) {
	name := fmt.Sprint("test", s.databases.Add(1))
	return s.url(name), s.exec("CREATE DATABASE " + name)
}

// Holds reports whether a condition in SQL is true of the database at url.
func Holds(url, condition string) (holds bool, err error) {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return false, err
	}
	err = conn.QueryRow(ctx, "SELECT "+condition).Scan(&holds)
	return holds, errors.Join(err, conn.Close(ctx))
}

// Await waits until a condition holds. A table that it names need not exist yet.
func Await(url, condition string) error {
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		if holds, err := Holds(url, condition); holds {
			return nil
		} else if time.Now().After(deadline) {
			return errors.Join(fmt.Errorf("still false: %s", condition), err)
		}
	}
}

// Dump returns all that the database at url holds, as SQL.
func (s *Server) Dump(url string) (string, error) {
	out, err := s.command("pg_dump", url).Output()
	return string(out), err
}

// Restart ends the server as a crash would, and starts it again after a pause.
func (s *Server) Restart(pause time.Duration) error {
	s.stop()
	time.Sleep(pause)
	return s.start()
}

func (s *Server) stop() {
	if s.process != nil {
		if s.process.Process.Signal(syscall.SIGQUIT) != nil { // Windows has no such signal
			_ = s.process.Process.Kill()
		}
		<-s.exited
	}
}

// Close ends the server and removes its files.
func (s *Server) Close() error {
	s.stop()
	return os.RemoveAll(s.dir)
}
