package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/atomicfile"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/gate"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

func (a *app) baselineCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "baseline RUN FILE",
		Short: "Write a run as a file to commit, for later runs to be held against",
		Long: `Write a finished run as a small run file to commit, so that CI can hold a change
against it. It has the cases, answers, grades and the reviews made so far, but no judge
prompts and no holdout texts. ` + runHelp,
		Example: `  gavel baseline latest baseline.jsonl
  gavel run --baseline baseline.jsonl`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			path := args[1]
			if err := checkBaselinePath(path); err != nil {
				return err
			}
			_, r, err := a.openToDecide(cmd.Context(), args[0], false)
			if err != nil {
				return err
			}
			if err := summary.Finished(r.Summary, r.Ref, r.Resume()); err != nil {
				return err
			}
			err = atomicfile.Write(path, func(w io.Writer) error { return store.WriteBaseline(cmd.Context(), w, r.Recorded()) })
			if err != nil {
				if pathErr, ok := errors.AsType[*fs.PathError](err); ok { // its path is a temporary file's
					return problem.Place{File: path}.Errorf("cannot be written: %w; check its folder", pathErr.Err)
				}
				return err
			}
			return a.writeBaselineReceipt(r, path, asJSON)
		},
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

// checkBaselinePath lets a baseline replace only a run file: a slip such as cases.jsonl must lose nothing.
func checkBaselinePath(path string) error {
	at := problem.Place{File: path}
	if project.IsStored(path) {
		return at.Errorf("would be read as the name of a stored run; name a file, such as baseline.jsonl")
	}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) ||
		err == nil && info.Mode().IsRegular() && info.Size() == 0 {
		return nil
	}
	if _, err := project.IdentifyFile(path); err != nil {
		return at.Errorf("is there already, and is no run file; name another file, or delete this one")
	}
	return nil
}

func (a *app) writeBaselineReceipt(r *project.Run, path string, asJSON bool) error {
	total, warnings := r.Summary.Total, []string{}
	if total.Unresolved() > 0 {
		warnings = append(
			warnings,
			fmt.Sprintf(
				"It has unresolved trials (%s), which no later run will be held against.",
				gate.Unresolved(total.Counts),
			),
		)
	}
	if len(r.Header.LeftOut) > 0 {
		warnings = append(warnings, "It covers only part of the suite.")
	}
	if r.Gate.Decision == eval.Failed {
		warnings = append(warnings, "It failed its own gate, and its failures will count as no change.")
	}
	if asJSON {
		return report.WriteJSON(
			a.data,
			map[string]any{"run": r.Header.ID, "file": path, "total": total, "warnings": warnings},
		)
	}
	passed := text.Range(total.PassRate, total.PassRateMax)
	notes := []document.Note{
		document.Sayf("Wrote run %d to %s: %s, %s passed.", r.Header.ID, path, text.Count(total.Cases, "case"), passed),
	}
	for _, warning := range warnings {
		notes = append(notes, document.Warnf("%s", warning))
	}
	next := document.Stepf("Commit it, and hold a change against it with:").Then(hint.Gavel("run").With("baseline", path))
	return a.say(append(notes, next)...)
}
