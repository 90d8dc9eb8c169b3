package cli

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/report"
)

func (a *app) runsCommand() *cobra.Command {
	var limit int
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "runs",
		Short:   "List the stored runs, newest first",
		Example: "  gavel runs --limit 5",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			h, err := a.history()
			if err = cmp.Or(positive(cmd, "limit"), err); err != nil {
				return err
			}
			runs, err := h.List(cmd.Context(), limit, 0)
			switch {
			case err != nil:
				return err
			case asJSON:
				records := make([]report.Record, len(runs))
				for i, run := range runs {
					records[i] = report.RecordOf(run)
				}
				return report.WriteJSON(a.data, records)
			case len(runs) == 0:
				_, err := fmt.Fprintln(a.stdout, "No runs yet. Start one with:", a.command("run"))
				return err
			}
			if err := report.WriteRuns(a.stdout, runs); err != nil {
				return err
			}
			if slices.ContainsFunc(
				runs,
				func(run *eval.Header) bool { return run.End != nil && run.End.Decision == eval.Undecided },
			) {
				a.remark("These are the runs as first decided. For one with the reviews made since: %s", a.command("gate RUN"))
			}
			return nil
		},
	}
	cmd.Flags().IntVar(&limit, "limit", 20, "list at most `N` runs")
	jsonFlag(cmd, &asJSON)
	return cmd
}
