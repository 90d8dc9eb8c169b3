// Package prompt improves the app's prompt. [Improve] has package search race other instructions, examples and forms
// on some of the suite's cases, and adopts the winner only if it also wins on cases that the search never saw.
package prompt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/improve/search"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/target"
	"github.com/gavel-eval/gavel/internal/text"
)

// DefaultCalls bounds a search for which the user set no bound.
const DefaultCalls = 1000

// Options are the choices of one search.
type Options struct {
	// MaxCalls bounds the calls of the app, the judge and the writer together. It takes the place of [DefaultCalls].
	MaxCalls int
	// Model writes instructions. By default it is the judge's model, or else the app's.
	Model string
}

// A study is the work of one search.
type study struct {
	project *project.Project
	suite   *suite.Suite
	header  *eval.Header
	cases   *division
	journal *journal
	parts   *project.Parts
	takes   target.Takes
	// writer is nil where no model can write instructions.
	writer *writer
	start  *candidate
	// played holds every result so far, by the candidate's key and the case.
	played map[string]map[*item]*play
	// app is that of the last candidate that made a call.
	app      *app
	maxCalls int
	overrun  overrun
	// hasProposed is false while the calls have allowed no round.
	hasProposed bool
	result      *Result
}

// Improve searches for a better prompt, and writes the one that it adopts beside the user's files. After an error
// nothing is written, and the next call goes on with the replies that were paid for.
func Improve(ctx context.Context, p *project.Project, opt Options) (_ *Result, err error) {
	s := &study{project: p, suite: p.Suite, maxCalls: cmp.Or(opt.MaxCalls, DefaultCalls)}
	s.played = map[string]map[*item]*play{}
	s.result = newResult(p.Suite.Name, s.maxCalls)
	if err := s.plan(ctx); err != nil {
		return nil, err
	}
	if s.journal, err = openJournal(ctx, p, s.header); err != nil {
		return nil, err
	}
	s.parts, err = p.Connect(ctx, project.Needs{Checks: true, Judge: s.isJudged(), Since: s.journal.Started})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.parts.Close()) }()
	if err := s.connect(ctx, opt.Model); err != nil {
		return nil, err
	}
	if err := s.search(ctx); errors.Is(err, errUngraded) {
		return nil, errors.Join(err, s.journal.end()) // once it is mended, those errors must not come back
	} else if err != nil {
		return nil, fmt.Errorf("the search stopped, and wrote nothing; the same command goes on with it: %w", err)
	}
	for _, warning := range s.header.Warnings {
		s.result.Warnings.Addf("%s", s.header.WarningNote(warning).Message)
	}
	s.result.Warnings.Add(s.parts.Warnings()...)
	return s.result, s.journal.finish(s.result)
}

// plan reads the cases and divides them. It makes no call.
func (s *study) plan(ctx context.Context) error {
	if s.suite.Target == nil {
		return s.suite.At.Errorf("the suite has no target, so there is no prompt to improve; name the app under target")
	}
	if err := s.suite.CheckTarget(); err != nil {
		return err
	}
	plan, err := s.suite.Plan(ctx, suite.PlanOptions{})
	if err != nil {
		return err
	}
	defer plan.Close()
	s.header = plan.Header
	s.header.Started = time.Now()
	if err := s.project.Prepare(s.header); err != nil {
		return err
	}
	if err := s.checkTrust(); err != nil {
		return err
	}
	s.cases, err = divide(s.project, plan, s.maxCalls)
	return err
}

func (s *study) isJudged() bool {
	return slices.ContainsFunc(s.header.Graders, func(g *eval.GraderInfo) bool { return g.Kind == eval.Criterion })
}

// checkTrust refuses a suite in which no prompt could pass a case, since its gate counts none of the judge's verdicts.
func (s *study) checkTrust() error {
	h, refused := s.header, ""
	for _, c := range h.Plan {
		refused = ""
		for _, name := range c.Graders {
			status := h.Trust[name].StatusFor(c.Bucket, c.Locale)
			if h.Grader(name).Kind == eval.Criterion && !h.Policy.Accepts(status, c.Bucket) {
				refused = name
			}
		}
		if refused == "" {
			return nil
		}
	}
	return problem.Errorf("the gate requires calibration and does not trust the judge with %s, so no prompt could pass; "+
		"calibrate it first with %s", refused, calibrateCommand)
}

