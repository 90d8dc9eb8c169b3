package change

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/text"
)

func passes(trials []DiffTrial) (n int) {
	for _, t := range trials {
		if t.Outcome == eval.Pass {
			n++
		}
	}
	return n
}

// KeyTrials returns the trials that show best how a case moved: one that passed, and one that failed.
// Both runs must have a trial of it.
func (c *DiffCase) KeyTrials() (was, now DiffTrial) {
	pick := func(trials []DiffTrial, outcome eval.Outcome) DiffTrial {
		return trials[max(0, slices.IndexFunc(trials, func(t DiffTrial) bool { return t.Outcome == outcome }))]
	}
	if passes(c.New) < passes(c.Old) {
		return pick(c.Old, eval.Pass), pick(c.New, eval.Fail)
	}
	return pick(c.Old, eval.Fail), pick(c.New, eval.Pass)
}

// labels are what stands beside the case's id.
func (c *DiffCase) labels() []string {
	labels := slices.DeleteFunc([]string{c.Bucket, c.Locale}, text.Blank)
	if len(c.Old) > 1 || len(c.New) > 1 {
		labels = append(labels, fmt.Sprintf("%d/%d → %d/%d", passes(c.Old), len(c.Old), passes(c.New), len(c.New)))
	}
	if c.Concealed {
		labels = append(labels, "holdout: --reveal shows its texts")
	}
	return labels
}

// item shows a case that moved, with only the grades that made the difference.
func (c *DiffCase) item() document.Item {
	const width = 80
	item := document.Item{Name: c.ID, Labels: c.labels(), Text: report.ClipLine(c.Question, width)}
	if c.Concealed || len(c.Old) == 0 || len(c.New) == 0 {
		return item
	}
	was, now := c.KeyTrials()
	item.Text, item.Blocks = report.SideBySide(was.Whole, now.Whole)
	return item
}

// Document shows the case in full.
func (c *DiffCase) Document() *document.Document {
	d := &document.Document{Banner: document.Banner{Title: c.ID, Headline: strings.Join(c.labels(), " · ")}}
	if trials := slices.Concat(c.New, c.Old); len(trials) > 0 {
		input, _ := report.View{}.Question(trials[0].Whole.Case)
		d.Add(input)
	}
	for i, trials := range [][]DiffTrial{c.Old, c.New} {
		side := []string{"Old", "New"}[i]
		if len(trials) == 0 {
			d.Add(document.List{{Name: side + ": no trial"}})
		}
		for _, t := range trials {
			d.Add(
				document.List{{Status: string(t.Outcome), Name: fmt.Sprintf("%s, trial %d", side, t.Number), Blocks: t.blocks()}},
			)
		}
	}
	return d
}

func (t DiffTrial) blocks() []document.Block {
	var grades document.List
	for _, g := range t.Grades {
		name := g.Name
		if g.Level != nil {
			name += fmt.Sprintf(", level %d", *g.Level)
		}
		grades = append(grades, document.Item{Status: string(g.Outcome), Labels: []string{name}, Text: g.Explanation})
	}
	return document.Blocks(report.View{Grades: t.Whole.Grades}.OfTrial(t.Whole), grades)
}
