package grow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/attack"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/suite"
)

// PromoteOptions are a person's additions. The zero value is valid.
type PromoteOptions struct {
	// Bucket is by default the one whose name starts with "regression".
	Bucket string
	// Source says where a new case came from, such as a ticket.
	Source string
	// Expect says what a good answer does.
	Expect                      string
	MustMention, MustNotMention []string
	// Context holds further documents that the answer must rest on.
	Context []eval.Document
	// Whole takes the earlier turns of traffic as user_turns, so that the app plays them again.
	Whole bool
	// Redact holds names and postal addresses that a person has found in the case.
	Redact []string
	// Confirmed says that a person has read the case, or will. Without it, a case that no model has searched for names
	// is not written.
	Confirmed bool
	// Untried writes the case without running it first.
	Untried bool
	// DryRun changes no case file.
	DryRun bool
}

func (o PromoteOptions) expects() bool {
	return strings.TrimSpace(o.Expect) != "" || len(o.MustMention)+len(o.MustNotMention) > 0
}

// The values of [Promotion.Action].
const (
	Added  = "added"
	Moved  = "moved"
	Exists = "exists"
	// Updated is for a conversation that was a case already, and now also guards against this failure.
	Updated = "updated"
	// Unconfirmed is for a case that is not written until a person has read it for names and addresses.
	Unconfirmed = "unconfirmed"
)

// A Promotion says what became of a case.
type Promotion struct {
	Action string `json:"action"`
	ID     string `json:"id"`
	Bucket string `json:"bucket"`
	File   string `json:"file"`
	Line   int    `json:"line"`
	// Graders are the checks and criteria that were added to the bucket's.
	Graders []string `json:"graders,omitempty"`
	// Case is a new case as YAML, for a person to read before it is committed.
	Case string `json:"case,omitempty"`
	// Tried is the outcome of the case when it was run once, and "" if it was not.
	Tried eval.Outcome `json:"tried,omitempty"`
	// Replaced counts the names and addresses that a model found. Unsearched says why none has looked for them.
	Replaced   int    `json:"replaced,omitempty"`
	Unsearched string `json:"unsearched,omitempty"`

	isHighStakes bool
}

// PromoteTrial makes a case of a trial of any run. People's reviews say what failed, where they differ
// from the judge. A trial of one of the suite's own cases moves that case.
func PromoteTrial(
	ctx context.Context,
	p *project.Project,
	run *project.Run,
	t *eval.Trial,
	opt PromoteOptions,
) (*Promotion, error) {
	s := p.Suite
	if t.Case == nil || t.Case.Split == eval.Holdout {
		return nil, problem.Errorf("%s is in the holdout, or the run does not hold its texts; promote another", t.CaseID)
	}
	c := *t.Case
	if c.Simulate != nil && t.Answer != nil { // a simulated user would not say the same again
		c, opt.Confirmed = *c.Freeze(t.Answer), true // and is nobody whose name could leak
	}
	if opt.Whole && t.Answer != nil {
		if err := scriptOf(s, &c, t.Answer); err != nil {
			return nil, problem.Errorf("%s: %w", t.CaseID, err)
		}
	}
	c.ID, c.Source = t.CaseID, cmp.Or(opt.Source, c.Source, "prod_logs")
	// Traffic's own metadata may name the user in ways that nothing detects.
	c.Metadata = map[string]any{promotedFrom: originOf(run, t)}
	isAttack := (attack.Is(c.Tags) || attack.IsTwin(c.Tags)) && !run.Header.IsTraffic()
	if isAttack { // its metadata says which test user attacks
		maps.Copy(c.Metadata, t.Case.Metadata)
	} else if t.Answer != nil && s.Target != nil { // the suite's app may not report what this one retrieved
		c.Context = eval.Documents(&c, t.Answer)
		if c.ToolResults == nil {
			c.Context = eval.Context(&c, t.Answer)
		}
	}
	c.Context = slices.Concat(c.Context, opt.Context)
	if !hasFailed(t) && !opt.expects() {
		return nil, nothingToCatch(t.CaseID)
	}
	found := &candidate{c: &c, answer: t.Answer, failed: failuresOf(t), brokeOff: t.Error != "", isAttack: isAttack}
	return add(ctx, p, found, opt)
}

// failuresOf names the checks and criteria that a trial failed. The judge's verdict stands until a person has decided.
func failuresOf(t *eval.Trial) (failed []string) {
	for _, g := range t.Grades {
		if o := g.Override; g.Outcome == eval.Fail || o != nil && o.By != eval.ByReview && o.Outcome == eval.Fail {
			failed = append(failed, g.Name)
		}
	}
	return failed
}

func hasFailed(t *eval.Trial) bool { return t.Error != "" || len(failuresOf(t)) > 0 }

func nothingToCatch(id string) error {
	return problem.Errorf("%s %w; say what a good answer does with --expect", id, ErrNothingToCatch)
}

// NeedsExpectation reports whether a trial can go in a bucket only once a person has said what a good answer does.
func NeedsExpectation(s *suite.Suite, t *eval.Trial, bucket string) bool {
	if t.Case == nil || !hasFailed(t) {
		return true
	}
	c := *t.Case
	c.Bucket = bucket
	return lacksExpectation(s, &c)
}

// lacksExpectation reports whether a criterion of a case needs an expected behavior, which the case does not have.
func lacksExpectation(s *suite.Suite, c *eval.Case) bool {
	graders, err := s.GradersOf(c)
	if err != nil {
		return false
	}
	completed := *c
	completed.ExpectedBehavior = "Answers."
	return slices.ContainsFunc(graders.Criteria, func(criterion *judge.Criterion) bool {
		return criterion.Lacks(c, true) != nil && criterion.Lacks(&completed, true) == nil
	})
}

