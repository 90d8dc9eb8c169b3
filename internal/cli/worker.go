package cli

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/queue"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/run"
)

func (a *app) workerCommand() *cobra.Command {
	var grace time.Duration
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "worker [SUITE]",
		Short: "Take trials and production samples from a shared PostgreSQL store",
		Long: `Take the work that run, monitor and serve submit with --distributed. A worker uses its own checkout
and keys, and takes only work of the same suite, cases and tracked files.

On SIGINT or SIGTERM it finishes what is under way, and exits 0.`,
		Example: `  export GAVEL_DB=postgres://gavel@db.internal/gavel
  gavel worker                on each machine
  gavel run --distributed     on any one`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if grace <= 0 {
				return problem.Errorf("--grace is %v; write a length of time such as 20s", grace)
			}
			p, err := a.project(args)
			if err != nil {
				return err
			}
			a.stopsBySignal = true
			if err := queue.Work(cmd.Context(), p, grace, a.logger(asJSON)); cmd.Context().Err() == nil {
				return err
			}
			return nil
		},
	}
	cmd.Flags().IntVar(&a.calls.Concurrency, "concurrency", 0, concurrencyHelp)
	cmd.Flags().
		DurationVar(&grace, "grace", 20*time.Second, "when told to stop, hand back what is not done within this `TIME`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the logs as JSON")
	return cmd
}

// logger is the log of a command that runs until it is stopped.
func (a *app) logger(asJSON bool) *slog.Logger {
	if asJSON {
		return slog.New(slog.NewJSONHandler(a.process.Stderr, nil))
	}
	return slog.New(slog.NewTextHandler(a.stderr, nil))
}

// distribution is the choice to leave the calls to workers.
type distribution struct {
	on   bool
	wait time.Duration
}

func (a *app) distributedFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.distribution.on, "distributed", false, "leave the calls to the workers of a PostgreSQL store")
	cmd.Flags().
		DurationVar(&a.distribution.wait, "worker-wait", queue.DefaultWait, "with --distributed, stop when there has been no matching worker for this `TIME`")
}

// submitter returns nil without --distributed.
func (a *app) submitter(h *project.History) (*queue.Submitter, error) {
	if !a.distribution.on {
		return nil, nil
	}
	notice := func(text string) { fmt.Fprintln(a.stderr, report.OneLine(text)) }
	return &queue.Submitter{History: h, Wait: a.distribution.wait, Notice: notice}, queue.NeedPostgres(h)
}

// trafficSubmitter is submitter for the commands that grade traffic.
func (a *app) trafficSubmitter(h *project.History) (*queue.Submitter, error) {
	submitter, err := a.submitter(h)
	switch {
	case submitter == nil || err != nil:
		return nil, err
	case a.calls.NoCache:
		return nil, problem.Errorf("--distributed cannot go with --no-cache for traffic; leave out one of the two")
	}
	return submitter, run.Distributable(a.calls)
}
