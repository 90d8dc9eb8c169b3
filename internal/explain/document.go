package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/text"
)

// How many causes a run's report opens with, and how many the whole document details.
const (
	openingCauses  = 3
	detailedCauses = 12
)

const turnsGreen = "mending this alone would pass the gate"

// Largest returns the causes that a run's report names: the three largest, and any other that has a triage.
func (e *Explanation) Largest() []*Cause {
	const mostTriaged = 10
	shown := append([]*Cause{}, first(e.Causes, openingCauses)...)
	for _, c := range e.Causes[len(shown):] {
		if c.Triage != nil && len(shown) < mostTriaged {
			shown = append(shown, c)
		}
	}
	return shown
}

// Opening returns the section that a run's report opens with. It is empty where no cause was found.
func (e *Explanation) Opening() document.Section {
	shown := e.Largest()
	section := document.Section{Title: "Causes", Anchor: "causes"}
	section.Add(e.Table(shown))
	for _, warning := range e.Warnings {
		section.Add(warning)
	}
	if len(shown) > 0 {
		section.Add(document.Asidef("For the evidence%s:", e.leftOut(len(shown))).Then(e.command()))
	}
	return section
}

// leftOut words what a list of the first causes lacks.
func (e *Explanation) leftOut(shown int) string {
	if e.Estimated {
		return ", and exact counts"
	}
	if more := len(e.Causes) - shown; more > 0 {
		return ", and " + text.Count(more, "more cause")
	}
	return ""
}

// Table has a row for each of some causes.
func (e *Explanation) Table(causes []*Cause) text.Table {
	table := text.Table{Head: []string{"cause", "failures", "stage", "remark"}, Align: "lr", Headless: true}
	for _, c := range causes {
		count := fmt.Sprintf("%d of %d", c.Count, e.Failures)
		if e.Estimated {
			count = "about " + count
		}
		table.Add(c.Name, count, string(c.Stage), strings.Join(c.remarks(), " · "))
	}
	return table
}

func (c *Cause) remarks() (remarks []string) {
	if c.Triage != nil {
		remarks = append(remarks, text.Clip(c.Triage.String(), maxNameLength))
	}
	if c.TurnsGreen != nil && *c.TurnsGreen {
		remarks = append(remarks, turnsGreen)
	}
	return remarks
}

// String words the cause for a line beside one of its cases.
func (c *Cause) String() string {
	if c.Triage != nil {
		return c.Name + " [" + c.Triage.String() + "]"
	}
	return c.Name
}

// Document returns every cause with its evidence.
func (e *Explanation) Document() *document.Document {
	d := &document.Document{Banner: e.Banner()}
	var items document.List
	for _, c := range first(e.Causes, detailedCauses) {
		items = append(items, c.item())
	}
	d.Add(items)
	d.Add(e.Rest(len(items))...)
	if len(e.Causes) > 0 {
		d.Remark(document.Stepf("For all the cases of a cause:").Then(e.command().With("cause", e.Causes[0].ID)))
	}
	return d
}

// Rest returns what follows the first causes: the smaller ones, the slices and the failures that have no cause.
func (e *Explanation) Rest(shown int) []document.Block {
	smaller := text.Table{Head: []string{"smaller cause", "cases", "stage", "id", "remark"}, Align: "lr"}
	for _, c := range e.Causes[min(shown, len(e.Causes)):] {
		smaller.Add(c.Name, strconv.Itoa(c.Count), string(c.Stage), c.ID, strings.Join(c.remarks(), " · "))
	}
	return document.Blocks(smaller.First(2*detailedCauses), e.sliceTable(), e.unexplainedTable())
}

// Banner sums the explanation up.
func (e *Explanation) Banner() document.Banner {
	b := document.Banner{Title: e.run.Header.Suite + " · " + e.run.Header.Name(), Headline: "no failure to explain"}
	if e.Failures > 0 {
		b.Headline = fmt.Sprintf("%d of %s did not pass · %s · %d unexplained",
			e.Failures, text.Count(len(e.run.Header.Plan), "case"), text.Count(len(e.Causes), "cause"), e.Unexplained)
	}
	if e.HeldOut > 0 {
		b.Remark(document.Asidef("The holdout has %d of them, which are never explained.", e.HeldOut))
	}
	if u := e.Usage; u != nil && u.Calls > 0 {
		var cost *float64
		if u.Priced() {
			cost = &u.Cost
		}
		b.Remark(document.Asidef("Grouping by meaning took %s. Its cost: %s.", text.Count(u.Calls, "call"), text.Cost(cost)))
	}
	b.Remark(e.Warnings...)
	isSorted := e.Usage != nil || slices.ContainsFunc(e.Causes, func(c *Cause) bool { return c.ByMeaning })
	if len(e.toClassify()) > 1 && !isSorted {
		b.Remark(document.Stepf("To have a model group the rest:").Then(e.command().Switch("by-meaning")))
	}
	return b
}

