package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/mutate"
	"github.com/gavel-eval/gavel/internal/text"
)

func (a *app) mutateCommand() *cobra.Command {
	var opt mutate.Options
	var output outputFlags
	var approve, reject []string
	cmd := &cobra.Command{
		Use:   "mutate [RUN]",
		Short: "Spoil a run's passing answers, and see how many the suite catches",
		Long: `Spoil a run's passing answers, and grade them again. The app is never called. Checks go first,
and the judge grades a sample of what they let through. The holdout is never read.
` + runHelp + ` The default is latest.

Exit codes: 0 each blocking bucket fails with its answers replaced, 1 one passes, 3 undecided.`,
		Example: `  gavel mutate
  gavel mutate 12 --size 50 --max-cost 1
  gavel mutate --fix
  gavel mutate --approve all`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			decides := approve != nil || reject != nil
			a.calls.Budget, err = call.BudgetOf(maxCost(cmd))
			if output.reveal {
				err = usageError(cmd, "the holdout is never mutated, so that nobody fits the suite to it; leave out --reveal")
			} else if decides && len(args) > 0 {
				err = usageError(cmd, "--approve and --reject take no run; put commas between the ids")
			}
			if err = cmp.Or(err, positive(cmd, "size"), output.checkForResult(args...)); err != nil {
				return err
			}
			p, err := a.project(nil)
			if err != nil {
				return err
			}
			if decides {
				fixes, err := mutate.Decide(p.Suite, append(approve, reject...), approve != nil)
				if err != nil {
					return err
				}
				return a.writeResult(cmd.Context(), output, map[string]any{"fixes": fixes}, decidedFixes(fixes, approve != nil))
			}
			result, err := mutate.Run(cmd.Context(), p, runArg(args), opt)
			if err != nil {
				return err
			}
			a.exit = result.Decision.ExitCode()
			return a.writeResult(cmd.Context(), output, result, result.Document())
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&opt.Size, "size", mutate.DefaultSize, "have the judge grade at most `N` cases of each bucket")
	flags.BoolVar(&opt.ChecksOnly, "checks-only", false, "ask no judge; what only it could catch is unresolved")
	flags.BoolVar(&opt.Fix, "fix", false, "draft a line for each case that passed a spoiled answer, for you to approve")
	flags.StringSliceVar(&approve, "approve", nil, "write the drafted lines into the cases with these `IDS`, or all")
	flags.StringSliceVar(&reject, "reject", nil, "drop the lines drafted for the cases with these `IDS`, or all")
	output.registerForResult(cmd)
	_ = flags.MarkHidden("reveal") // it is refused, with the reason
	a.callFlags(cmd)
	maxCostFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("size", "checks-only")
	for _, name := range []string{"fix", "size", "checks-only"} {
		cmd.MarkFlagsMutuallyExclusive("approve", "reject", name)
	}
	return cmd
}

func decidedFixes(fixes []mutate.Fix, approved bool) *document.Document {
	d, count := new(document.Document), text.Count(len(fixes), "line")
	if approved {
		d.Add(document.Sayf("Added %s to the cases. To grade by them:", count).Then(hint.Gavel("run")))
	} else {
		d.Add(document.Sayf("Rejected %s.", count))
	}
	return d
}
