package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
)

func (a *app) showCommand() *cobra.Command {
	var output outputFlags
	var prompts, variants, attacks bool
	cmd := &cobra.Command{
		Use:   "show [RUN] [CASE]",
		Short: "Show a run, or one of its cases",
		Long:  "Show a run with the reviews made since, or one of its cases. No model is called.\n" + runHelp + " The default is latest.",
		Example: `  gavel show latest
  gavel show 12 oos-014 --prompts
  gavel show latest --attacks
  gavel show latest -o report.html -o junit.xml
  gavel show 12 --format jsonl > run.jsonl`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := onlyWith(cmd, len(args) == 2, "a case", "prompts"); err != nil {
				return err
			}
			if len(args) == 2 && len(output.outputs) > 0 {
				return problem.Errorf("-o writes the report of a whole run; leave out the case")
			}
			p, err := a.projectForReading()
			if err = cmp.Or(output.check(), err); err != nil {
				return err
			}
			opt := project.OpenOptions{Reveal: output.reveal, Lenient: true}
			if attacks {
				return a.showAttacks(cmd.Context(), p, args, opt, output)
			}
			if !variants && len(args) < 2 {
				experiment, _ := p.Experiment(cmd.Context(), runArg(args)) // opening it shows any fault
				variants = experiment != nil
			}
			if variants {
				return a.showVariants(cmd.Context(), p, args, opt, output)
			}
			run, err := p.Open(cmd.Context(), runArg(args), opt)
			if err != nil {
				return err
			}
			r := &report.Report{Run: run, Full: true}
			if len(args) == 2 {
				return a.showCase(cmd.Context(), r, args[1], output.printed(), prompts)
			}
			return a.output(cmd.Context(), p, r, output)
		},
	}
	output.register(cmd)
	cmd.Flags().BoolVar(&prompts, "prompts", false, "with a case, also show the judge's exact prompts and replies")
	cmd.Flags().BoolVar(&variants, "variants", false, "rank the variants that ran beside this one")
	cmd.Flags().BoolVar(&attacks, "attacks", false, "report which attacks succeeded, with the transcript of each breach")
	cmd.MarkFlagsMutuallyExclusive("variants", "attacks")
	return cmd
}

func (a *app) showAttacks(
	ctx context.Context,
	p *project.Project,
	args []string,
	opt project.OpenOptions,
	output outputFlags,
) error {
	if len(args) == 2 {
		return problem.Errorf("--attacks shows a whole run; leave out the case")
	}
	if err := output.checkForResult(args...); err != nil {
		return err
	}
	run, err := p.Open(ctx, runArg(args), opt)
	if err != nil {
		return err
	}
	attacks, err := (&report.Report{Run: run}).Attacks(ctx)
	if err != nil {
		return err
	}
	return a.writeResult(ctx, output, attacks, attacks.Document())
}

func (a *app) showVariants(
	ctx context.Context,
	p *project.Project,
	args []string,
	opt project.OpenOptions,
	output outputFlags,
) error {
	if len(args) == 2 {
		return problem.Errorf("--variants shows whole runs; leave out the case")
	}
	grid, err := openGrid(ctx, p, runArg(args), opt, output)
	if err != nil {
		return err
	}
	return a.writeAll(ctx, grid, output)
}

// openGrid ranks the experiment that a run belongs to.
func openGrid(
	ctx context.Context,
	p *project.Project,
	ref string,
	opt project.OpenOptions,
	output outputFlags,
) (*report.Grid, error) {
	runs, err := p.OpenVariants(ctx, ref, opt)
	if err = cmp.Or(output.checkForGrid(), err); err != nil {
		return nil, err
	}
	return report.GridOf(runs), nil
}

func (a *app) showCase(ctx context.Context, r *report.Report, id, format string, prompts bool) error {
	if !slices.Contains(report.ResultFormats(), format) {
		return problem.Errorf(
			"one case cannot be shown as %s; use text, markdown, html or json, or leave out the case",
			format,
		)
	}
	return a.writeReport(ctx, r.CaseResult(ctx, id, prompts), format)
}
