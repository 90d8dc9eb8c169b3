package report

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
)

// CaseResult returns one case, for any of [ResultFormats].
func (r *Report) CaseResult(ctx context.Context, id string, prompts bool) Result {
	return Result{
		Document: func() (*document.Document, error) { return r.CaseDocument(ctx, id, prompts) },
		JSON: func(w io.Writer) error {
			trials, err := r.Case(ctx, id)
			if err != nil {
				return err
			}
			return WriteJSON(w, map[string]any{"run": r.Header.ID, "id": id, "trials": trials})
		},
		Face: r.Command,
	}
}

// CaseDocument returns one case: what was asked, each answer and each grade. With prompts, it adds exactly
// what the judge was sent and what it replied.
func (r *Report) CaseDocument(ctx context.Context, id string, prompts bool) (*document.Document, error) {
	card, err := r.CaseView(ctx, id, CaseOptions{Prompts: prompts})
	if err != nil {
		return nil, err
	}
	c := r.Summary.Case(id)
	n := c.Counts("")
	facts := nonEmpty(
		strings.TrimSpace(c.Bucket+" "+c.Locale),
		fmt.Sprintf("%d/%d passed", n.Pass, n.Trials),
		r.Header.Name(),
	)
	d := &document.Document{Banner: document.Banner{Title: id, Headline: strings.Join(facts, " · ")}}
	d.Add(append(card.Input, card.Given...))
	for _, t := range card.Trials {
		d.Add(document.List{{
			Status: string(t.Outcome), Name: fmt.Sprintf("%s: %s", t.Title, t.Outcome), Labels: nonEmpty(t.Facts),
			Blocks: document.Blocks(t.Answer, t.Timeline),
		}}, GradeList(t.Grades))
	}
	d.Add(document.Sayf("%s", card.Note))
	return d, nil
}

// GradeList returns grades as a block of a document.
func GradeList(grades []GradeCard) (list document.List) {
	for _, g := range grades {
		item := document.Item{Status: string(g.Outcome), Name: g.Name, Labels: nonEmpty(g.Verdict)}
		var places []string
		for _, link := range g.At {
			places = append(places, link.Text)
		}
		if len(places) > 0 {
			item.Text = "at " + strings.Join(places, "; ")
		}
		reasons := strings.Join(nonEmpty(append([]string{g.Explanation}, g.Flags...)...), "\n")
		item.Blocks = document.Blocks(document.Quote{Text: reasons}, GradeList(g.Votes))
		for _, e := range g.Exchange {
			item.Blocks = append(item.Blocks, document.Quote{Title: e.Title, Text: e.Text})
		}
		list = append(list, item)
	}
	return list
}

// missedDescriptions explains [eval.Trial.Missed].
var missedDescriptions = map[string]string{
	eval.RetrievalMissed: "Retrieval missed: the model did not get every expected document.",
	eval.ModelMissed:     "The model missed: retrieval gave it every expected document.",
}
