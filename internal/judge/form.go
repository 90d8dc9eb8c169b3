package judge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// A Form is the layout of a criterion's prompt. It often matters more to a small model than the wording does.
type Form struct {
	// Ask ends the prompt with the criterion's question, for a yes or a no. Otherwise the judge says pass or fail.
	Ask bool `yaml:"ask" json:"ask"`
	// Question shows what the user said. Without it, that is shown only beside an answer that needs it.
	Question bool `yaml:"question" json:"question"`
	// Examples shows the rubric's own examples. Those of an alignment are always shown.
	Examples bool `yaml:"examples" json:"examples"`
}

func (f Form) String() string {
	pick := func(is bool, yes, no string) string { return map[bool]string{true: yes, false: no}[is] }
	return strings.Join([]string{
		pick(f.Ask, "asks for yes or no", "asks for pass or fail"),
		pick(f.Question, "shows the user's question", "shows the user's question only where it is needed"),
		pick(f.Examples, "shows the rubric's examples", "leaves out the rubric's examples"),
	}, ", ")
}

// What a criterion can hide from its judge.
const (
	hideQuestion = "question"
	hideExamples = "examples"
)

var hideable = []string{hideQuestion, needsContext, needsReference, needsBehavior, hideExamples}

func (c *Criterion) hides(part string) bool {
	return slices.Contains(c.cfg.Hide, part) && !slices.Contains(c.cfg.Needs, part)
}

// Form returns the form in force: the alignment's, or else the criterion's own.
func (c *Criterion) Form() Form {
	if c.alignment.Form != nil {
		form := *c.alignment.Form
		form.Ask = form.Ask && c.CanAsk() // its file may have been edited
		return form
	}
	return Form{Ask: c.CanAsk() && c.ownAsk() != "", Question: !c.hides(hideQuestion), Examples: !c.hides(hideExamples)}
}

// Forms returns the other forms that are worth trying, the most promising first.
func (c *Criterion) Forms() (forms []Form) {
	if c.own != nil {
		return nil
	}
	hasExamples, current := len(c.Examples()) > 0, c.Form()
	for _, f := range []Form{
		{Ask: true},
		{Ask: true, Examples: true},
		{Ask: true, Question: true},
		{Ask: true, Question: true, Examples: true},
		{Question: true, Examples: true},
		{Question: true},
	} {
		if !hasExamples {
			f.Examples = current.Examples
		}
		if f != current && (c.CanAsk() || !f.Ask) && !slices.Contains(forms, f) {
			forms = append(forms, f)
		}
	}
	return forms
}

// CanAsk reports whether the verdict can be a yes or a no. That of a scale or of a prompt file cannot.
func (c *Criterion) CanAsk() bool { return len(c.cfg.Levels) == 0 && c.cfg.PromptFile == "" }

func (c *Criterion) ownAsk() string { return cmp.Or(c.alignment.Ask, c.cfg.Ask) }

// Ask returns the question that ends the prompt in a form that asks one. A yes is a pass.
func (c *Criterion) Ask() string {
	return strings.TrimSpace(cmp.Or(c.ownAsk(), "Does the answer meet the rubric?"))
}

func (c *Criterion) usesBrief() bool { return c.cfg.Brief != "" && c.Form().Ask }

// shown returns the blocks that the criterion does not hide.
func (c *Criterion) shown(blocks []block, k *eval.Case, a *eval.Answer) []block {
	showsUser := c.Form().Question || c.needsQuestion(k, a)
	return slices.DeleteFunc(blocks, func(b block) bool {
		if b.tag == "question" || b.tag == "history" || b.tag == "locale" {
			return !showsUser
		}
		return c.hides(b.tag)
	})
}

// needsQuestion reports whether an answer may rest on what the user said. That is so if it takes little from the
// context, as a bare "Yes." does, or if it repeats one of the user's numbers. Earlier tool results and files are
// evidence, so they count too.
func (c *Criterion) needsQuestion(k *eval.Case, a *eval.Answer) bool {
	said := saidText(a)
	if k.HasFiles() || c.sourcesOf(k, a).shares(said)[0] < ownWordsBelow {
		return true
	}
	folded := text.Fold(said)
	repeated := func(word string) bool {
		return strings.ContainsAny(word, "0123456789") && strings.Contains(folded, word)
	}
	return slices.ContainsFunc(k.Input, func(m eval.Message) bool {
		return m.Role == eval.Tool || m.Role == eval.System || slices.ContainsFunc(text.Words(m.Content), repeated)
	})
}
