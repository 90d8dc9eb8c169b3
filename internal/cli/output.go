package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
)

// writeResult writes a value as JSON, or else its document.
func (a *app) writeResult(ctx context.Context, o outputFlags, value any, d *document.Document) error {
	return a.writeAll(ctx, report.Result{
		Document: func() (*document.Document, error) { return d, nil },
		JSON:     func(w io.Writer) error { return report.WriteJSON(w, value) },
		Face:     a.command,
	}, o)
}

// present is [app.writeResult] for a command whose only choice is --json.
func (a *app) present(asJSON bool, value any, d *document.Document) error {
	if asJSON {
		return report.WriteJSON(a.data, value)
	}
	return report.WriteText(a.stdout, d, a.command)
}

// say prints notes.
func (a *app) say(notes ...document.Note) error {
	d := new(document.Document)
	for _, note := range notes {
		d.Add(note)
	}
	return report.WriteText(a.stdout, d, a.command)
}

// output writes a run's reports.
func (a *app) output(ctx context.Context, p *project.Project, r *report.Report, o outputFlags) error {
	steady, err := p.SteadyCases(ctx, r.Run)
	r.Project, r.Steady = p, steady
	return errors.Join(err, a.writeAll(ctx, r, o))
}

// A writable is a run's report, an experiment's or another command's result.
type writable interface {
	Write(ctx context.Context, w io.Writer, format string) error
	Save(ctx context.Context, f report.File) error
}

// writeAll writes the files first, so that a closed pipe cannot lose them.
func (a *app) writeAll(ctx context.Context, r writable, o outputFlags) error {
	var faults []error
	for _, spec := range o.outputs {
		file, err := report.ParseFile(spec)
		if err == nil {
			err = r.Save(ctx, file)
		}
		faults = append(faults, err)
		if err == nil {
			fmt.Fprintln(a.stderr, "Wrote", report.OneLine(file.Path))
		}
	}
	return errors.Join(append(faults, a.writeReport(ctx, r, o.printed()))...)
}

// print writes a result as JSON, or else as text.
func (a *app) print(asJSON bool, result any, text func() string) error {
	if asJSON {
		return report.WriteJSON(a.data, result)
	}
	_, err := fmt.Fprint(a.stdout, text())
	return err
}

// writeReport prints a report on standard output.
func (a *app) writeReport(ctx context.Context, r writable, format string) error {
	if format == report.Text {
		return r.Write(ctx, a.stdout, format)
	}
	return r.Write(ctx, a.data, format)
}