func (c *Cause) item() document.Item {
	labels := []string{text.Count(c.Count, "case"), string(c.Stage)}
	if c.ByMeaning {
		labels = append(labels, "named by a model")
	}
	return document.Item{
		Status: string(eval.Fail), Name: c.Name, Labels: []string{strings.Join(labels, " · ")},
		Blocks: document.Blocks(c.Fields()),
	}
}

// Fields words what is known of the cause, besides its name, count and stage.
func (c *Cause) Fields() document.Fields {
	fields := document.Fields{{"evidence", c.Evidence}, {"examples", strings.Join(c.Examples, ", ")}}
	if f := c.Step; f != nil {
		fields = append(fields, [2]string{"first wrong", fmt.Sprintf("%s, %s: %s", f.Case, f.Where(), f.Reason)})
	}
	if c.TurnsGreen != nil && *c.TurnsGreen {
		fields = append(fields, [2]string{"gate", turnsGreen})
	} else if c.TurnsGreen != nil {
		fields = append(fields, [2]string{"gate", "mending this alone is not enough"})
	}
	var trend []string
	for _, p := range c.Trend {
		trend = append(trend, fmt.Sprintf("%d of %d in %s", p.Count, p.Cases, p.Run))
	}
	fields = append(fields,
		[2]string{"before", strings.Join(trend, ", ")}, [2]string{"triage", c.Triage.String()}, [2]string{"id", c.ID})
	return slices.DeleteFunc(fields, func(field [2]string) bool { return field[1] == "" })
}

func (e *Explanation) sliceTable() text.Table {
	table := text.Table{
		Title: "Slices that fail beyond chance",
		Head:  []string{"slice", "failed", "rate", "others", "chance"},
		Align: "lrrrr",
		Note:  "The chance is corrected for the number of slices that were tried.",
	}
	for _, s := range e.Slices {
		table.Add(s.By+" "+s.Value, fmt.Sprintf("%d/%d", s.Failed, s.Cases),
			text.Percent(float64(s.Failed)/float64(s.Cases)), text.Percent(s.OthersRate), text.P(s.P))
	}
	return table.First(detailedCauses)
}

func (e *Explanation) unexplainedTable() text.Table {
	byGrader := map[string][]string{}
	for _, f := range e.failures {
		if f.cause == nil {
			byGrader[f.grader] = append(byGrader[f.grader], f.id)
		}
	}
	graders := slices.SortedFunc(maps.Keys(byGrader), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(byGrader[b]), len(byGrader[a])), cmp.Compare(a, b))
	})
	table := text.Table{Title: "Unexplained", Head: []string{"unexplained", "cases", "examples"}, Align: "lr"}
	for _, grader := range graders {
		ids := byGrader[grader]
		table.Add(grader, strconv.Itoa(len(ids)), strings.Join(first(ids, maxExamples), ", "))
	}
	return table.First(detailedCauses)
}

// A Detail is one cause with all its cases.
type Detail struct {
	*Cause
	Cases []string `json:"cases"`
}

// Detail returns a cause for JSON, and as a document.
func (e *Explanation) Detail(c *Cause) (Detail, *document.Document) {
	const mostRows = 100
	d := &document.Document{Banner: e.Banner()}
	table := text.Table{Head: []string{"case", "first wrong step", "grader", "explanation"}}
	for _, f := range c.members {
		where := ""
		if f.fault != nil {
			where = f.fault.Where()
		}
		table.Add(f.id, where, f.grader, text.Clip(f.explanation, maxSampleLength))
	}
	d.Add(document.List{c.item()}, table.First(mostRows))
	own := e.command().With("cause", c.ID)
	if c.Triage == nil {
		d.Remark(document.Stepf("To say what it is (%s):", strings.Join(Triages(), ", ")).Then(own.With("triage", "KIND")))
	}
	if c.ByMeaning {
		d.Remark(document.Stepf("To have the judge look for it from now on:").Then(own.With("criterion", "NAME")))
	}
	d.Remark(document.Stepf("To read a case:").Then(hint.Gavel("show", e.Run, c.Examples[0])))
	return Detail{c, c.Cases()}, d
}

// toClassify returns the failures that a model may sort: those for which code has no cause, or only a weak one.
func (e *Explanation) toClassify() (rest []*failure) {
	for _, f := range e.failures {
		if f.explanation != "" && (f.cause == nil || f.cause.isWeak || f.cause.ByMeaning) {
			rest = append(rest, f)
		}
	}
	return rest
}
