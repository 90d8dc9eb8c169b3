package cli

import (
	"context"
	"math"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/internal/calibrate"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
)

type calibrateFlags struct {
	calibrate.Options
	judges []string
	all    bool
	output outputFlags
}

func (a *app) calibrateCommand() *cobra.Command {
	var f calibrateFlags
	var threshold float64
	cmd := &cobra.Command{
		Use:   "calibrate [SUITE]",
		Short: "Measure the judge against people's labels",
		Long: `Have the judge grade the labelled answers, blind to the labels, and write how far it can be
trusted to calibration.json. Commit that file: runs do not count a rejected judge's grades.

Exit codes: 0 trusted or limited; 1 rejected (even in one locale), drifted, or a mended mistake
is back; 3 too few labels, or too few since a new version.`,
		Example: `  gavel calibrate
  gavel calibrate --criterion groundedness --all
  gavel calibrate --judge openai:gpt-5.4-mini --judge reworded.yaml     rank candidates`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if math.IsNaN(threshold) {
				return problem.Errorf("--threshold is not a number; give the lowest score that passes")
			}
			if cmd.Flags().Changed("threshold") {
				f.Threshold = &threshold
			}
			return a.calibrate(cmd.Context(), args, f)
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.Criteria, "criterion", nil, "calibrate only the criteria of these `NAMES`")
	flags.StringArrayVar(
		&f.judges,
		"judge",
		nil,
		"rank this `CANDIDATE`: a provider:model, or a suite file with its judge and rubrics; repeatable",
	)
	flags.Float64Var(&threshold, "threshold", 0, "count a numeric judge_verdict of `SCORE` or more as a pass")
	flags.BoolVar(
		&f.AcceptControl,
		"accept-control",
		false,
		"take the control set's edits, and today's results on it and on past mistakes, as the new reference",
	)
	flags.BoolVar(&f.all, "all", false, "list every disagreement, in full")
	f.output.registerForResult(cmd)
	a.callFlags(cmd)
	a.batchFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("judge", "batch")
	cmd.MarkFlagsMutuallyExclusive("judge", "threshold")
	cmd.MarkFlagsMutuallyExclusive("judge", "accept-control")
	return cmd
}

func (a *app) calibrate(ctx context.Context, args []string, f calibrateFlags) error {
	p, err := a.project(args)
	if err != nil {
		return err
	}
	if err := f.output.checkForResult(filepath.Join(p.Suite.Dir, project.CalibrationFile)); err != nil {
		return err
	}
	f.Reveal = f.output.reveal
	if len(f.judges) > 0 {
		ranking, err := calibrate.Rank(ctx, p, f.judges, f.Options)
		if err != nil {
			return err
		}
		a.exit = ranking.Decision.ExitCode()
		return a.writeResult(ctx, f.output, ranking, ranking.Document())
	}
	result, err := calibrate.Run(ctx, p, f.Options)
	if err != nil {
		return err
	}
	a.exit = result.Decision.ExitCode()
	return a.writeResult(ctx, f.output, result, result.Document(f.all))
}
