package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/monitor"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/text"
)

func (a *app) gateCommand() *cobra.Command {
	var output outputFlags
	cmd := &cobra.Command{
		Use:   "gate [RUN]",
		Short: "Decide a run again, with the reviews made since",
		Long: `Decide a run again, with the reviews in the suite's label files, and exit with the decision.
` + runHelp + ` The default is latest. No model is called.

` + decisionHelp,
		Example: `  gavel gate latest
  gavel gate run.jsonl     a run file that CI kept`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := output.check(); err != nil {
				return err
			}
			r, _, err := a.reviewed(cmd.Context(), append(args, "latest")[0])
			if err == nil {
				err = project.RefuseTraffic(r.Ref, r.Header)
			}
			if err != nil {
				return err
			}
			a.exit = r.Gate.Decision.ExitCode()
			return a.output(cmd.Context(), r, output)
		},
	}
	output.register(cmd)
	return cmd
}

// reviewed decides a run with the reviews made since. The files are nil where there is no suite.
func (a *app) reviewed(ctx context.Context, ref string) (*report.Report, *label.Files, error) {
	h, historyErr := a.history()
	s, files, err := a.suiteAtHand()
	if err = cmp.Or(historyErr, err); err != nil {
		return nil, nil, err
	}
	r, err := a.report(ctx, h, ref, func(header *eval.Header) error {
		if files != nil && header.IsTraffic() {
			return monitor.AddPeople(s, header)
		}
		if files == nil {
			a.remark("There is no %s here, so no later review counts; name the suite with --suite.", suite.DefaultFile)
			return nil
		}
		changed, err := project.ApplyReviews(files, header)
		if changed > 0 {
			a.remark("With %s made since the run.", text.Count(changed, "review"))
		}
		if err == nil {
			a.sample(files, header)
		}
		return err
	})
	return r, files, err
}

// labelFiles returns the label files of the suite at hand, or nil if there is none and none was named.
func (a *app) labelFiles() (*label.Files, error) {
	_, files, err := a.suiteAtHand()
	return files, err
}

func (a *app) suiteAtHand() (*suite.Suite, *label.Files, error) {
	if _, missing := os.Stat(a.suitePath()); missing != nil && a.suiteFlag == "" {
		return nil, nil, nil
	}
	s, err := suite.Load(a.suitePath())
	if err != nil {
		return nil, nil, err
	}
	a.closers = append(a.closers, s)
	return s, s.LabelFiles(), nil
}

// addSample adds the labels of a random sample of the run, if the run's suite is at hand. A suite
// that is being edited must not keep anyone from reading a run.
func (a *app) addSample(h *eval.Header) error {
	s, files, err := a.suiteAtHand()
	if files != nil && h.IsTraffic() { // it has no decision to keep, so it is shown as it stands
		err = monitor.AddPeople(s, h)
	}
	if err != nil {
		a.remark("The suite's labels are left out: %v", err)
	} else if files != nil && !h.IsTraffic() {
		a.sample(files, h)
		then := &eval.Header{Graders: h.Graders, Comparing: h.Comparing, Plan: h.Plan, Reviews: h.Reviews}
		if changed, _ := project.ApplyReviews(files, then); changed > 0 { // gate reports what is wrong with a review
			a.remark(
				"This is the run as it was decided. For the decision with %s made since, use `%s gate`.",
				text.Count(changed, "review"),
				program(),
			)
		}
	}
	return nil
}

// sample only remarks on a fault, since a sample changes no decision.
func (a *app) sample(files *label.Files, h *eval.Header) {
	if err := project.AddSample(files, h); err != nil {
		a.remark("The labelled sample is left out: %v", err)
	}
}

func (a *app) remark(format string, args ...any) {
	fmt.Fprintln(a.stderr, report.Faint(report.OneLine(fmt.Sprintf(format, args...))))
}
