package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/colorprofile"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/suite"
)

// An app is the state that commands share.
type app struct {
	// stdout and stderr take styled text, and drop the styles where there is no colour.
	// data is standard output, byte for byte.
	stdout, stderr io.Writer
	data           *watchedWriter

	suiteFlag, dbFlag string
	distribution      distribution
	// exit is the exit code of a command that returns no error.
	exit    int
	started bool
	// stopsBySignal is set by servers, for which a signal is the normal end.
	stopsBySignal bool
	closers       []io.Closer
}

func newApp() *app {
	env := os.Environ()
	if os.Getenv("NO_COLOR") != "" { // any value counts, and wins over a forced colour
		env = append(env, "NO_COLOR=1", "CLICOLOR_FORCE=0")
	}
	stdout, data := colorprofile.NewWriter(os.Stdout, env), &watchedWriter{w: os.Stdout}
	stdout.Forward = data
	return &app{
		stdout: stdout,
		stderr: colorprofile.NewWriter(os.Stderr, env),
		data:   data,
	}
}

func (a *app) close() (err error) {
	for _, c := range slices.Backward(a.closers) {
		err = errors.Join(err, c.Close())
	}
	return err
}

func (a *app) suitePath() string { return suite.File(a.suiteFlag) }

func (a *app) loadEnv() error { return config.LoadEnv(filepath.Dir(a.suitePath())) }

// loadSuite loads the suite that args name, if any, or else the one of --suite, with its runs.
func (a *app) loadSuite(args []string) (*suite.Suite, *project.History, error) {
	if len(args) > 0 {
		a.suiteFlag = args[0]
	}
	if err := a.loadEnv(); err != nil {
		return nil, nil, err
	}
	s, err := suite.Load(a.suitePath())
	if err != nil {
		return nil, nil, err
	}
	a.closers = append(a.closers, s)
	return s, a.historyOf(&s.Config), nil
}

// history returns the runs for a command that needs no suite. They are one suite's if it was named,
// or if the store is a shared one and there is a suite here.
func (a *app) history() (*project.History, error) {
	if err := a.loadEnv(); err != nil {
		return nil, err
	}
	_, missing := os.Stat(a.suitePath())
	if a.suiteFlag == "" && (a.db() == "" || missing != nil) {
		return a.newHistory(""), nil
	}
	cfg, err := suite.ReadConfig(a.suitePath())
	return a.historyOf(&cfg), err
}

func (a *app) db() string { return cmp.Or(a.dbFlag, os.Getenv("GAVEL_DB")) }

func (a *app) historyOf(cfg *suite.Config) *project.History {
	h := a.newHistory(cfg.Name)
	h.Unnamed = cfg.Unnamed
	return h
}

func (a *app) newHistory(suiteName string) *project.History {
	h := &project.History{Location: cmp.Or(a.db(), store.Beside(filepath.Dir(a.suitePath()))), Suite: suiteName}
	a.closers = append(a.closers, h)
	return h
}

// report finds a run, lets amend add people's labels to its header, and decides it.
func (a *app) report(
	ctx context.Context,
	h *project.History,
	ref string,
	amend func(*eval.Header) error,
) (*report.Report, error) {
	run, err := h.Find(ctx, ref)
	if err == nil {
		err = amend(run.Header())
	}
	if err != nil {
		return nil, err
	}
	r, err := report.Of(ctx, run)
	if err != nil {
		return nil, err
	}
	r.Command = a.command
	if !store.IsRef(ref) {
		r.Ref = quote(ref)
	}
	return r, nil
}

// writeReport prints a report on standard output.
func (a *app) writeReport(ctx context.Context, r *report.Report, format string) error {
	if format == report.Text {
		return r.Write(ctx, a.stdout, format)
	}
	return r.Write(ctx, a.data, format)
}

// command returns a command line that reaches the same suite and store as this one.
func (a *app) command(args string) string {
	line := program() + " " + args
	if path := a.suitePath(); path != suite.DefaultFile {
		line += " -s " + quote(path)
	}
	if store.IsAddress(a.dbFlag) {
		return line + " --db URL" // it may hold a password
	}
	if a.dbFlag != "" {
		return line + " --db " + quote(a.dbFlag)
	}
	return line
}

// program is how the user starts Gavel.
func program() string {
	if _, err := os.Stat("cmd/gavel"); err == nil && strings.Contains(os.Args[0], "go-build") {
		return "go run ./cmd/gavel"
	}
	if strings.HasPrefix(os.Args[0], ".") {
		return quote(os.Args[0])
	}
	return "gavel"
}

func quote(arg string) string {
	if plain, _ := regexp.MatchString(`^[\pL\pN_@%+=:,./\\-]+$`, arg); plain {
		return arg
	}
	return "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
}
