package grow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/anonymize"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
)

// A nameSearch says what came of looking for names and addresses, which no pattern can find.
type nameSearch struct {
	replaced int
	// unsearched is why no model has looked.
	unsearched string
}

// clean replaces the personal data in the candidate. What the suite's own documents say, such as a hotline, is public.
func (p *promoter) clean(ctx context.Context, parts *project.Parts) (nameSearch, error) {
	if p.suite.Redact.Off() || p.isAttack {
		return nameSearch{}, p.replaceNames(new(anonymize.StandIns), nil)
	}
	redactor, public := p.key.Redactor, slices.Clone(p.suite.Redact.Keep)
	for _, d := range p.c.Context {
		if p.editor.IsSuiteDocument(d) {
			redactor, public = redactor.Keeping(d.Text), append(public, d.Text)
		}
	}
	origin := p.c.Metadata // it holds only ids, by which the case is found again
	p.c, p.answer = redactor.Exchange(p.c, p.answer)
	if from, ok := origin[promotedFrom].(map[string]any); ok && !strings.Contains(fmt.Sprint(from["id"]), "@") {
		defer func() { p.c.Metadata = origin }()
	}
	var unsearched string
	standIns, err := p.findPersonal(ctx, parts, public)
	if ctx.Err() != nil {
		return nameSearch{}, context.Cause(ctx)
	} else if err != nil {
		standIns, unsearched = new(anonymize.StandIns), clause(err.Error())
	}
	err = p.replaceNames(standIns, public)
	return nameSearch{standIns.Used(), unsearched}, err
}

// replaceNames puts stand-ins in the place of what a model has found, and of what the person has named.
func (p *promoter) replaceNames(standIns *anonymize.StandIns, public []string) error {
	texts := strings.Join(p.privateTexts(public), "\n")
	for _, named := range p.opt.Redact {
		alone := new(anonymize.StandIns)
		alone.Add(named)
		if !strings.Contains(texts, named) || alone.Replace(texts) == texts { // a slip would leave the name in
			return problem.Errorf("the case has no %q to replace; write it as it stands there", named)
		}
	}
	standIns.Add(p.opt.Redact...)
	edit := func(t eval.Text) string {
		if t.IsName || slices.Contains(public, t.Value) {
			return t.Value
		}
		return standIns.Replace(t.Value)
	}
	p.c = p.c.Rewrite(edit)
	if p.answer != nil {
		p.answer = p.answer.Rewrite(edit)
	}
	return nil
}

func (p *promoter) findPersonal(
	ctx context.Context,
	parts *project.Parts,
	public []string,
) (*anonymize.StandIns, error) {
	cfg := p.suite.AnyModel("")
	if cfg.Model == "" {
		return nil, errors.New("the suite has no model")
	}
	model, err := parts.Model(cfg)
	if err != nil {
		return nil, err
	}
	return anonymize.Find(ctx, model, p.privateTexts(public), public)
}

// privateTexts returns those of the candidate that may name a person.
func (p *promoter) privateTexts(public []string) (texts []string) {
	all := slices.Collect(p.c.Texts())
	if p.answer != nil {
		all = slices.AppendSeq(all, p.answer.Steps().Texts())
	}
	for _, t := range all {
		if !t.IsName && !slices.Contains(public, t.Value) {
			texts = append(texts, t.Value)
		}
	}
	return texts
}
