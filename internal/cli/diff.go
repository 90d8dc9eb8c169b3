package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/internal/change"
	"github.com/gavel-eval/gavel/internal/document"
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
	var output outputFlags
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
			if err := output.checkForResult(args...); err != nil {
				return err
			}
			jsonLimit := limit
			if !cmd.Flags().Changed("limit") {
				jsonLimit = diffJSONLimit
			}
			ctx := cmd.Context()
			d, err := a.diff(ctx, args[0], args[1], output.reveal)
			if err != nil {
				return err
			}
			if len(args) == 3 {
				c, err := d.Case(ctx, args[2])
				if err != nil {
					return err
				}
				return a.writeResult(ctx, output, c, c.Document())
			}
			a.exit = d.Decision.ExitCode()
			return a.writeAll(ctx, report.Result{
				Document: func() (*document.Document, error) { return d.Document(ctx, limit) },
				Face:     a.command,
				JSON:     func(w io.Writer) error { return d.WriteJSON(ctx, w, jsonLimit) },
			}, output)
		},
	}
	output.registerForResult(cmd)
	cmd.Flags().
		IntVar(&limit, "limit", diffTextLimit, "show the answers of `N` broken cases, and of N fixed ones; 500 with --json")
	return cmd
}

func (a *app) diff(ctx context.Context, oldRef, newRef string, reveal bool) (*change.Diff, error) {
	p, err := a.projectForReading()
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
