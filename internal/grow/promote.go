package grow

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/redact"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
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
	// Context is a further text that the answer must rest on.
	Context string
	// Whole takes the earlier turns of traffic as user_turns, so that the app plays them again.
	Whole bool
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
}

// PromoteTrial makes a case of a trial of any run. People's reviews say what failed, where they differ
// from the judge. A trial of one of the suite's own cases moves that case.
func PromoteTrial(s *suite.Suite, run *project.Run, t *eval.Trial, opt PromoteOptions) (*Promotion, error) {
	if t.Case == nil || t.Case.Split == eval.Holdout {
		return nil, problem.Errorf("%s is in the holdout, or the run does not hold its texts; promote another", t.CaseID)
	}
	var failed []string
	for _, g := range t.Grades {
		if o := g.Override; g.Outcome == eval.Fail || o != nil && o.By != eval.ByReview && o.Outcome == eval.Fail {
			failed = append(failed, g.Name)
		}
	}
	c := *t.Case
	if c.Simulate != nil && t.Answer != nil { // a simulated user would not say the same again
		c = *c.Freeze(t.Answer)
	}
	if opt.Whole && t.Answer != nil {
		if err := scriptOf(s, &c, t.Answer); err != nil {
			return nil, problem.Errorf("%s: %w", t.CaseID, err)
		}
	}
	c.ID, c.Source = t.CaseID, cmp.Or(opt.Source, c.Source, "prod_logs")
	// Traffic's own metadata may name the user in ways that nothing detects.
	from := map[string]any{"id": t.CaseID}
	c.Metadata = map[string]any{"promoted_from": from}
	if !run.Header.IsTraffic() {
		from["run"] = run.Header.ID
	}
	if answered := run.Answered(t.CaseID); !answered.IsZero() {
		from["day"] = answered.UTC().Format(time.DateOnly)
	}
	if t.Answer != nil && s.Target != nil { // the suite's app may not report what this one retrieved
		c.Context = eval.Documents(&c, t.Answer)
		if c.ToolResults == nil {
			c.Context = eval.Context(&c, t.Answer)
		}
	}
	if opt.Context != "" {
		c.Context = append(slices.Clip(c.Context), eval.Document{Text: opt.Context})
	}
	if len(failed) == 0 && t.Error == "" && !opt.expects() {
		return nil, problem.Errorf("%s %w; say what a good answer does with --expect", t.CaseID, ErrNothingToCatch)
	}
	return add(s, &c, t.Answer, failed, opt)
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
	Answer  string
	Context []eval.Document
	Locale  string
}

// PromoteBug makes a case of a bug report.
func PromoteBug(s *suite.Suite, bug Bug, opt PromoteOptions) (*Promotion, error) {
	if strings.TrimSpace(bug.Question) == "" || !opt.expects() {
		return nil, problem.Errorf(
			"a bug report needs what the user asked and what a good answer does; give --question, and --expect, --must-mention or --must-not-mention",
		)
	}
	c := &eval.Case{
		Input:   eval.Ask(bug.Question),
		Context: bug.Context,
		Locale:  bug.Locale,
		Source:  cmp.Or(opt.Source, "bug_report"),
	}
	var answer *eval.Answer
	if bug.Answer != "" {
		answer = &eval.Answer{Text: bug.Answer}
	}
	return add(s, c, answer, nil, opt)
}

