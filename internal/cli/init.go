package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/convert"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/setup"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/text"
)

func (a *app) initCommand() *cobra.Command {
	var c setup.Choices
	var judge, from, question, listen string
	var yes, asJSON bool
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Start a suite for your own app",
		Long: `Write gavel.yaml, starter cases and a schema for your editor into DIR (default the working folder).
On a terminal it asks what the flags leave open. It overwrites nothing,
and calls your app only if you agree.`,
		Example: `  gavel init
  gavel init evals --python myapp:answer_question
  gavel init --from promptfooconfig.yaml
  gavel init --http http://localhost:8000/chat --judge none
  gavel init --http http://localhost:8000/chat --ask "Where is order 12?"`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if a.suiteFlag != "" {
				return problem.Errorf("init takes a folder; leave out --suite, as in `%s init evals`", a.program())
			}
			c.Dir = filepath.Clean(append(args, ".")[0])
			if from != "" {
				c.SetJudge(judge)
				return a.convert(from, c, asJSON)
			}
			for _, kind := range setup.TargetKinds {
				if f := cmd.Flags().Lookup(kind.Key); f.Changed {
					c.Kind, c.Target = kind.Key, f.Value.String()
				}
			}
			asks := !yes && isTerminal(a.process.Stdin) && isTerminal(a.process.Stderr)
			interview := setup.Interview{In: bufio.NewReader(a.process.Stdin), Out: a.stderr}
			if err := a.choose(cmd.Context(), interview, &c, judge, asks); err != nil {
				return err
			}
			if asks && c.Kind == "http" && question == "" {
				var err error
				if question, err = interview.Question(cmd.Context()); err != nil {
					return err
				}
			}
			if err := a.tryService(cmd.Context(), &c, question, listen); err != nil {
				return err
			}
			written, err := c.Write()
			if err != nil {
				return err
			}
			if !asJSON {
				return a.writeInitSteps(c, written)
			}
			result := map[string]any{"files": written, "judge": nil}
			if c.Judge != "" {
				result["judge"] = c.Judge
			}
			return report.WriteJSON(a.data, result)
		},
	}
	flags := cmd.Flags()
	var kinds []string
	for _, kind := range setup.TargetKinds {
		flags.String(kind.Key, "", fmt.Sprintf("the app is %s, as `%s`", kind.Title, kind.Form))
		kinds = append(kinds, kind.Key)
	}
	flags.StringVar(&from, "from", "", "start from promptfoo's configuration, or another tool's export, at `PATH`")
	cmd.MarkFlagsMutuallyExclusive(append(kinds, "from")...)
	flags.StringVar(&judge, "judge", "", "the judge's `PROVIDER:NAME`, or none (default one whose key is set)")
	flags.StringVar(&c.JudgeURL, "judge-url", "", "the `URL` of the judge's server, if it is not the provider's")
	flags.StringVar(&question, "ask", "", "send the service this `QUESTION`, and write the paths and traces that fit")
	flags.StringVar(&listen, "listen", "", "take that question's trace at `HOST:PORT` (default 127.0.0.1:4318)")
	flags.BoolVarP(&yes, "yes", "y", false, "ask nothing, and take the defaults")
	jsonFlag(cmd, &asJSON)
	return cmd
}

// convert exits as undecided if something is left for the user to convert.
func (a *app) convert(from string, c setup.Choices, asJSON bool) error {
	a.suiteFlag = filepath.Join(c.Dir, suite.DefaultFile)
	if err := c.Validate(); err != nil {
		return err
	}
	options := convert.Options{Judge: c.Judge, JudgeURL: c.JudgeURL, Getenv: a.process.Env.Get}
	start := convert.Promptfoo
	if convert.IsExport(from) {
		start = convert.Export
	}
	result, err := start(from, c.Dir, options)
	if err != nil {
		return err
	}
	lines := []string{"Wrote " + strings.Join(result.Written, ", ") + ": " + text.Count(result.Cases, "case") + "."}
	lines = append(lines, result.Notes...)
	switch {
	case len(result.Gaps) > 0:
		a.exit = eval.Undecided.ExitCode()
		lines = append(
			lines,
			"",
			"Not converted. The suite lists these under not_converted, and does not run until that is gone:",
		)
		lines = append(lines, result.Gaps...)
	case result.Cases == 0:
	case result.Variants > 0:
		lines = append(
			lines,
			"Run its "+text.Count(result.Variants, "variant")+" with: "+a.command(hint.Gavel("run").With("variants", "all")),
		)
	default:
		lines = append(lines, "Run it with: "+a.command(hint.Gavel("run")))
	}
	return a.print(asJSON, result, func() string { return report.Clean(strings.Join(lines, "\n")) + "\n" })
}

// choose settles what the flags leave open.
func (a *app) choose(ctx context.Context, interview setup.Interview, c *setup.Choices, judge string, asks bool) error {
	a.suiteFlag = filepath.Join(c.Dir, suite.DefaultFile)
	if err := setup.CheckFree(c.Dir); err != nil {
		return err
	} else if err := a.loadEnv(); err != nil {
		return err
	}
	c.SetJudge(judge)
	if err := c.Validate(); err != nil {
		return err
	}
	if asks && c.Kind == "" {
		if err := interview.Target(ctx, c); err != nil {
			return err
		}
	}
	switch proposed := c.Propose(a.process.Env.Get); {
	case judge != "":
	case asks:
		return interview.Judge(ctx, c, proposed)
	case proposed.Model != "":
		c.Judge = proposed.Model
		fmt.Fprintf(a.stderr, "%s is set, so the judge is %s.\n", proposed.Key, proposed.Model)
	}
	return nil
}

// tryService sends a question, if there is one, and shows what came back.
func (a *app) tryService(ctx context.Context, c *setup.Choices, question, listen string) error {
	if question == "" {
		return nil
	}
	if c.Kind != "http" {
		return problem.Errorf("--ask tries a service; add --http URL")
	}
	fmt.Fprint(a.stderr, "Asking the service, and waiting a few seconds for its trace.\n\n")
	d, err := c.Try(ctx, a.process.Env, listen, question)
	if err != nil {
		return err
	}
	return report.WriteText(a.stderr, d, a.command)
}

func (a *app) writeInitSteps(c setup.Choices, written []string) error {
	steps := "\n"
	for _, path := range written {
		steps += "Wrote " + report.OneLine(path) + "\n"
	}
	if c.Kind == "" {
		steps += "There is no target yet, so a run grades the sample answers.\n"
	}
	if c.Judge == "" {
		steps += "There is no judge yet, so only code grades. " + suite.DefaultFile + " says how to add one.\n"
	}
	steps += fmt.Sprintf(
		"\n%s\n  Run the suite:\n    %s\n  Put your users' questions in %s, then review the suite:\n    %s\n",
		report.Bold("Next"),
		report.Bold(
			report.Clean(a.command(hint.Gavel("run"))),
		),
		report.OneLine(filepath.Join(c.Dir, setup.CasesFile)),
		report.Bold(report.Clean(a.command(hint.Gavel("lint")))),
	)
	_, err := io.WriteString(a.stdout, steps)
	return err
}

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of the suite file, for editors",
		Example: "  gavel schema > " + setup.SchemaFile,
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := io.WriteString(a.data, setup.Schema)
			return err
		},
	}
}
