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
After an experiment, latest is all its variants, and the worst decides.

` + decisionHelp,
		Example: `  gavel gate latest
  gavel gate run.jsonl     a run file that CI kept`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := output.check(); err != nil {
				return err
			}
			return a.gate(cmd.Context(), runArg(args), output)
		},
	}
	output.register(cmd)
	return cmd
}

func (a *app) gate(ctx context.Context, ref string, output outputFlags) error {
	p, err := a.projectForReading()
	if err != nil {
		return err
	}
	variants, err := p.Experiment(ctx, ref)
	if err != nil {
		return err
	}
	if variants != nil {
		grid, err := openGrid(ctx, p, ref, project.OpenOptions{Reveal: output.reveal}, output)
		if err != nil {
			return err
		}
		a.remarkIfNoSuite(p)
		a.exit = grid.Decision().ExitCode()
		return a.writeAll(ctx, grid, output)
	}
	p, r, err := a.openToDecide(ctx, ref, output.reveal)
	if err != nil {
		return err
	}
	a.exit = r.Gate.Decision.ExitCode()
	return a.output(ctx, p, report.Of(r), output)
}

// openToDecide opens a suite's run for a command that acts on its decision, so every review must be readable.
func (a *app) openToDecide(ctx context.Context, ref string, reveal bool) (*project.Project, *project.Run, error) {
	p, err := a.projectForReading()
	if err != nil {
		return nil, nil, err
	}
	r, err := p.OpenSuiteRun(ctx, ref, project.OpenOptions{Reveal: reveal})
	if err == nil {
		a.remarkIfNoSuite(p)
	}
	return p, r, err
}
