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
		Long: `Fit the judge's threshold, pick anchor examples and draft guidance from half of the labels.
A change is written to aligned/NAME.yaml only if it wins, beyond chance, on the other half.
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
	flags.BoolVar(&opt.ScoresOnly, "scores-only", false, "fit only thresholds and bands, for half the calls")
	flags.BoolVar(&opt.DryRun, "dry-run", false, "write nothing")
	maxCostFlag(cmd)
	jsonFlag(cmd, &asJSON)
	a.callFlags(cmd)
	a.batchFlags(cmd)
	return cmd
}
