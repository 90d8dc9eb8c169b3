package report

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// How much the short text shows.
const (
	shortFailed      = 8
	shortUnresolved  = 3
	shortUnstable    = 5
	shortSlices      = 3
	shortExplanation = 240
)

// commentRows is the most rows of a table in a pull request's comment.
const commentRows = 30

func (r *Report) writeText(ctx context.Context, w io.Writer) error {
	d, err := r.forTerminal(ctx)
	if err != nil {
		return err
	}
	return WriteText(w, d, r.Command)
}

func (r *Report) writeMarkdown(ctx context.Context, w io.Writer) error {
	d, err := r.forComment(ctx)
	if err != nil {
		return err
	}
	return WriteMarkdown(w, d, r.Command)
}

// forTerminal puts first what caused the decision, and gives a line to what passed: a terminal cannot fold.
func (r *Report) forTerminal(ctx context.Context) (*document.Document, error) {
	d := &document.Document{Banner: r.Banner()}
	d.Reasons = nil // the tables follow at once, and mark them
	if err := r.addCauses(ctx, d); err != nil {
		return nil, err
	}
	decisive, others := r.textTables()
	d.Add(document.Tables(decisive)...)
	cases, err := r.caseSections(ctx, false)
	if err != nil {
		return nil, err
	}
	d.Add(cases...)
	d.Add(r.attackBlocks()...)
	d.Add(oneLineEach(others))
	d.Add(document.Tables(r.figureTables())...)
	d.Add(document.Asidef("%s", strings.Join(r.Facts(), " · ")))
	if r.Full {
		d.Add(document.Fields(r.RecordLines()))
	}
	return d, nil
}

// forComment has every table, with the finer ones folded.
func (r *Report) forComment(ctx context.Context) (*document.Document, error) {
	d := &document.Document{Banner: r.Banner(), Whole: new(r.show())}
	d.Headline = strings.Join(append([]string{d.Headline}, r.Facts()...), " · ")
	d.Reasons = first(d.Reasons, commentRows)
	if err := r.addCauses(ctx, d); err != nil {
		return nil, err
	}
	cases, err := r.caseSections(ctx, true)
	if err != nil {
		return nil, err
	}
	figures := append(
		document.Tables(truncateTables(append(r.Rates(), r.Rules()), commentRows)),
		document.Stats(r.Stats(true)),
	)
	if r.Header.Baseline != nil {
		d.Add(slices.Concat(cases, figures)...)
	} else {
		d.Add(slices.Concat(figures, cases)...)
	}
	d.Add(r.attackBlocks()...)
	for _, table := range truncateTables(slices.Concat(r.Judges(), r.Measures(true), r.Slices()), commentRows) {
		d.Add(document.Section{Title: table.Title, Folded: true, Blocks: document.Blocks(table)})
	}
	return d, nil
}

// textTables returns the tables of rates and rules that explain the decision, and those that take one line each.
func (r *Report) textTables() (causes, others []text.Table) {
	if r.Full {
		return slices.Concat(r.Rates(), r.Slices(), nonEmptyTables(r.Rules())), nil
	}
	isTrouble := func(row text.Row) bool { return row.Status != "" && row.Status != string(eval.Passed) }
	for i, table := range slices.Concat(r.Rates(), nonEmptyTables(r.weakest())) {
		if i == 0 || slices.ContainsFunc(table.Rows, isTrouble) {
			causes = append(causes, table)
		} else {
			others = append(others, table)
		}
	}
	// A quick run says of each rule why its draw was enough.
	isRoutine := func(row text.Row) bool { return !isTrouble(row) && !r.PartlyDrawn() }
	broken, kept := r.Rules(), text.Table{Head: []string{"rules that pass"}}
	for _, row := range broken.Rows {
		if isRoutine(row) {
			kept.Add(row.Cells[0])
		}
	}
	broken.Rows = slices.DeleteFunc(broken.Rows, isRoutine)
	return append(causes, nonEmptyTables(broken)...), append(others, nonEmptyTables(kept)...)
}