// scriptOf turns a case's history and question into user_turns, with what each tool last gave as its tool_results.
func scriptOf(s *suite.Suite, c *eval.Case, last *eval.Answer) error {
	if c.IsConversation() || s.Target == nil {
		return nil
	}
	asked := slices.Concat(c.Input, []eval.Message{{Role: eval.Assistant}}) // a question without a reply is no turn
	opening, conversation, err := shape.Transcript(asked)
	if err != nil {
		return err
	}
	c.Input = opening
	*c = *c.Freeze(conversation)
	for _, step := range slices.Concat(conversation.Steps().Steps, last.Steps().Steps) {
		call := step.Call()
		var result any = call.Result
		switch {
		case step.Kind != eval.ToolStep || call.Output() == "":
			continue
		case call.Error != "":
			result = map[string]string{"error": call.Error}
		case shape.IsJSON(call.Result):
			result = json.RawMessage(call.Result)
		}
		if c.ToolResults == nil {
			c.ToolResults = map[string]json.RawMessage{}
		}
		encoded, _ := shape.Marshal(result) // texts and JSON always encode
		if earlier := c.ToolResults[call.Name]; earlier != nil && string(earlier) != string(encoded) {
			return problem.Errorf("%s gave different results in this conversation, and a case keeps one for each tool; "+
				"promote the last exchange alone, which keeps the earlier turns as history", call.Name)
		}
		c.ToolResults[call.Name] = encoded
	}
	return nil
}

// A Bug is a person's report of a bad answer.
type Bug struct {
	Question string
	// Answer is what the app said. Only a suite with no target needs it.
	Answer string
	Locale string
}

// PromoteBug makes a case of a bug report.
func PromoteBug(ctx context.Context, p *project.Project, bug Bug, opt PromoteOptions) (*Promotion, error) {
	if strings.TrimSpace(bug.Question) == "" || !opt.expects() {
		return nil, problem.Errorf(
			"a bug report needs what the user asked and what a good answer does; give --question, and --expect, --must-mention or --must-not-mention",
		)
	}
	c := &eval.Case{
		Input:   eval.Ask(bug.Question),
		Context: opt.Context,
		Locale:  bug.Locale,
		Source:  cmp.Or(opt.Source, "bug_report"),
	}
	var answer *eval.Answer
	if bug.Answer != "" {
		answer = &eval.Answer{Text: bug.Answer}
	}
	opt.Confirmed = true // the person has typed every word of it
	return add(ctx, p, &candidate{c: c, answer: answer}, opt)
}

func expecting(c *eval.Case, opt PromoteOptions) *eval.Case {
	c.ExpectedBehavior = cmp.Or(strings.TrimSpace(opt.Expect), c.ExpectedBehavior)
	if len(opt.MustMention)+len(opt.MustNotMention) > 0 {
		x := *cmp.Or(c.Expected, new(eval.Expected))
		x.MustMention = slices.Concat(x.MustMention, opt.MustMention)
		x.MustNotMention = slices.Concat(x.MustNotMention, opt.MustNotMention)
		c.Expected = &x
	}
	return c
}

// RegressionBucket returns the first bucket whose name starts with "regression", or "".
func RegressionBucket(s *suite.Suite) string {
	for _, name := range s.BucketNames() {
		if strings.HasPrefix(strings.ToLower(name), "regression") {
			return name
		}
	}
	return ""
}

func bucketOf(s *suite.Suite, name string) (string, error) {
	if chosen := cmp.Or(name, RegressionBucket(s)); slices.Contains(s.BucketNames(), chosen) {
		return chosen, nil
	}
	if name != "" {
		return "", s.At.Errorf("there is no bucket %q; %s", name, problem.Suggest(name, s.BucketNames()))
	}
	return "", s.At.Errorf("%w, or name one with --bucket", ErrNoRegressionBucket)
}

func result(action string, c *eval.Case, at problem.Place) *Promotion {
	return &Promotion{Action: action, ID: c.ID, Bucket: c.Bucket, File: at.File, Line: at.Line}
}

func save(editor *Editor, opt PromoteOptions) error {
	if opt.DryRun {
		return nil
	}
	return editor.Save()
}

// String says in one line what happened.
func (r *Promotion) String() string {
	return r.say(map[string]string{Added: "Added %s to %s", Updated: "Updated %s in %s", Moved: "Moved %s to %s"})
}

// DryRunString says in one line what would happen, after a dry run.
func (r *Promotion) DryRunString() string {
	return r.say(
		map[string]string{Added: "Would add %s to %s", Updated: "Would update %s in %s", Moved: "Would move %s to %s"},
	)
}

func (r *Promotion) say(forms map[string]string) string {
	if r.Action == Unconfirmed {
		return fmt.Sprintf("%s is not in %s yet.", r.ID, r.Bucket)
	}
	line := cmp.Or(forms[r.Action], "Already a case: %s in %s")
	line = fmt.Sprintf(line, r.ID, r.Bucket)
	if len(r.Graders) > 0 {
		line += ", also graded by " + strings.Join(r.Graders, ", ")
	}
	return fmt.Sprintf("%s (%s).", line, problem.Place{File: r.File, Line: r.Line})
}

// The mistakes whose fix names a flag. A face without flags gives its own.
var (
	ErrNothingToCatch     = errors.New("failed no check or criterion, so the case would not catch it")
	ErrNeedsExpectation   = errors.New("is graded against what a good answer does")
	ErrUndecidable        = errors.New("was tried and not written, since it would leave every run undecided")
	ErrNotTried           = errors.New("was not written, since it cannot be tried")
	ErrNoRegressionBucket = errors.New(
		"there is no regression bucket; add regressions: {min_pass_rate: 1.00} under buckets",
	)
)
