package cli

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/run"
	"github.com/gavel-eval/gavel/internal/text"
)

func (a *app) gradeCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "grade [SUITE]",
		Short: "Grade single answers from standard input, outside a run",
		Long: `Read JSONL cases that carry an answer from standard input, and grade each as it arrives, with
the suite's checks, judge, cache, calibration and reviews. A row may add "criteria", a list
that replaces its bucket's. No target is called, and no run is stored.

Exit codes: 0 all pass, 1 one fails, 2 a row is not valid, 3 one is unresolved.`,
		Example: `  echo '{"question": "Ship to Norway?", "context": "EU only.", "answer": "Yes!", "criteria": ["groundedness"]}' | gavel grade`,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := a.project(args)
			if err != nil {
				return err
			}
			session, err := run.OpenGrader(cmd.Context(), p)
			if err != nil {
				return err
			}
			a.closers = append(a.closers, session)
			worst, invalid, warned := eval.Skipped, false, map[string]bool{}
			out := json.NewEncoder(a.data)
			out.SetEscapeHTML(false)
			err = session.Stream(cmd.Context(), a.process.Stdin, func(line run.GradeLine) error {
				invalid = invalid || line.Graded == nil
				if line.Graded != nil {
					worst = eval.Worse(worst, line.Outcome)
				}
				if asJSON {
					return out.Encode(line)
				}
				return a.writeGraded(line, warned)
			})
			switch {
			case invalid:
				a.exit = exitUsage
			case worst.Resolved():
				a.exit = eval.Decision(worst).ExitCode()
			default:
				a.exit = eval.Undecided.ExitCode()
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a line of JSON for each row")
	a.callFlags(cmd)
	return cmd
}

func (a *app) writeGraded(line run.GradeLine, warned map[string]bool) error {
	if line.Graded == nil {
		fmt.Fprintln(a.stderr, report.Red("gavel:"), report.Clean(line.Problem))
		return nil
	}
	for _, warning := range line.Warnings {
		if !warned[warning] {
			warned[warning] = true
			fmt.Fprintln(a.stderr, report.OneLine(warning))
		}
	}
	text := fmt.Sprintf("%s %s  %s", text.Symbol(string(line.Outcome)), report.OneLine(line.ID), line.Outcome)
	if line.Explanation != "" {
		text += "\n" + report.Indent(line.Explanation, "  ")
	}
	_, err := fmt.Fprintln(a.stdout, text)
	return err
}
