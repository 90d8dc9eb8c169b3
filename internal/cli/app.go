package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charmbracelet/colorprofile"
	"golang.org/x/term"

	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/suite"
)

// An app is the state that commands share.
type app struct {
	process Process
	// stdout and stderr take styled text, and drop the styles where there is no colour.
	// data is standard output, byte for byte.
	stdout, stderr io.Writer
	data           *watchedWriter

	suiteFlag, dbFlag string
	calls             call.Options
	distribution      distribution
	// exit is the exit code of a command that returns no error.
	exit    int
	started bool
	// stopsBySignal is set by servers, for which a signal is the normal end.
	stopsBySignal bool
	closers       []io.Closer
}

func newApp(process Process) *app {
	env := process.Env.List()
	if process.Env.Get("NO_COLOR") != "" { // any value counts, and wins over a forced colour
		env = append(env, "NO_COLOR=1", "CLICOLOR_FORCE=0")
	}
	stdout, data := colorprofile.NewWriter(process.Stdout, env), &watchedWriter{w: process.Stdout}
	stdout.Forward = data
	a := &app{process: process, stdout: stdout, stderr: colorprofile.NewWriter(process.Stderr, env), data: data}
	a.calls.Env = process.Env
	return a
}

// isTerminal reports whether one of the process's streams is a terminal.
func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (a *app) close() (err error) {
	for _, c := range slices.Backward(a.closers) {
		err = errors.Join(err, c.Close())
	}
	a.closers = nil
	return err
}

func (a *app) suitePath() string { return suite.File(a.suiteFlag) }

func (a *app) loadEnv() error { return a.process.Env.Load(filepath.Dir(a.suitePath())) }

// project loads the suite that args name, if any, or else the one of --suite, with its runs.
func (a *app) project(args []string) (*project.Project, error) {
	if len(args) > 0 {
		a.suiteFlag = args[0]
	}
	if err := a.loadEnv(); err != nil {
		return nil, err
	}
	s, err := a.loadSuite()
	if err != nil {
		return nil, err
	}
	p := &project.Project{Suite: s, History: a.historyOf(&s.Config), Calls: a.calls, Face: a.command}
	p.Calls.Progress = &progress{app: a}
	return p, nil
}

// projectForReading returns the project for a command that reads runs, and so needs no suite. If there is one,
// its reviews count.
func (a *app) projectForReading() (*project.Project, error) {
	h, err := a.history()
	if err != nil {
		return nil, err
	}
	p := &project.Project{History: h, Face: a.command}
	if a.hasSuite() {
		p.Suite, p.SuiteErr = a.loadSuite()
	}
	return p, nil
}

// hasSuite reports whether a suite was named, or is in the working folder.
func (a *app) hasSuite() bool {
	_, err := os.Stat(a.suitePath())
	return err == nil || a.suiteFlag != ""
}

func (a *app) loadSuite() (*suite.Suite, error) {
	s, err := suite.LoadIn(a.suitePath(), a.process.Env)
	if err == nil {
		a.closers = append(a.closers, s)
	}
	return s, err
}

// history returns the runs for a command that needs no suite. It keeps to one suite's runs if --suite was given, or if
// the store is shared and this folder has a suite.
func (a *app) history() (*project.History, error) {
	if err := a.loadEnv(); err != nil {
		return nil, err
	}
	if !a.hasSuite() || a.suiteFlag == "" && a.db() == "" {
		return a.newHistory(""), nil
	}
	cfg, err := suite.ReadConfig(a.suitePath())
	return a.historyOf(&cfg), err
}

func (a *app) db() string { return cmp.Or(a.dbFlag, a.process.Env.Get("GAVEL_DB")) }

func (a *app) historyOf(cfg *suite.Config) *project.History {
	h := a.newHistory(cfg.Name)
	h.Unnamed = cfg.Unnamed
	return h
}

func (a *app) newHistory(suiteName string) *project.History {
	h := &project.History{Location: cmp.Or(a.db(), store.Beside(filepath.Dir(a.suitePath()))), SuiteName: suiteName}
	a.closers = append(a.closers, h)
	return h
}

// remarkIfNoSuite tells someone who acts on a decision that no later review is in it.
func (a *app) remarkIfNoSuite(p *project.Project) {
	if p.Suite == nil {
		a.remark("There is no %s here, so no later review counts; name the suite with --suite.", suite.DefaultFile)
	}
}

func (a *app) remark(format string, args ...any) {
	fmt.Fprintln(a.stderr, report.Faint(report.OneLine(fmt.Sprintf(format, args...))))
}

// command is the terminal's face: a command line that reaches the same suite, store and recording as this one.
func (a *app) command(c hint.Command) string {
	line := a.program() + " " + c.Line()
	if !c.TakesSuite() {
		return line
	}
	callsModels := slices.Contains([]string{"run", "compare", "calibrate", "align", "probe", "monitor", "serve"}, c.Name)
	if _, replays := c.Flag("replay"); a.calls.Replay != "" && callsModels && !replays {
		line += " --replay " + hint.ShellQuote(a.calls.Replay)
	}
	if path := a.suitePath(); path != suite.DefaultFile {
		line += " -s " + hint.ShellQuote(path)
	}
	if store.IsAddress(a.dbFlag) {
		return line + " --db URL" // it may hold a password
	}
	if a.dbFlag != "" {
		return line + " --db " + hint.ShellQuote(a.dbFlag)
	}
	return line
}

// program is how the user starts Gavel.
func (a *app) program() string {
	if _, err := os.Stat("cmd/gavel"); err == nil && strings.Contains(a.process.Args[0], "go-build") {
		return "go run ./cmd/gavel"
	}
	if strings.HasPrefix(a.process.Args[0], ".") {
		return hint.ShellQuote(a.process.Args[0])
	}
	return "gavel"
}
