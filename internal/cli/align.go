package cli

import (
	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/improve"
)

func (a *app) alignCommand() *cobra.Command {
	var opt improve.AlignOptions
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "align [SUITE]",
		Short: "Improve the judge from people's labels",
		Long: `Search for the wording, the examples and the threshold with which the judge agrees best with
people's labels. A change is written to aligned/NAME.yaml only if it wins, beyond chance, on
labels that were held out. 100 labels are enough, and they still count in calibrate.
If it is stopped, the same command goes on from the cached verdicts.
Commit that file: runs use it.
Exit codes: 0 whether or not anything was adopted, 3 too few labels.`,
		Example: `  gavel align
  gavel align --criterion groundedness --max-cost 2
  gavel align --dry-run     show the change, and write nothing`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			a.calls.Budget, err = call.BudgetOf(maxCost(cmd))
			if err != nil {
				return err
			}
			p, err := a.project(args)
			if err != nil {
				return err
			}
			result, err := improve.Align(cmd.Context(), p, opt)
			if err != nil {
				return err
			}
			a.exit = result.Decision().ExitCode()
			return a.present(asJSON, result, result.Document())
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&opt.Criteria, "criterion", nil, "align only the criteria of these `NAMES`")
	flags.BoolVar(&opt.ScoresOnly, "scores-only", false, "fit only thresholds and bands, in one call a label")
	flags.IntVar(
		&opt.MaxCalls,
		"max-calls",
		0,
		"make at most `N` calls; more than the default of 7 a label try more wordings",
	)
	flags.BoolVar(&opt.DryRun, "dry-run", false, "write nothing")
	maxCostFlag(cmd)
	jsonFlag(cmd, &asJSON)
	a.callFlags(cmd)
	a.batchFlags(cmd)
	return cmd
}
