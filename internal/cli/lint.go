package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/setup"
)

func (a *app) lintCommand() *cobra.Command {
	var asJSON, strict bool
	cmd := &cobra.Command{
		Use:   "lint [SUITE]",
		Short: "Validate a suite, review its health, and estimate a run's calls and cost",
		Long: `Validate a suite and its cases, warn of what weakens its verdict, and estimate the calls and
cost of a run. It needs no key, and calls nothing.

Exit codes: 0 valid, 1 a warning under --strict, 2 not valid.`,
		Example: `  gavel lint
  gavel lint evals --strict`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := a.project(args)
			if err != nil {
				return err
			}
			r, err := setup.Lint(cmd.Context(), p, time.Now())
			if err != nil {
				return err
			}
			if strict && len(r.Findings) > 0 {
				a.exit = eval.Failed.ExitCode()
			}
			return a.present(asJSON, r, r.Document())
		},
	}
	jsonFlag(cmd, &asJSON)
	cmd.Flags().BoolVar(&strict, "strict", false, "exit with 1 if there is a warning")
	return cmd
}
