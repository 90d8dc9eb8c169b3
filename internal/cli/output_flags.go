package cli

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/report"
)

// outputFlags say how to write a run's report. The zero value is text.
type outputFlags struct {
	format string
	json   bool
	reveal bool
	// outputs are files, as [report.ParseFile] reads them.
	outputs []string
}

func (o *outputFlags) register(cmd *cobra.Command) {
	o.registerAs(cmd, report.Formats(), ".html, .xml, .md, .csv, .json, .jsonl, .txt")
}

// registerForResult is for a command that gives a [report.Result].
func (o *outputFlags) registerForResult(cmd *cobra.Command) {
	o.registerAs(cmd, report.ResultFormats(), ".md, .html, .json, .txt")
}

func (o *outputFlags) registerAs(cmd *cobra.Command, formats []string, extensions string) {
	flags := cmd.Flags()
	flags.StringVar(&o.format, "format", "", "print the report as `FORMAT`: "+strings.Join(formats, ", "))
	flags.BoolVar(&o.json, "json", false, "the same as --format json")
	flags.StringArrayVarP(
		&o.outputs,
		"output",
		"o",
		nil,
		"also write a report to `FILE`: "+extensions+", or FORMAT=FILE; repeatable",
	)
	flags.BoolVar(&o.reveal, "reveal", false, "show the texts of holdout cases")
	cmd.MarkFlagsMutuallyExclusive("format", "json")
}

func (o outputFlags) printed() string {
	switch {
	case o.json:
		return "json"
	case o.format == "":
		return report.Text
	}
	return o.format
}

// files returns the paths that reports are written to.
func (o outputFlags) files() (paths []string) {
	for _, spec := range o.outputs {
		if file, err := report.ParseFile(spec); err == nil {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// check refuses, before any call is paid for, what would fail afterwards.
func (o outputFlags) check() error {
	var problems problem.List
	problems.Add(report.CheckFormat(o.printed()))
	taken := map[string]bool{}
	for _, spec := range o.outputs {
		file, err := report.ParseFile(spec)
		if problems.Add(err) || problems.Add(file.Check()) {
			continue
		}
		path, _ := filepath.Abs(file.Path)
		if taken[path] {
			problems.Add(problem.Errorf("%s is named as an output twice; give each report its own file", file.Path))
		}
		taken[path] = true
	}
	return problems.Err()
}

// checkForGrid refuses the formats that cannot hold several runs.
func (o outputFlags) checkForGrid() error {
	err := report.CheckGridFormat(o.printed())
	for _, spec := range o.outputs {
		if file, unread := report.ParseFile(spec); unread == nil {
			err = cmp.Or(err, report.CheckGridFormat(file.Format))
		}
	}
	return err
}

// checkForResult refuses the formats that only a run has, and a file that the command reads.
func (o outputFlags) checkForResult(inputs ...string) error {
	asked := []string{o.printed()}
	for _, spec := range o.outputs {
		if file, unread := report.ParseFile(spec); unread == nil {
			asked = append(asked, file.Format)
		}
	}
	for _, format := range asked {
		if !slices.Contains(report.ResultFormats(), format) {
			return problem.Errorf("this report cannot be written as %q; use text, markdown, html or json", format)
		}
	}
	return cmp.Or(o.check(), o.checkOverwrites(inputs...))
}

// checkOverwrites refuses a report that would replace one of the run's own files. A run that failed against
// a baseline would otherwise pass the next time, against itself.
func (o outputFlags) checkOverwrites(inputs ...string) error {
	for _, path := range o.files() {
		output, _ := filepath.Abs(path)
		for _, input := range inputs {
			if abs, _ := filepath.Abs(input); input != "" && abs == output {
				return problem.Place{
					File: path,
				}.Errorf(
					"is named by another flag too, and the report would replace it; give the report its own file",
				)
			}
		}
	}
	return nil
}
