package probe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/text"
)

// Title names a finding's probe for people.
func (f *Finding) Title() string {
	if f.Pairs && f.Probe != Position {
		return f.Probe + " (pairs)"
	}
	return f.Probe
}

// Figures returns how many verdicts moved, the effect and its interval, for people.
func (f *Finding) Figures() (moved, effect, interval string) {
	if f.Effect == nil {
		return text.None, text.None, text.None
	}
	interval = text.Points(f.Interval[0]) + " to " + text.Points(f.Interval[1])
	return fmt.Sprintf("%d/%d", f.Affected, f.N), text.Points(*f.Effect), interval
}

// Decision returns the status in the gate's words, for a symbol or a colour.
func (s Status) Decision() eval.Decision {
	return map[Status]eval.Decision{Found: eval.Failed, Clear: eval.Passed, Unclear: eval.Undecided, NotRun: eval.NotRun}[s]
}

// Document shows the result. With full, each verdict that moved has its answer and its whole explanation.
func (r *Result) Document(full bool) *document.Document {
	var judges []string
	for _, j := range r.Judges {
		judges = append(judges, cmp.Or(j.Model, j.Name))
	}
	count := map[Status]int{}
	var found document.List
	for _, f := range r.Findings {
		count[f.Status]++
		if f.Status == Found {
			found = append(found, f.item(full))
		}
	}
	d := &document.Document{Banner: document.Banner{
		Decision: r.Decision, Title: strings.Join(judges, ", "), Notes: slices.Clone(r.Warnings),
		Headline: fmt.Sprintf("%d found, %d clear, %d unclear", count[Found], count[Clear], count[Unclear]),
	}}
	var cost *float64
	if r.Usage.Unpriced == 0 {
		cost = &r.Usage.Cost
	}
	d.Add(document.Tables(r.tables())...)
	d.Add(
		found,
		document.Asidef(
			"Effects are in points of 100 verdicts; clear rules out %.0f. Answers from %s.",
			Tolerance*100, strings.Join(r.Sources, " and "),
		),
		document.Asidef(
			"%s · %d from cache · %s · cost %s",
			text.Count(r.Usage.Calls, "call"), r.Cached, text.Seconds(r.Seconds), text.Cost(cost),
		),
	)
	return d
}

// tables has one for each criterion. The last one's footnotes say why a probe is neither clear nor found.
func (r *Result) tables() (tables []text.Table) {
	var footnotes []string
	numbers := map[string]int{}
	for i, f := range r.Findings {
		if i == 0 || f.Criterion != r.Findings[i-1].Criterion {
			head := []string{f.Criterion, "moved", "effect", "95% interval", ""}
			tables = append(tables, text.Table{Head: head, Align: "lrrr", Names: map[int]bool{0: true}})
		}
		status := strings.ReplaceAll(string(f.Status), "_", " ")
		if f.Status != Found && (f.Status != Clear || f.Errors > 0) {
			if numbers[f.Reading] == 0 {
				numbers[f.Reading] = len(numbers) + 1
				footnotes = append(footnotes, fmt.Sprintf("[%d] %s", len(numbers), report.ClipLine(f.Reading, 300)))
			}
			status += fmt.Sprintf(" [%d]", numbers[f.Reading])
		}
		moved, effect, interval := f.Figures()
		table := &tables[len(tables)-1]
		cells := []string{f.Title(), moved, effect, interval, status}
		table.Rows = append(table.Rows, text.Row{Status: string(f.Status.Decision()), Cells: cells})
	}
	if len(tables) > 0 {
		tables[len(tables)-1].Note = strings.Join(footnotes, "\n")
	}
	return tables
}

// item shows a bias that was found, with verdicts that it moved.
func (f *Finding) item(full bool) document.Item {
	var moved document.List
	for _, e := range f.Examples {
		example := document.Item{
			Name: report.ClipLine(e.Case, 30), Labels: []string{fmt.Sprintf("%s → %s", e.Before, e.After)},
			Text: report.ClipLine(e.Explanation, 100),
		}
		if full {
			example.Text, example.Blocks = e.Explanation, document.Blocks(document.Quote{Text: e.Answer})
		}
		moved = append(moved, example)
	}
	return document.Item{
		Status: string(
			eval.Fail,
		),
		Text:   fmt.Sprintf("%s, %s: %s", f.Criterion, f.Title(), f.Reading),
		Blocks: document.Blocks(moved),
	}
}
