package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/report"
)

// An errorJSON is an error as --json gives it.
type errorJSON struct {
	Message  string        `json:"message"`
	Problems []problemJSON `json:"problems"`
	// Help is the command that shows the manual's page on it.
	Help string `json:"help,omitempty"`
}

type problemJSON struct {
	File  string `json:"file,omitempty"`
	Line  int    `json:"line,omitempty"`
	Cause string `json:"cause"`
	Fix   string `json:"fix,omitempty"`
}

// fail tells of the error that ended a command. Under --json, standard output has it too, unless it has a result.
func (a *app) fail(cmd *cobra.Command, err error) {
	f := errorJSON{Message: a.errorText(err), Problems: []problemJSON{}}
	for _, p := range problem.Each(err) {
		cause, fix := p.CauseAndFix()
		f.Problems = append(f.Problems, problemJSON{p.Place.File, p.Place.Line, a.masked(cause), a.masked(fix)})
	}
	if topic := a.topicFor(cmd, err); topic != "" {
		f.Help = "gavel help " + topic
	}
	fmt.Fprintln(a.stderr, report.Red("gavel:"), report.Clean(f.Message))
	if f.Help != "" {
		fmt.Fprintln(a.stderr, report.Faint("See: "+f.Help))
	}
	if a.wantsJSON(cmd) && !a.data.isUsed.Load() {
		// One line suits the readers of JSON Lines too. If it cannot be written, the exit code still tells.
		line := json.NewEncoder(a.data)
		line.SetEscapeHTML(false)
		_ = line.Encode(map[string]errorJSON{"error": f})
	}
}

func (a *app) errorText(err error) string { return a.masked(hint.Of(err)) }

// masked words a message for the terminal, without a database's password.
func (a *app) masked(m hint.Message) string { return call.MaskDatabase(m.Words(a.command)) }

// wantsJSON reads the arguments too, as the error may have ended the parsing of flags.
func (a *app) wantsJSON(cmd *cobra.Command) bool {
	format, _ := cmd.Flags().GetString("format") // most commands have none
	return format == "json" || slices.Contains(a.process.Args, "--json")
}

// topicFor returns the manual's page for a mistake in a file, or "".
func (a *app) topicFor(cmd *cobra.Command, err error) string {
	p, ok := errors.AsType[*problem.Problem](err)
	if !ok || p.Place.Line == 0 {
		return ""
	}
	switch {
	case p.Place.Topic != "":
		return p.Place.Topic
	case filepath.Base(p.Place.File) == filepath.Base(a.suitePath()):
		return "suite"
	case strings.Contains(p.Place.File, "label"):
		return "labels"
	case cmd.Name() == "run", cmd.Name() == "lint":
		return "cases"
	}
	return topicOf(cmd)
}
