package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/run"
)

func (a *app) runCommand() *cobra.Command {
	var opt run.Options
	var meta []string
	var list, watch bool
	var variants []string
	var output outputFlags
	cmd := &cobra.Command{
		Use:   "run [SUITE]",
		Short: "Run a suite and decide whether it passes",
		Long: `Put each case through the app, grade the answers by the checks and the judge, and decide by the
suite's rules. The run is stored. ` + runHelp + `

` + decisionHelp,
		Example: `  gavel run
  gavel run --tag smoke --note "shorter system prompt"
  gavel run --quick             stop as soon as the decision is known
  gavel run --resume            continue after an interruption, and retry errors
  gavel run --answers latest    grade the same answers with an edited rubric
  gavel run --variants all      which prompt or model is best?
  gavel run --replay replies.jsonl`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			opt.Meta, err = parseMeta(meta)
			if err != nil {
				return err
			}
			if err := positive(cmd, "trials"); err != nil {
				return err
			}
			opt.MaxCost = maxCost(cmd)
			if opt.Risk == 0 && cmd.Flags().Changed("risk") {
				return problem.Errorf("--risk is 0, which takes a full run; leave out --quick and --risk")
			}
			opt.Resume = cmd.Flags().Changed("resume") && opt.ResumeRun != "false"
			if slices.Contains([]string{"latest", "true", "false"}, opt.ResumeRun) { // a script may pass --resume=$IS_RETRY
				opt.ResumeRun = ""
			}
			switch {
			case list:
				return a.listRules(cmd.Context(), args, variants, opt, output)
			case watch:
				return a.watch(cmd.Context(), args, opt, output)
			}
			return a.run(cmd.Context(), args, variants, opt, output)
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&opt.Selection.Trials, "trials", 0, "get `N` independent answers to each case")
	flags.StringSliceVar(&opt.Selection.Buckets, "bucket", nil, "run only the buckets of these `NAMES`")
	flags.StringSliceVar(&opt.Selection.Locales, "locale", nil, "run only the cases of these `LOCALES`")
	flags.StringSliceVar(&opt.Selection.Sources, "source", nil, "run only the cases from these `SOURCES`")
	flags.StringSliceVar(&opt.Selection.Tags, "tag", nil, "run only the cases with one of these `TAGS`")
	flags.StringSliceVar(&opt.Selection.Cases, "case", nil, "run only the cases with these `IDS`")
	flags.StringSliceVar(
		&opt.Selection.Splits,
		"split",
		nil,
		"run these `SPLITS`: main, holdout or all (default all but the holdout)",
	)
	flags.StringVar(&opt.Failed, "failed", "", "run only the cases that failed or had an error in `RUN`")
	flags.StringVar(&opt.Answers, "answers", "", "grade the answers of `RUN` again, without calling the app")
	flags.StringVar(&opt.Baseline, "baseline", "", "also hold the run against `RUN`, by the suite's baseline rules")
	flags.IntVar(
		&opt.Recheck,
		"recheck",
		0,
		"try each newly broken case `N` more times, to tell a flaky one from a regression",
	)
	flags.StringVar(&opt.ResumeRun, "resume", "", "continue a `RUN`, and retry its errors")
	flags.Lookup("resume").NoOptDefVal = "latest"
	flags.StringSliceVar(
		&variants,
		"variants",
		nil,
		"run the variants of these `NAMES` side by side, or all, and rank them",
	)
	flags.BoolVar(&watch, "watch", false, "run again whenever a file changes, and show what flipped")
	flags.BoolVar(&opt.Quick, "quick", false, "draw cases at random, and stop as soon as the decision is known")
	flags.Float64Var(
		&opt.Risk,
		"risk",
		0,
		"with --quick, the greatest `CHANCE` that a full run decides otherwise (default 0.01)",
	)
	maxCostFlag(cmd)
	flags.StringVar(&opt.Note, "note", "", "record `TEXT` about what changed")
	flags.StringArrayVar(&meta, "meta", nil, "record `KEY=VALUE`, such as the search index's version; repeatable")
	flags.BoolVar(&list, "list", false, "list the rules that the run would decide, and run nothing")
	a.callFlags(cmd)
	a.batchFlags(cmd)
	a.distributedFlags(cmd)
	output.register(cmd)
	groupFlags(cmd, runFlagGroups)
	for _, other := range []string{"variants", "resume", "list", "answers", "max-cost", "format", "json"} {
		cmd.MarkFlagsMutuallyExclusive("watch", other)
	}
	for _, other := range []string{"variants", "batch", "distributed", "replay"} {
		cmd.MarkFlagsMutuallyExclusive("recheck", other)
	}
	return cmd
}

// run runs a suite, prints its report and sets the exit code.
func (a *app) run(ctx context.Context, args, variants []string, opt run.Options, output outputFlags) error {
	p, err := a.prepareRun(args, &opt, output)
	if err == nil && variants == nil {
		variants, err = run.ImpliedVariants(ctx, p, opt)
	}
	if err != nil {
		return err
	}
	if variants != nil {
		return a.runVariants(ctx, p, variants, opt, output)
	}
	r, err := run.Suite(ctx, p, opt)
	if err != nil {
		return err
	}
	a.exit = r.Gate.Decision.ExitCode()
	return a.output(context.WithoutCancel(ctx), p, report.Of(r), output)
}

func (a *app) runVariants(
	ctx context.Context,
	p *project.Project,
	variants []string,
	opt run.Options,
	output outputFlags,
) error {
	if err := output.checkForGrid(); err != nil {
		return err
	}
	runs, err := run.Variants(ctx, p, variants, opt)
	if err != nil {
		return err
	}
	grid := report.GridOf(runs)
	a.exit = grid.Decision().ExitCode()
	return a.writeAll(context.WithoutCancel(ctx), grid, output)
}

// prepareRun loads the project, and completes the options from the other flags.
func (a *app) prepareRun(args []string, opt *run.Options, output outputFlags) (*project.Project, error) {
	if err := cmp.Or(
		output.check(),
		output.checkOverwrites(opt.Baseline, opt.Answers, opt.Failed, a.calls.Record),
	); err != nil {
		return nil, err
	}
	p, err := a.project(args)
	if err != nil {
		return nil, err
	}
	opt.Outputs, opt.Reveal = output.files(), output.reveal
	submitter, err := a.submitter(p.History)
	if submitter != nil {
		opt.Remote = submitter
	}
	return p, err
}

func parseMeta(pairs []string) (map[string]string, error) {
	meta := map[string]string{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return nil, problem.Errorf("--meta is %q; write KEY=VALUE", pair)
		}
		meta[key] = value
	}
	return meta, nil
}
