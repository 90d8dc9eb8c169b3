package cli

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/internal/atomicfile"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/sample"
	"github.com/gavel-eval/gavel/internal/text"
)

type labelFlags struct {
	sample.Options
	against, output, read, rater string
	json                         bool
}

func (a *app) labelCommand() *cobra.Command {
	var f labelFlags
	cmd := &cobra.Command{
		Use:   "label [RUN | SAMPLE]",
		Short: "Draw random answers for people to label, in the browser or a spreadsheet",
		Long: `Draw a random sample of a run's answers, with each bucket and locale in proportion. People
label it blind in ` + "`gavel serve`" + `, or in a sheet. Their labels calibrate the judge and correct the
run's pass rates. The same run gives the same sample. With no argument, list the samples.
` + runHelp,
		Example: `  gavel label latest
  gavel label traffic                      50 answers from production
  gavel label latest --tag refunds         where the labels are too few
  gavel label latest --doubtful            those that teach the judge most
  gavel label latest --against latest~1    pairs, in random order
  gavel label latest -o ana.xlsx           a blind sheet
  gavel label --read ana.xlsx --rater Ana`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			draws := slices.ContainsFunc([]string{"size", "criterion", "tag", "against", "doubtful"}, cmd.Flags().Changed)
			switch {
			case f.read != "" && (len(args) > 0 || draws || f.output != ""):
				return problem.Errorf("--read takes only --rater; the sheet's keys say which sample it is from")
			case f.read == "" && f.rater != "":
				return problem.Errorf("--rater goes with --read; a sheet is the same for every rater")
			case len(args) == 0 && (draws || f.output != ""):
				args = []string{"latest"}
			}
			p, err := a.project(nil)
			if err != nil {
				return err
			}
			s := p.Suite
			if f.read != "" {
				return a.readSheet(s.LabelFiles(), f)
			}
			if len(args) == 0 {
				return a.listSamples(s.LabelFiles(), f.json)
			}
			drawn, err := sample.Open(s.LabelFiles(), args[0])
			if errors.Is(err, sample.ErrNone) {
				drawn, err = f.draw(cmd.Context(), p, args[0])
			} else if err == nil && draws {
				err = problem.Errorf("%s is a sample that has been drawn; to draw more, name its run", args[0])
			}
			if err != nil {
				return err
			}
			return a.writeSample(s.LabelFiles(), drawn, f)
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&f.Size, "size", sample.DefaultSize, "draw `N` answers; a larger number adds to the sample")
	flags.StringVar(&f.Criterion, "criterion", "", "label by the criterion of this `NAME` only")
	flags.StringSliceVar(&f.Tags, "tag", nil, "draw only from the cases with one of these `TAGS`")
	flags.BoolVar(&f.Doubtful, "doubtful", false, "draw the answers of which the judge is least sure, for gavel align")
	flags.StringVar(&f.against, "against", "", "draw pairs, with the answers of this older `RUN`")
	flags.StringVarP(&f.output, "output", "o", "", "write a blind sheet to `FILE`: .xlsx or .csv")
	flags.StringVar(&f.read, "read", "", "add the labels of a sheet `FILE` that was filled in")
	flags.StringVar(&f.rater, "rater", "", "with --read, the `NAME` of who filled it in")
	jsonFlag(cmd, &f.json)
	return cmd
}

func (f labelFlags) draw(ctx context.Context, p *project.Project, ref string) (*sample.Sample, error) {
	run, err := p.Open(ctx, ref, project.OpenOptions{})
	if err != nil {
		return nil, err
	}
	if f.against != "" {
		older, err := p.OpenSuiteRun(ctx, f.against, project.OpenOptions{})
		if err != nil {
			return nil, err
		}
		f.Against = older.Recorded()
	}
	return sample.Draw(ctx, p.Suite, run.Recorded(), f.Options)
}

func (a *app) writeSample(files *label.Files, s *sample.Sample, f labelFlags) error {
	labels, err := sample.ReadLabels(files)
	if err == nil && f.output != "" {
		err = saveSheet(s, f.output)
	}
	if err != nil {
		return err
	}
	p := s.Progress(labels)
	if p.Answers < f.Size && f.Size != sample.DefaultSize {
		a.remark("The run has only %s to draw.", text.Count(p.Answers, p.Noun()))
	}
	return a.present(f.json, p, p.Document(f.output))
}

// saveSheet replaces no file: it may hold hours of labels that have not been read back.
func saveSheet(s *sample.Sample, path string) error {
	format, err := sample.SheetFormatOf(path)
	if err != nil {
		return err
	}
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return problem.Errorf("%s exists, and may hold someone's labels; choose another name, or delete it", path)
	}
	if err := atomicfile.Write(path, func(w io.Writer) error { return s.WriteSheet(w, format) }); err != nil {
		return problem.Errorf("%w", err)
	}
	return nil
}

func (a *app) listSamples(files *label.Files, asJSON bool) error {
	samples, unreadable := sample.All(files)
	labels, err := sample.ReadLabels(files)
	if err = errors.Join(unreadable, err); err != nil {
		return err
	}
	if aside := sample.SetAside(files); len(aside) > 0 {
		a.remark("%s", aside)
	}
	list := make([]*sample.Progress, len(samples))
	for i, s := range samples {
		list[i] = s.Progress(labels)
	}
	return a.present(asJSON, map[string]any{"samples": list}, sample.ListDocument(list))
}

func (a *app) readSheet(files *label.Files, f labelFlags) error {
	in, err := os.Open(f.read)
	if err != nil {
		return problem.Errorf("%w", err)
	}
	defer in.Close()
	n, err := sample.ReadSheet(files, in, f.read, f.rater)
	if err != nil {
		return err
	}
	if f.json {
		return report.WriteJSON(a.data, n)
	}
	return a.say(document.Sayf("%s Measure the judge with:", n).Then(hint.Gavel("calibrate")))
}
