package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/explain"
	"github.com/gavel-eval/gavel/internal/project"
)

type explainFlags struct {
	output                  outputFlags
	byMeaning               bool
	model, cause, criterion string
	triage                  explain.Triage
}

func (a *app) explainCommand() *cobra.Command {
	var f explainFlags
	cmd := &cobra.Command{
		Use:   "explain [RUN] [CASE]",
		Short: "Group a run's failures by their causes",
		Long: `Group a run's failures by their causes, or find the step at which one case went wrong.
No model is called unless you ask for one, and the holdout is never read.
` + runHelp + ` The default is latest.`,
		Example: `  gavel explain
  gavel explain --by-meaning
  gavel explain latest refund-007
  gavel explain --cause 3f9a1c02 --triage app_bug --note "The key has expired."`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			f.byMeaning = f.byMeaning || f.model != ""
			a.calls.Budget, err = call.BudgetOf(maxCost(cmd))
			if err = cmp.Or(err, f.check(cmd, args)); err != nil {
				return err
			}
			p, err := a.projectForReading()
			if err != nil {
				return err
			}
			p.Calls = a.calls
			p.Calls.Progress = &progress{app: a}
			run, err := p.Open(cmd.Context(), runArg(args), project.OpenOptions{Lenient: true})
			if err != nil {
				return err
			}
			if len(args) == 2 {
				return a.explainCase(cmd.Context(), p, run, args[1], f)
			}
			return a.explainRun(cmd.Context(), p, run, f)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(
		&f.byMeaning,
		"by-meaning",
		false,
		"have the suite's judge group what code leaves, or find a case's step",
	)
	flags.StringVar(&f.model, "model", "", "the same, with the model `PROVIDER:NAME`")
	flags.StringVar(&f.cause, "cause", "", "show all the cases of the cause with this `ID`")
	flags.StringVar(
		&f.triage.As,
		"triage",
		"",
		"say what `KIND` the cause is: "+strings.Join(explain.Triages(), ", ")+" or none",
	)
	flags.StringVar(&f.triage.Note, "note", "", "the reason for the triage, as `TEXT`")
	flags.StringVar(&f.triage.Rater, "rater", "", "the `NAME` of who triages")
	flags.StringVar(
		&f.criterion,
		"criterion",
		"",
		"make the cause a criterion of this `NAME`, with its examples as anchors",
	)
	f.output.registerForResult(cmd)
	_ = flags.MarkHidden("reveal") // it is refused, with the reason
	a.callFlags(cmd)
	maxCostFlag(cmd)
	return cmd
}

func (f *explainFlags) check(cmd *cobra.Command, args []string) error {
	if f.output.reveal {
		return usageError(cmd, "the holdout is never explained, so that nobody fits the app to it; leave out --reveal")
	}
	return cmp.Or(
		onlyWith(cmd, len(args) < 2, "a whole run", "cause"),
		onlyWith(cmd, f.cause != "", "--cause", "triage", "criterion"),
		onlyWith(cmd, f.triage.As != "", "--triage", "note", "rater"),
		onlyWith(cmd, f.byMeaning, "--by-meaning or --model", "max-cost", "concurrency", "no-cache", "record", "replay"),
		f.output.checkForResult(args[:min(1, len(args))]...),
	)
}

func (a *app) explainRun(ctx context.Context, p *project.Project, run *project.Run, f explainFlags) (err error) {
	var e *explain.Explanation
	if f.byMeaning {
		e, err = explain.ByMeaning(ctx, p, run, f.model)
	} else {
		e, err = explain.Of(ctx, p, run)
	}
	if err != nil {
		return err
	}
	if err := e.Remember(ctx, p); err != nil { // a store that can only be read must not stop the command
		e.Warnings.Addf("These counts are not kept for the causes' trends: %v", err)
	}
	if f.cause == "" {
		return a.writeResult(ctx, f.output, e.Brief(), e.Document())
	}
	cause, err := e.Find(f.cause)
	if err != nil {
		return err
	}
	var done []document.Note
	if f.triage.As != "" {
		if err := e.SetTriage(p, cause, f.triage); err != nil {
			return err
		}
		done = append(done, document.Sayf("Saved in %s. Commit it: it holds in every run.", explain.File(p.Suite)))
	}
	if f.criterion != "" {
		added, err := e.AddCriterion(ctx, p, cause, f.criterion)
		if err != nil {
			return err
		}
		done = append(done, added...)
	}
	detail, d := e.Detail(cause)
	d.Remark(done...)
	return a.writeResult(ctx, f.output, detail, d)
}

func (a *app) explainCase(ctx context.Context, p *project.Project, run *project.Run, id string, f explainFlags) error {
	e, err := explain.Of(ctx, p, run)
	if err != nil {
		return err
	}
	failure, err := e.Failure(ctx, id)
	if err == nil && f.byMeaning {
		err = failure.AskForStep(ctx, p, f.model)
	}
	if err != nil {
		return err
	}
	return a.writeResult(ctx, f.output, failure, failure.Document())
}
