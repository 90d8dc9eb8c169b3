package prompt

import (
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/target"
	"github.com/gavel-eval/gavel/internal/text"
)

// A candidate is a prompt to try. It is never changed once it is proposed.
type candidate struct {
	// system is the system prompt without the examples, and template the one for the user's message.
	system, template string
	// wording says how the instructions came about. It is "" for the user's own.
	wording  string
	examples []target.Example
	form     target.Form
	// choice says how the examples came about, where their number does not.
	choice string
}

// startOf returns the user's prompt. Examples that an earlier search wrote into it can be varied again.
func startOf(p target.Prompt) *candidate {
	instructions, form, listed := target.ListedExamples(p.System)
	if len(p.Examples) == 0 && len(listed) > 0 && target.ListExamples(instructions, form, listed) == p.System {
		return &candidate{system: instructions, template: p.Template, examples: listed, form: form}
	}
	return &candidate{system: p.System, template: p.Template, examples: p.Examples, form: target.AsTurns}
}

func (c *candidate) prompt() target.Prompt {
	if c.form == target.AsTurns || len(c.examples) == 0 {
		return target.Prompt{System: c.system, Template: c.template, Examples: c.examples}
	}
	return target.Prompt{System: target.ListExamples(c.system, c.form, c.examples), Template: c.template}
}

func (c *candidate) key() string {
	p := c.prompt()
	return eval.Fingerprint(p.System, p.Template, string(target.MarshalExamples(examplesFile, p.Examples)))
}

func (c *candidate) size() int { return len(c.system) + len(c.template) + sizeOf(c.examples) }

func sizeOf(examples []target.Example) (bytes int) {
	for _, e := range examples {
		bytes += len(e.Question) + len(e.Context) + len(e.Answer)
	}
	return bytes
}

// withExamples returns the candidate with those of the examples that suit the form.
func (c *candidate) withExamples(examples []target.Example, form target.Form, choice string) *candidate {
	other := *c
	other.examples, other.form, other.choice = examples, form, choice
	if form != target.AsTurns {
		other.examples = slices.DeleteFunc(slices.Clone(examples), func(e target.Example) bool {
			return !e.IsListable()
		})
	}
	return &other
}

// instructions returns the text that a model rewrites: the longer of the two.
func (c *candidate) instructions() string {
	if len(c.template) > len(c.system) {
		return c.template
	}
	return c.system
}

func (c *candidate) withInstructions(instructions, wording string) *candidate {
	other := *c
	other.wording = wording
	if len(c.template) > len(c.system) {
		other.template = instructions
	} else {
		other.system = instructions
	}
	return &other
}

// withWordingOf returns the candidate with another's instructions.
func (c *candidate) withWordingOf(parent *candidate) *candidate {
	other := *c
	other.system, other.template, other.wording = parent.system, parent.template, parent.wording
	return &other
}

// String says what the candidate is, such as "added rules, 32 examples as earlier turns".
func (c *candidate) String() string {
	forms := map[target.Form]string{
		target.AsTurns: "as earlier turns", target.ByAnswer: "grouped by answer", target.AsList: "as a list",
	}
	parts := []string{c.wording, "", c.choice}
	if len(c.examples) > 0 {
		parts[1] = text.Count(len(c.examples), "example") + " " + forms[c.form]
	}
	if parts = slices.DeleteFunc(parts, text.Blank); len(parts) == 0 {
		return "no examples"
	}
	return strings.Join(parts, ", ")
}
