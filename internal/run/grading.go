package run

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/report"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/text"
)

// A Grader grades answers by one suite. It is safe for concurrent use.
type Grader struct {
	suite   *suite.Suite
	parts   *project.Parts
	prepare func(*eval.Header) error

	planning sync.Mutex
	// openJudge runs when a criterion first needs it, so that checks alone need no key and no store.
	openJudge func() error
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

// OpenGrader starts a session, which the caller must close before the project.
func OpenGrader(ctx context.Context, p *project.Project) (*Grader, error) {
	parts, err := p.Connect(ctx, project.Needs{Checks: true})
	if err != nil {
		return nil, err
	}
	judge := project.Needs{Judge: true, Since: time.Now()}
	openJudge := sync.OnceValue(func() error { return parts.Add(context.WithoutCancel(ctx), judge) })
	return &Grader{suite: p.Suite, parts: parts, prepare: p.Preparer(), openJudge: openJudge}, nil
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
	if t.Error != "" {
		failed := slices.DeleteFunc(t.Grades, func(g eval.Grade) bool { return g.Outcome != eval.Fail })
		r.Grades = append(failed, eval.Grade{Name: "app", Outcome: eval.Error, Explanation: t.Error})
	}
	for name, trusted := range h.Trust {
		r.Calibration[name] = trusted.StatusFor(c.Bucket, c.Locale)
	}
	return r, nil
}

func (g *Grader) plan(c *eval.Case, a *eval.Answer, criteria []string) (*eval.Header, *Job, error) {
	if a == nil {
		return nil, nil, problem.Errorf("there is no answer to grade; give the app's answer")
	}
	g.planning.Lock()
	defer g.planning.Unlock()
	h, graders, err := g.suite.PlanOne(c, a, criteria)
	if err != nil {
		return nil, nil, problem.Errorf("%w", err)
	}
	h.Started = time.Now()
	if err := g.prepare(h); err != nil {
		return nil, nil, err
	}
	if len(graders.Criteria) > 0 {
		if err := g.openJudge(); err != nil {
			return nil, nil, err
		}
	}
	return h, &Job{Case: c, Number: 1, Answer: a, Checks: graders.Checks, Criteria: g.parts.Graders(graders.Criteria)}, nil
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
