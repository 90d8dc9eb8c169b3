package web

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/calibrate"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/improve"
	"github.com/gavel-eval/gavel/internal/probe"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/text"
)

type judgePage struct {
	Judges []eval.PartInfo
	Status text.Table
	Job    jobState
	// Cascades say who decided the latest run's grades.
	Cascades text.Table

	Result *calibrate.Result
	// Calibration is the result's overview. Criterion is the one whose details are shown.
	Calibration document.Section
	Tabs        []tab
	Criterion   *calibrate.Criterion
	Lists       []tab
	Examples    document.List
	Pager       pager

	Alignment *improve.AlignResult
	Aligned   []alignedView
	// AlignedLast puts the alignment first, as it is newer than the calibration.
	AlignedLast bool

	Probe  *probe.Result
	Probes document.Section
}

// An alignedView is what the judge can learn for one criterion.
type alignedView struct {
	Name     string
	List     document.List
	MayAdopt bool
}

func (s *Server) judgePage(w http.ResponseWriter, r *http.Request) error {
	current, err := s.suite()
	if err != nil {
		return err
	}
	p := &judgePage{Judges: current.JudgeInfos(), Job: s.judgeJob.state()}
	p.Status, err = trustTable(current)
	if err != nil {
		return err
	}
	p.Result, err = calibrate.Latest(r.Context(), s.projectOf(current))
	if err != nil {
		return err
	}
	if len(p.Judges) == 0 && p.Result == nil {
		how := "Code checks grade every answer. To grade by a written rubric, add judge: and criteria: to " + s.SuitePath + "."
		return s.notify(w, "Judge", notice{Title: "This suite has no judge", Text: how})
	}
	if p.Result != nil && len(p.Result.Criteria) > 0 {
		p.addCriterion(r)
	}
	p.Probe, err = probe.Latest(r.Context(), s.projectOf(current))
	if err != nil {
		return err
	}
	p.Alignment, err = improve.LatestAlignment(r.Context(), s.projectOf(current))
	if err != nil {
		return err
	}
	p.addDocuments()
	p.dropOutdatedFault()
	p.AlignedLast = p.Alignment != nil && (p.Result == nil || p.Alignment.Started.After(p.Result.Started))
	if slices.ContainsFunc(p.Judges, func(j eval.PartInfo) bool { return j.Stages != nil }) || len(p.Judges) > 1 {
		if latest, err := s.openSoon(r.Context(), "latest"); err == nil { // there may be none, or it is still being read
			p.Cascades = latest.CascadeTable()
			p.Cascades.Title += ", in " + strings.ToLower(latest.Title)
		}
	}
	return s.render(w, view{Template: "judge", Title: "Judge", Section: "Judge", Data: p})
}

// dropOutdatedFault forgets a failure once the same work has been done since, here or from a terminal.
func (p *judgePage) dropOutdatedFault() {
	var done time.Time
	switch noun := p.Job.Noun; {
	case noun == "calibration" && p.Result != nil:
		done = p.Result.Started
	case noun == "alignment" && p.Alignment != nil:
		done = p.Alignment.Started
	case noun == "probe" && p.Probe != nil:
		done = p.Probe.Started
	}
	if done.After(p.Job.moved) {
		p.Job.Fault = nil
	}
}

// trustTable says what a run that started now would make of the judge.
func trustTable(s *suite.Suite) (text.Table, error) {
	t := text.Table{
		Title: "How far runs trust it now",
		Align: "llrrr",
		Head:  []string{"criterion", "status", "agreement", "kappa", "calibrated", "why"},
	}
	record, err := project.ReadCalibrations(s.Dir)
	if err != nil {
		return t, err
	}
	for _, rubric := range s.Rubrics() {
		now := record.TrustIn(s, project.CalibrationSubjectOf(s, rubric, false), time.Now())
		cells := []string{rubric.Name, string(now.Status), "", "", "", now.Reason}
		if now.Calibrated != nil {
			cells[2], cells[3] = text.Rate(now.Agreement), text.Decimal(now.Kappa, 2)
			cells[4] = text.Age(time.Since(*now.Calibrated))
		}
		t.Rows = append(t.Rows, text.Row{Status: string(calibrate.OutcomeOf(now.Status)), Cells: cells})
	}
	return t, nil
}

func (p *judgePage) addCriterion(r *http.Request) {
	const examplesOnPage = 15
	names := slices.Sorted(maps.Keys(p.Result.Criteria))
	name := names[max(0, slices.Index(names, r.FormValue("criterion")))]
	for _, other := range names {
		c := p.Result.Criteria[other]
		p.Tabs = append(p.Tabs, tab{
			Name:    other,
			Value:   string(calibrate.OutcomeOf(c.Status)),
			URL:     link("/judge", "criterion", other) + "#calibration",
			Count:   c.Labels,
			Current: other == name,
		})
	}
	p.Criterion = p.Result.Criteria[name]
	lists := exampleListsOf(p.Criterion)
	shown := max(0, slices.IndexFunc(lists, func(l exampleList) bool { return l.name == r.FormValue("show") }))
	for i, l := range lists {
		url := link("/judge", "criterion", name, "show", l.name) + "#disagreements"
		if i == 0 || len(l.examples) > 0 {
			p.Lists = append(p.Lists, tab{Name: l.name, URL: url, Count: len(l.examples), Current: i == shown})
		}
	}
	examples, pager := paged(r, lists[shown].examples, examplesOnPage, "#disagreements")
	p.Examples, p.Pager = calibrate.ExampleList(examples, true), pager
}

type exampleList struct {
	name     string
	examples []calibrate.Example
}

// exampleListsOf keeps what sets the judge's status apart from what does not.
func exampleListsOf(c *calibrate.Criterion) []exampleList {
	where := func(certifies bool, all ...[]calibrate.Example) []calibrate.Example {
		return slices.DeleteFunc(
			slices.Concat(all...),
			func(e calibrate.Example) bool { return e.Origin.Certifies() != certifies },
		)
	}
	return []exampleList{
		{"Disagreements", where(true, c.Disagreements)},
		{"No verdict", where(true, c.Unresolved)},
		{"Raters differ", c.Splits},
		{"Reviews and model labels", where(false, c.Disagreements, c.Unresolved)},
	}
}

// addDocuments shows the latest results as their commands do.
func (p *judgePage) addDocuments() {
	if p.Result != nil {
		p.Calibration = p.Result.Overview().AsSection("")
	}
	if p.Probe != nil {
		p.Probes = p.Probe.Document(true).AsSection("")
	}
	if p.Alignment == nil {
		return
	}
	for _, name := range p.Alignment.Names() {
		a := p.Alignment.Criteria[name]
		p.Aligned = append(p.Aligned, alignedView{name, document.List{a.Item(name)}, a.Wins && !a.Adopted && !a.Outdated})
	}
}
