package report

import (
	"context"
	"embed"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

//go:embed report.html grid.html page.html
var templates embed.FS

// The limits that keep a page small enough to open and to send. They hold for each list of cases.
const (
	pageRows      = 100
	pageCases     = 300
	pageBytes     = 2 << 20
	pageTrials    = 10
	pageTexts     = 30
	pageTextRunes = 6000
)

type reportPage struct {
	Banner                document.Banner
	Causes                []document.Block
	Stats                 []Stat
	Rules                 text.Table
	Charts                Charts
	Rates, Slices, Judges []text.Table
	Lists                 []caseList
	Record                [][2]string
}

type caseList struct {
	Anchor, Title, More string
	Total               int
	Cases               []*CaseCard
}

func (r *Report) writeHTML(ctx context.Context, w io.Writer) error {
	t, err := ParsePage(withEmbeddedFiles(ctx, r.Files, commandFuncs(r.Command)), templates, "report.html")
	if err != nil {
		return err
	}
	p := reportPage{
		Banner: r.Banner(), Stats: r.Stats(true), Rules: r.Rules(), Charts: r.Charts(),
		Rates:  truncateTables(append(r.Rates(), r.AttackTables()...), pageRows),
		Slices: truncateTables(append(r.Measures(true), r.Slices()...), pageRows), Judges: r.Judges(),
		Record: append([][2]string{{"run", strings.Join(r.Facts(), " · ")}}, r.RecordLines()...),
	}
	causes, err := r.Causes(ctx)
	if err != nil {
		return err
	}
	p.Causes = document.Blocks(causes.Opening())
	if r.Only != nil {
		p.Banner.Remark(document.Sayf("The figures are those of the whole run, and the cases those that a filter picked."))
	}
	nav := []Link{{Text: "Rates", URL: "#rates"}}
	passed := r.Where(func(c *summary.Case) bool { return c.Outcome() == eval.Pass })
	for _, kind := range append(r.findingLists(), findingList{title: "Passed", cases: passed}) {
		list, err := r.caseList(ctx, kind.title, kind.cases)
		if err != nil {
			return err
		}
		if list.Total > 0 {
			p.Lists, nav = append(p.Lists, list), append(nav, Link{Text: list.Title, URL: "#" + list.Anchor})
		}
	}
	if len(p.Judges) > 0 {
		nav = slices.Insert(nav, 1, Link{Text: "Judge", URL: "#judge"})
	}
	return RenderPage(w, t, Layout{
		Title: fmt.Sprintf("%s · %s · %s", strings.ToUpper(string(r.Banner().Decision)), r.Header.Suite, r.Header.Name()),
		Nav:   append(nav, Link{Text: "Record", URL: "#record"}), Main: p,
	})
}

func truncateTables(tables []text.Table, rows int) []text.Table {
	for i := range tables {
		tables[i] = tables[i].First(rows)
	}
	return tables
}

func (r *Report) caseList(ctx context.Context, title string, cases []*summary.Case) (caseList, error) {
	if r.Only != nil {
		cases = slices.DeleteFunc(cases, func(c *summary.Case) bool {
			return !slices.ContainsFunc(c.Trials, func(trial int) bool { return r.Only(c.ID, trial) })
		})
	}
	list, size := caseList{
		Anchor: strings.ToLower(strings.ReplaceAll(title, " ", "-")),
		Title:  title,
		Total:  len(cases),
	}, 0
	for i, c := range first(cases, pageCases) {
		view, err := r.CaseView(ctx, c.ID, CaseOptions{Anchor: fmt.Sprintf("%s-%d-", list.Anchor, i+1)})
		if err != nil {
			return list, err
		}
		passed := func(t TrialCard) int { return map[eval.Outcome]int{eval.Pass: 1}[t.Outcome] }
		slices.SortStableFunc(view.Trials, func(a, b TrialCard) int { return passed(a) - passed(b) })
		if over := len(view.Trials) - pageTrials; over > 0 {
			view.Trials = view.Trials[:pageTrials]
			view.Note = fmt.Sprintf("%s not shown. %s", text.Count(over, "more trial"), view.Note)
		}
		list.Cases = append(list.Cases, view)
		size += view.Shorten(pageTextRunes, pageTexts)
		if size > pageBytes {
			break
		}
	}
	if len(list.Cases) < len(cases) {
		list.More = r.Command(r.show().With("o", "trials.csv"))
	}
	return list, nil
}

// Charts are the pictures of a run. One that the run has no data for is nil.
type Charts struct {
	Outcomes   []Stack
	Repeats    *LineChart
	Time, Cost *Histogram
}

// Charts draws the run's charts.
func (r *Report) Charts() (charts Charts) {
	for _, name := range first(r.bucketNames(), pageRows) {
		if t := r.Shown.Buckets[name]; t != nil {
			charts.Outcomes = append(charts.Outcomes, NewStack(name, t.Pass, t.Fail, t.Unknown, t.Error, t.NotRun))
		}
	}
	if total := r.Shown.Total; len(total.PassAtK) > 1 {
		some, all := Series{Name: "pass@k: at least one passes"}, Series{Name: "pass^k: all pass"}
		var steps []string
		for k := 1; k <= len(total.PassAtK); k++ {
			point := func(rate float64) Point { return Point{Rate: &rate, Title: text.Percent(rate)} }
			steps = append(steps, strconv.Itoa(k))
			some.Points, all.Points = append(some.Points, point(total.PassAtK[k])), append(all.Points, point(total.PassHatK[k]))
		}
		charts.Repeats = NewLineChart("Over k trials", steps, some, all)
	}
	var seconds, dollars []float64
	for _, c := range r.Summary.Cases {
		for _, t := range c.Results {
			if t.LatencyMS > 0 {
				seconds = append(seconds, t.LatencyMS/1000)
			}
			var spent eval.Usage
			spent.Add(t.Judge)
			spent.Add(t.App)
			if spent.Priced() {
				dollars = append(dollars, spent.Cost)
			}
		}
	}
	charts.Time = NewHistogram("Time per answer", seconds, text.Seconds)
	charts.Cost = NewHistogram("Cost per trial", dollars, func(d float64) string { return text.Cost(&d) })
	return charts
}

// bucketNames lists the buckets that have a rule in the suite's order, then any others.
func (r *Report) bucketNames() (names []string) {
	rest := maps.Clone(r.Summary.Buckets)
	for i := range r.Gate.Rules {
		rule := &r.Gate.Rules[i]
		if title, name := rowOf(rule.Scope); title == "bucket" && isRate(rule) && !slices.Contains(names, name) {
			names = append(names, name)
			delete(rest, name)
		}
	}
	return append(names, slices.Sorted(maps.Keys(rest))...)
}
