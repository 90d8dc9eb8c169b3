package web

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// unfinished stands in place of the decision of a run that is going on or was killed.
const unfinished = eval.Decision("unfinished")

// An overview is the part of a run's page that no filter changes.
type overview struct {
	Banner document.Banner
	Stats  []report.Stat
	// Lead is shown open; the other tables are folded.
	Lead, Rates, Judges []text.Table
	Rules               *text.Table
	Charts              report.Charts
	Record              [][2]string
	// Progress is set while the run may still grow.
	Progress *progress
	Queue    int
	Choices  []choice
}

type progress struct{ Done, Total int }

// A choice is a filter's name with the values that the run has.
type choice struct {
	Name, Any string
	Values    []string
}

func overviewOf(run *Run) *overview {
	const mostRows = 100
	sum := run.Summary
	o := &overview{
		Banner: run.Banner(),
		Stats:  run.Stats(true),
		Judges: run.Judges(),
		Charts: run.Charts(),
		Queue:  len(project.Queue(sum)),
		Record: append([][2]string{{"run", strings.Join(run.Facts(), " · ")}}, run.RecordLines()...),
	}
	b, goingOn := &o.Banner, run.Header.End == nil && store.IsRef(run.Name)
	b.Notes = run.bannerNotes(goingOn)
	if goingOn {
		t := sum.Total
		o.Progress = &progress{t.Trials - t.NotRun, t.Trials}
		b.Reasons = slices.DeleteFunc(b.Reasons, func(r document.Reason) bool { return r.Status != eval.Failed })
		b.Remark(document.Stepf("This page follows the run. If it was killed, continue with:").Then(run.Resume()))
		if b.Decision != eval.Failed {
			b.Decision = unfinished
		}
	}
	for _, t := range slices.Concat(run.Rates(), run.AttackTables(), run.Measures(true), run.Slices()) {
		t = t.First(mostRows)
		for i := range t.Rows {
			if f := filterBy(t.Head[0], t.Rows[i].Cells[0]); f != (filter{}) {
				t.Rows[i].Link = f.url(run.Name)
			}
		}
		if lead := map[bool]string{false: "bucket", true: "criterion"}[run.IsTraffic()]; t.Title == "By "+lead {
			o.Lead = append(o.Lead, t)
		} else {
			o.Rates = append(o.Rates, t)
		}
	}
	if rules := run.Rules(); len(rules.Rows) > 0 {
		rules.Title = ""
		o.Rules = new(rules.First(mostRows))
	}
	names := func(groups ...map[string]*summary.Tally) (all []string) {
		for _, group := range groups {
			all = append(all, slices.Sorted(maps.Keys(group))...)
		}
		return all[:min(len(all), 500)]
	}
	o.Choices = slices.DeleteFunc([]choice{
		{"bucket", "Any bucket", names(sum.Buckets)}, {"locale", "Any locale", names(sum.Locales)},
		{"criterion", "Any criterion or check", names(sum.Criteria, sum.Checks)}, {"tag", "Any tag", names(sum.Tags)},
	}, func(c choice) bool { return len(c.Values) == 0 || c.Name == "bucket" && run.IsTraffic() })
	return o
}

type runPage struct {
	*overview
	Run       *Run
	Before    string
	Waiting   int
	Downloads []download
	// Chosen holds each filter's value, by its name.
	Chosen   map[string]string
	Filtered bool
	Outcomes []tab
	Trials   []trialRow
	Pager    pager
}

// A trialRow is a trial at a glance.
type trialRow struct {
	ID, Link         string
	Outcome          eval.Outcome
	Labels           []string
	Question, Answer string
	Grades           []report.GradeCard
	// Note stands in place of texts that are not there.
	Note string
}

const trialsOnPage = 30

const heldOut = "A holdout case: its texts stay hidden, so that nobody fits the app to them."

