package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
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
			p, err := a.projectForReading()
			if err = cmp.Or(positive(cmd, "limit"), err); err != nil {
				return err
			}
			runs, warnings, err := p.List(cmd.Context(), limit)
			for _, warning := range warnings {
				fmt.Fprint(a.stderr, report.WarningLine(report.NoteOf(warning).Words(a.command)))
			}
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
				return a.say(document.Sayf("No runs yet. Start one with:").Then(hint.Gavel("run")))
			}
			return report.WriteRuns(a.stdout, runs)
		},
	}
	cmd.Flags().IntVar(&limit, "limit", 20, "list at most `N` runs")
	jsonFlag(cmd, &asJSON)
	return cmd
}
