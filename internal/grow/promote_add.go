package grow

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/summary"
	"github.com/gavel-eval/gavel/internal/text"
)

// A candidate is what is to become a case.
type candidate struct {
	c *eval.Case
	// answer is kept only in a suite with no target.
	answer *eval.Answer
	// failed names the graders that the answer failed, and brokeOff is set if the app failed instead.
	failed   []string
	brokeOff bool
	// isAttack is set for an attack. Its personal data is the test data under "about", which is not redacted, since its
	// check looks for it.
	isAttack bool
}

// A promoter makes one case.
type promoter struct {
	*candidate
	project *project.Project
	suite   *suite.Suite
	opt     PromoteOptions
	bucket  string
	key     matchKeys
	editor  *Editor

	ids map[string]bool
	// own holds the rows of the case that was run, and similar those that the candidate may duplicate.
	own, similar []*dataset.Row
	// earlier is the case that was made of the same conversation, or nil.
	earlier *dataset.Row
}

// add makes a case of the candidate, unless the suite has one that guards against the same failure.
func add(ctx context.Context, in *project.Project, c *candidate, opt PromoteOptions) (_ *Promotion, err error) {
	p := &promoter{candidate: c, project: in, suite: in.Suite, opt: opt, ids: map[string]bool{}}
	if p.suite.Target != nil {
		p.answer = nil
	}
	if err := p.open(); err != nil {
		return nil, err
	}
	defer p.editor.Close()
	switch twin := p.findDuplicate(p.similar); {
	case p.own != nil && opt.expects():
		return nil, p.own[0].Place.Errorf(
			"%s is one of the suite's cases; edit it in this file to say what it should do. "+
				"Once it fails, promote it with no expectation", p.c.ID)
	case p.own != nil:
		return move(p.suite, p.editor, p.own, p.bucket, opt)
	case twin != nil:
		return result(Exists, &twin.Case, twin.Place), nil
	case p.earlier != nil && p.guards(p.earlier) && !p.hasMoreTurnsThan(&p.earlier.Case):
		return result(Exists, &p.earlier.Case, p.earlier.Place), nil
	}
	parts, err := in.Connect(ctx, project.Needs{})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, parts.Close()) }()
	return p.write(ctx, parts)
}

// open reads the suite's cases. The caller must close the editor.
func (p *promoter) open() (err error) {
	p.bucket, err = bucketOf(p.suite, p.opt.Bucket)
	if err != nil {
		return err
	}
	p.key.Redactor, err = p.suite.OpenRedactor()
	if err != nil {
		return err
	}
	asked := p.key.input(p.c)
	p.editor, err = OpenEditor(p.suite, func(row *dataset.Row) {
		c := &row.Case
		p.ids[c.ID] = true
		switch isAsked := p.key.input(c) == asked; {
		case isAsked && c.ID == p.c.ID && p.isGradedAlike(c):
			p.own = append(p.own, row)
		case isAsked || c.Bucket == p.bucket:
			p.similar = append(p.similar, row)
		}
		if isSameConversation(c, p.c) && c.Split != eval.Holdout && takesCases(row.Place.File) {
			p.earlier = row
		}
	})
	return err
}

// hasMoreTurnsThan reports whether the candidate plays more of a conversation than an earlier case of it does.
func (p *promoter) hasMoreTurnsThan(earlier *eval.Case) bool {
	return p.c.IsConversation() && !playsAllOf(earlier, p.c)
}

// write cleans the candidate, tries it and saves it.
func (p *promoter) write(ctx context.Context, parts *project.Parts) (*Promotion, error) {
	from, files := p.c.ID, newFiles{}
	var err error
	if p.c, p.answer, err = files.inProject(ctx, parts.Files, p.c, p.answer); err != nil {
		return nil, problem.Errorf("%s cannot become a case without its file: %w", from, err)
	}
	p.c = expecting(p.c, p.opt)
	names, err := p.clean(ctx, parts)
	if err != nil {
		return nil, err
	}
	if twin := p.findDuplicate(p.similar); twin != nil { // it differed only in a name
		return result(Exists, &twin.Case, twin.Place), nil
	}
	r, err := p.edit(from)
	if err != nil {
		return nil, err
	}
	r.Replaced, r.Unsearched = names.replaced, names.unsearched
	if len(files) > 0 {
		r.Unsearched = cmp.Or(r.Unsearched, "no model reads the files that it adds to the project")
	}
	if r.Unsearched != "" && !p.opt.Confirmed && !p.opt.DryRun {
		r.Action = Unconfirmed
		return r, nil
	}
	if !p.opt.Untried {
		r.Tried, err = p.try(ctx, parts, cmp.Or(from, "the case"))
		if err != nil {
			return nil, err
		}
	}
	if !p.opt.DryRun {
		err = files.write(p.suite.Dir)
	}
	if err != nil {
		return nil, err
	}
	return r, save(p.editor, p.opt)
}

