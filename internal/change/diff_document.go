package change

import (
	"context"
	"fmt"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/text"
)

// Document shows the diff, with the texts of up to limit broken cases and as many fixed ones.
func (d *Diff) Document(ctx context.Context, limit int) (*document.Document, error) {
	self := hint.Gavel("diff", d.refs.Old, d.refs.New)
	doc := &document.Document{Banner: d.Banner(), Whole: &self}
	doc.Headline = fmt.Sprintf("run %s → %s · %s", d.refs.Old, d.refs.New, doc.Headline)
	doc.Add(document.Tables(d.Rates())...)
	for i, ids := range [][]string{d.Broken, d.Fixed} {
		cases, err := d.Cases(ctx, ids, limit)
		if err != nil {
			return nil, err
		}
		var list document.List
		for _, c := range cases {
			list = append(list, c.item())
		}
		section := document.Section{Title: []string{"Broken", "Fixed"}[i], Blocks: document.Blocks(list)}
		if rest := ids[len(cases):]; len(rest) > 0 {
			section.Add(document.Sayf("… %d more: %s", len(rest), text.Names(rest, 8)))
		}
		doc.Add(section)
	}
	for _, table := range d.Records() {
		for _, row := range table.Rows {
			for i, cell := range row.Cells {
				row.Cells[i] = report.ClipLine(cell, 60)
			}
		}
		doc.Add(table)
	}
	if len(d.Broken)+len(d.Fixed) > 0 {
		doc.Remark(document.Stepf("Read a case in full:").Then(self.On("CASE")))
	}
	return doc, nil
}

// Banner gives the decision, with its reasons.
func (d *Diff) Banner() document.Banner {
	banner := document.Banner{
		Decision: d.Decision, Title: d.New.Suite, Notes: d.notes(),
		Headline: fmt.Sprintf("%d broken, %d fixed in %s", len(d.Broken), len(d.Fixed), text.Count(d.Total.Pairs, "pair")),
	}
	for _, rule := range d.Rules {
		if rule.Status == eval.Failed || rule.Status == eval.Undecided {
			banner.Reasons = append(banner.Reasons, document.Reason{Status: rule.Status, Name: rule.Name, Detail: rule.Detail})
		}
	}
	return banner
}

func knownFailures(h *eval.Header) (ids []string) {
	for _, p := range h.Plan {
		if p.KnownFailure != nil {
			ids = append(ids, p.ID)
		}
	}
	return ids
}

// notes returns what a reader of the decision should know besides its rules.
func (d *Diff) notes() (notes []document.Note) {
	if d.Reason != "" {
		notes = append(notes, document.Sayf("Undecided, because %s.", d.Reason))
	}
	if known := knownFailures(d.runs.New.Header()); len(known) > 0 {
		notes = append(notes, document.Sayf(
			"Known failures are in the figures, and decide nothing unless they fail a veto: %s.", text.Names(known, 10)))
	} else if d.Decision == eval.Passed && d.Total.Significant && *d.Total.ChangeMax < 0 {
		notes = append(
			notes,
			document.Sayf("No blocking bucket or locale dropped significantly by itself, but all cases together did."),
		)
	}
	if d.runs.New.Header().FailedIn+d.runs.Old.Header().FailedIn != "" {
		notes = append(notes, document.Sayf(
			"One run has only cases that had failed. Some of those pass by chance alone, so only a whole run can show a gain.",
		))
	}
	if end := d.New.End; d.Decision == eval.Passed && end != nil && end.Decision != eval.Passed {
		caveat := document.Sayf("This says only that no drop is significant. The new run did not pass its own gate:")
		notes = append(notes, caveat.Then(hint.Gavel("gate", d.refs.New)))
	}
	for _, list := range []struct {
		title string
		ids   []string
	}{
		{"Removed", d.Removed}, {"Added", d.Added}, {"Edited, so not compared", d.Edited},
		{"Outside one run's filters", d.Unselected}, {"Examples in one run's prompt", d.Examples},
		{"Unresolved in the new run", d.Unresolved},
	} {
		if len(list.ids) > 0 {
			notes = append(
				notes,
				document.Sayf("%s: %s (%s).", list.title, text.Count(len(list.ids), "case"), text.Names(list.ids, 10)),
			)
		}
	}
	if n := d.Total.LeftOut; n > 0 {
		notes = append(notes, document.Sayf("Unresolved in the old run, so left out: %s.", text.Count(n, "case")))
	}
	return notes
}
