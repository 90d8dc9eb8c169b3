package web

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"strconv"

	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/improve/prompt"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
)

type promptPage struct {
	Job jobState
	// Calls and Cost are the bounds in the form. They stay in the address, so that a stopped search goes on within them.
	Calls, Cost string
	Result      *prompt.Result
	Document    *document.Document
}

// promptPage shows the latest search for a better prompt, and the form that starts one.
func (s *Server) promptPage(w http.ResponseWriter, r *http.Request) error {
	current, err := s.suite()
	if err != nil {
		return err
	}
	if current.Target == nil {
		how := "Its answers are recorded. To search for a better prompt, name the app under target: in " + s.SuitePath + "."
		return s.notify(w, "Prompt", notice{Title: "This suite calls no app", Text: how})
	}
	// The job is read first, so that one which has ended always comes with its result.
	p := promptPage{Job: s.promptJob.state(), Cost: r.FormValue("cost")}
	p.Calls = cmp.Or(r.FormValue("calls"), strconv.Itoa(prompt.DefaultCalls))
	p.Result, err = prompt.Latest(r.Context(), s.projectOf(current))
	if err != nil {
		return err
	}
	if p.Result != nil {
		p.Document = p.Result.Document()
		if p.Result.Started.After(p.Job.moved) { // a search from a terminal has succeeded since
			p.Job.Fault = nil
		}
	}
	return s.render(w, view{Template: "prompt", Title: "Prompt", Section: "Prompt", Data: p})
}

func (s *Server) improvePrompt(w http.ResponseWriter, r *http.Request) error {
	calls, cost := r.PostFormValue("calls"), r.PostFormValue("cost")
	maxCalls, err := strconv.Atoi(calls)
	if err != nil || maxCalls < 1 {
		return problem.Errorf("the most calls is %q; write a whole number, such as %d", calls, prompt.DefaultCalls)
	}
	budget, err := budgetOf(cost)
	if err != nil {
		return err
	}
	search := func(ctx context.Context, p *project.Project) error {
		p.Calls.Budget = budget
		_, err := prompt.Improve(ctx, p, prompt.Options{MaxCalls: maxCalls})
		return err
	}
	if err := s.start(&s.promptJob, jobKind{"search", search}); err != nil {
		return err
	}
	return redirect(w, r, link("/prompt", "calls", calls, "cost", cost))
}

// budgetOf reads the form's most cost. It returns nil if that was left empty.
func budgetOf(cost string) (*call.Budget, error) {
	if cost == "" {
		return nil, nil
	}
	limit, err := strconv.ParseFloat(cost, 64)
	if err != nil || limit < 0 || math.IsNaN(limit) || math.IsInf(limit, 0) {
		return nil, problem.Errorf("the most cost is %q; write a sum in US dollars, such as 2.50", cost)
	}
	return call.NewBudget("the most cost", limit), nil
}

func (s *Server) cancelPromptJob(w http.ResponseWriter, r *http.Request) error {
	s.promptJob.stop()
	return redirect(w, r, link("/prompt", "calls", r.PostFormValue("calls"), "cost", r.PostFormValue("cost")))
}