func add(s *suite.Suite, c *eval.Case, answer *eval.Answer, failed []string, opt PromoteOptions) (*Promotion, error) {
	bucket, err := bucketOf(s, opt.Bucket)
	if err != nil {
		return nil, err
	}
	redactor, err := s.OpenRedactor()
	if err != nil {
		return nil, err
	}
	key := keys{redactor}
	var own []*dataset.Row
	var twin *dataset.Row
	ids, asked := map[string]bool{}, key.input(c)
	editor, err := OpenEditor(s, func(row *dataset.Row) {
		ids[row.Case.ID] = true
		if key.input(&row.Case) != asked {
			return
		}
		if row.Case.ID == c.ID {
			own = append(own, row)
			return
		}
		// A case of the holdout guards nothing, as ordinary runs leave it out.
		isAlike := len(c.Context) == 0 || len(row.Case.Context) == 0 || key.context(c) == key.context(&row.Case)
		if isAlike && row.Case.Split != eval.Holdout && key.covers(&row.Case, opt) {
			twin = row
		}
	})
	if err != nil {
		return nil, err
	}
	defer editor.Close()
	switch {
	case own != nil && opt.expects():
		return nil, own[0].Place.Errorf(
			"%s is one of the suite's cases; edit it in this file to say what it should do. Once it fails, promote it with no expectation",
			c.ID,
		)
	case own != nil:
		return move(s, editor, own, bucket, opt)
	case twin != nil:
		return result(Exists, &twin.Case, twin.Place), nil
	}
	if s.Target != nil {
		answer = nil
	}
	for _, d := range c.Context {
		if editor.IsFile(d) { // what the suite's own documents say, such as a hotline, is public
			redactor = redactor.Keeping(d.Text)
		}
	}
	c, answer = redactor.Exchange(expecting(c, opt), answer)
	for c.ID = "reg-" + eval.Fingerprint(asked, key.context(c))[:8]; ids[c.ID]; {
		c.ID = "reg-" + eval.Fingerprint(c.ID)[:8]
	}
	c.Bucket, c.Split = bucket, ""
	if s.Holdout > 0 {
		c.Split = summary.MainSplit // or its id might draw it into the holdout, where it guards nothing
	}
	s.Place(c)
	if strings.TrimSpace(opt.Expect) != "" {
		failed = append(failed, "expected_behavior")
	}
	s.Require(c, failed...)
	place, err := editor.Add(c, answer)
	if err != nil {
		return nil, err
	}
	r := result(Added, c, place)
	r.Case, err = editor.Show(c, answer)
	if err != nil {
		return nil, err
	}
	r.Graders = c.Graders
	return r, save(editor, opt)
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

// keys identify a case's input and context, whatever their case, spacing and final mark, and whoever's
// personal data they hold: another machine would have given that other stand-ins.
type keys struct{ *redact.Redactor }

func (k keys) text(s string) string {
	return strings.Join(strings.Fields(strings.TrimRight(text.Fold(k.Mask(s)), "?!. ")), " ")
}

func (k keys) input(c *eval.Case) string {
	var parts []string
	for _, m := range c.Input {
		parts = append(parts, m.Role, k.text(m.Content))
	}
	for _, turn := range c.UserTurns {
		parts = append(parts, "turn", k.text(turn.Text))
		if turn.Approve != nil {
			parts = append(parts, "approve", strconv.FormatBool(*turn.Approve))
		}
	}
	if c.Simulate != nil {
		parts = append(parts, "simulate", k.text(c.Simulate.Goal))
	}
	return eval.Fingerprint(parts...)
}

// covers reports whether a case already expects all that the options do.
func (k keys) covers(c *eval.Case, opt PromoteOptions) bool {
	x := cmp.Or(c.Expected, new(eval.Expected))
	hasAll := func(has, wanted []string) bool {
		return !slices.ContainsFunc(wanted, func(phrase string) bool {
			return !slices.ContainsFunc(has, func(other string) bool { return k.text(other) == k.text(phrase) })
		})
	}
	return (text.Blank(opt.Expect) || hasAll([]string{c.ExpectedBehavior}, []string{opt.Expect})) &&
		hasAll(x.MustMention, opt.MustMention) && hasAll(x.MustNotMention, opt.MustNotMention)
}

func (k keys) context(c *eval.Case) string {
	var parts []string
	for _, d := range c.Context {
		parts = append(parts, k.text(d.Text))
	}
	slices.Sort(parts)
	return eval.Fingerprint(parts...)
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
	return r.say(map[string]string{Added: "Added %s to %s", Moved: "Moved %s to %s"})
}

// Foretold says in one line what would happen, after a dry run.
func (r *Promotion) Foretold() string {
	return r.say(map[string]string{Added: "Would add %s to %s", Moved: "Would move %s to %s"})
}

func (r *Promotion) say(forms map[string]string) string {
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
	ErrNoRegressionBucket = errors.New(
		"there is no regression bucket; add regressions: {min_pass_rate: 1.00} under buckets",
	)
)
