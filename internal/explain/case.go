package explain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/text"
)

// A Failure is why one case did not pass. Its cause and its step are nil where they are unknown.
type Failure struct {
	ID          string `json:"id"`
	Grader      string `json:"grader"`
	Explanation string `json:"explanation"`
	Cause       *Cause `json:"cause"`
	Step        *Fault `json:"step"`

	explanation *Explanation
	trial       *eval.Trial
	steps       *eval.Transcript
}

// Failure returns why a case did not pass.
func (e *Explanation) Failure(ctx context.Context, id string) (*Failure, error) {
	trials, err := e.run.Case(ctx, id)
	f := e.byCase[id]
	switch {
	case err != nil:
		return nil, err
	case e.run.Header.InHoldout(id):
		return nil, problem.Errorf("case %q is in the holdout, which is never explained", id)
	case f == nil:
		return nil, problem.Errorf("case %q has no failure to explain; read it with %s", id, hint.Gavel("show", e.Run, id))
	}
	o := observe(e.run.Header, e.run.Summary.Case(id), worstOf(trials))
	return &Failure{id, f.grader, f.explanation, f.cause, f.fault, e, o.trial, o.steps}, nil
}

// needsJudge reports whether there are steps to choose from, and code could not.
func (f *Failure) needsJudge() bool {
	return f.Step == nil && len(f.steps.Steps) > 1 && f.trial.Outcome == eval.Fail
}

// AskForStep has a model find the first wrong step, unless that is known. model is as for [ByMeaning].
func (f *Failure) AskForStep(ctx context.Context, p *project.Project, model string) (err error) {
	cfg, err := modelOf(p, model)
	if err != nil || !f.needsJudge() {
		return err
	}
	parts, err := p.Connect(ctx, project.Needs{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, parts.Close()) }()
	judge, err := parts.Model(cfg)
	if err != nil {
		return err
	}
	const replyTokens = 80
	req := f.stepRequest()
	loop := parts.Loop().Showing("Looking for the first wrong step: "+costOf(cfg, usageOf(req, replyTokens)), 1)
	return call.Each(ctx, loop, call.Indexes(1), func(ctx context.Context, _ int) error {
		reply, err := judge.Complete(ctx, req)
		if err != nil {
			return err
		}
		found := reply.Object()
		number := int(found.Get("step").Int())
		if number < 1 || number > len(f.steps.Steps) {
			return unreadable(reply, "number of a step")
		}
		f.Step = &Fault{
			f.ID,
			f.trial.Number,
			f.steps.Place(number),
			byJudge,
			clip(found.Get("reason").Str, maxExplanationLength),
		}
		return nil
	})
}

const stepTask = `You read the numbered steps of an app that failed a test, and find the first step at which it went ` +
	`wrong and did not recover. ` + asData + `
Reply with JSON: {"reason": "one sentence", "step": its number}`

const stepSchema = `{"type":"object","properties":{"reason":{"type":"string"},"step":{"type":"integer"}},` +
	`"required":["reason","step"],"additionalProperties":false}`

func (f *Failure) stepRequest() *llm.Request {
	const longestText = 1500
	var prompt strings.Builder
	if c := f.trial.Case; c != nil {
		fmt.Fprintf(&prompt, "The user wants: %q\n", text.Clip(c.Question(), longestText))
		if expected := strings.Join(append(slices.Clip(c.Reference), c.ExpectedBehavior), " "); !text.Blank(expected) {
			fmt.Fprintf(&prompt, "Expected: %q\n", text.Clip(expected, longestText))
		}
	}
	texts := map[int][]string{}
	for own := range f.steps.Texts() {
		if own.Source != eval.Unseen {
			texts[own.Step] = append(texts[own.Step], fmt.Sprintf("%q", text.Clip(own.Value, longestText)))
		}
	}
	for number, s := range f.steps.All() {
		if texts[number] != nil {
			fmt.Fprintf(&prompt, "%d. %s %s\n", number, s.Kind, strings.Join(texts[number], " "))
		}
	}
	fmt.Fprintf(&prompt, "It failed %s: %q", f.Grader, f.Explanation)
	return request(stepTask, prompt.String(), []byte(stepSchema))
}

// Document returns the failure's cause and its first wrong step.
func (f *Failure) Document() *document.Document {
	e := f.explanation
	d := &document.Document{Banner: document.Banner{Status: string(f.trial.Outcome), Title: f.ID}}
	d.Headline = e.run.Header.Suite + " · " + e.run.Header.Name()
	fields := document.Fields{{f.Grader, f.Explanation}}
	if f.Step != nil {
		s := f.steps.Step(f.Step.Step)
		did := strings.Join(
			[]string{strings.ReplaceAll(string(s.Kind), "_", " "), s.Name, s.Arguments, s.Query, s.Text()},
			" ",
		)
		fields = append(fields,
			[2]string{"first wrong", f.Step.Where() + ": " + clip(did, maxExplanationLength)},
			[2]string{"by " + f.Step.By, f.Step.Reason})
	}
	d.Add(fields)
	if f.Cause != nil {
		d.Add(document.List{f.Cause.item()})
	}
	if f.needsJudge() {
		d.Remark(document.Stepf("To have a model find the first wrong step:").Then(e.command().On(f.ID).Switch("by-meaning")))
	}
	d.Remark(document.Stepf("To read the case:").Then(hint.Gavel("show", e.Run, f.ID)))
	return d
}
