package cli

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/internal/monitor"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/text"
)

func (a *app) monitorCommand() *cobra.Command {
	var asJSON bool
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
  gavel show traffic:2026-03-01        one day's failures`,
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := a.monitor(cmd.Context(), args)
			if err != nil {
				return err
			}
			var unusable error
			a.exit = r.Decision.ExitCode()
			if len(args) > 0 {
				unusable = r.Doubt()
			}
			return cmp.Or(unusable, a.print(asJSON, r, func() string { return a.monitorText(r) }))
		},
	}
	a.callFlags(cmd)
	a.distributedFlags(cmd)
	jsonFlag(cmd, &asJSON)
	return cmd
}

func (a *app) monitor(ctx context.Context, paths []string) (*monitor.Report, error) {
	p, err := a.project(nil)
	if err != nil {
		return nil, err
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
	return m.Run(ctx, paths, a.process.Stdin, slog.New(slog.NewTextHandler(besideBar{a}, nil)))
}

func (a *app) monitorText(r *monitor.Report) string {
	stages := report.TermTable{Align: "lr"}
	figures := report.TermTable{Align: "lrrrrr"}
	days := report.TermTable{Align: "llrrr"}
	stages.Add(r.Stages.Table())
	out := fmt.Sprintf(
		"%s  %s · traffic · %s\n\n%s",
		report.Headline(r.Decision),
		report.OneLine(r.Suite),
		report.OneLine(r.Reason),
		&stages,
	)
	if t := r.Trend; t != nil {
		figures.Add(t.Table())
		out += fmt.Sprintf("\n%s\n%s", report.Bold(t.Table().Title), &figures)
		last, _ := time.Parse(time.DateOnly, t.To)
		byDay := t.DayTable(last.AddDate(0, 0, -6).Format(time.DateOnly))
		if len(byDay.Rows) > 0 && byDay.Rows[0].Cells[0] != t.To {
			days.Add(byDay)
			out += "\n" + days.String()
		}
		out += "\n"
		if t.Users != nil {
			out += t.Users.String() + "\n"
		}
		out += fmt.Sprintf("Read the failures: %s\n", a.command("show traffic:"+t.To))
	} else if r.Stages.Received == 0 {
		out += fmt.Sprintf("\nGrade a log with: %s\n", a.command("monitor FILE"))
	}
	if r.Review > 0 {
		out += fmt.Sprintf("%s for a person to decide: %s\n", text.Count(r.Review, "grade"), a.command("review traffic"))
	}
	if r.Stages.Calls > 0 {
		spent := fmt.Sprintf("%s · cost %s", text.Count(r.Stages.Calls, "judge call"), text.Cost(r.Stages.Cost))
		out += report.Faint(spent) + "\n"
	}
	for _, warning := range r.Warnings {
		out += report.WarningLine(warning)
	}
	return out
}
