package cli

import (
	"cmp"
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/change"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/store"
)

func (a *app) compareCommand() *cobra.Command {
	var opt change.CompareOptions
	var show caseFlags
	var output outputFlags
	var all bool
	cmd := &cobra.Command{
		Use:   "compare OLD NEW [CASE]",
		Short: "Have the judge choose between two runs' answers, blind and in both orders",
		Long: `Have the suite's judge choose between the answers of two runs, blind and in both orders.
Only a preference that survives the swap is a win. With CASE, show that case's answers and verdicts.
` + runHelp + `

Exit codes: 0 NEW is not significantly worse, 1 it is, 3 undecided.`,
		Example: `  gavel compare latest~1 latest
  gavel compare baseline.jsonl latest --json
  gavel compare 11 12 oos-014 --prompts
  gavel compare 11 12 oos-014 --prefer old --rater ana`,
		Args: cobra.RangeArgs(2, 3),
		RunE: func(cmd *cobra.Command, args []string) error {
			err := cmp.Or(
				output.checkForResult(args...),
				onlyWith(cmd, len(args) == 2, "whole runs", "output", "format"),
				onlyWith(cmd, len(args) == 3, "a case", "prompts", "prefer"),
				onlyWith(cmd, show.decision.Verdict != "", "--prefer", "criterion", "trial", "rater", "note", "settles"),
			)
			if err != nil {
				return err
			}
			opt.Old, opt.New, opt.Reveal = args[0], args[1], output.reveal
			if len(args) == 3 {
				if !cmd.Flags().Changed("trial") {
					show.trial = nil
				}
				return a.compareCase(cmd.Context(), opt, args[2], output.json, show)
			}
			return a.compare(cmd.Context(), opt, output, all)
		},
	}
	flags := cmd.Flags()
	output.registerForResult(cmd)
	flags.BoolVar(&all, "all", false, "list every pair whose answers differ")
	flags.BoolVar(&show.prompts, "prompts", false, "with a case, also show the judge's exact prompts and replies")
	flags.StringVar(
		&show.decision.Verdict,
		"prefer",
		"",
		"with a case, decide its pair in place of the judge: `SIDE` is old, new or tie",
	)
	flags.StringVar(
		&show.decision.Criterion,
		"criterion",
		"",
		"with --prefer, the `NAME` of the criterion, where there are several",
	)
	show.trial = flags.Int("trial", 0, "with --prefer, the trial `N`, where a case's answers differ")
	flags.StringVar(&show.decision.Rater, "rater", "", "with --prefer, the `NAME` of who decides")
	flags.StringVar(&show.decision.Note, "note", "", "with --prefer, the reason, as `TEXT`")
	flags.BoolVar(&show.decision.Settles, "settles", false, "with --prefer, end a difference between reviewers")
	a.callFlags(cmd)
	a.batchFlags(cmd)
	return cmd
}

func (a *app) compare(ctx context.Context, opt change.CompareOptions, output outputFlags, all bool) error {
	p, err := a.project(nil)
	if err != nil {
		return err
	}
	r, err := change.Compare(ctx, p, opt)
	if err != nil {
		return err
	}
	a.exit = r.Decision.ExitCode()
	lasting := func(ref string, side eval.Side) string { // "latest" moves on
		if store.IsRef(ref) {
			return strconv.FormatInt(side.Run, 10)
		}
		return ref
	}
	self := hint.Gavel("compare", lasting(opt.Old, r.Old), lasting(opt.New, r.New))
	return a.writeResult(ctx, output, r, r.Document(self, all))
}

// caseFlags say what to do with one case of a comparison.
type caseFlags struct {
	prompts  bool
	trial    *int
	decision project.Review
}

func (a *app) compareCase(
	ctx context.Context,
	opt change.CompareOptions,
	id string,
	asJSON bool,
	flags caseFlags,
) error {
	p, err := a.project(nil)
	if err != nil {
		return err
	}
	if flags.decision.Verdict != "" {
		path, err := change.DecidePair(ctx, p, opt, id, flags.trial, flags.decision)
		if err != nil {
			return err
		}
		if asJSON {
			return report.WriteJSON(a.data, map[string]string{"file": path})
		}
		return a.say(document.Sayf("Added to %s. It holds wherever these two answers are compared.", path))
	}
	d, err := change.CompareCase(ctx, p, opt, id)
	if err != nil {
		return err
	}
	return a.present(asJSON, d, d.Document(flags.prompts))
}
