package web

import (
	"net/http"

	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/mutate"
)

type mutationsPage struct {
	Run      *Run
	Document *document.Document
}

// mutationsPage shows what gavel mutate found. It grades nothing itself, since a visit must cost nothing.
func (s *Server) mutationsPage(w http.ResponseWriter, r *http.Request) error {
	run, err := s.openSoon(r.Context(), r.PathValue("run"))
	if err != nil {
		return err
	}
	last, err := mutate.Last(r.Context(), run.Project, run.Header)
	if err != nil {
		return err
	}
	d := &document.Document{Banner: document.Banner{Title: "Would the gate notice?"}}
	d.Headline = "The suite's latest mutations, if it has any, are not of this run."
	d.Remark(document.Stepf("To spoil its passing answers, and see how many the suite catches:").
		Then(hint.Gavel("mutate", run.Ref)))
	if last != nil && last.UID == run.Header.UID {
		d = last.DocumentLinking(func(id string) string { return caseURL(run.Name, id) })
	}
	page := mutationsPage{run, d}
	return s.render(w, view{Template: "mutations", Title: "Mutations · " + run.Title, Section: run.section(), Data: page})
}
