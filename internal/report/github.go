package report

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

const (
	// maxAnnotations is how many errors, and how many warnings, GitHub shows of one step.
	maxAnnotations  = 10
	annotationRunes = 2000
)

// writeGitHub writes workflow commands: annotations for the decision and for a varied few of the cases that did not
// pass, and then the text report.
func (r *Report) writeGitHub(ctx context.Context, out io.Writer) error {
	weights := r.Weights()
	failed, unresolved := r.CasesNotPassed()
	notPassed := append(failed, unresolved...)
	isNew := func(c *summary.Case) bool { return r.MoveOf(c) == project.Broke }
	tolerated := func(c *summary.Case) bool { return weights[c] == project.Tolerated }
	newFirst := func(cases []*summary.Case, n int) []*summary.Case {
		news := slices.DeleteFunc(slices.Clone(cases), func(c *summary.Case) bool { return !isNew(c) })
		return first(append(mostVaried(news, n), mostVaried(slices.DeleteFunc(cases, isNew), n)...), n)
	}
	blocking := slices.DeleteFunc(slices.Clone(notPassed), tolerated)
	others := slices.DeleteFunc(notPassed, func(c *summary.Case) bool { return !tolerated(c) })
	// One error is the decision.
	cases := slices.Concat(newFirst(blocking, maxAnnotations-1), newFirst(others, maxAnnotations))
	findings, err := r.Findings(ctx, cases)
	if err != nil {
		return err
	}
	report, err := r.plainText(ctx)
	if err != nil {
		return err
	}
	w, lines := new(strings.Builder), []string{r.Headline()}
	for _, reason := range r.Banner().Reasons {
		lines = append(lines, reason.Name+": "+reason.Detail)
	}
	annotateDecision(w, r.Title(), r.Gate.Decision, append(lines, r.NoteTexts()...))
	reasons := byCase(findings)
	for _, c := range cases {
		level := "error"
		if tolerated(c) {
			level = "warning"
		}
		outcome := string(c.Outcome())
		if isNew(c) {
			outcome = "newly broken"
		} else if c.KnownFailure != nil && tolerated(c) {
			outcome = "known failure"
		}
		annotate(
			w,
			level,
			c.Planned,
			fmt.Sprintf("%s (%s): %s", c.ID, c.Bucket, outcome),
			r.explain(distinct(reasons[c.ID])),
		)
	}
	return finishGitHub(out, w, report)
}

// mostVaried picks n of the cases: one for each way in which they went wrong, before a second of any.
func mostVaried(cases []*summary.Case, n int) []*summary.Case {
	seen, nth := map[string]int{}, map[*summary.Case]int{}
	for _, c := range cases {
		way := c.Bucket
		for _, grader := range c.Graders {
			if counts := c.Counts(grader); counts.Pass < counts.Trials {
				way += "\n" + grader
			}
		}
		nth[c] = seen[way]
		seen[way]++
	}
	slices.SortStableFunc(cases, func(a, b *summary.Case) int { return nth[a] - nth[b] })
	return first(cases, n)
}

func annotateDecision(w io.Writer, title string, decision eval.Decision, lines []string) {
	level := "error"
	if decision == eval.Passed {
		level = "notice"
	}
	annotate(w, level, new(eval.Planned), title+": "+string(decision), strings.Join(lines, "\n"))
}

// finishGitHub writes the annotations and a report, fenced so that nothing in it is read as a command.
func finishGitHub(out io.Writer, annotations *strings.Builder, report string) error {
	token := "gavel-" + eval.Fingerprint(report) // no text can hold its own fingerprint
	_, err := fmt.Fprintf(out, "%s::stop-commands::%s\n%s::%[2]s::\n", annotations, token, report)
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