func (r *Report) figureTables() []text.Table {
	return slices.Concat(r.Measures(r.Full), r.Judges(), nonEmptyTables(statsTable(r.Stats(r.Full))))
}

// oneLineEach gives each table a line, with the name and the count of each row.
func oneLineEach(tables []text.Table) (lines document.Fields) {
	for _, table := range tables {
		var rows []string
		for _, row := range table.Rows {
			rows = append(rows, strings.Join(first(row.Cells, 2), " "))
		}
		lines = append(
			lines,
			[2]string{strings.ToUpper(table.Head[0]), ClipLine(strings.Join(rows, " · "), shortExplanation)},
		)
	}
	return lines
}

// A findingList is one kind of case to look at. A short report shows the first few.
type findingList struct {
	title string
	cases []*summary.Case
	of    func(*eval.Trial) []Finding
	few   int
}

// The titles of the lists that a baseline brings.
const (
	newlyBroken   = "Newly broken"
	knownFailures = "Known failures"
)

// findingLists puts first what the change broke, and last the failures that are no news.
func (r *Report) findingLists() []findingList {
	failed, unresolved := r.CasesNotPassed()
	broken, known, others := r.failures(failed)
	return slices.DeleteFunc([]findingList{
		{newlyBroken, broken, r.FindingsOf, shortFailed},
		{"Failed", others, r.FindingsOf, shortFailed},
		{"Unresolved", unresolved, r.FindingsOf, shortUnresolved},
		{"Flagged", r.Flagged(), r.FlagsOf, shortUnresolved},
		{knownFailures, known, r.FindingsOf, shortUnresolved},
	}, func(l findingList) bool { return len(l.cases) == 0 })
}

// caseSections has a section for each list. What was fixed stands before the known failures.
func (r *Report) caseSections(ctx context.Context, inComment bool) ([]document.Block, error) {
	var news []document.Block
	var known document.Section
	for _, list := range r.findingLists() {
		if inComment {
			list.few = maxExamples
		} else if r.Full {
			list.few = len(list.cases)
		}
		write := r.findingSection
		if list.title == newlyBroken {
			write = r.brokenSection
		}
		section, err := write(ctx, list, inComment)
		if err != nil {
			return nil, err
		}
		if inComment {
			section.Detail = text.Count(len(list.cases), "case")
			section.Folded = list.title == knownFailures || list.title != newlyBroken && r.Gate.Decision == eval.Passed
		}
		if list.title == knownFailures {
			known = section
		} else {
			news = append(news, section)
		}
	}
	return document.Blocks(append(news, r.fixedSection(), known)...), nil
}

// findingSection explains the first few cases of a list. A comment wraps its rows, so it has room for more.
func (r *Report) findingSection(ctx context.Context, list findingList, inComment bool) (document.Section, error) {
	shown := first(list.cases, list.few)
	findings, err := r.collectFindings(ctx, shown, list.of)
	if err != nil {
		return document.Section{}, err
	}
	if !r.Full || inComment {
		findings = distinct(findings)
	}
	table := text.Table{Head: []string{"case", "bucket", "grader", "explanation"}, Headless: true}
	for _, f := range findings {
		if !inComment {
			f.Bucket = ""
		}
		f.Explanation = knownMark(r.Summary.Case(f.ID)) + f.Explanation
		if !r.Full && !inComment {
			f.Explanation = ClipLine(f.Explanation, shortExplanation)
		}
		cells := []string{r.trialName(f), f.Bucket, f.grader(), f.Explanation}
		table.Rows = append(table.Rows, text.Row{Status: string(f.Outcome), Cells: cells})
	}
	section := document.Section{Title: list.title, Blocks: document.Blocks(table)}
	if more := len(list.cases) - len(shown); more > 0 {
		section.Add(document.Sayf("… %d more:", more).Then(r.show()))
	}
	return section, nil
}
