package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/text"
)

// runsToChoose is how many of the newest runs the menus of Compare offer, on every page.
const (
	runsOnPage   = 30
	runsToChoose = 1000
)

type runsPage struct {
	Suite       string
	Runs, Files []*runRow
	Charts      []*report.LineChart
	// Pending counts the runs that are still being read for the charts.
	Pending      int
	Newer, Older string
	// Choices are the runs that can be compared, and Old and New those that are chosen at first.
	Choices  []*runRow
	Old, New string
	Empty    notice
}

type runRow struct {
	*eval.Header
	Ref, Title, Commit, Passed, Fault string
	Decision                          eval.Decision
	Marks                             []string
	// Before is the suite's run before this one, if any.
	Before  string
	Figures *figures
}

func newRunRow(h *eval.Header, ref, title string) *runRow {
	row := &runRow{
		Header:   h,
		Ref:      ref,
		Title:    title,
		Commit:   report.Commit(h),
		Marks:    report.Marks(h),
		Decision: unfinished,
	}
	if h.Variant != nil {
		row.Marks = append([]string{h.Variant.Name}, row.Marks...)
	}
	if h.End != nil {
		row.Decision, row.Passed = h.End.Decision, fmt.Sprintf("%d/%d", h.End.Passed, h.End.Trials)
	}
	return row
}

// Choice names the run in a menu, where nothing else tells it from the others.
func (row *runRow) Choice() string {
	variant := ""
	if row.Variant != nil {
		variant = row.Variant.Name
	}
	parts := []string{row.Title, variant, row.Started.Format(time.DateOnly), text.Clip(row.Note, 30)}
	return strings.Join(slices.DeleteFunc(parts, text.Blank), " · ")
}

func (s *Server) runsPage(w http.ResponseWriter, r *http.Request) error {
	p, n := runsPage{Suite: s.suiteName()}, pageNumber(r)
	p.Empty = notice{
		Title: "No runs yet",
		Text:  "A run shows here as soon as it starts.",
		Steps: []document.Note{document.Stepf("Start one:").Then(hint.Gavel("run"))},
	}
	rows, err := s.storedRows(r.Context(), p.Suite, searchedForPairs, (n-1)*runsOnPage)
	if err != nil {
		return err
	}
	if n > 1 && len(rows) == 0 {
		return notFound("There are no runs that old.")
	}
	if n > 1 {
		p.Newer = pageURL(r, n-1, "")
	}
	if len(rows) > runsOnPage {
		p.Older = pageURL(r, n+1, "")
	}
	p.Runs, p.Files = rows[:min(len(rows), runsOnPage)], s.fileRows()
	for _, row := range p.Runs {
		if before := wholeBefore(row.Header, rows); before != nil {
			row.Before = before.Ref
		}
	}
	all, err := s.storedRows(r.Context(), p.Suite, runsToChoose, 0)
	if err != nil {
		return err
	}
	p.Choices = slices.Concat(p.Files, all)
	p.Old, p.New = lastPair(p.Choices)
	if p.Old == "" && len(p.Choices) > 1 {
		p.Old, p.New = p.Choices[1].Ref, p.Choices[0].Ref
	}
	if err := s.addFigures(r, &p); err != nil {
		return err
	}
	p.Charts = trendCharts(p.Runs)
	return s.render(w, view{Template: "runs", Title: cmp.Or(p.Suite, "Runs"), Section: "Runs", Data: p})
}

// addFigures gives each row its decision as it stands with the reviews made since.
func (s *Server) addFigures(r *http.Request, p *runsPage) error {
	labels, trials, entries := s.labelStamp(), 0, map[*runRow]*entry[*figures]{}
	for _, row := range slices.Concat(p.Runs, p.Files) {
		src, err := s.locateWith(r.Context(), row.Ref, labels)
		if err != nil {
			return err
		}
		if row.End == nil {
			row.Passed = fmt.Sprintf("%d done", src.trials)
			continue
		}
		entries[row], trials = s.figuresOf(src), trials+src.trials
	}
	ctx, cancel := limitWait(r.Context(), trials)
	defer cancel()
	for row, e := range entries {
		switch f, err := e.wait(ctx); {
		case errors.Is(err, errBusy):
			p.Pending++
			row.Marks = append(row.Marks, "as first decided")
		case err != nil:
			row.Fault = err.Error()
		default:
			if f.decision != row.Decision {
				row.Marks = append(row.Marks, "reviewed")
			}
			row.Figures, row.Decision, row.Passed = f, f.decision, f.Stack.Detail
		}
	}
	return nil
}
