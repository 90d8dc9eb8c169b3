package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gavel-eval/gavel/internal/problem"
)

// callFlags adds the flags of every command that calls a model.
func (a *app) callFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.IntVar(&a.calls.Concurrency, "concurrency", 0, concurrencyHelp)
	flags.BoolVar(&a.calls.NoCache, "no-cache", false, "ask the judge afresh")
	flags.StringVar(&a.calls.Record, "record", "", "save the models' replies in `FILE`")
	flags.StringVar(&a.calls.Replay, "replay", "", replayHelp)
	cmd.MarkFlagsMutuallyExclusive("record", "replay")
}

// positive refuses the named number flags where they were given as zero or less.
func positive(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if n, _ := cmd.Flags().GetInt(name); n < 1 && cmd.Flags().Changed(name) {
			return problem.Errorf("--%s is %d; it must be at least 1", name, n)
		}
	}
	return nil
}

// jsonFlag adds --json to a command that has no other formats.
func jsonFlag(cmd *cobra.Command, asJSON *bool) {
	cmd.Flags().BoolVar(asJSON, "json", false, "print the result as JSON")
}

// exclusiveGroups is where cobra keeps what MarkFlagsMutuallyExclusive was told.
const exclusiveGroups = "cobra_annotation_mutually_exclusive"

// checkFlags refuses flags that are missing, empty or at odds with each other or with the arguments.
func checkFlags(cmd *cobra.Command) error {
	var err error
	flags := cmd.Flags()
	flags.VisitAll(func(f *pflag.Flag) {
		if takes, _ := pflag.UnquoteUsage(f); !f.Changed && f.Annotations[cobra.BashCompOneRequiredFlag] != nil {
			err = cmp.Or(err, usageError(cmd, "%s needs --%s %s", cmd.Name(), f.Name, takes))
		}
		for _, other := range strings.Fields(strings.Join(f.Annotations[exclusiveGroups], " ")) {
			if f.Changed && other != f.Name && flags.Changed(other) {
				err = cmp.Or(err, problem.Errorf("--%s and --%s do not go together; give one of them", f.Name, other))
			}
		}
	})
	if strings.HasSuffix(cmd.Use, "[SUITE]") && flags.NArg() > 0 && flags.Changed("suite") {
		err = cmp.Or(err, problem.Errorf("the suite is named twice, as an argument and with --suite; give one of them"))
	}
	return cmp.Or(err, refuseEmptyFlags(cmd), positive(cmd, "concurrency"))
}

// onlyWith refuses the named flags unless what they depend on is given, so that none is silently ignored.
func onlyWith(cmd *cobra.Command, given bool, what string, names ...string) error {
	if at := slices.IndexFunc(names, cmd.Flags().Changed); at >= 0 && !given {
		return usageError(cmd, "--%s goes with %s", names[at], what)
	}
	return nil
}

// refuseEmptyFlags catches a script's unset variable: --baseline "" must not pass with no baseline,
// nor --replay "" call the models. Only a flag that takes any TEXT may be empty.
func refuseEmptyFlags(cmd *cobra.Command) error {
	var problems problem.List
	cmd.Flags().Visit(func(f *pflag.Flag) {
		takes, _ := pflag.UnquoteUsage(f)
		list, ok := f.Value.(pflag.SliceValue)
		if takes != "TEXT" && (f.Value.String() == "" || ok && len(list.GetSlice()) == 0) {
			problems.Add(
				problem.Errorf("--%s is empty, perhaps from a variable that is not set; give it a value, or leave it out", f.Name),
			)
		}
	})
	return problems.Err()
}

func maxCostFlag(cmd *cobra.Command) {
	cmd.Flags().Float64("max-cost", 0, "stop before the models' calls cost more than `DOLLARS`; what was paid for is kept")
}

// maxCost is nil unless --max-cost was given.
func maxCost(cmd *cobra.Command) *float64 {
	if !cmd.Flags().Changed("max-cost") {
		return nil
	}
	limit, _ := cmd.Flags().GetFloat64("max-cost") // it was declared as one
	return &limit
}

// runArg returns the run that a command's first argument names, which by default is the latest.
func runArg(args []string) string {
	if len(args) == 0 {
		return "latest"
	}
	return args[0]
}

// batchFlags adds the flags of a command whose judge can take its time.
func (a *app) batchFlags(cmd *cobra.Command) {
	cmd.Flags().
		BoolVar(&a.calls.Batch, "batch", false, "send the judge's calls as a batch, at half the price, and wait up to a day")
	cmd.Flags().
		BoolVar(&a.calls.NoWait, "no-wait", false, "with --batch, exit with 3 once it is sent; a later command collects it")
}

// flagAlias lets a flag be given by another name. --size is how many to work on, and --limit how many to show.
func flagAlias(cmd *cobra.Command, name, other string) {
	cmd.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, given string) pflag.NormalizedName {
		if given == other {
			given = name
		}
		return pflag.NormalizedName(given)
	})
}