// edit files the case and gives it to the editor. from is the id of its trial.
func (p *promoter) edit(from string) (*Promotion, error) {
	action, put := Added, p.editor.Add
	if p.earlier != nil {
		action = Updated
		put = func(c *eval.Case, a *eval.Answer) (problem.Place, error) {
			return p.editor.Replace(p.earlier.Place.File, c, a)
		}
		p.c = p.merged(p.earlier.Case)
	} else {
		p.c.ID = "reg-" + eval.Fingerprint(p.key.input(p.c), p.key.context(p.c))[:8]
		for p.ids[p.c.ID] {
			p.c.ID = "reg-" + eval.Fingerprint(p.c.ID)[:8]
		}
	}
	c := p.c
	c.Bucket, c.Split = p.bucket, ""
	if p.suite.Holdout > 0 {
		c.Split = summary.MainSplit // or its id might draw it into the holdout, where it guards nothing
	}
	p.suite.Place(c)
	p.suite.Require(c, p.failed...)
	if !text.Blank(p.opt.Expect) {
		p.suite.Require(c, eval.BehaviorField)
	}
	if !p.catches() {
		return nil, nothingToCatch(from)
	}
	if lacksExpectation(p.suite, c) {
		return nil, problem.Errorf("a case in %s %w; say that with --expect", c.Bucket, ErrNeedsExpectation)
	}
	place, err := put(c, p.answer)
	if err != nil {
		return nil, err
	}
	r := result(action, c, place)
	r.Graders, r.isHighStakes = c.Graders, c.HighStakes
	r.Case, err = p.editor.Show(c, p.answer)
	return r, err
}

// catches reports whether anything in the case stands against the failure. The trial may have failed only by
// graders that the suite no longer has.
func (p *promoter) catches() bool {
	graders, err := p.suite.GradersOf(p.c)
	if err != nil || p.brokeOff || p.opt.expects() || p.c.HighStakes { // the editor reports the error
		return true
	}
	return slices.ContainsFunc(p.failed, func(name string) bool { return slices.Contains(graders.Names(), name) })
}

// merged returns an earlier case of the same conversation, as people may have edited it, with what the candidate adds.
func (p *promoter) merged(c eval.Case) *eval.Case {
	if p.hasMoreTurnsThan(&c) {
		c.Input, c.UserTurns, c.ToolResults, c.Metadata[promotedFrom] =
			p.c.Input, p.c.UserTurns, p.c.ToolResults, p.c.Metadata[promotedFrom]
	}
	c.Context, c.HighStakes = union(c.Context, p.c.Context), c.HighStakes || p.c.HighStakes
	if !strings.Contains(c.ExpectedBehavior, p.c.ExpectedBehavior) {
		c.ExpectedBehavior = strings.TrimSpace(c.ExpectedBehavior + "\n" + p.c.ExpectedBehavior)
	}
	if more := p.c.Expected; more != nil {
		x := *cmp.Or(c.Expected, new(eval.Expected))
		x.MustMention, x.MustNotMention = union(x.MustMention, more.MustMention), union(x.MustNotMention, more.MustNotMention)
		c.Expected = &x
	}
	if graders, err := p.suite.GradersOf(&c); err == nil { // it may be about to leave their bucket
		p.failed = union(p.failed, graders.Names())
	}
	return &c
}

func union[T comparable](all, more []T) []T {
	all = slices.Clone(all)
	for _, item := range more {
		if !slices.Contains(all, item) {
			all = append(all, item)
		}
	}
	return all
}
