package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/internal/audit"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/run"
	"github.com/gavel-eval/gavel/internal/text"
)

func (a *app) probeCommand() *cobra.Command {
	var opt audit.ProbeOptions
	var noCache, asJSON bool
	var calls llm.Options
	cmd := &cobra.Command{
		Use:   "probe [SUITE]",
		Short: "Test the judge for known biases, with no labels",
		Long: `Change what should not matter, and count how often the judge's verdict follows.

Exit codes: 0 no bias, 1 one is found, 3 one is neither shown nor ruled out.`,
		Example: `  gavel probe
  gavel probe --criterion groundedness --only injection,stability --sample 20`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := positive(cmd, "sample"); err != nil {
				return err
			}
			result, err := a.probe(cmd.Context(), args, opt, calls, noCache)
			if err != nil {
				return err
			}
			a.exit = result.Decision.ExitCode()
			return a.print(asJSON, result, result.Text)
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&opt.Sample, "sample", audit.DefaultProbeSize, "use at most `N` answers for each probe of each criterion")
	flags.StringSliceVar(&opt.Criteria, "criterion", nil, "probe only the criteria of these `NAMES`")
	flags.StringSliceVar(&opt.Only, "only", nil, "run only these `PROBES`: "+strings.Join(audit.ProbeNames(), ", "))
	flags.StringVar(&opt.Answers, "answers", "", "use only the answers of `RUN`")
	flags.StringVar(&opt.Reworded, "reworded", "", "take the criterion's other wording from the YAML `FILE`")
	jsonFlag(cmd, &asJSON)
	callFlags(cmd, &calls.Concurrency, &noCache, &calls.Record, &calls.Replay)
	return cmd
}

func (a *app) probe(
	ctx context.Context,
	args []string,
	opt audit.ProbeOptions,
	calls llm.Options,
	noCache bool,
) (_ *audit.ProbeResult, err error) {
	s, h, err := a.loadSuite(args)
	if err != nil {
		return nil, err
	}
	plan, err := audit.PlanProbes(ctx, s, h, opt)
	if err != nil {
		return nil, err
	}
	parts, err := run.Connect(s, calls)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, parts.Close()) }()
	if err := parts.OpenJudge(ctx, h, noCache, time.Now()); err != nil {
		return nil, err
	}
	observations, most := plan.Size()
	fmt.Fprintln(
		a.stderr,
		report.Faint(fmt.Sprintf("Probing the judge of %s: at most %s.", report.OneLine(s.Name), text.Count(most, "call"))),
	)
	stop := a.showCount(observations, plan.Done)
	result, err := plan.Run(ctx, parts.Judge, parts.Workers())
	stop()
	if err != nil {
		return nil, err
	}
	result.Warnings = parts.Warnings()
	kept, err := h.Store(ctx)
	if err != nil {
		return nil, err
	}
	return result, kept.SaveResult(s.Name, audit.Kind, result)
}
