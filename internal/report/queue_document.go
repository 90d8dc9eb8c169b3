package report

import (
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/text"
)

// QueueDocument lists the run's grades that wait for a person, and says how to decide the first.
func (r *Report) QueueDocument(queue []project.QueueItem) *document.Document {
	d := &document.Document{
		Banner: document.Banner{Title: r.Header.Name(), Headline: text.Count(len(queue), "grade") + " to review"},
	}
	if !r.Header.IsTraffic() {
		d.Decision = r.Gate.Decision
	}
	if len(queue) == 0 {
		return d
	}
	table := text.Table{Align: "lr", Head: []string{"case", "trial", "criterion", "why"}}
	for _, it := range queue {
		why := strings.ReplaceAll(string(it.Reason), "_", " ")
		if it.Lapse != "" {
			why += "; an earlier review lapsed, as " + lapseWords[it.Lapse]
		}
		table.Add(it.Case, strconv.Itoa(it.Trial), it.Criterion, why)
	}
	d.Add(table)
	next := queue[0]
	read, decide := r.show().On(next.Case), hint.Gavel("review", r.Ref, next.Case, next.Criterion, "VERDICT")
	how := document.Stepf("Decide it:")
	if next.Pair {
		read = hint.Gavel("compare", "OLD", r.Ref, next.Case)
		decide, how = read.With("criterion", next.Criterion).
			With("prefer", "SIDE"),
			document.Stepf(
				"Decide it as old, new or tie:",
			)
	}
	serve := hint.Gavel("serve")
	if !project.IsStored(r.Ref) {
		serve = serve.On(r.Ref)
	}
	d.Remark(
		document.Stepf("Read one:").Then(read),
		how.Then(decide.With("rater", "NAME")),
		document.Stepf("In the browser:").Then(serve),
	)
	return d
}

// LapseSentence says why an earlier review of a case no longer decides it. It is "" for no lapse.
func LapseSentence(lapse eval.Lapse) string {
	if lapse == "" {
		return ""
	}
	return "An earlier review of this case has lapsed: " + lapseWords[lapse] + "."
}
