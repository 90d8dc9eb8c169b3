package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A flagGroup is the flags that serve one purpose.
type flagGroup struct {
	title string
	names []string
}

var runFlagGroups = []flagGroup{
	{"Choose the cases", []string{"bucket", "tag", "case", "locale", "source", "split", "failed", "trials"}},
	{"Compare versions", []string{"baseline", "recheck", "variants", "note", "meta"}},
	{"Run again", []string{"resume", "answers", "watch", "no-cache", "record", "replay"}},
	{
		"Save time and money",
		[]string{"quick", "risk", "max-cost", "batch", "no-wait", "concurrency", "distributed", "worker-wait"},
	},
	{"Report", []string{"output", "format", "json", "reveal", "list"}},
}

// groupFlags makes a command's help list its flags by purpose. Those in no group come last.
func groupFlags(cmd *cobra.Command, groups []flagGroup) {
	cmd.SetUsageFunc(func(cmd *cobra.Command) error {
		var usage strings.Builder
		fmt.Fprintf(&usage, "Usage:\n  %s\n\nExamples:\n%s\n", cmd.UseLine(), cmd.Example)
		grouped := map[string]bool{}
		for _, group := range groups {
			flags := &pflag.FlagSet{}
			for _, name := range group.names {
				flags.AddFlag(cmd.Flag(name))
				grouped[name] = true
			}
			fmt.Fprintf(&usage, "\n%s:\n%s", group.title, flags.FlagUsages())
		}
		others := &pflag.FlagSet{}
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if !grouped[f.Name] {
				others.AddFlag(f)
			}
		})
		fmt.Fprintf(&usage, "\nOther flags:\n%s", others.FlagUsages())
		_, err := fmt.Fprint(cmd.OutOrStderr(), usage.String())
		return err
	})
}
