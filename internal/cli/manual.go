package cli

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/docs"
	"github.com/gavel-eval/gavel/internal/problem"
)

// commandTopics names the manual's page for each command that has none of its own name.
var commandTopics = map[string]string{
	"init": "suite", "lint": "suite", "schema": "suite", "demo": "tutorial", "run": "runs", "show": "runs",
	"serve": "web", "grade": "pytest", "baseline": "diff", "compare": "diff", "label": "labels", "review": "labels",
	"calibrate": "calibration", "align": "calibration", "probe": "calibration",
	"promote": "growing", "generate": "growing",
	"import": "deployment", "prune": "deployment", "worker": "deployment",
}

func topics() (names []string) {
	files, _ := fs.Glob(docs.Pages, "*.md") // the pattern is valid
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file, ".md"))
	}
	return names
}

func pageOf(topic string) ([]byte, bool) {
	page, err := docs.Pages.ReadFile(strings.TrimSuffix(topic, ".md") + ".md")
	return page, err == nil
}

// topicOf returns the page that explains a command, or "".
func topicOf(cmd *cobra.Command) string {
	if slices.Contains(topics(), cmd.Name()) {
		return cmd.Name()
	}
	return commandTopics[cmd.Name()]
}

// addHelp adds help to the last group. It shows a command's flags, a page of the manual, or both where they share a name.
func addHelp(root *cobra.Command) {
	last := root.Groups()[len(root.Groups())-1].ID
	root.SetCompletionCommandGroupID(last)
	root.SetHelpCommand(&cobra.Command{
		Use:     "help [COMMAND | TOPIC]",
		Short:   "Show a command's flags, or a page of the manual",
		Example: "  gavel help run\n  gavel help checks",
		GroupID: last,
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return helpNames(root), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(_ *cobra.Command, args []string) error { return help(root, args) },
	})
	root.InitDefaultHelpCmd()
}

func helpNames(root *cobra.Command) []string {
	names := topics()
	for _, cmd := range root.Commands() {
		if cmd.IsAvailableCommand() {
			names = append(names, cmd.Name())
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func help(root *cobra.Command, args []string) error {
	out := root.OutOrStdout()
	page, isTopic := pageOf(strings.Join(args, "-"))
	cmd, _, err := root.Find(args)
	if err != nil && !isTopic && problem.Nearest(args[0], helpNames(root)) == "" {
		return problem.Errorf("there is no command or topic %q; the topics are %s", args[0], strings.Join(topics(), ", "))
	}
	if err != nil && !isTopic {
		return problem.Errorf("there is no command or topic %q; %s", args[0], problem.Suggest(args[0], helpNames(root)))
	}
	if err != nil {
		_, err = out.Write(page)
		return err
	}
	cmd.InitDefaultHelpFlag()
	if err := cmd.Help(); err != nil {
		return err
	}
	switch topic := topicOf(cmd); {
	case isTopic:
		_, err = fmt.Fprintf(out, "\n%s", page)
	case cmd == root:
		_, err = fmt.Fprintf(out, "\nThe manual is in \"gavel help TOPIC\". \"gavel help index\" describes the topics: %s.\n",
			strings.Join(topics(), ", "))
	case topic != "":
		_, err = fmt.Fprintf(out, "\nThe manual has more: gavel help %s\n", topic)
	}
	return err
}
