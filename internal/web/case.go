package web

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/grow"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/summary"
)

type casePage struct {
	Run   *Run
	Case  *report.CaseCard
	Facts [][2]string
	// Numbers links to each trial of a case that has several.
	Numbers []trialLink
	// Back is the filtered list, and Pager this trial's place in it.
	Back  string
	Pager pager
	// Promote is the form that makes a case of the trial, and Promoted what came of it.
	Promote  *promoteForm
	Promoted *grow.Promotion
	// Unconfirmed is a case that waits to be read for names before it is written.
	Unconfirmed *grow.Promotion
	// Reviews lead to where a person decides each criterion.
	Reviews []report.Link
}

type trialLink struct {
	Number  int
	Outcome eval.Outcome
	URL     string
	Current bool
}

// trialOf returns the case that a request names, and the index of the named trial or else of its worst.
func trialOf(r *http.Request, run *Run) (*summary.Case, int, error) {
	id, number := r.FormValue("id"), r.FormValue("trial")
	c := run.Summary.Case(id)
	if c == nil {
		return nil, 0, notFound(fmt.Sprintf("%s has no case %q.", run.Title, id))
	}
	if number != "" {
		i := slices.IndexFunc(c.Trials, func(n int) bool { return strconv.Itoa(n) == number })
		if i < 0 {
			return nil, 0, notFound(fmt.Sprintf("Case %q has no trial %q.", id, number))
		}
		return c, i, nil
	}
	worst := 0
	for i := range c.Results {
		if was := c.Results[worst].Outcome; c.Results[i].Outcome != "" && eval.Worse(was, c.Results[i].Outcome) != was {
			worst = i
		}
	}
	return c, worst, nil
}

func (s *Server) casePage(w http.ResponseWriter, r *http.Request) error {
	run, err := s.openSoon(r.Context(), r.PathValue("run"))
	if err != nil {
		return err
	}
	c, i, err := trialOf(r, run)
	if err != nil {
		return err
	}
	f := filterOf(r)
	p := casePage{Run: run, Back: f.url(run.Name), Facts: factsOf(c)}
	p.Case, err = run.CaseView(r.Context(), c.ID, report.CaseOptions{Prompts: true, Trial: c.Trials[i]})
	if err != nil {
		return err
	}
	if s.hasSuite() {
		p.Reviews = reviewLinks(run, c, i)
	}
	for _, t := range p.Case.Trials {
		rank := map[eval.Outcome]int{eval.Fail: -3, eval.Error: -2, eval.Unknown: -1}
		slices.SortStableFunc(t.Grades, func(a, b report.GradeCard) int { return rank[a.Outcome] - rank[b.Outcome] })
	}
	p.Case.Labels = labelsOf(p.Case.Labels...)
	if c.Split == eval.Holdout {
		p.Case.Note = heldOut
	} else if c.Results[i].Outcome != "" && s.hasSuite() {
		t, err := readTrial(r.Context(), run, c, i)
		if err != nil {
			return err
		}
		p.Promote, p.Promoted = s.formFor(r, run, c, t)
		if p.Promoted != nil && p.Promoted.Action == grow.Unconfirmed {
			p.Unconfirmed, p.Promoted = p.Promoted, nil
		}
	}
	for j := 0; j < len(c.Trials) && len(c.Trials) > 1; j++ {
		p.Numbers = append(p.Numbers, trialLink{c.Trials[j], filter{}.outcomeOf(c, j), f.trialURL(run.Name, c, j), j == i})
	}
	matches, _, err := s.matching(r.Context(), run, f)
	if err != nil {
		return err
	}
	position, _ := run.Header.Position(c.ID)
	if at := slices.Index(matches, trialRef{int32(position), int32(i)}); at >= 0 {
		neighbour := func(at int) string {
			if at < 0 || at == len(matches) {
				return ""
			}
			return f.trialURL(run.Name, &run.Summary.Cases[matches[at].position], int(matches[at].trial))
		}
		p.Pager = pager{From: at + 1, To: at + 1, Total: len(matches), Previous: neighbour(at - 1), Next: neighbour(at + 1)}
		if at >= trialsOnPage {
			p.Back = f.url(run.Name, "page", strconv.Itoa(at/trialsOnPage+1))
		}
	}
	return s.render(w, view{Template: "case", Title: c.ID + " · " + run.Title, Section: run.section(), Data: p})
}

func factsOf(c *summary.Case) [][2]string {
	facts := [][2]string{{"tags", strings.Join(c.Tags, ", ")}, {"source", c.Source}}
	if c.File != "" {
		facts = append(facts, [2]string{"written in", fmt.Sprintf("%s:%d", c.File, c.Line)})
	}
	return slices.DeleteFunc(facts, func(fact [2]string) bool { return fact[1] == "" })
}
