package setup

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/llm/catalog"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/store"
	"github.com/gavel-eval/gavel/internal/summary"
)

// What is assumed where nothing has been measured.
const (
	bytesPerToken = 4
	answerTokens  = 200
	verdictTokens = 60
)

// An Estimate is what a plain run would consume, with nothing in the cache and no retry.
type Estimate struct {
	// Parts has the app, unless the answers are recorded, and each judge that would be called.
	Parts []EstimatePart `json:"parts"`
	Calls int            `json:"calls"`
	// Cost is in US dollars, and nil if any part's is unknown.
	Cost  *float64 `json:"cost"`
	Notes []string `json:"notes"`
}

// An EstimatePart is the share of the app, or of one judge. What cannot be told is nil.
type EstimatePart struct {
	Role         string   `json:"role"`
	Name         string   `json:"name"`
	Calls        int      `json:"calls"`
	InputTokens  *int     `json:"input_tokens"`
	OutputTokens *int     `json:"output_tokens"`
	Cost         *float64 `json:"cost"`
}

// A load is what a run sends. The bytes leave out the answers that are still to come.
type load struct {
	trials, appBytes, appFileTokens int
	judges                          []*judgeLoad
	// uncounted bounds the further calls of the judge that depend on answers which are still to come.
	uncounted int
}

// A judgeLoad is what one judge is sent. All of a cascade's is counted for its last judge.
type judgeLoad struct {
	judge.Config
	verdicts, bytes, fileTokens int
}

func (n *load) addVerdict(judges []judge.Config, bytes int, files []*eval.File) {
	for _, cfg := range judges {
		last := cfg.Last()
		i := slices.IndexFunc(n.judges, func(j *judgeLoad) bool { return reflect.DeepEqual(j.Config, last) })
		if i < 0 {
			i, n.judges = len(n.judges), append(n.judges, &judgeLoad{Config: last})
		}
		n.judges[i].verdicts++
		n.judges[i].bytes += bytes
		for _, f := range files {
			n.judges[i].fileTokens += last.Media().Tokens(f)
		}
	}
}

func (l *linter) estimate(ctx context.Context, p *project.Project) error {
	load, err := l.load(ctx)
	if err != nil {
		return err
	}
	measured, run, err := l.lastUsage(ctx, p)
	if err != nil {
		return err
	}
	e, h := &l.Estimate, l.plan.Header
	e.Parts, e.Notes, e.Cost = []EstimatePart{}, []string{}, new(0.0)
	perAnswer, perVerdict := 0, verdictTokens
	if l.suite.Target != nil && load.trials > 0 {
		var usage *eval.Usage
		perAnswer = answerTokens
		switch was := measured.App; {
		case was.Calls > 0 && was.OutputTokens > 0:
			perAnswer = was.OutputTokens / measured.trials
			usage = &eval.Usage{
				Calls:        was.Calls * load.trials / measured.trials,
				InputTokens:  was.InputTokens * load.trials / measured.trials,
				OutputTokens: was.OutputTokens * load.trials / measured.trials,
			}
			e.Notes = append(e.Notes, fmt.Sprintf("The app's tokens are scaled from run %d.", run))
		case h.Target.Kind == "model":
			usage = &eval.Usage{
				Calls:        load.trials,
				InputTokens:  load.appBytes/bytesPerToken + load.appFileTokens,
				OutputTokens: load.trials * perAnswer,
			}
			fallthrough
		default:
			e.Notes = append(
				e.Notes,
				fmt.Sprintf("An answer is taken to have %d tokens, until a run has measured it.", answerTokens),
			)
		}
		e.add("app", h.Target.Name, load.trials, l.suite.Target.Config, usage)
	}
	if len(load.judges) == 0 {
		return nil
	}
	if was := measured.Judge; was.Calls > 0 && was.OutputTokens > 0 {
		perVerdict = was.OutputTokens / was.Calls
		e.Notes = append(e.Notes, fmt.Sprintf("A verdict is taken to have %d tokens, as in run %d.", perVerdict, run))
	} else {
		e.Notes = append(
			e.Notes,
			fmt.Sprintf("A verdict is taken to have %d tokens; a judge that reasons first takes many times more.", perVerdict),
		)
	}
	for _, j := range load.judges {
		e.add("judge", j.Info().Name, j.verdicts, j.Config.Config, &eval.Usage{
			Calls:        j.verdicts,
			InputTokens:  j.bytes/bytesPerToken + j.fileTokens + j.verdicts*perAnswer,
			OutputTokens: j.verdicts * perVerdict,
		})
	}
	e.Notes = append(e.Notes, catalog.Age(time.Now()), "Cached verdicts, and answers that fail a check, save judge calls.")
	if load.uncounted > 0 {
		e.Notes = append(e.Notes, fmt.Sprintf("A passed answer is judged again without each sentence that is not from "+
			"its sources, which adds up to %d judge calls.", load.uncounted))
	}
	if l.suite.Gate.Baseline.MinWinRate != nil {
		e.Notes = append(
			e.Notes,
			fmt.Sprintf(
				"With --baseline, min_win_rate adds up to %d judge calls.",
				2*load.trials*max(1, len(l.suite.Compare))*len(l.suite.Judge),
			),
		)
	}
	return nil
}

