package mutate

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/text"
)

// Document returns the result for people to read.
func (r *Result) Document() *document.Document {
	return r.DocumentLinking(func(string) string { return "" })
}

// DocumentLinking is [Result.Document] for a page, on which each case is a link.
func (r *Result) DocumentLinking(link func(id string) string) *document.Document {
	d := &document.Document{Banner: r.banner()}
	d.Add(r.kindTable(), r.bucketTable(), r.gapSection(link), r.ruleTable())
	return d
}

func (r *Result) banner() document.Banner {
	b := document.Banner{Decision: r.Decision, Title: "Mutations of run " + r.Run}
	b.Headline = fmt.Sprintf("%d of %s caught, in %s",
		r.Total.Caught, text.Count(r.Total.N, "spoiled answer"), text.Count(r.Cases, "case"))
	if r.Total.Unresolved > 0 {
		b.Headline += fmt.Sprintf("; %d unresolved", r.Total.Unresolved)
	}
	for _, name := range r.bucketsThat(eval.Failed) {
		kind := canned
		if r.Buckets[name].Gate[canned] != eval.Passed {
			kind = swapped
		}
		if r.Buckets[name].Mutations[kind] == nil {
			kind = complied
		}
		detail := "would still pass if every answer " + meaningOf(kind)
		b.Reasons = append(b.Reasons, document.Reason{Status: eval.Failed, Name: name, Detail: detail})
	}
	for _, name := range r.bucketsThat(eval.Undecided) {
		const detail = "might pass with every answer replaced; that rests on grades that are unresolved"
		b.Reasons = append(b.Reasons, document.Reason{Status: eval.Undecided, Name: name, Detail: detail})
	}
	r.remark(&b)
	return b
}

func (r *Result) remark(b *document.Banner) {
	if r.Verdicts > 0 {
		b.Remark(document.Asidef("The judge was asked for at most %s, which took %s.",
			text.Count(r.Verdicts, "verdict"), text.Count(r.Usage.Calls, "call")))
	}
	if r.Usage.Cost > 0 {
		b.Remark(document.Asidef("That cost %s.", text.Cost(&r.Usage.Cost)))
	}
	if r.NotDrawn > 0 {
		b.Remark(document.Asidef("The judge's sample leaves out %s; raise --size for more.", text.Count(r.NotDrawn, "case")))
	}
	if r.HeldOut > 0 {
		b.Remark(document.Asidef("The holdout is never spoiled or shown: %s.", text.Count(r.HeldOut, "case")))
	}
	if r.HighStakes > 0 {
		b.Remark(document.Asidef("Left out, since a person reads each answer: %s of high stakes.",
			text.Count(r.HighStakes, "case")))
	}
	if r.Errors > 0 {
		b.Remark(document.Warnf("%s ended in an error, such as %s", text.Count(r.Errors, "grade"), r.Fault))
	}
	b.Remark(r.Warnings...)
	mutate := hint.Gavel("mutate")
	if r.Drafted > 0 {
		b.Remark(document.Stepf("Read the %s in %s. To write them into the cases:",
			text.Count(r.Drafted, "drafted line"), r.DraftsFile).Then(mutate.With("approve", "all")))
	} else if r.DraftsFile == "" && slices.ContainsFunc(r.Gaps, func(g Gap) bool { return g.Line != "" }) {
		b.Remark(document.Stepf("To draft the lines for approval:").Then(mutate.On(r.Run).Switch("fix")))
	}
}

func meaningOf(name string) string {
	if i := slices.IndexFunc(kinds, func(k kind) bool { return k.name == name }); i >= 0 {
		return kinds[i].meaning
	}
	return name
}

func (s *CatchRate) row(name, remark string) text.Row {
	row := text.Row{Cells: []string{
		name, fmt.Sprintf("%d/%d", s.Caught, s.N), text.Range(s.Rate, s.RateMax), text.Interval(s.Interval), remark,
	}}
	if s.Rate != nil {
		row.Bar = &text.Bar{Low: *s.Rate, High: *s.RateMax, Interval: *s.Interval}
	}
	return row
}

func (r *Result) kindTable() text.Table {
	table := text.Table{Head: []string{"mutation", "caught", "share", "95% interval", "the answer"}, Align: "lrrrl"}
	for _, k := range kinds {
		if share := r.Mutations[k.name]; share != nil {
			table.Rows = append(table.Rows, share.row(k.name, k.meaning))
		}
	}
	if r.Total.Unresolved > 0 {
		table.Note = "A range runs from none of the unresolved answers being caught to all of them."
	}
	return table
}

func (r *Result) bucketTable() text.Table {
	table := text.Table{Head: []string{"bucket", "caught", "share", "95% interval", "all replaced"}, Align: "lrrrl"}
	verdicts := map[eval.Decision]string{eval.Passed: "blocked", eval.Failed: "would pass", eval.Undecided: "undecided"}
	for _, name := range slices.Sorted(maps.Keys(r.Buckets)) {
		b := r.Buckets[name]
		row := b.Total.row(name, verdicts[b.decision()])
		row.Status = string(b.decision())
		table.Rows = append(table.Rows, row)
		for _, k := range kinds {
			if share := b.Mutations[k.name]; share != nil && len(r.Buckets) > 1 && share.Caught+share.Unresolved < share.N {
				row := share.row(k.name, "")
				row.Nested = true
				table.Rows = append(table.Rows, row)
				table.Note = "Under each bucket are the kinds of which it missed any."
			}
		}
	}
	return table
}

func (r *Result) gapSection(link func(id string) string) document.Section {
	var list document.List
	for i, gap := range r.Gaps[:min(len(r.Gaps), shownGaps)] {
		item := document.Item{Name: gap.ID, Labels: []string{gap.Bucket}, Link: link(gap.ID)}
		item.Text = "passes an answer that " + meaningOf(gap.Mutation)
		if i < len(r.Unguarded) {
			item.Status, item.Labels = string(eval.Fail), append(item.Labels, "nothing caught")
		}
		fields := document.Fields{{"passed", gap.Spoiled}, {"add", gap.Line}}
		if gap.Line == "" {
			fields[1][1] = "an expected_behavior for the judge, since no word or call tells the two answers apart"
		}
		item.Blocks = document.Blocks(fields)
		list = append(list, item)
	}
	section := document.Section{Title: "Cases to strengthen", Anchor: "gaps"}
	section.Detail = fmt.Sprintf("%d, of which nothing guards %d", r.AllGaps, len(r.Unguarded))
	section.Add(list)
	if more := r.AllGaps - len(list); more > 0 {
		section.Add(document.Asidef("And %d more.", more))
	}
	return section
}

func (r *Result) ruleTable() text.Table {
	table := text.Table{
		Head: []string{"rule", "cases", "smallest drop", "to halve it"}, Align: "lrrl",
		Note: "The gate catches such a drop four times in five, if it is of a kind that the graders catch.",
	}
	for _, s := range r.Rules {
		drop, remedy := "none", "a stricter limit, or more cases"
		if s.Drop != nil {
			drop, remedy = fmt.Sprintf("%.1f points", 100**s.Drop), "a stricter limit"
		}
		if s.More != nil {
			remedy = text.Count(*s.More, "more case")
		}
		table.Add(s.Rule, strconv.Itoa(s.Cases), drop, remedy)
	}
	return table
}
