package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/internal/change"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
)

// How many broken cases, and how many fixed ones, a diff shows with their texts.
const (
	diffTextLimit = 5
	diffJSONLimit = 500
)

func (a *app) diffCommand() *cobra.Command {
	var asJSON, reveal bool
	var limit int
	cmd := &cobra.Command{
		Use:   "diff OLD NEW [CASE]",
		Short: "Show what broke and what was fixed, and tell a drop from noise",
		Long: `Pair the cases of two runs, and test whether more broke than chance explains. No model is called.
` + runHelp + `

Exit codes: 0 no significant drop, 1 one in a blocking bucket or locale, 3 undecided.`,
		Example: `  gavel diff latest~1 latest
  gavel diff baseline.jsonl latest --json
  gavel diff 11 12 oos-014      both answers to one case, in full`,
		Args: cobra.RangeArgs(2, 3),
		RunE: func(cmd *cobra.Command, args []string) error {
			if limit < 0 {
				return problem.Errorf("--limit is %d; it must be 0 or more", limit)
			}
			if asJSON && !cmd.Flags().Changed("limit") {
				limit = diffJSONLimit
			}
			ctx := cmd.Context()
			d, err := a.diff(ctx, args[0], args[1], reveal)
			if err != nil {
				return err
			}
			if len(args) == 3 {
				c, err := d.Case(ctx, args[2])
				if err != nil {
					return err
				}
				if asJSON {
					return report.WriteJSON(a.data, c)
				}
				return c.WriteText(a.stdout)
			}
			a.exit = d.Decision.ExitCode()
			if asJSON {
				return d.WriteJSON(ctx, a.data, limit)
			}
			return d.WriteText(ctx, a.stdout, limit)
		},
	}
	jsonFlag(cmd, &asJSON)
	cmd.Flags().BoolVar(&reveal, "reveal", false, "show the texts of holdout cases")
	cmd.Flags().
		IntVar(&limit, "limit", diffTextLimit, "show the answers of `N` broken cases, and of N fixed ones; 500 with --json")
	return cmd
}

func (a *app) diff(ctx context.Context, oldRef, newRef string, reveal bool) (*change.Diff, error) {
	p, err := a.reader()
	if err != nil {
		return nil, err
	}
	older, err := p.OpenSuiteRun(ctx, oldRef, project.OpenOptions{Reveal: reveal})
	if err != nil {
		return nil, err
	}
	newer, err := p.OpenSuiteRun(ctx, newRef, project.OpenOptions{Reveal: reveal})
	if err != nil {
		return nil, err
	}
	return change.DiffOf(ctx, older, newer)
}
