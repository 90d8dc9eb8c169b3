package cli

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/grow"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/probe"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/summary"
)

// addCompletion completes arguments and flags by what the help calls them, such as RUN or FORMAT.
// Whatever cannot be read completes nothing: a shell has no place for an error.
func (a *app) addCompletion(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		a.addCompletion(sub)
	}
	if cmd.HasParent() && !cmd.HasSubCommands() && cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = a.completeArgument
	}
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		_ = cmd.RegisterFlagCompletionFunc(f.Name, a.completeFlag(f)) // it fails only for a flag that has its own
	})
}

func (a *app) completeArgument(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	names := strings.Fields(strings.NewReplacer("[", "", "]", "").Replace(cmd.Use))[1:]
	if n := len(names); n == 0 || len(args) >= n && !strings.HasSuffix(names[n-1], "...") {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	switch strings.TrimSuffix(names[min(len(args), len(names)-1)], "...") {
	case "SUITE":
		return []string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt
	case "DIR":
		return nil, cobra.ShellCompDirectiveFilterDirs
	case "RUN", "OLD", "NEW":
		return a.completeRun(cmd.Context(), typed)
	case "CASE":
		return offer("", typed, a.casesOfRun(cmd.Context(), append(args, "latest")[max(0, slices.Index(names, "NEW"))]))
	case "CRITERION":
		return offer("", typed, a.namesInSuite("criterion"))
	case "VERDICT":
		return offer("", typed, []string{string(eval.Pass), string(eval.Fail)})
	}
	return nil, cobra.ShellCompDirectiveDefault
}

func (a *app) completeFlag(f *pflag.Flag) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 && strings.Contains(cmd.Use, "[SUITE]") {
			a.suiteFlag = args[0]
		}
		var earlier string
		if f.Value.Type() == "stringSlice" {
			earlier = typed[:strings.LastIndex(typed, ",")+1]
		}
		var choices []string
		switch value, _ := pflag.UnquoteUsage(f); {
		case value == "RUN":
			return a.completeRun(cmd.Context(), typed)
		case slices.Contains([]string{"FILE", "PATH", "CANDIDATE", "COMMAND"}, value):
			return nil, cobra.ShellCompDirectiveDefault
		case value == "FORMAT":
			choices = report.Formats()
		case value == "KINDS":
			choices = grow.DraftKinds()
		case value == "PROBES":
			choices = probe.Names()
		case slices.Contains([]string{"bucket", "criterion", "locale", "tag", "case", "split"}, f.Name):
			choices = a.namesInSuite(f.Name)
		}
		return offer(earlier, typed, choices)
	}
}

// offer returns the choices that fit what is typed, after the earlier items of a list.
func offer(earlier, typed string, choices []string) (fitting []string, _ cobra.ShellCompDirective) {
	for _, choice := range choices {
		if strings.HasPrefix(earlier+choice, typed) && choice != "" && report.OneLine(choice) == choice {
			fitting = append(fitting, earlier+choice)
		}
	}
	return fitting, cobra.ShellCompDirectiveNoFileComp
}

// completeRun offers the newest runs or, if none fits, files.
func (a *app) completeRun(ctx context.Context, typed string) ([]string, cobra.ShellCompDirective) {
	var runs []*eval.Header
	if p, err := a.projectForReading(); err == nil {
		runs, _, _ = p.List(ctx, 20)
	}
	var fitting []string
	add := func(ref string, run *eval.Header) {
		about := run.Started.Local().Format("2006-01-02 15:04")
		if run.End != nil {
			about += fmt.Sprint(" ", run.End.Decision)
		}
		if strings.HasPrefix(ref, typed) {
			fitting = append(fitting, cobra.CompletionWithDesc(ref, report.ClipLine(about+" "+run.Note, 60)))
		}
	}
	for i, ref := range []string{"latest", "latest~1"}[:min(2, len(runs))] {
		add(ref, runs[i])
	}
	for _, run := range runs {
		add(strconv.FormatInt(run.ID, 10), run)
	}
	if fitting == nil {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return fitting, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

func (a *app) casesOfRun(ctx context.Context, ref string) (ids []string) {
	p, err := a.projectForReading()
	if err != nil || !project.IsStored(ref) {
		return nil
	}
	if h, err := p.Identify(ctx, ref); err == nil {
		for _, c := range h.Plan {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

// namesInSuite returns the suite's names of a kind. It starts none of the user's code.
func (a *app) namesInSuite(kind string) []string {
	cfg, err := suite.ReadConfig(a.suitePath())
	if err != nil {
		return nil
	}
	s, names := &suite.Suite{Config: cfg, Dir: filepath.Dir(a.suitePath())}, map[string]bool{}
	switch kind {
	case "bucket":
		return s.BucketNames()
	case "locale":
		return s.LocaleNames()
	case "criterion":
		return slices.Compact(slices.Sorted(slices.Values(append(s.CriterionNames(), judge.Builtins()...))))
	case "split":
		return []string{summary.MainSplit, eval.Holdout, "all"}
	}
	for row, err := range s.Rows() {
		if err != nil {
			continue
		}
		if kind == "case" {
			names[row.Case.ID] = true
			continue
		}
		for _, tag := range row.Case.Tags {
			names[tag] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}
