package report

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/text"
)

// GitHub shows only the first few annotations of a step, so more would just lengthen the log.
const (
	mostAnnotations = 50
	annotationRunes = 2000
)

// writeGitHub writes workflow commands: an annotation for the decision and for each troubled case,
// and then the text report, fenced so that nothing in it is read as a command.
func (r *Report) writeGitHub(ctx context.Context, out io.Writer) error {
	failed, unresolved := r.Troubled()
	cases := append(first(failed, mostAnnotations), first(unresolved, mostAnnotations)...)
	findings, err := r.Findings(ctx, cases)
	if err != nil {
		return err
	}
	report, err := r.plainText(ctx)
	if err != nil {
		return err
	}
	w, level, lines := new(strings.Builder), "error", []string{r.Headline()}
	if r.Gate.Decision == eval.Passed {
		level = "notice"
	}
	for _, reason := range r.Banner().Reasons {
		lines = append(lines, reason.Name+": "+reason.Detail)
	}
	annotate(
		w,
		level,
		new(eval.Planned),
		r.Header.Suite+": "+string(r.Gate.Decision),
		strings.Join(append(lines, r.NoteTexts()...), "\n"),
	)
	weights, reasons := r.Weights(), byCase(findings)
	for _, c := range cases {
		level = "error"
		if weights[c] == project.Tolerated {
			level = "warning"
		}
		annotate(
			w,
			level,
			c.Planned,
			fmt.Sprintf("%s (%s): %s", c.ID, c.Bucket, c.Outcome()),
			r.explain(distinct(reasons[c.ID])),
		)
	}
	token := "gavel-" + eval.Fingerprint(report) // no text can hold its own fingerprint
	fmt.Fprintf(w, "::stop-commands::%s\n%s::%[1]s::\n", token, report)
	_, err = io.WriteString(out, w.String())
	return err
}

func annotate(w io.Writer, level string, at *eval.Planned, title, message string) {
	data := strings.NewReplacer("%", "%25", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	place := ""
	if at.File != "" {
		place = "file=" + property.Replace(OneLine(at.File)) + ","
		if at.Line > 0 {
			place += fmt.Sprintf("line=%d,", at.Line)
		}
	}
	fmt.Fprintf(w, "::%s %stitle=%s::%s\n", level, place, property.Replace(ClipLine(title, shortExplanation)),
		data.Replace(Clean(text.Clip(message, annotationRunes))))
}
