package improve

import (
	"fmt"
	"maps"
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/calibrate"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/text"
)

// Names returns the criteria in the order in which they are shown.
func (r *AlignResult) Names() []string { return slices.Sorted(maps.Keys(r.Criteria)) }

// Decision is undecided if no criterion had enough labels. Keeping a judge as it is is no failure.
func (r *AlignResult) Decision() eval.Decision {
	for _, a := range r.Criteria {
		if a.Before != nil {
			return eval.Passed
		}
	}
	return eval.Undecided
}

// Verdict says in a sentence what was done, and why.
func (a *Aligned) Verdict() string {
	switch {
	case a.Outdated:
		return "No longer applies: the rubric or the judge has changed since. Align it again."
	case a.Adopted:
		return "Adopted: " + a.Reason + "."
	case a.Wins:
		return "Ready to adopt: " + a.Reason + "."
	}
	return "Left as it is: " + a.Reason + "."
}

// Table has the errors before and after. It has no rows where there were too few labels, and one where no
// change was found.
func (a *Aligned) Table() text.Table {
	t := text.Table{Align: "lrrr", Head: []string{"the judge", "misses", "false passes", "false fails"}}
	for i, e := range []*Errors{a.Before, a.After} {
		if e != nil && (i == 0 || len(a.Diff) > 0) {
			misses := fmt.Sprintf("%d/%d", e.Misses, e.N)
			t.Add(
				[]string{"as it was", "changed"}[i],
				misses,
				calibrate.ErrorRate(&e.FalsePassRate),
				calibrate.ErrorRate(&e.FalseFailRate),
			)
		}
	}
	return t
}

// Reading says in a sentence what the bands save and risk.
func (c *CascadeFit) Reading() string {
	figures := fmt.Sprintf("the cheap judges decide %s of unseen answers, and change the misses by %s points (at most %s)",
		text.Percent(c.Spared), text.Points(c.AddedError), text.Points(c.Bound))
	if c.Wins {
		return "With these bands, " + figures + "."
	}
	return "Every answer still goes to the last judge, since the bands did not hold: " + figures + "."
}

// Item shows what became of one criterion.
func (a *Aligned) Item(name string) document.Item {
	item := document.Item{Name: name, Text: a.Verdict(), Blocks: document.Blocks(a.Table())}
	if len(a.Diff) > 0 {
		item.Blocks = append(item.Blocks, document.Asidef(
			"Tried %s. In the second row, each label was judged by a fit that had not seen it.",
			text.Count(max(a.Tried, 1), "wording"),
		))
	}
	if a.Cascade != nil {
		item.Blocks = append(item.Blocks, document.Sayf("%s", a.Cascade.Reading()))
	}
	item.Blocks = append(item.Blocks, document.Blocks(document.Patch(a.Diff))...)
	if a.Adopted {
		item.Blocks = append(item.Blocks, document.Stepf(
			"Wrote %s. Commit it, and measure the judge again with %s.", a.File, hint.Gavel("calibrate"),
		))
	}
	if a.wantsLabels() && !a.Outdated && (a.Next != nil || !a.Wins) {
		item.Blocks = append(item.Blocks, a.labelNext(name))
	}
	return item
}

// Document shows the result.
func (r *AlignResult) Document() *document.Document {
	d := new(document.Document)
	for _, name := range r.Names() {
		d.Add(document.List{r.Criteria[name].Item(name)})
	}
	if r.Usage.Calls > 0 {
		d.Add(document.Asidef("%s · cost %s", text.Count(r.Usage.Calls, "call"), text.Cost(r.Usage.Cost)))
	}
	d.Remark(r.Warnings...)
	return d
}
