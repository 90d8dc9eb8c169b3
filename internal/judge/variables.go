package judge

import (
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// rubricNames are the variables of a rubric's text.
var rubricNames = []string{"question", "locale", text.Metadata}

func (c *Criterion) findVariables() error {
	for _, locale := range c.locales() {
		template, err := text.ParseProse(rubric(c.cfg.wording(locale)), rubricNames)
		if err != nil {
			return err
		}
		c.variables = append(c.variables, template.Variables()...)
	}
	return nil
}

// Variables lists the criterion's variables that stand for a case's metadata.
func (c *Criterion) Variables() []string {
	return slices.DeleteFunc(
		slices.Clone(c.variables),
		func(name string) bool { return !strings.HasPrefix(name, text.Metadata+".") },
	)
}

// wordingFor returns the rubric for a case, with its variables filled in. Anchor examples stay as they are.
func (c *Criterion) wordingFor(k *eval.Case) Wording {
	fill := func(written string) string {
		template, _ := text.ParseProse(written, rubricNames) // findVariables has read it
		return template.Render(func(name string) string { return field(name, k, nil) })
	}
	w := c.cfg.wording(eval.LocaleKey(c.cfg.Locales, k.Locale))
	w.Description, w.Pass, w.Fail = fill(w.Description), fill(w.Pass), fill(w.Fail)
	for level, written := range w.Levels {
		w.Levels[level] = fill(written)
	}
	return c.told(w)
}

// instructionsFor returns the part of the prompt that comes before a case.
func (c *Criterion) instructionsFor(k *eval.Case, isBrief bool) string {
	switch isFixed := len(c.variables) == 0 || c.own != nil; {
	case isFixed && isBrief:
		return c.brief[eval.LocaleKey(c.brief, k.Locale)]
	case isFixed:
		return c.info.InstructionsFor(k.Locale)
	case isBrief:
		return c.briefInstructions(c.wordingFor(k))
	}
	return c.instructions(c.wordingFor(k))
}
