package judge

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

var (
	promptFields = []string{
		"question",
		"context",
		"reference",
		"expected_behavior",
		"tool_calls",
		"state",
		"answer",
		"locale",
		text.Metadata,
	}
	// enclosedField finds the tag that a prompt closes right after a field.
	enclosedField = regexp.MustCompile(`\{\w+\}\s*</([\w-]+)>`)
)

// A promptFile is a judge's whole prompt, written by the user.
type promptFile struct {
	source   string
	template *text.Template
	tags     []string // those that enclose a field
}

func loadPromptFile(path string) (*promptFile, error) {
	source, err := config.ReadText(path)
	if err != nil {
		return nil, err
	}
	at, p := problem.Place{File: path}, &promptFile{source: source}
	p.template, err = text.ParseTemplate(source, promptFields)
	if err != nil {
		return nil, at.Wrap(err)
	}
	if !p.template.Uses("answer") {
		return nil, at.Errorf("the judge would not see the answer; put {answer} in the prompt")
	}
	for _, m := range enclosedField.FindAllStringSubmatch(source, -1) {
		p.tags = append(p.tags, m[1])
	}
	return p, nil
}

// render returns the prompt, and the data in it.
func (p *promptFile) render(c *eval.Case, a *eval.Answer) (prompt, material string) {
	values := map[string]string{}
	var texts []string
	for _, name := range slices.Concat(promptFields, p.template.Variables()) {
		if _, filled := values[name]; !filled && p.template.Uses(name) {
			values[name] = field(name, c, a)
			texts = append(texts, values[name])
		}
	}
	material = strings.Join(texts, "\n")
	return p.guarded(material).Render(func(name string) string { return values[name] }), material
}

// guarded returns the template, with its tags marked if the data would close one of them.
func (p *promptFile) guarded(material string) *text.Template {
	if len(p.tags) == 0 || !strings.ContainsAny(material, "<＜") {
		return p.template
	}
	squeezed := strings.ReplaceAll(text.Fold(material), " ", "")
	if !slices.ContainsFunc(
		p.tags,
		func(tag string) bool { return strings.Contains(squeezed, "</"+strings.ToLower(tag)) },
	) {
		return p.template
	}
	mark := tagMark([]string{material})
	var pairs []string
	for _, tag := range p.tags {
		pairs = append(pairs, "<"+tag+">", "<"+tag+mark+">", "<"+tag+" ", "<"+tag+mark+" ", "</"+tag+">", "</"+tag+mark+">")
	}
	marked, _ := text.ParseTemplate(strings.NewReplacer(pairs...).Replace(p.source), promptFields) // no brace has changed
	return marked
}

func field(name string, c *eval.Case, a *eval.Answer) string {
	var parts []string
	switch name {
	case "question":
		if len(c.Input) == 1 || c.IsConversation() {
			return c.Question()
		}
		for _, m := range c.Input {
			parts = append(parts, m.Role+": "+messageText(m))
		}
	case "context":
		for _, d := range eval.Context(c, a) {
			parts = append(parts, d.Text)
		}
	case "reference":
		return referenceText(c)
	case "expected_behavior":
		return c.ExpectedBehavior
	case "tool_calls":
		if a.ToolCalls != nil {
			return callsText(a.ToolCalls)
		}
	case "state":
		return string(a.State)
	case "answer":
		return transcriptText(a)
	case "locale":
		return c.Locale
	default:
		return metadataText(c, name)
	}
	return strings.Join(parts, "\n\n")
}

// metadataText returns all of a case's metadata, or one field, which [Criterion.Lacks] has found there.
func metadataText(c *eval.Case, variable string) string {
	var value any = c.Metadata
	if variable != text.Metadata {
		value, _ = text.MetadataField(c.Metadata, variable)
	}
	encoded, _ := json.Marshal(value) // it was read from a file
	return shape.Text(gjson.ParseBytes(encoded))
}
