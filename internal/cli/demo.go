package cli

import (
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/examples"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/run"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/suite"
)

const demoRecording = "replies.jsonl"

func (a *app) demoCommand() *cobra.Command {
	var output outputFlags
	cmd := &cobra.Command{
		Use:   "demo [DIR]",
		Short: "Unpack an example and run it, with no key or network",
		Long: `Unpack an example, a shop's support bot, into DIR (default gavel-demo) and run it.
The judges are two small open models. Their replies come from a file, so no model is called.
DIR must be new, empty or an earlier demo's. Files that you have edited are kept.`,
		Example: `  gavel demo
  gavel demo shop -o report.html`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if a.suiteFlag != "" {
				return problem.Errorf("the demo has its own suite; leave out --suite, or use `%s run`", a.program())
			}
			if err := output.check(); err != nil {
				return err
			}
			dir := filepath.Clean(append(args, "gavel-demo")[0])
			if err := a.unpackDemo(dir); err != nil {
				return err
			}
			a.calls.Replay = filepath.Join(dir, demoRecording)
			if err := a.run(cmd.Context(), nil, nil, run.Options{}, output); err != nil {
				return err
			}
			w := a.stdout
			if output.printed() != report.Text {
				w = a.stderr
			}
			return a.writeDemoSteps(w, dir)
		},
	}
	output.register(cmd)
	return cmd
}

// unpackDemo writes the example to dir, and makes it the command's suite.
func (a *app) unpackDemo(dir string) error {
	edited, err := examples.Unpack(dir)
	if err != nil {
		return err
	}
	fmt.Fprintf(a.stderr, "The example, a shop's support bot, is in %s.\n", report.OneLine(dir))
	for _, path := range edited {
		fmt.Fprintf(a.stderr, "Kept your changes to %s; delete it to get the original back.\n", report.OneLine(path))
	}
	a.suiteFlag = filepath.Join(dir, suite.DefaultFile)
	if err = a.loadEnv(); a.dbFlag == "" && a.db() != "" {
		a.dbFlag = store.Beside(dir) // GAVEL_DB may be a team's store, which is no place for a demo
	}
	return err
}

func (a *app) writeDemoSteps(w io.Writer, dir string) error {
	in := func(file string) *app {
		return &app{process: a.process, suiteFlag: filepath.Join(dir, file), dbFlag: a.dbFlag}
	}
	steps := "\nThe judges are two small open models. Their replies are real and unedited, and one is wrong about del-002.\n\n"
	steps += report.Bold("Try next") + "\n"
	for _, step := range [][2]string{
		{"Read a failure, with the judge's prompt and reply:", a.command(hint.Gavel("show", "latest", "edge-002").Switch("prompts"))},
		{"See the gate block version 2 of the bot:", in("gavel-v2.yaml").command(hint.Gavel("run").With("replay", a.calls.Replay))},
		{"Then see which cases it broke, and whether that could be noise:", a.command(hint.Gavel("diff", "latest~1", "latest"))},
		{"Have the judge choose between the two versions, blind and in both orders:", a.command(hint.Gavel("compare", "latest~1", "latest"))},
		{"Read the runs, compare them and label answers in a browser:", a.command(hint.Gavel("serve"))},
		{"Review the suite's health:", a.command(hint.Gavel("lint"))},
		{"Find the judge's mistakes, against the example's model-labelled verdicts:", a.command(hint.Gavel("calibrate"))},
		{"Use a live judge (set OPENAI_API_KEY, or name a local server in this file):", in("gavel-live.yaml").command(hint.Gavel("run"))},
	} {
		steps += fmt.Sprintf("  %s\n    %s\n", step[0], report.Bold(report.Clean(step[1])))
	}
	_, err := io.WriteString(w, steps)
	return err
}