func (s *Server) runPage(w http.ResponseWriter, r *http.Request) error {
	ctx, f := r.Context(), filterOf(r)
	if variants, _ := s.projectOf(nil).Experiment(ctx, r.PathValue("run")); variants != nil { // opening it shows any fault
		return redirect(w, r, variantsURL(variants[0]))
	}
	run, err := s.openSoon(ctx, r.PathValue("run"))
	if err != nil {
		return err
	}
	matches, counts, err := s.matching(ctx, run, f)
	if err != nil {
		return err
	}
	p := runPage{
		overview:  run.overview,
		Run:       run,
		Downloads: downloadsOf(run, f),
		Chosen:    map[string]string{},
		Filtered:  f != filter{},
		Outcomes:  outcomeTabs(f, counts),
	}
	for pair := range slices.Chunk(f.pairs(), 2) {
		p.Chosen[pair[0]] = pair[1]
	}
	p.Before, err = s.runBefore(ctx, run)
	if err != nil {
		return err
	}
	p.Waiting, err = s.waiting(ctx, run)
	if err != nil {
		return err
	}
	matches, p.Pager = paged(r, matches, trialsOnPage, "#trials")
	var trials []*eval.Trial
	for i, ref := range matches {
		c := &run.Summary.Cases[ref.position]
		if i == 0 || matches[i-1].position != ref.position {
			trials, err = run.Case(ctx, c.ID)
			if err != nil {
				return err
			}
		}
		p.Trials = append(p.Trials, rowOf(run, c, int(ref.trial), trials, f))
	}
	return s.render(w, view{Template: "run", Title: run.Title + " · " + run.Header.Suite, Section: run.section(), Data: p})
}

func (r *Run) section() string { return map[bool]string{false: "Runs", true: "Traffic"}[r.IsTraffic()] }

func outcomeTabs(f filter, counts map[eval.Outcome]int) []tab {
	tabs := []tab{{Name: "All", Current: f.Outcome == ""}}
	for _, outcome := range [][2]string{{"fail", "Failed"}, {"error", "Errors"}, {"unknown", "Unknown"}, {"pass", "Passed"}, {"skipped", "Skipped"}, {"not_run", "Not run"}} {
		t := tab{
			Value:   outcome[0],
			Name:    outcome[1],
			Count:   counts[eval.Outcome(outcome[0])],
			Current: f.Outcome == outcome[0],
		}
		tabs[0].Count += t.Count
		if t.Count > 0 || t.Current {
			tabs = append(tabs, t)
		}
	}
	return tabs
}

func rowOf(run *Run, c *summary.Case, i int, trials []*eval.Trial, f filter) trialRow {
	row := trialRow{ID: c.ID, Link: f.trialURL(run.Name, c, i), Outcome: f.outcomeOf(c, i)}
	row.Labels = labelsOf(c.Bucket, c.Locale, c.Split)
	if len(c.Trials) > 1 {
		row.Labels = append(row.Labels, fmt.Sprintf("trial %d", c.Trials[i]))
	}
	at := slices.IndexFunc(trials, func(t *eval.Trial) bool { return t.Number == c.Trials[i] })
	if at < 0 || c.Results[i].Outcome == "" {
		row.Note = "Not run."
		return row
	}
	t := trials[at]
	if t.Concealed {
		row.Note = heldOut
		return row
	}
	turn := f.glanceAt(t)
	row.Question, row.Answer = glance(turn.Asked), glance(turn.Said)
	add := func(name string, outcome eval.Outcome, explanation string) {
		if len(row.Grades) < 2 && (f.Grader == "" || f.Grader == name || t.Error != "") {
			row.Grades = append(row.Grades, report.GradeCard{Name: name, Outcome: outcome, Explanation: glance(explanation)})
		}
	}
	for _, finding := range run.FindingsOf(t) {
		add(finding.Grader, finding.Outcome, finding.Explanation)
	}
	for _, g := range slices.Backward(t.Grades) { // criteria come last, and say more than checks
		if len(row.Grades) == 0 && (g.Outcome == eval.Pass || g.Name == f.Grader) {
			add(g.Name, g.Outcome, g.Explanation)
		}
	}
	return row
}

// glanceAt sums up the turn that the filter is about: the one with the words searched for, or where its grader failed.
func (f filter) glanceAt(t *eval.Trial) report.TurnSummary {
	shown := *t
	if g := t.Grade(f.Grader); g != nil {
		shown.Grades = []eval.Grade{*g}
	}
	turn := turnWith(f.Text, t.Answer)
	if turn == 0 {
		turn = report.KeyTurn(&shown)
	}
	return report.SummarizeTurn(t.Case, t.Answer, report.View{Grades: shown.Grades, Turn: turn})
}

func labelsOf(labels ...string) []string {
	return slices.DeleteFunc(labels, func(label string) bool { return label == "" || label == eval.Traffic })
}

// glance cuts a text to more than a row shows of it.
func glance(s string) string { return text.Clip(s, 500) }
