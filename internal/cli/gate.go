package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
)

func (a *app) gateCommand() *cobra.Command {
	var output outputFlags
	cmd := &cobra.Command{
		Use:   "gate [RUN]",
		Short: "Exit with a run's decision, with the reviews made since",
		Long: `Decide a run again, with the reviews in the suite's label files, and exit with the decision.
` + runHelp + ` The default is latest. No model is called.

` + decisionHelp,
		Example: `  gavel gate latest
  gavel gate run.jsonl     a run file that CI kept`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := output.check(); err != nil {
				return err
			}
			p, r, err := a.openToDecide(cmd.Context(), append(args, "latest")[0], output.reveal)
			if err != nil {
				return err
			}
			a.exit = r.Gate.Decision.ExitCode()
			return a.output(cmd.Context(), p, report.Of(r), output)
		},
	}
	output.register(cmd)
	return cmd
}

// openToDecide opens a suite's run for a command that acts on its decision, so every review must be readable.
func (a *app) openToDecide(ctx context.Context, ref string, reveal bool) (*project.Project, *project.Run, error) {
	p, err := a.reader()
	if err != nil {
		return nil, nil, err
	}
	r, err := p.OpenSuiteRun(ctx, ref, project.OpenOptions{Reveal: reveal})
	if err == nil {
		a.remarkIfNoSuite(p)
	}
	return p, r, err
}
