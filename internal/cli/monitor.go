package cli

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/monitor"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/suite"
)

func (a *app) monitorCommand() *cobra.Command {
	var asJSON bool
	var tags []string
	cmd := &cobra.Command{
		Use:   "monitor [FILE...]",
		Short: "Grade a sample of production traffic, and watch for a rise in failures",
		Long: `Grade a sample of logged traffic with the suite's checks and judge, and hold the latest day against
the days before it. A FILE is in any case format; - is JSONL on standard input. With no FILE, show
the stored traffic, and call no model.

Exit codes: 0 healthy, 1 a rise or a failed veto, 2 no usable traffic, 3 too little evidence to say.`,
		Example: `  gavel monitor logs/today.jsonl
  tail -f app.log | gavel monitor -
  gavel monitor                        the trend so far
  gavel monitor --compare old,new      two arms of an A/B test
  gavel show traffic:2026-03-01        one day's failures`,
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := a.monitor(cmd.Context(), args, tags)
			if err != nil {
				return err
			}
			var unusable error
			a.exit = r.Decision.ExitCode()
			if len(args) > 0 {
				unusable = r.Doubt()
			}
			worded := struct {
				*monitor.Report
				Warnings []string `json:"warnings"`
			}{r, document.Texts(r.Warnings, document.Warning, a.command)}
			return cmp.Or(unusable, a.present(asJSON, worded, r.Document()))
		},
	}
	cmd.Flags().StringSliceVar(&tags, "compare", nil, "with no FILE, hold the second of two `TAGS` against the first")
	a.callFlags(cmd)
	a.distributedFlags(cmd)
	jsonFlag(cmd, &asJSON)
	return cmd
}

func (a *app) monitor(ctx context.Context, paths, tags []string) (*monitor.Report, error) {
	p, err := a.project(nil)
	if err != nil {
		return nil, err
	}
	if len(tags) > 0 {
		if len(paths) > 0 { // the webhooks would be told of a test that the suite does not have
			return nil, problem.Errorf("--compare looks at stored traffic; grade the log first, or set monitor.compare")
		}
		if err := suite.CheckComparedTags(tags); err != nil {
			return nil, err
		}
		p.Suite.Monitor.Compare = tags
	}
	if len(paths) == 0 {
		return monitor.Status(ctx, p)
	}
	submitter, err := a.trafficSubmitter(p.History)
	if err != nil {
		return nil, err
	}
	var opt monitor.Options
	if submitter != nil {
		opt.Dispatch = submitter.Dispatch(p.Suite)
	}
	m, err := monitor.Open(ctx, p, opt)
	if err != nil {
		return nil, err
	}
	a.closers = append(a.closers, m)
	defer a.showProgress(-1, func() (int, string) {
		n := m.Counted()
		return n.Graded + n.Errors, fmt.Sprintf(" graded · %d received · %d sampled", n.Received, n.Sampled)
	})()
	return m.Run(ctx, paths, a.process.Stdin, slog.New(slog.NewTextHandler(progressAwareWriter{a}, nil)))
}
