package web

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/explain"
	"github.com/gavel-eval/gavel/internal/text"
)

// unexplained is the value of the filter for the failures that have no cause.
const unexplained = "unexplained"

// mostCauses bounds those that a menu or a page offers.
const mostCauses = 50

// explained returns the cause of every failure. Of a large run, the first request has to read them all.
func (s *Server) explained(ctx context.Context, run *Run) (*explain.Explanation, error) {
	if !run.largestCauses.Estimated {
		return run.largestCauses, nil
	}
	return run.allCauses.start(s, "", revision{}, func(ctx context.Context) (*explain.Explanation, error) {
		return explain.Of(ctx, run.Project, run.Run)
	}).waitBriefly(ctx, len(run.order))
}

// ofCause returns a test of whether a trial is one of a cause's failures.
func (s *Server) ofCause(ctx context.Context, run *Run, id string) (func(trialRef) bool, error) {
	if id == "" {
		return func(trialRef) bool { return true }, nil
	}
	e, err := s.explained(ctx, run)
	return func(ref trialRef) bool {
		c := &run.Summary.Cases[ref.position]
		cause := e.CauseOf(c.ID)
		isOfIt := cause != nil && cause.ID == id || id == unexplained && e.IsUnexplained(c.ID)
		return isOfIt && c.Results[ref.trial].Outcome != eval.Pass
	}, err
}

// CauseTable has the largest causes, each of which leads to its trials.
func (r *Run) CauseTable() text.Table {
	shown := r.largestCauses.Largest()
	table := r.largestCauses.Table(shown)
	for i, c := range shown {
		table.Rows[i].Link = filter{Cause: c.ID}.url(r.Name)
	}
	return table
}

// CauseChoices returns the values of the filter by cause, each with its words.
func (r *Run) CauseChoices() (choices [][2]string) {
	causes := r.largestCauses.Causes
	for _, c := range causes[:min(len(causes), mostCauses)] {
		choices = append(choices, [2]string{c.ID, text.Clip(c.Name, 50)})
	}
	if choices != nil && r.largestCauses.Unexplained > 0 {
		choices = append(choices, [2]string{unexplained, "Unexplained"})
	}
	return choices
}

// Why returns a case's cause and its first wrong step, as far as they are known without reading the whole run.
func (r *Run) Why(id string) (fields document.Fields) {
	e := r.largestCauses
	if all := r.allCauses.kept(""); all != nil {
		e = all
	}
	if cause := e.CauseOf(id); cause != nil {
		fields = append(fields, [2]string{"cause", cause.String()})
	}
	if f := e.FaultOf(id); f != nil {
		fields = append(fields, [2]string{"first wrong step", fmt.Sprintf("trial %d, %s: %s", f.Trial, f.Where(), f.Reason)})
	}
	return fields
}

type causesPage struct {
	Run    *Run
	Banner document.Banner
	Causes []causeCard
	Rest   []document.Block
	// Triages is empty where there is no suite to keep one in.
	Triages []string
}

type causeCard struct {
	*explain.Cause
	Fields document.Fields
	Link   string
}

func (s *Server) causesPage(w http.ResponseWriter, r *http.Request) error {
	run, err := s.openSoon(r.Context(), r.PathValue("run"))
	if err != nil {
		return err
	}
	e, err := s.explained(r.Context(), run)
	if err != nil {
		return err
	}
	p := causesPage{Run: run, Banner: e.Banner(), Rest: e.Rest(mostCauses)}
	if s.hasSuite() {
		p.Triages = explain.Triages()
	}
	for _, c := range e.Causes[:min(len(e.Causes), mostCauses)] {
		p.Causes = append(p.Causes, causeCard{c, c.Fields(), filter{Cause: c.ID}.url(run.Name)})
	}
	return s.render(w, view{Template: "causes", Title: "Causes · " + run.Title, Section: run.section(), Data: p})
}

func (s *Server) triageCause(w http.ResponseWriter, r *http.Request) error {
	run, err := s.open(r.Context(), r.PathValue("run"))
	if err != nil {
		return err
	}
	p := s.reader()
	e, err := explain.Of(r.Context(), p, run.Run) // its own, since requests share the run's
	if err != nil {
		return err
	}
	cause, err := e.Find(r.PostFormValue("cause"))
	if err != nil {
		return notFound(run.Title + " no longer has this cause.")
	}
	triage := explain.Triage{
		As:    r.PostFormValue("as"),
		Note:  strings.TrimSpace(r.PostFormValue("note")),
		Rater: raterOf(r),
	}
	if err := e.SetTriage(p, cause, triage); err != nil {
		return err
	}
	return redirect(w, r, runURL(run.Name)+"/causes#cause-"+cause.ID)
}
