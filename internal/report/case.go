package report

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// WriteCase writes one case for a terminal: what was asked, each answer and each grade.
// With prompts, it adds exactly what the judge was sent and what it replied.
func (r *Report) WriteCase(ctx context.Context, out io.Writer, id string, prompts bool) error {
	trials, err := r.Case(ctx, id)
	if err != nil {
		return err
	}
	w, c := NewBuffer(out), r.Summary.Case(id)
	n := c.Counts("")
	fmt.Fprintf(w, "%s  %s · %d/%d passed · %s\n", Bold(OneLine(id)),
		OneLine(strings.TrimSpace(c.Bucket+" "+c.Locale)), n.Pass, n.Trials, r.Header.Name())
	if len(trials) > 0 && trials[0].Case != nil {
		input, given := QuestionBlocks(trials[0].Case)
		writeBlocks(w, append(input, given...))
	}
	for _, t := range trials {
		fmt.Fprintf(w, "\n%s %s\n", Mark(t.Outcome), Bold(fmt.Sprintf("Trial %d: %s", t.Number, OneLine(string(t.Outcome)))))
		view := r.trialView(t, c, prompts)
		writeBlocks(w, view.Answer)
		fmt.Fprintln(w)
		writeGrades(w, view.Grades, "")
	}
	if n.NotRun > 0 {
		fmt.Fprintf(w, "\n%s not run.\n", text.Count(n.NotRun, "trial"))
	}
	if len(trials) > 0 && trials[0].Concealed {
		fmt.Fprintf(w, "\n%s\n", Concealed)
	}
	return w.Flush()
}

func writeBlocks(w io.Writer, blocks []Block) {
	for _, b := range blocks {
		if b.Kind == ToolBlock { // its title is a summary for when it is folded
			b.Title, _, _ = strings.Cut(b.Title, ":")
		}
		fmt.Fprintf(w, "\n%s\n%s\n", Faint(OneLine(b.Title)), Indent(b.Text, "  "))
	}
}

func writeGrades(w io.Writer, grades []GradeCard, indent string) {
	for _, g := range grades {
		fmt.Fprintf(w, "%s%s %s  %s\n", indent, Mark(g.Outcome), OneLine(g.Name), Faint(OneLine(g.Verdict)))
		for _, text := range append([]string{g.Explanation}, g.Flags...) {
			if text != "" {
				fmt.Fprintln(w, Indent(text, indent+"  "))
			}
		}
		writeGrades(w, g.Votes, indent+"  ")
		writeBlocks(w, g.Exchange)
		if len(g.Exchange) > 0 {
			fmt.Fprintln(w)
		}
	}
}

// causes explains [eval.Trial.Missed].
var causes = map[string]string{
	eval.RetrievalMissed: "Retrieval missed: the model did not get every expected document.",
	eval.ModelMissed:     "The model missed: retrieval gave it every expected document.",
}
