package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/internal/probe"
)

func (a *app) probeCommand() *cobra.Command {
	var opt probe.Options
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "probe [SUITE]",
		Short: "Test the judge for known biases, with no labels",
		Long: `Change what should not matter, and count how often the judge's verdict follows.

Exit codes: 0 no bias, 1 one is found, 3 one is neither shown nor ruled out.`,
		Example: `  gavel probe
  gavel probe --criterion groundedness --only injection,stability --size 20`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := positive(cmd, "size"); err != nil {
				return err
			}
			p, err := a.project(args)
			if err != nil {
				return err
			}
			result, err := probe.Run(cmd.Context(), p, opt)
			if err != nil {
				return err
			}
			a.exit = result.Decision.ExitCode()
			return a.present(asJSON, result, result.Document(false))
		},
	}
	flags := cmd.Flags()
	flagAlias(cmd, "size", "sample")
	flags.IntVar(&opt.Sample, "size", probe.DefaultSize, "use at most `N` answers for each probe of each criterion")
	flags.StringSliceVar(&opt.Criteria, "criterion", nil, "probe only the criteria of these `NAMES`")
	flags.StringSliceVar(&opt.Only, "only", nil, "run only these `PROBES`: "+strings.Join(probe.Names(), ", "))
	flags.StringVar(&opt.Answers, "answers", "", "use only the answers of `RUN`")
	flags.StringVar(&opt.Reworded, "reworded", "", "take the criterion's other wording from the YAML `FILE`")
	jsonFlag(cmd, &asJSON)
	a.callFlags(cmd)
	return cmd
}
