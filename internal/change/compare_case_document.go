package change

import (
	"fmt"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/report"
)

// Document shows both answers and what the judge made of them; with prompts, its exact prompts and replies too.
func (d *PairDetail) Document(prompts bool) *document.Document {
	doc := new(document.Document)
	for _, p := range d.Pairs {
		doc.Add(document.List{
			{
				Status: statusOf(
					p.Result,
				),
				Name:   p.CaseID,
				Labels: []string{fmt.Sprintf("trial %d", p.Number)},
				Text:   string(p.Result),
			},
		})
		input, _ := report.View{}.Question(p.Texts.Case)
		doc.Add(input)
		for i, answer := range []*eval.Answer{p.Texts.Old, p.Texts.New} {
			if answer != nil {
				name := []string{"Old answer", "New answer"}[i]
				doc.Add(document.List{{Name: name, Blocks: document.Blocks(report.View{}.Of(answer))}})
			}
		}
		doc.Add(document.Quote{Title: "Error", Text: p.Error})
		for _, pref := range p.Preferences {
			doc.Add(document.List{{
				Status: statusOf(pref.Result), Text: pref.Criterion + ": " + string(pref.Result),
				Blocks: d.verdicts(pref, p.Locale, prompts),
			}})
		}
	}
	return doc
}

// verdicts shows what the judge chose in each order.
func (d *PairDetail) verdicts(pref eval.Preference, locale string, prompts bool) (blocks []document.Block) {
	if pref.Override != nil {
		blocks = append(blocks, document.Quote{Text: pref.Override.Explanation})
	} else if len(pref.Orders) == 0 {
		blocks = append(blocks, document.Sayf("The answers are identical."))
	}
	for i, order := range pref.Orders {
		verdict := "the judge chose " + chosen(order)
		if order.Outcome == eval.Error {
			verdict = "error"
		}
		blocks = append(blocks, document.List{{
			Labels: []string{[]string{"Old as A, new as B: ", "New as A, old as B: "}[i] + verdict},
			Blocks: document.Blocks(document.Quote{Text: order.Explanation}),
		}})
		if !prompts {
			continue
		}
		rubric := d.Rubrics[slices.IndexFunc(d.Rubrics, func(r *eval.GraderInfo) bool { return r.Name == pref.Criterion })]
		blocks = append(blocks, document.Quote{Title: "Prompt", Text: rubric.InstructionsFor(locale) + "\n\n" + order.Prompt})
		for _, vote := range append([]eval.Grade{order}, order.Votes...) {
			blocks = append(blocks, document.Quote{Title: "Reply", Text: vote.Reply})
		}
	}
	return document.Blocks(blocks...)
}
