package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/text"
)

// GraderOptions say how the judge is reached.
type GraderOptions struct {
	llm.Options
	NoCache bool
}

// A Grader grades answers by one suite. It is safe for concurrent use.
type Grader struct {
	suite   *suite.Suite
	history *project.History
	parts   *Parts
	noCache bool
	started time.Time

	planning sync.Mutex
	// openJudge runs when a criterion first needs it, so that checks alone need no key and no store.
	openJudge func() error
	// reviewed holds the ids of the cases that people have reviewed.
	reviewed func() (map[string]bool, error)
}

// A Graded is a graded answer.
type Graded struct {
	ID      string       `json:"id"`
	Outcome eval.Outcome `json:"outcome"`
	Grades  []eval.Grade `json:"grades"`
	// Calibration is the judge's status for this case, by criterion.
	Calibration map[string]eval.Status `json:"calibration"`
	Warnings    []string               `json:"warnings"`
}

// OpenGrader starts a session, which the caller must close before the suite and the history.
func OpenGrader(ctx context.Context, s *suite.Suite, h *project.History, opt GraderOptions) (*Grader, error) {
	if err := s.StartChecks(ctx); err != nil {
		return nil, err
	}
	parts, err := Connect(s, opt.Options)
	if err != nil {
		return nil, err
	}
	g := &Grader{suite: s, history: h, parts: parts, noCache: opt.NoCache, started: time.Now()}
	g.openJudge = sync.OnceValue(func() error { return g.connect(context.WithoutCancel(ctx)) })
	g.reviewed = sync.OnceValues(g.readReviewed)
	return g, nil
}

// Close ends the judge's processes, and finishes a recording.
func (g *Grader) Close() error { return g.parts.Close() }

// Grade grades an answer as a run would if the case were in the suite's files. Unless criteria is
// nil, it replaces those of the case's bucket. A judge's fault is a grade with the outcome error; an
// error is a [problem] in the case or the suite, or a fault that every further call would meet too.
func (g *Grader) Grade(ctx context.Context, c eval.Case, a *eval.Answer, criteria []string) (*Graded, error) {
	h, job, err := g.plan(&c, a, criteria)
	if err != nil {
		return nil, err
	}
	runner := Runner{Save: func(*eval.Trial) error { return nil }}
	t, err := runner.Trial(ctx, job)
	if err != nil {
		return nil, err
	}
	h.Resolve(t)
	r := &Graded{
		c.ID,
		t.Outcome,
		t.Grades,
		map[string]eval.Status{},
		append(append([]string{}, h.Warnings...), g.parts.Warnings()...),
	}
	for name, trusted := range h.Trust {
		r.Calibration[name] = trusted.StatusFor(c.Bucket, c.Locale)
	}
	return r, nil
}

func (g *Grader) plan(c *eval.Case, a *eval.Answer, criteria []string) (*eval.Header, *Job, error) {
	if a == nil {
		return nil, nil, problem.Errorf("there is no answer to grade; give the app's answer, which may be an empty text")
	}
	g.planning.Lock()
	defer g.planning.Unlock()
	h, graders, err := g.suite.PlanOne(c, a, criteria)
	if err != nil {
		return nil, nil, problem.Errorf("%w", err)
	}
	h.Started = time.Now()
	if err := errors.Join(project.FreezeTrust(g.suite, h), g.addReviews(h)); err != nil {
		return nil, nil, err
	}
	job := &Job{Case: c, Number: 1, Answer: a, Checks: graders.Checks}
	for _, criterion := range graders.Criteria {
		if err := g.openJudge(); err != nil {
			return nil, nil, err
		}
		job.Criteria = append(job.Criteria, g.parts.Judge.Grader(criterion))
	}
	return h, job, nil
}

func (g *Grader) connect(ctx context.Context) error {
	if err := g.parts.OpenJudge(ctx, g.history, g.noCache, g.started); err != nil {
		return err
	}
	return g.parts.Start(ctx)
}

// addReviews spares the many answers that nobody has reviewed a reading of every label file.
func (g *Grader) addReviews(h *eval.Header) error {
	if !slices.ContainsFunc(h.Graders, project.Reviewable) {
		return nil
	}
	reviewed, err := g.reviewed()
	if reviewed[h.Plan[0].ID] {
		_, err = project.ApplyReviews(g.suite.LabelFiles(), h)
	}
	return err
}

func (g *Grader) readReviewed() (map[string]bool, error) {
	items, err := g.suite.LabelFiles().Items(label.Review)
	ids := map[string]bool{}
	for _, item := range items {
		ids[item.Case.ID] = true
	}
	return ids, err
}

// Explain returns a line for each grade that did not pass.
func (r *Graded) Explain() string {
	var lines []string
	for _, g := range r.Grades {
		if g.Outcome != eval.Pass && g.Outcome != eval.Skipped {
			lines = append(lines, fmt.Sprintf("%s %s: %s", text.Symbol(string(g.Outcome)), g.Name, g.Explanation))
		}
	}
	return report.Clean(strings.Join(lines, "\n"))
}
