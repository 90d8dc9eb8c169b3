package grow

import (
	"fmt"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/text"
)

// DraftsDocument lists drafts, and then says what became of them.
func DraftsDocument(drafts []Draft, outcome document.Note) *document.Document {
	d := new(document.Document)
	d.Add(draftTable(drafts), outcome)
	return d
}

func draftTable(drafts []Draft) text.Table {
	table := text.Table{Head: []string{"id", "bucket", "question"}}
	for _, d := range drafts {
		table.Add(d.ID, d.Bucket, report.ClipLine(d.Question, 80))
	}
	return table
}

// Document shows the new drafts, which wait in a file.
func (r *Generated) Document(file string) *document.Document {
	var faults document.List
	for _, cause := range r.Errors {
		faults = append(faults, document.Item{Status: string(eval.Error), Text: report.ClipLine(cause, 300)})
	}
	d := new(document.Document)
	d.Add(draftTable(r.Drafts), faults, document.Sayf(
		"%s · %s dropped · %s",
		text.Count(len(r.Drafts), "draft"), text.Count(r.Duplicates, "near-duplicate"), text.Count(r.Usage.Calls, "call"),
	))
	for _, reason := range r.Skipped {
		d.Remark(document.Warnf("No drafts of %s.", reason))
	}
	if len(r.Drafts) > 0 {
		approve := hint.Gavel("generate").With("approve", "ID,ID")
		d.Remark(document.Stepf("They count in no run. Read and edit %s, then:", file).Then(approve))
	}
	return d
}

// PromotionsDocument shows the cases that were added or moved, or that would be.
func PromotionsDocument(results []*Promotion, dryRun bool) *document.Document {
	d := new(document.Document)
	if len(results) == 0 {
		d.Add(document.Sayf("No case of a bucket that does not block has passed %d runs in a row.", project.SteadyRuns))
		return d
	}
	var list document.List
	for _, r := range results {
		item := document.Item{Text: r.String(), Blocks: document.Blocks(document.Quote{Text: r.Case})}
		if dryRun {
			item.Text = r.DryRunString()
		}
		for _, remark := range r.Remarks() {
			item.Blocks = append(item.Blocks, document.Sayf("%s", remark))
		}
		list = append(list, item)
	}
	d.Add(list)
	if dryRun {
		d.Add(document.Sayf("This was a dry run: no file was changed."))
	}
	return d
}

// Remarks says what came of trying the case, and of the search for names and addresses.
func (r *Promotion) Remarks() (remarks []string) {
	switch r.Tried {
	case eval.Fail:
		remarks = append(remarks, "It was tried, and fails today. It will pass once the app is mended.")
	case eval.Pass:
		remarks = append(remarks, "It was tried, and passes today. Either the app is mended, or the case does not bring "+
			"the failure back.")
	case eval.Error:
		remarks = append(remarks, "It was tried, and the app breaks off again. Runs are undecided until it is mended.")
	}
	if r.isHighStakes {
		remarks = append(remarks, "It is high-stakes, so a person decides each new answer to it.")
	}
	if r.Unsearched != "" {
		remarks = append(remarks, fmt.Sprintf("Nothing has searched it for names and postal addresses: %s.", r.Unsearched))
	} else if r.Replaced > 0 {
		remarks = append(remarks, "A model found names or addresses, which were replaced. It can miss some, so read the "+
			"case before you commit.")
	}
	return remarks
}
