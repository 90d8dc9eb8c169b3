package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/text"
)

// Sentences that several commands' help shares.
const (
	runHelp         = "Name a run by its id, latest, latest~N or a run file."
	decisionHelp    = "Exit codes: 0 pass, 1 fail, 3 undecided."
	concurrencyHelp = "make up to `N` calls at once to each endpoint (default 16)"
	replayHelp      = "take the models' replies from `FILE`, with no key"
)

// The help lists commands in the order of their use.
func init() { cobra.EnableCommandSorting = false }

// addGroup lists commands under a title in the root's help.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range commands {
		cmd.GroupID = title
		if cmd.Args != nil {
			cmd.Args = explainArgs(cmd.Args)
		}
		root.AddCommand(cmd)
	}
}

func usageError(cmd *cobra.Command, format string, args ...any) error {
	return problem.Errorf("%s; see `%s --help`", fmt.Sprintf(format, args...), cmd.CommandPath())
}

// explainArgs names the arguments that a command takes, where cobra only counts them.
func explainArgs(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if err := check(cmd, args); err == nil {
			return nil
		}
		form, _, _ := strings.Cut(strings.TrimPrefix(cmd.Use, cmd.Name()), " --")
		return usageError(
			cmd,
			"%s takes%s, but got %s",
			cmd.Name(),
			cmp.Or(form, " no arguments"),
			text.Count(len(args), "argument"),
		)
	}
}

// explainFlag words the errors of parsing flags like those of checking them.
func explainFlag(cmd *cobra.Command, err error) error {
	if bad, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		kinds := map[string]string{
			"int":      "a whole number",
			"float64":  "a number, such as 0.5",
			"bool":     "true or false",
			"duration": "a time, such as 30s or 5m",
		}
		if kind, known := kinds[bad.GetFlag().Value.Type()]; known {
			return problem.Errorf("--%s is %q; it must be %s", bad.GetFlag().Name, bad.GetValue(), kind)
		}
	}
	return usageError(cmd, "%v", err)
}
