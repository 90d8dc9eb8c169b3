package explain

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/anonymize"
	"github.com/gavel-eval/gavel/internal/atomicfile"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/document"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/text"
)

// A rubric is the file of a criterion that is made from a cause.
type rubric struct {
	Description string          `yaml:"description"`
	Pass        string          `yaml:"pass"`
	Fail        string          `yaml:"fail"`
	Examples    []judge.Example `yaml:"examples,omitempty"`
}

var criterionName = text.Pattern(`^[a-z][a-z0-9_]*$`)

// AddCriterion makes a criterion of a cause, with its examples as anchors. It writes the criterion's file, and names
// it in the suite, for the buckets in which the cause was found. If the suite would not load, nothing is changed.
func (e *Explanation) AddCriterion(
	ctx context.Context,
	p *project.Project,
	c *Cause,
	name string,
) ([]document.Note, error) {
	s := p.Suite
	if s == nil {
		return nil, cmp.Or(p.SuiteErr, problem.Errorf("a criterion goes in a suite; name that with --suite"))
	}
	relative := "criteria/" + name + ".yaml"
	path := filepath.Join(s.Dir, relative)
	_, taken := s.Criterion(name)
	switch _, missing := os.Stat(path); {
	case !criterionName().MatchString(name):
		return nil, problem.Errorf("%q cannot name a criterion; use small letters, digits and _, such as no_guessing", name)
	case taken == nil || missing == nil:
		return nil, problem.Errorf("there is a criterion %s already; choose another name", name)
	case !c.ByMeaning:
		return nil, problem.Errorf("code finds this cause, so it needs no judge; choose a kind of %s",
			e.command().Switch("by-meaning"))
	}
	anchors, err := e.anchorsOf(ctx, c)
	if err != nil {
		return nil, err
	}
	var notes []document.Note
	if e.run.Header.IsTraffic() && !s.Redact.Off() {
		if err := replaceNames(ctx, p, anchors); ctx.Err() != nil {
			return nil, context.Cause(ctx)
		} else if err != nil {
			anchors = nil
			notes = append(notes, document.Warnf("Users' texts are left out, as no model searched them for names: %v", err))
		}
	}
	data, err := encodeYAML(rubric{
		Description: "Looks for one kind of mistake, and for nothing else: " + c.Name + ".",
		Pass:        "Does not make this mistake.", Fail: cmp.Or(c.description, c.Name), Examples: anchors,
	})
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	if err := atomicfile.WriteBytes(path, data); err != nil {
		return nil, err
	}
	if err := declare(s, name, relative, c.buckets()); err != nil {
		return nil, problem.Errorf("%s is written, but %s cannot be edited: %w; add `%s: {file: %s}` under its criteria",
			path, s.Path, err, name, relative)
	}
	return append(notes,
		document.Sayf("Wrote %s with %s, and added it to %s.", path, text.Count(len(anchors), "anchor"), s.Path),
		document.Stepf("A model worded it, so read it first. Then:").Then(hint.Gavel("run")),
	), nil
}

// replaceNames has the suite's judge take people's names and addresses out of anchors, since their file gets committed.
func replaceNames(ctx context.Context, p *project.Project, anchors []judge.Example) (err error) {
	cfg, err := modelOf(p, "")
	if err != nil {
		return errors.New("the suite's judge is no language model")
	}
	parts, err := p.Connect(ctx, project.Needs{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, parts.Close()) }()
	model, err := parts.Model(cfg)
	if err != nil {
		return err
	}
	var texts []string
	for _, a := range anchors {
		texts = append(texts, a.Question, a.Context, a.Answer, a.Explanation)
	}
	standIns, err := anonymize.Find(ctx, model, texts, p.Suite.Redact.Keep)
	if err != nil {
		return err
	}
	for i := range anchors {
		a := &anchors[i]
		a.Question, a.Context = standIns.Replace(a.Question), standIns.Replace(a.Context)
		a.Answer, a.Explanation = standIns.Replace(a.Answer), standIns.Replace(a.Explanation)
	}
	return nil
}

// anchorsOf shows each example by the turn at which it went wrong.
func (e *Explanation) anchorsOf(ctx context.Context, c *Cause) (anchors []judge.Example, err error) {
	const mostAnchors, longestText = 3, 1500
	for _, member := range first(c.members, mostAnchors) {
		f, err := e.Failure(ctx, member.id)
		if err != nil {
			return nil, err
		}
		if f.trial.Case == nil || f.trial.Answer == nil {
			continue
		}
		question, answer, turn := f.trial.Case.Question(), f.trial.Answer.Text, len(f.steps.Turns)
		if f.Step != nil {
			turn = f.Step.Turn
		}
		if user, reply := f.steps.User(turn), f.steps.Reply(turn); user != nil && reply != 0 {
			question, answer = user.Text(), f.steps.Step(reply).Text()
		}
		var known []string
		for _, d := range eval.Context(f.trial.Case, f.trial.Answer) {
			known = append(known, d.Text)
		}
		anchors = append(anchors, judge.Example{
			Question: text.Clip(question, longestText), Context: text.Clip(strings.Join(known, "\n"), longestText),
			Answer: text.Clip(answer, longestText), Explanation: f.Explanation, Verdict: string(eval.Fail),
		})
	}
	return anchors, nil
}

func (c *Cause) buckets() (names []string) {
	for _, f := range c.members {
		if !slices.Contains(names, f.bucket) {
			names = append(names, f.bucket)
		}
	}
	return names
}

// declare adds a criterion to the suite file and to some of its buckets. A bucket that the file does not declare has
// every criterion anyway, and so has traffic unless the monitor lists its own.
func declare(s *suite.Suite, name, file string, buckets []string) error {
	before, err := config.ReadText(s.Path)
	if err != nil {
		return err
	}
	after, err := config.Insert(before, []string{"criteria", name}, "{file: "+file+"}", "")
	addTo := func(listed []string, path ...string) {
		if err == nil {
			whole := "[" + strings.Join(append([]string{name}, listed...), ", ") + "]"
			after, err = config.Insert(after, path, whole, name)
		}
	}
	for _, bucket := range buckets {
		if declared, ok := s.Buckets[bucket]; ok {
			addTo(declared.Criteria, "buckets", bucket, "criteria")
		} else if bucket == eval.Traffic && s.Monitor.Criteria != nil {
			addTo(s.Monitor.Criteria, "monitor", "criteria")
		}
	}
	if err != nil {
		return err
	}
	if err := atomicfile.WriteBytes(s.Path, []byte(after)); err != nil {
		return err
	}
	edited, err := suite.LoadIn(s.Path, s.Env)
	if err != nil {
		return errors.Join(err, atomicfile.WriteBytes(s.Path, []byte(before)))
	}
	return edited.Close()
}
