package cli

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var (
	// afterCommand is a remark, a comment or the rest of a pipeline.
	afterCommand = regexp.MustCompile(`  +.*| (?:\\?\||>+|#|&+)(?: .*|$)|\)$`)
	shellWord    = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\S)+`)
)

// findCommand splits what follows "gavel" into its command and the other words.
func findCommand(line string) (*cobra.Command, []string, error) {
	root := newApp(Process{Args: []string{"gavel"}}).root()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	cmd, rest, err := root.Find(shellWord.FindAllString(afterCommand.ReplaceAllString(line, ""), -1))
	cmd.InitDefaultHelpFlag()
	return cmd, rest, err
}

// parseCommand checks a whole command line.
func parseCommand(line string) error {
	cmd, rest, err := findCommand(line)
	if err = cmp.Or(err, cmd.ParseFlags(rest)); err != nil || cmd.Flags().Changed("help") {
		return err
	}
	return cmp.Or(cmd.ValidateArgs(cmd.Flags().Args()), checkFlags(cmd))
}

// parseMention checks only the names of the command and its flags.
func parseMention(line string) error {
	cmd, rest, err := findCommand(line)
	for _, word := range rest {
		word, _, _ = strings.Cut(strings.Trim(word, "[]"), "=")
		name, long := strings.CutPrefix(word, "--")
		short := len(word) == 2 && word[0] == '-'
		if long && cmd.Flag(name) == nil || short && cmd.Flags().ShorthandLookup(word[1:]) == nil {
			return fmt.Errorf("%s has no flag %s", cmd.CommandPath(), word)
		}
	}
	return err
}

// Every command has examples, and they use only commands and flags that exist.
func TestHelpHasWorkingExamples(t *testing.T) {
	root := newApp(Process{Args: []string{"gavel"}}).root()
	for _, cmd := range append(root.Commands(), root) {
		if cmd.Example == "" && !cmd.Hidden {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		for line := range strings.Lines(strings.ReplaceAll(cmd.Example, "\\\n", "")) {
			if args, ok := strings.CutPrefix(strings.TrimSpace(line), "gavel "); ok {
				if err := parseCommand(args); err != nil {
					t.Errorf("gavel %s: %v", args, err)
				}
			}
		}
	}
}

func TestHelpIsAlikeAcrossCommands(t *testing.T) {
	shorthands := map[string]string{}
	for _, cmd := range newApp(Process{Args: []string{"gavel"}}).root().Commands() {
		if cmd.GroupID == "" && !cmd.Hidden {
			t.Errorf("%s is in no group", cmd.Name())
		}
		for line := range strings.Lines(cmd.Long + "\n" + cmd.Short) {
			if len(line) > 101 {
				t.Errorf("%s has a line of over 100 characters: %s", cmd.Name(), line)
			}
		}
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if f.Value.Type() != "bool" && !strings.Contains(f.Usage, "`") {
				t.Errorf("%s --%s does not name its value", cmd.Name(), f.Name)
			}
			if other := shorthands[f.Shorthand]; f.Shorthand != "" && other != "" && other != f.Name {
				t.Errorf("-%s is both --%s and --%s", f.Shorthand, other, f.Name)
			}
			shorthands[f.Shorthand] = f.Name
		})
	}
}
