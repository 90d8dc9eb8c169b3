package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/queue"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/text"
)

func (a *app) pruneCommand() *cobra.Command {
	var p store.Pruning
	var age string
	var allSuites, asJSON bool
	cmd := &cobra.Command{
		Use:   "prune --older-than AGE",
		Short: "Remove old runs, comparisons and traffic from the store",
		Long:  "Remove the suite's old runs, comparisons and traffic from the store, but keep its newest runs.",
		Example: `  gavel prune --older-than 90d --dry-run
  gavel prune --older-than 90d --keep 50 --all-suites`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			number, inDays := strings.CutSuffix(age, "d")
			days, err := strconv.ParseUint(number, 10, 16)
			if !inDays || err != nil {
				return problem.Errorf("--older-than is %q; write a number of days, such as 90d", age)
			}
			if p.Keep < 0 {
				return problem.Errorf("--keep is %d; it must be at least 0", p.Keep)
			}
			h, err := a.history()
			if err != nil {
				return err
			}
			p.Before = time.Now().UTC().AddDate(0, 0, -int(days))
			if !allSuites {
				p.Suite = h.SuiteName
				if p.Suite == "" && a.db() != "" {
					return problem.Errorf(
						"there is no suite here, and other suites may share this store; name one with --suite, or add --all-suites",
					)
				}
			}
			if store.Missing(h.Location) {
				return problem.Errorf("there is no store at %s; name the suite with --suite, or the store with --db", h.Location)
			}
			s, err := h.Store(cmd.Context())
			if err != nil {
				return err
			}
			n, err := s.Prune(cmd.Context(), p)
			if err == nil && !p.DryRun {
				err = queue.Prune(cmd.Context(), h)
			}
			if err != nil {
				return err
			}
			return a.writePruned(p, n, asJSON)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&age, "older-than", "", "remove what is older than `AGE`, in days, such as 90d")
	flags.IntVar(&p.Keep, "keep", 10, "keep each suite's newest `N` runs, however old")
	flags.BoolVar(&allSuites, "all-suites", false, "prune every suite in the store")
	flags.BoolVar(&p.DryRun, "dry-run", false, "show what would change, and change nothing")
	jsonFlag(cmd, &asJSON)
	_ = cmd.MarkFlagRequired("older-than") // it fails only for a flag that does not exist
	return cmd
}

func (a *app) writePruned(p store.Pruning, n store.Pruned, asJSON bool) error {
	if asJSON {
		return report.WriteJSON(a.data, map[string]any{"before": p.Before, "dry_run": p.DryRun, "removed": n})
	}
	verb, whose := "Removed", ""
	if p.DryRun {
		verb = "Would remove"
	}
	if p.Suite != "" {
		whose = " of " + report.OneLine(p.Suite)
	}
	line := fmt.Sprintf(
		"%s %s, %s and %s%s from before %s.",
		verb,
		text.Count(n.Runs, "run"),
		text.Count(n.Comparisons, "comparison"),
		text.Count(n.Traffic, "traffic sample"),
		whose,
		p.Before.Format(time.DateOnly),
	)
	if p.Keep > 0 {
		line += fmt.Sprintf(" A suite keeps its newest %s (--keep).", text.Count(p.Keep, "run"))
	}
	_, err := fmt.Fprintln(a.stdout, line)
	return err
}