// connect finds out what the app can be given, and opens the writer.
func (s *study) connect(ctx context.Context, model string) (err error) {
	if s.takes, err = s.suite.Takes(ctx, s.parts.Session); err != nil {
		return err
	}
	s.start = startOf(s.suite.Prompt())
	if !s.takes.System && !s.takes.Examples && s.start.template == "" {
		return s.suite.Target.At.Errorf("the app takes neither system nor examples, so Gavel cannot vary its prompt; " +
			"add those parameters to the function, {system} and {examples} to the request, or stdin: json to the command")
	}
	s.writer, err = openWriter(s, model)
	return err
}

func (s *study) search(ctx context.Context) error {
	s.parts.Progress.Start(s.title(), s.maxCalls)
	defer s.parts.Progress.End()
	cases := slices.Concat(s.cases.raced, s.cases.unseen)
	found, err := search.Run(ctx, search.Problem[*candidate, *play]{
		Start:     s.start,
		Cases:     len(s.cases.raced),
		Unseen:    len(s.cases.unseen),
		MostCalls: s.maxCalls - s.cases.reserve,
		CallsOn:   func(i int) int { return cases[i].mostCalls },
		CallsMade: func(p *play) int { return p.calls },
		Rounds:    mostRounds,
		Propose:   (&proposer{study: s}).propose,
		Key:       (*candidate).key,
		Run: func(ctx context.Context, c *candidate, from, to int) ([]*play, error) {
			plays, err := s.play(ctx, c, cases[from:to])
			if err == nil && c == s.start && from == 0 {
				err = checkGraded(plays)
			}
			return plays, err
		},
		Score: s.score,
		Size:  s.size,
	})
	if err != nil {
		return err
	}
	return s.conclude(ctx, found)
}

var errUngraded = errors.New("no answer to the present prompt got a verdict, so no gain could be shown")

// checkGraded stops a search whose first trials are all unresolved, and gives the first cause.
func checkGraded(plays []*play) error {
	if slices.ContainsFunc(plays, func(p *play) bool { return p.passed+p.failed > 0 }) {
		return nil
	}
	t := plays[0].trials[0]
	cause := t.Error
	for _, g := range t.Grades {
		if g.Outcome == eval.Error || g.Outcome == eval.Unknown {
			cause = cmp.Or(cause, g.Name+": "+g.Explanation)
		}
	}
	return fmt.Errorf("%w; the case %s has: %s", errUngraded, t.CaseID, cmp.Or(cause, "a verdict that does not count"))
}

func (s *study) title() string {
	title := fmt.Sprintf("Improving the prompt of %s: at most %s, not counting retries. "+
		"Candidates race on %s, and the winner is tested on %d others.",
		s.suite.Name, text.Count(s.maxCalls, "call"), text.Count(len(s.cases.raced), "case"), len(s.cases.unseen))
	if s.journal.isResumed {
		title += " It goes on with the search that stopped."
	}
	return title
}

// size lets the shorter of two level candidates win, but for the start: a tie is no reason to change it.
func (s *study) size(c *candidate) int {
	if c == s.start {
		return 0
	}
	return c.size()
}

// score is each case's share of passing trials. A candidate that breaks a veto could never be adopted, so it gets none.
func (s *study) score(c *candidate, plays []*play) []search.Score {
	scores := make([]search.Score, len(plays))
	before := s.played[s.start.key()]
	startFailsVeto := false
	for _, p := range before {
		startFailsVeto = startFailsVeto || len(p.failedVetoes) > 0
	}
	for i, p := range plays {
		scores[i].Value = float64(p.passed) / float64(len(p.trials))
		if c == s.start || len(p.failedVetoes) == 0 {
			continue
		}
		if was := before[p.item]; was == nil && !startFailsVeto || was != nil && p.newVeto(was) != "" {
			return make([]search.Score, len(plays))
		}
	}
	return scores
}
