package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/improve/prompt"
)

func (a *app) improveCommand() *cobra.Command {
	var opt prompt.Options
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "improve [SUITE]",
		Short: "Search for a better prompt, and test it on cases that the search never saw",
		Long: `Try other instructions and examples for the app's prompt. The best is written to NAME.improved.EXT
only if it wins, beyond chance, on cases that the search never saw, breaks no veto and lowers no
bucket or locale. Your own files stay as they are, and the holdout is never read.
If the search stops, the same command goes on with it.
Exit codes: 0 whether or not anything was adopted.`,
		Example: `  gavel improve
  gavel improve --max-calls 500 --max-cost 2
  gavel improve --model openai:gpt-5     have this model write the instructions`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			a.calls.Budget, err = call.BudgetOf(maxCost(cmd))
			if err = cmp.Or(err, positive(cmd, "max-calls")); err != nil {
				return err
			}
			p, err := a.project(args)
			if err != nil {
				return err
			}
			result, err := prompt.Improve(cmd.Context(), p, opt)
			if err != nil {
				return err
			}
			return a.present(asJSON, result, result.Document())
		},
	}
	flags := cmd.Flags()
	flags.IntVar(
		&opt.MaxCalls,
		"max-calls",
		prompt.DefaultCalls,
		"make at most `N` calls of the app, the judge and the writer",
	)
	flags.StringVar(
		&opt.Model,
		"model",
		"",
		"have `PROVIDER:NAME` write instructions (default the judge's model, or the app's)",
	)
	maxCostFlag(cmd)
	jsonFlag(cmd, &asJSON)
	a.callFlags(cmd)
	return cmd
}