// add adds a part, whose usage is nil if it cannot be told.
func (e *Estimate) add(role, name string, calls int, cfg llm.Config, usage *eval.Usage) {
	p := EstimatePart{Role: role, Name: name, Calls: calls}
	if usage != nil {
		p.InputTokens, p.OutputTokens = &usage.InputTokens, &usage.OutputTokens
		if cost, known := cfg.Cost(*usage); known {
			p.Cost = &cost
		} else {
			e.Notes = append(
				e.Notes,
				fmt.Sprintf("The price of %s is not known; set price: {input: …, output: …}, in dollars per million tokens.", name),
			)
		}
	}
	e.Parts, e.Calls = append(e.Parts, p), e.Calls+calls
	if p.Cost == nil {
		e.Cost = nil
	} else if e.Cost != nil {
		*e.Cost += *p.Cost
	}
}

// load builds every prompt that a plain run would send.
func (l *linter) load(ctx context.Context) (n load, err error) {
	for position, planned := range l.plan.Header.Plan {
		if ctx.Err() != nil {
			return n, context.Cause(ctx)
		}
		if planned.Split == eval.Holdout {
			continue
		}
		for i := range planned.Trials {
			c, answer, err := l.plan.Case(position, i)
			if err != nil {
				return n, err
			}
			graders, err := l.suite.GradersOf(c)
			if err != nil {
				return n, err
			}
			if answer == nil {
				answer = new(eval.Answer)
				for _, criterion := range graders.Criteria {
					n.uncounted += (criterion.MostCalls() - 1) * len(l.suite.JudgeOf(criterion))
				}
			}
			n.trials, n.appBytes = n.trials+1, n.appBytes+l.suite.PromptSize(c)
			for f := range c.Files() {
				n.appFileTokens += l.suite.TargetMedia().Tokens(f)
			}
			for _, criterion := range graders.Criteria {
				system, user := criterion.Prompt(c, answer)
				for range criterion.Calls(c, answer) {
					n.addVerdict(l.suite.JudgeOf(criterion), len(system)+len(user), criterion.Files(c, answer))
				}
			}
		}
	}
	return n, nil
}

// measured is what a run's app and judge consumed, for so many answers.
type measured struct {
	App, Judge summary.Spend
	trials     int
}

// lastUsage returns what the suite's latest run consumed, as far as it had the same app and judge.
func (l *linter) lastUsage(ctx context.Context, p *project.Project) (m measured, id int64, err error) {
	run, err := p.Open(ctx, "latest", project.OpenOptions{Lenient: true})
	if errors.Is(err, store.ErrNoRun) {
		return m, 0, nil
	}
	if err != nil {
		return m, 0, err
	}
	s := run.Summary
	was, now := s.Header, l.plan.Header
	m.trials = s.Total.Trials - s.Total.NotRun - s.Usage.AppErrors
	if m.trials > 0 && was.Target.Fingerprint == now.Target.Fingerprint {
		m.App = s.Usage.App
	}
	if was.JudgeFingerprint() == now.JudgeFingerprint() {
		m.Judge = s.Usage.Judge
	}
	return m, was.ID, nil
}
