package web

import (
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/audit"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/text"
)

type judgePage struct {
	Judges []eval.PartInfo
	Status text.Table
	Job    calibrationState

	Result *audit.Calibration
	Tabs   []tab
	// Criterion is the one of the result that is shown.
	Criterion *audit.Criterion
	Figures   text.Table
	Examples  []audit.Example
	Pager     pager

	Probe        *audit.ProbeResult
	Probes       []probeView
	ProbeCommand string
}

type probeView struct {
	Table text.Table
	Found []*audit.ProbeFinding
}

func (s *Server) judgePage(w http.ResponseWriter, r *http.Request) error {
	current, err := s.suite()
	if err != nil {
		return err
	}
	p := &judgePage{Judges: current.JudgeInfos(), Job: s.calibration.state(), ProbeCommand: s.Command("probe")}
	p.Status, err = trustTable(current)
	if err != nil {
		return err
	}
	p.Result, err = audit.LatestCalibration(r.Context(), s.projectOf(current))
	if err != nil {
		return err
	}
	if len(p.Judges) == 0 && p.Result == nil {
		return s.notify(
			w,
			"Judge",
			notice{
				Title: "This suite has no judge",
				Text:  "Code checks grade every answer. To grade by a written rubric, add judge: and criteria: to " + s.SuitePath + ".",
			},
		)
	}
	if p.Result != nil && len(p.Result.Criteria) > 0 {
		p.addCriterion(r)
	}
	p.Probe, err = audit.LatestProbe(r.Context(), s.projectOf(current))
	if err != nil {
		return err
	}
	p.addProbes()
	return s.render(w, view{Template: "judge", Title: "Judge", Section: "Judge", Data: p})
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
		now := record.Trust(project.CalibrationSubjectOf(s, rubric, false), s.Versions, time.Now())
		cells := []string{rubric.Name, string(now.Status), "", "", "", now.Reason}
		if now.Calibrated != nil {
			cells[2], cells[3] = text.Rate(now.Agreement), text.Decimal(now.Kappa, 2)
			cells[4] = text.Age(time.Since(*now.Calibrated))
		}
		t.Rows = append(t.Rows, text.Row{Status: string(audit.OutcomeOf(now.Status)), Cells: cells})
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
			Value:   string(audit.OutcomeOf(c.Status)),
			URL:     link("/judge", "criterion", other) + "#calibration",
			Count:   c.Labels,
			Current: other == name,
		})
	}
	p.Criterion = p.Result.Criteria[name]
	p.Figures = p.Criterion.Table(name)
	p.Examples, p.Pager = paged(
		r,
		slices.Concat(p.Criterion.Disagreements, p.Criterion.Unresolved, p.Criterion.Splits),
		examplesOnPage,
		"#disagreements",
	)
}

func (p *judgePage) addProbes() {
	if p.Probe == nil {
		return
	}
	for _, f := range p.Probe.Findings {
		if len(p.Probes) == 0 || p.Probes[len(p.Probes)-1].Table.Title != f.Criterion {
			p.Probes = append(
				p.Probes,
				probeView{
					Table: text.Table{
						Title: f.Criterion,
						Align: "lrrr",
						Head:  []string{"probe", "moved", "effect", "95% interval", "reading"},
					},
				},
			)
		}
		v := &p.Probes[len(p.Probes)-1]
		moved, effect, interval := f.Figures()
		v.Table.Rows = append(
			v.Table.Rows,
			text.Row{Status: string(f.Status.Decision()), Cells: []string{f.Title(), moved, effect, interval, f.Reading}},
		)
		if f.Status == audit.Found && len(f.Examples) > 0 {
			v.Found = append(v.Found, f)
		}
	}
}

// A calibration is the one that the button started last. It goes on when its page is closed.
type calibration struct {
	mu sync.Mutex
	calibrationState
}

type calibrationState struct {
	Running bool
	progress
	Fault string
}

func (c *calibration) state() calibrationState {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.calibrationState
}

// Start implements [call.Progress].
func (c *calibration) Start(_ string, steps int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.Total = steps
}

// Step implements [call.Progress].
func (c *calibration) Step(eval.Outcome) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.Done++
}

// End implements [call.Progress]. The calibration runs until its result is stored.
func (c *calibration) End() {}

func (s *Server) startCalibration(w http.ResponseWriter, r *http.Request) error {
	current, err := s.suite()
	if err != nil {
		return err
	}
	c := &s.calibration
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Running {
		return redirect(w, r, "/judge")
	}
	c.calibrationState = calibrationState{Running: true}
	s.jobs.Go(func() {
		p := s.projectOf(current)
		p.Calls.Progress = c
		_, err := audit.Calibrate(s.life, p, audit.CalibrateOptions{})
		err = errors.Join(err, current.Close())
		c.mu.Lock()
		defer c.mu.Unlock()
		c.Running = false
		if err != nil {
			c.Fault = err.Error()
			s.Log.Warn("calibration failed", "cause", c.Fault)
		}
	})
	return redirect(w, r, "/judge")
}
