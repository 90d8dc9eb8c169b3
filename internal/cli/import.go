package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/text"
)

func (a *app) importCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "import RUNFILE...",
		Short: "Add run files to the store",
		Long: `Add run files to the store, each whole or not at all, and the oldest first. A run keeps its suite,
time and UID, and gets a new id. One that the store has already is left as it is.`,
		Example: `  gavel show 12 --reveal -o 12.jsonl
  gavel import 12.jsonl --db postgres://gavel@db.internal/gavel`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			h, err := a.history()
			if err != nil {
				return err
			}
			imports, err := h.Import(cmd.Context(), args)
			if err != nil && len(imports) == 0 {
				return err
			}
			if asJSON {
				return errors.Join(err, report.WriteJSON(a.data, imports))
			}
			for _, i := range imports {
				line := fmt.Sprintf("%s is run %d of %s already.", i.File, i.Run, i.Suite)
				if i.Added {
					line = fmt.Sprintf("%s is now run %d of %s: %s.", i.File, i.Run, i.Suite, text.Count(i.Trials, "trial"))
				}
				if i.Concealed > 0 {
					line += fmt.Sprintf(
						" The holdout's texts (%s) were not in it; an export with --reveal has them.",
						text.Count(i.Concealed, "trial"),
					)
				}
				fmt.Fprintln(a.stdout, report.OneLine(line))
			}
			return err
		},
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}
